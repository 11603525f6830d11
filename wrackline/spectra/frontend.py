"""The pipeline's first stage: checks that a camera can do the job, and turns its frames into spectra."""

import numpy as np

from wrackline.arrays import Array, Floats, Records
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.bands import GOOD_NM, covered_bands
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.profile import SensorProfile

MAX_MISSING_BANDS = 15
NEEDED_NM = (
    1050.0,
    1640.0,
)  # the level, the polymers' bands near 1200 nm, and the edge of those past 1650 nm


class Frontend:
    def __init__(self, profile: SensorProfile, *, needs_white: bool = False) -> None:
        check_coverage(profile.wavelengths_nm, "The camera")
        self._corrector = Corrector(_as_reflectance(profile) if needs_white else profile)
        self.shift_nm = 0.0

    def __call__(self, frames: Array, stamps: Records) -> Floats:
        return self._corrector(frames, stamps)


def check_coverage(wavelengths_nm: Floats, subject: str) -> None:
    known_nm = wavelengths_nm[np.isfinite(wavelengths_nm)]
    if not known_nm.size:
        raise UnsuitableInputError(f"{subject} has no band with a known wavelength.")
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
