"""Automatic exposure. It exposes for a white item that may come, not for the background that is there.

Dark water in full sun looks like sand at dusk, so no frame can prove that a longer exposure is safe. The limit comes
from a white tile in the sun; the scene can only shorten it.
"""

import math

import numpy as np

from payload.onboard.imaging.metering import Meter, Reading
from payload.settings import Settings
from wrackline.spectra.profile import SensorProfile

WHITE_LEVEL = 0.8  # of the range: room for a face tilted towards the sun
BACKGROUND_REFLECTANCE = 0.45  # a white item is taken to be this much brighter than the ground, as it is than dry sand
BACKGROUND_HALF_LIFE_S = 120.0  # what bright ground told of the sun still holds over water, minutes later
HIGHLIGHT_HALF_LIFE_S = 2.0  # but a patch of glint must not leave the scene dark for long
STEPS_PER_DOUBLING = 6  # few distinct exposures let lines share a dark frame
MAX_HALVINGS = 8
MAX_DUTY = 0.8  # of the line period; the sensor needs the rest for reading out
WATER_VAPOUR_NM, CLEAR_AIR_NM, MAX_SUNLIT_RATIO = 1385, 1250, 0.3  # a lamp's light has no such gap


class AutoExposure:
    def __init__(self, longest_us: float) -> None:
        self.longest_us = longest_us
        self._from_background = self._from_highlights = 0.0  # a white item's level per microsecond
        self._time_s = -math.inf
        self._steps = 0

    def update(self, reading: Reading, exposure_us: float, time_s: float) -> float:
        """The exposure to use next."""
        elapsed_s, self._time_s = max(time_s - self._time_s, 0), time_s
        highlights = reading.highlights * (2 if reading.highlights > 0.99 else 1)  # its true level is unknown
        self._from_background = max(
            self._from_background * 0.5 ** (elapsed_s / BACKGROUND_HALF_LIFE_S),
            reading.background / BACKGROUND_REFLECTANCE / exposure_us,
        )
        self._from_highlights = max(
            self._from_highlights * 0.5 ** (elapsed_s / HIGHLIGHT_HALF_LIFE_S), highlights / exposure_us
        )
        excess = max(self._from_background, self._from_highlights) * self.longest_us / WHITE_LEVEL
        steps = min(math.log2(max(excess, 1e-6)), MAX_HALVINGS) * STEPS_PER_DOUBLING
        if not self._steps - 1.5 < steps <= self._steps:  # the dead band stops it hunting between two steps
            self._steps = max(math.ceil(steps), 0)
        return float(round(self.longest_us * 0.5 ** (self._steps / STEPS_PER_DOUBLING)))


def longest_exposure_us(settings: Settings, profile: SensorProfile) -> float:
    longest_us = settings.exposure.longest_us or _from_white_tile(settings, profile) or settings.camera.exposure_us
    return min(longest_us, MAX_DUTY * 1e6 / settings.camera.line_rate_hz)


def _from_white_tile(settings: Settings, profile: SensorProfile) -> float | None:
    """A tile under a lamp says nothing of the sun."""
    tile = profile.calibrations.get("flat", {})
    if profile.white is None or not tile.get("exposure_us"):
        return None
    spectrum = np.median(np.broadcast_to(profile.white, profile.shape)[:, slice(*profile.slit)], axis=1)
    gap, clear = (spectrum[np.nanargmin(np.abs(profile.wavelengths_nm - nm))] for nm in (WATER_VAPOUR_NM, CLEAR_AIR_NM))
    level = Meter(profile).white_level(tile["exposure_us"])
    if settings.camera.gain_db is not None and tile.get("gain_db") is not None:
        level *= 10 ** ((settings.camera.gain_db - tile["gain_db"]) / 20)
    return float(tile["exposure_us"] * WHITE_LEVEL / level) if gap < MAX_SUNLIT_RATIO * clear and level > 0 else None
