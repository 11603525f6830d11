"""Whether the line camera sees enough light to work with."""

from enum import StrEnum

import numpy as np

from payload.onboard.imaging.metering import FULL_SCALE
from wrackline.arrays import Array
from wrackline.lines import STAMP_DTYPE, Stamp
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.profile import SensorProfile
from wrackline.spectra.quality import usable_pixels

CAPPED_LEVEL = 0.001  # of full scale; open water is several times brighter
MIN_USABLE_SHARE = 0.25


class Light(StrEnum):
    ENOUGH = "enough"
    TOO_LITTLE = "too little"
    NONE = "none"


class LightCheck:
    def __init__(self, profile: SensorProfile) -> None:
        self._corrector = Corrector(profile)
        self._capped = CAPPED_LEVEL * (profile.saturation or FULL_SCALE)

    def __call__(self, frame: Array, stamp: Stamp) -> Light:
        spectra = self._corrector(frame[None], np.array([stamp], STAMP_DTYPE))[0]
        spectra = spectra[:, np.isfinite(spectra[0])]  # the rest are unlit, dead or saturated
        if not spectra.size:
            return Light.ENOUGH
        # Light has a spectrum, whereas an error in the dark level is the same in every band.
        if np.ptp(spectra.mean(axis=1)) < self._capped:
            return Light.NONE
        return Light.ENOUGH if usable_pixels(spectra).mean() >= MIN_USABLE_SHARE else Light.TOO_LITTLE
