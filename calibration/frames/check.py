"""The field check: does the profile still fit the camera? It needs only a sunlit view."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from calibration.captures import CONDITIONS, Accumulator, Capture
from calibration.frames.pixels import along_slit, dark_noise, flickering, known_bad, robust_sd, wrong_response
from calibration.outcomes import Outcome
from calibration.plots import Chart, Picture, marked
from wrackline.arrays import Array, Bools, Floats, Records
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.corrector import Corrector, unlit_pixels
from wrackline.spectra.profile import SensorProfile
from wrackline.spectra.sunlight import MAX_SHIFT_NM, MIN_FIT_BANDS, OPAQUE_NM, SunlightFit, fit_centres

MAX_DRIFT_NM = 2.5  # the starter models are trained for errors of this size
MAX_SATURATED_SHARE = 0.01
MAX_DARK_ERROR_SHARE = 0.02  # of the sensor's range
MAX_DARK_PATTERN_NOISES = 1.5  # the unlit margins correct a drift of the level, but not of its pattern
MAX_NOISE_RATIO = 1.5
MAX_NEW_BAD_PIXELS = 10


@dataclass
class _Tally:
    problems: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    def add(self, name: str, value: float, finding: str, good: bool, cure: str) -> None:
        self.figures[name] = value
        self.findings.append(finding)
        if not good:
            self.problems.append(f"{finding}, so {cure}")


def check_frames(name: str, frames: Array, stamps: Records, profile: SensorProfile) -> Outcome:
    """`frames` is (lines, bands, samples). Dark level, noise and bad pixels need a profile that measured them."""
    centres_nm = fit_centres(profile.wavelengths_nm)
    if len(centres_nm) < MIN_FIT_BANDS:
        raise UnsuitableInputError(f"{name} has too few known wavelengths between 900 and 1700 nm to check.")
    spectra = Corrector(profile, centres_nm)(frames, stamps)
    finite = np.isfinite(spectra).all(axis=1, keepdims=True)
    spectrum = np.where(finite, spectra, 0).sum(axis=(0, 2), dtype=float) / max(finite.sum(), 1)
    shift, saturated_share = SunlightFit(centres_nm)(spectrum), _saturated_share(frames, profile)
    if shift is None and saturated_share < 0.5:
        raise UnsuitableInputError(
            f"{name} does not show the absorption bands of sunlight: it is reflectance, lamp-lit or dark, or its"
            f" wavelengths are over {MAX_SHIFT_NM} nm out."
        )

    tally = _Tally(figures={"wavelength_shift_nm": None})
    if shift:
        finding, good = f"wavelengths are off by {shift.nm:+.1f} nm", abs(shift.nm) <= MAX_DRIFT_NM
        tally.add("wavelength_shift_nm", round(shift.nm, 2), finding, good, "run `wrackline calibrate wavelength`")
    finding, good = f"{saturated_share:.1%} of the spectra are saturated", saturated_share <= MAX_SATURATED_SHARE
    tally.add("saturated_share", saturated_share, finding, good, "run `wrackline calibrate flat` in this light")
    panels: list[Chart | Picture] = [Chart("Mean spectrum", "Stated wavelength (nm)", "", {"": (centres_nm, spectrum)})]
    if shift and profile.noise is not None:
        capture = _dark_free(name, frames, stamps, profile)
        _check_darkness(capture, profile, _unlit(profile, shift.nm), tally)
        count = int((new_bad := _new_bad_pixels(capture, profile)).sum())
        cure = "run `wrackline calibrate dark` and `flat`"
        tally.add("new_bad_pixels", count, f"{count} new bad pixels", count <= MAX_NEW_BAD_PIXELS, cure)
        panels.append(Picture("Mean frame (counts)", capture.mean, {"new bad pixels": marked(new_bad)}))
    return Outcome("check", tally.problems, ", ".join(tally.findings), tally.figures, panels, profile)


def _saturated_share(frames: Array, profile: SensorProfile) -> float:
    if profile.saturation is None:
        return 0.0
    used = np.isfinite(profile.wavelengths_nm)[:, None] & ~known_bad(profile)
    clipped = (frames >= profile.saturation) & used & (frames != profile.no_data)
    return float(clipped[:, :, slice(*profile.slit)].any(axis=1).mean())


def _dark_free(name: str, frames: Array, stamps: Records, profile: SensorProfile) -> Capture:
    accumulator = Accumulator()
    for frame, condition in zip(frames, stamps[CONDITIONS].tolist(), strict=True):
        accumulator.add(frame - profile.dark_frame(*condition), *condition)
    return accumulator.capture(name)


def _unlit(profile: SensorProfile, shift_nm: float) -> Bools:
    """The margins; or, if the slit fills the sensor, the bands that water vapour blacks out."""
    if (margins := unlit_pixels(profile)).any():
        return margins
    true_nm = profile.wavelengths_nm + shift_nm
    return np.asarray(((true_nm >= OPAQUE_NM[0]) & (true_nm <= OPAQUE_NM[1]))[:, None] & ~known_bad(profile))


def _check_darkness(capture: Capture, profile: SensorProfile, unlit: Bools, tally: _Tally) -> None:
    if not unlit.any():
        return
    noise, error = max(dark_noise(profile), 0.5), float(np.median(capture.mean[unlit]))
    full_range = (profile.saturation or capture.peak.max()) - np.median(profile.dark_frame(np.nan, np.nan, np.nan))
    steady = robust_sd(capture.mean[unlit]) <= MAX_DARK_PATTERN_NOISES * noise
    finding = f"the dark level is off by {round(error):+} counts{'' if steady else ' and its pattern has changed'}"
    good = steady and abs(error) <= MAX_DARK_ERROR_SHARE * float(full_range)
    tally.add("dark_error", error, finding, good, "run `wrackline calibrate dark`")
    if capture.frames > 2:
        ratio = float(np.median(capture.deviation[unlit])) / noise
        finding = f"noise is {ratio:.1f} times as calibrated"
        tally.add("noise_ratio", ratio, finding, ratio <= MAX_NOISE_RATIO, "check the cooler, gain and power supply")


def _new_bad_pixels(capture: Capture, profile: SensorProfile) -> Bools:
    slit, known = slice(*profile.slit), known_bad(profile)
    signal: Floats = (capture.mean * (1 if profile.flat is None else profile.flat))[:, slit]
    brightness = np.median(signal, axis=0).clip(min=dark_noise(profile))
    bad = np.zeros(profile.shape, bool)
    bad[:, slit] = wrong_response(signal * (np.median(brightness) / brightness), dark_noise(profile))
    spread = np.median(capture.deviation, axis=0).clip(min=1e-9)
    bad[:, slit] |= flickering(capture, along_slit(capture.deviation / spread) * spread)[:, slit]
    return np.asarray(bad & ~known)
