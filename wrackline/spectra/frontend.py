"""The pipeline's first stage: checks that a camera can do the job, and turns its frames into spectra."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from wrackline.arrays import Array, Floats, Records
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.bands import GOOD_NM, covered_bands
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.profile import SensorProfile
from wrackline.spectra.sunlight import MIN_FIT_BANDS, SunlightFit, fit_centres

MAX_MISSING_BANDS = 15
NEEDED_NM = (1050.0, 1640.0)  # the level, the polymers' bands near 1200 nm, and the edge of those past 1650 nm
OBSERVE_EVERY_LINES = 64  # and at lines 0, 1, 2, 4, 8 ..., so that the first items already gain
MEMORY = 0.9  # of the mean spectrum, per look: about a minute at the paper's line rate
MIN_CORRECTION_NM = 1.5  # less is within the estimate's own error, and no harm to a model


class Frontend:
    """Applies the profile, and corrects its wavelengths by what sunlight shows, at fixed line numbers."""

    def __init__(self, profile: SensorProfile, centres_nm: Floats = GOOD_NM, *, needs_white: bool = False) -> None:
        check_coverage(profile.wavelengths_nm, "The camera")
        self.shift_nm: float | None = None  # true minus stated, as last measured; None without sunlight
        self.applied_shift_nm = 0.0
        self._profile = _as_reflectance(profile) if needs_white else profile
        self.corrector = Corrector(self._profile, centres_nm)
        self._next_line = 0

        fit_nm = fit_centres(profile.wavelengths_nm)
        self._fit = SunlightFit(fit_nm) if len(fit_nm) >= MIN_FIT_BANDS else None
        # Dividing by a white tile would take the sun's bands out.
        self._to_fit = Corrector(profile if profile.white is None else profile.replace(flat=None), fit_nm)
        self._mean_spectrum: Floats = np.zeros(len(fit_nm))

    def __call__(self, frames: Array, stamps: Records) -> Floats:
        """The spectra (lines, bands, samples) of the next lines."""
        parts = self.plan(frames, stamps)
        return np.concatenate([correct(frames[part], stamps[part]) for part, correct in parts])

    def plan(self, frames: Array, stamps: Records) -> list[tuple[slice, Corrector]]:
        """Take the next lines, and split them by the corrector that they need. The parts can run in any order."""
        starts = {0: self.corrector}
        for index, line in enumerate(range(self._next_line, self._next_line + len(frames))):
            if line % OBSERVE_EVERY_LINES == 0 or line.bit_count() == 1:
                before = self.corrector
                self.observe(frames[index : index + 1], stamps[index : index + 1])
                if self.corrector is not before:
                    starts[index] = self.corrector
        self._next_line += len(frames)
        parts = pairwise([*starts, len(frames)])
        return [(slice(start, stop), starts[start]) for start, stop in parts]

    def prime(self, probes: Iterable[tuple[Array, Records]]) -> None:
        """Settle the wavelength shift before the first line, from frames and stamps of lines all over the input."""
        for frames, stamps in probes:
            self.observe(frames, stamps)

    def observe(self, frames: Array, stamps: Records) -> None:
        """Add lines to the estimate of the wavelength shift."""
        if self._fit is None:
            return
        spectra = self._to_fit(frames, stamps)
        lit = np.isfinite(spectra).all(axis=1, keepdims=True) & (spectra > 0).any(axis=1, keepdims=True)
        self._mean_spectrum = MEMORY * self._mean_spectrum + np.where(lit, spectra, 0).sum(axis=(0, 2))
        if shift := self._fit(self._mean_spectrum):
            self.shift_nm = shift.nm
            if abs(shift.nm - self.applied_shift_nm) >= MIN_CORRECTION_NM:
                self.applied_shift_nm = round(shift.nm, 1)
                shifted = self._profile.replace(wavelengths_nm=self._profile.wavelengths_nm + self.applied_shift_nm)
                self.corrector = Corrector(shifted, self.corrector.centres_nm)


def check_coverage(wavelengths_nm: Floats, subject: str) -> None:
    known_nm = wavelengths_nm[np.isfinite(wavelengths_nm)]
    if not known_nm.size:
        raise UnsuitableInputError(
            f"{subject} has no band with a known wavelength; `wrackline calibrate wavelength` measures them."
        )
    covered_nm = GOOD_NM[covered_bands(known_nm)]
    if (
        len(covered_nm) < len(GOOD_NM) - MAX_MISSING_BANDS
        or covered_nm[0] > NEEDED_NM[0]
        or covered_nm[-1] < NEEDED_NM[1]
    ):
        raise UnsuitableInputError(
            f"{subject} covers {known_nm.min():.0f}-{known_nm.max():.0f} nm with {len(covered_nm)} of the"
            f" {len(GOOD_NM)} bands used, but plastics need a short-wave-infrared camera that covers"
            f" {GOOD_NM[0]:.0f}-{GOOD_NM[-1]:.0f} nm about every 20 nm or finer."
        )


def _as_reflectance(profile: SensorProfile) -> SensorProfile:
    if profile.white is None:
        raise UnsuitableInputError("This model divides by a white reference; give one with --white.")
    gain = 1 / np.where(profile.white > 0, profile.white, np.inf)
    return profile.replace(flat=gain if profile.flat is None else gain * profile.flat)
