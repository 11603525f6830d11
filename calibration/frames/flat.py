"""From a white tile: which axis is the slit, how much of it is lit, the flat field and a white reference."""

import numpy as np
from scipy.ndimage import median_filter

from calibration.captures import Capture
from calibration.frames.pixels import MAX_BAD_SHARE, along_slit, dark_noise, known_bad, lit_signal, odd_response
from calibration.outcomes import Outcome
from calibration.plots import Chart, Picture, marked
from calibration.spectral.smile import measure_smile, shifted, straightened
from wrackline.arrays import Floats
from wrackline.errors import UnsuitableInputError
from wrackline.geometry.mount import Mount
from wrackline.spectra.profile import PIXEL_MAPS, SensorProfile

DEFAULT_FOV_DEG = 20.4  # the paper's lens: a swath of 3.6 m from 10 m
LIT_LEVEL = 0.35  # of the brightest sample
MIN_LIT_SHARE = 0.6  # of the frame's samples
SPILL_SAMPLES = 3
MAX_MARGIN_LEVEL = 0.08  # of the brightest sample; the margins must be dark, since they track the dark level
MAX_UNEVENNESS = 0.04  # along the slit, after its smooth fall-off
MIN_AXIS_CONTRAST = 2.0
# Under this share of the brightest band, a pixel's own gain is lost in noise and stray light.
FAINT_LEVEL = 0.04
MAX_FLAT_NOISE = 0.01


def calibrate_flat(capture: Capture, profile: SensorProfile, fov_deg: float | None = None) -> Outcome:
    """Each pixel is compared with the mean spectrum at its own wavelength, so the light's spectrum cancels."""
    capture = capture.fitted_to(profile)
    signal = lit_signal(capture, profile, "the tile")
    if not np.isfinite(profile.wavelengths_nm).any() and _slit_is_first_axis(signal, capture.name):
        profile, capture = _turned(profile), capture.turned()
        signal = lit_signal(capture, profile, "the tile")
    brightness = signal.mean(axis=0)
    slit = _slit(brightness, capture.name)

    tile, bad = signal[:, slit], known_bad(profile)
    bad[:, slit] |= (defects := odd_response(tile, dark_noise(profile)))
    tile = np.where(defects, along_slit(tile), tile)
    shift = measure_smile(tile)
    spectrum = straightened(tile, shift).mean(axis=1)
    expected = shifted(np.broadcast_to(spectrum[:, None], tile.shape), shift)
    smooth_gain = tile.sum(axis=0) / expected.sum(axis=0)
    trust = 1 / (1 + (FAINT_LEVEL * spectrum.max() / expected.clip(min=1e-9)) ** 4)
    gain = smooth_gain + trust * (tile / expected.clip(min=1e-9) - smooth_gain)
    flat = np.ones(profile.shape, np.float32)
    flat[:, slit] = 1 / gain.clip(min=0.1)
    white = np.zeros(profile.shape, np.float32)
    white[:, slit] = tile * flat[:, slit]

    noise = float(np.median(capture.deviation[:, slit] / expected.clip(min=1e-9)) / np.sqrt(capture.frames))
    limits = {
        f"{bad.mean():.1%} of the pixels are bad": bad.mean() > MAX_BAD_SHARE,
        f"its noise is {noise:.1%}, so use more or steadier light": noise > MAX_FLAT_NOISE,
    }
    mount = profile.mount or Mount(fov_deg=DEFAULT_FOV_DEG)
    fall_off = float(1 - smooth_gain.min() / smooth_gain.max())
    return Outcome(
        "flat",
        [problem for problem, exceeded in limits.items() if exceeded],
        f"samples {slit.start} to {slit.stop - 1} of {profile.samples} are lit, the dimmest by {fall_off:.0%} less;"
        f" bad pixels: {bad.sum()} in all",
        {"exposure_us": capture.exposure_us, "gain_db": capture.gain_db, "fall_off": fall_off, "noise": noise},
        [
            Picture("The tile (counts)", signal),
            Chart("Along the slit", "Sample", "Counts", {"tile": (np.arange(profile.samples), brightness)}),
            Picture("Flat field", flat, {"bad pixels": marked(bad)}),
        ],
        profile.replace(
            lit_samples=(slit.start, slit.stop),
            flat=flat,
            white=white,
            bad_pixels=bad,
            mount=Mount(**dict(mount) | {"fov_deg": fov_deg or mount.fov_deg}),
        ),
    )


def _lit_span(brightness: Floats, level: float = LIT_LEVEL) -> slice:
    smooth = median_filter(brightness, 3)
    lit = np.flatnonzero(smooth > level * smooth.max())
    return slice(int(lit[0]), int(lit[-1]) + 1)


def _unevenness(brightness: Floats) -> float:
    """How far the lit part departs from a gentle arch, as a share of its level. Specks of dust do not count."""
    lit = median_filter(brightness, 5)[_lit_span(brightness)]
    lit = lit[SPILL_SAMPLES:-SPILL_SAMPLES]
    if len(lit) < 5:
        return np.inf
    place = np.linspace(-1, 1, len(lit))
    return float(np.std(lit - np.polyval(np.polyfit(place, lit, 2), place)) / lit.mean())


def _slit_is_first_axis(signal: Floats, name: str) -> bool:
    """A tile looks the same along the slit, while its spectrum has bands and soft ends."""
    first, second = _unevenness(signal.mean(axis=1)), _unevenness(signal.mean(axis=0))
    if max(first, second) < MIN_AXIS_CONTRAST * min(first, second) and min(first, second) <= MAX_UNEVENNESS:
        raise UnsuitableInputError(f"{name} does not show which axis is the spectrum; light the tile with the sun.")
    return first < second


def _slit(brightness: Floats, name: str) -> slice:
    slit = _lit_span(brightness)
    margins = np.delete(brightness, slice(max(slit.start - SPILL_SAMPLES, 0), slit.stop + SPILL_SAMPLES))
    if (
        slit.stop - slit.start < MIN_LIT_SHARE * len(brightness)
        or (margins > MAX_MARGIN_LEVEL * brightness.max()).sum() > SPILL_SAMPLES
        or _unevenness(brightness) > MAX_UNEVENNESS
    ):
        raise UnsuitableInputError(f"{name} is uneven along the slit; the tile must fill the view, with no shadow.")
    return slit


def _turned(profile: SensorProfile) -> SensorProfile:
    maps = {name: values.T.copy() for name in PIXEL_MAPS if (values := getattr(profile, name)) is not None}
    return profile.replace(
        samples=len(profile.wavelengths_nm),
        wavelengths_nm=np.full(profile.samples, np.nan),
        transposed=not profile.transposed,
        lit_samples=None,
        **maps,
    )
