"""How bright a frame is, as a share of the range from the dark level to saturation."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.spectra.profile import SensorProfile

METERED_NM = np.linspace(980, 1660, 18)  # enough to meet the brightest part of any sunlit spectrum
FULL_SCALE = 65535.0
HIGHLIGHT_SHARE = 0.1  # a glint or a hot pixel is narrower than this share of the line


class Reading(NamedTuple):
    """Each sample counts by its brightest band."""

    background: float  # the median sample
    highlights: float
    saturated_share: float


class Meter:
    def __init__(self, profile: SensorProfile) -> None:
        self._profile = profile
        rows = np.unique(np.nanargmin(np.abs(profile.wavelengths_nm - METERED_NM[:, None]), axis=1))
        self._pixels = rows, slice(*profile.slit)
        self._good = 1.0 if profile.bad_pixels is None else ~self._metered(profile.bad_pixels).astype(bool)
        self._range = lru_cache(maxsize=8)(self._dark_and_scale)

    def read(self, frame: Array, exposure_us: float, gain_db: float) -> Reading:
        """`frame` is (bands, samples)."""
        dark, scale = self._range(exposure_us, gain_db)
        levels = np.sort(((frame[self._pixels] - dark) * scale).max(axis=0))
        saturated = len(levels) - np.searchsorted(levels, 0.999)
        highlights = levels[int(len(levels) * (1 - HIGHLIGHT_SHARE))]
        return Reading(float(levels[len(levels) // 2]), float(highlights), float(saturated / len(levels)))

    def white_level(self, exposure_us: float) -> float:
        """How bright the profile's white tile was at its brightest, if it was taken at this exposure."""
        assert self._profile.white is not None
        flat = 1.0 if self._profile.flat is None else self._metered(self._profile.flat)
        with np.errstate(all="ignore"):
            levels = self._metered(self._profile.white) / flat * self._range(exposure_us, np.nan)[1]
        return float(np.percentile(np.nan_to_num(levels, posinf=0).max(axis=0), 98))

    def _dark_and_scale(self, exposure_us: float, gain_db: float) -> tuple[Floats, Floats]:
        dark = self._profile.dark_frame(exposure_us, gain_db, np.nan)[self._pixels]
        span = np.maximum((self._profile.saturation or FULL_SCALE) - dark, 1)
        return dark, (self._good / span).astype(np.float32)

    def _metered(self, pixel_map: Array) -> Array:
        return np.broadcast_to(pixel_map, self._profile.shape)[self._pixels]
