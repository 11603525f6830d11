"""How wrong a navigation system is. Errors wander slowly, as those of a Kalman filter do."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simulator.scenes.routes import Motion
from wrackline.arrays import Floats

WAVES = 12


@dataclass(frozen=True)
class NavigationErrors:
    position_m: float = 0.0  # horizontal, root mean square
    height_m: float = 0.0
    tilt_deg: float = 0.0  # each of roll and pitch
    heading_deg: float = 0.0
    position_period_s: float = 300.0  # the typical period of the wandering
    attitude_period_s: float = 30.0
    ins_mode: int = 2

    def measured(self, true: Motion, times_s: Floats, seed: int) -> Motion:
        rates, phases = _waves(seed)
        periods_s = np.repeat([self.position_period_s, self.attitude_period_s], 3)[:, None]
        unit = np.sin(times_s[:, None, None] * rates / periods_s + phases).sum(axis=2) * np.sqrt(2 / WAVES)
        level_m = self.position_m / np.sqrt(2)
        errors = unit * [level_m, level_m, self.height_m, self.tilt_deg, self.tilt_deg, self.heading_deg]
        return Motion(true.position_m + errors[:, :3], true.attitude_deg + errors[:, 3:], true.velocity_m_s)


EXACT = NavigationErrors()
RTK = NavigationErrors(0.02, 0.02, 0.05, 0.05, position_period_s=10, attitude_period_s=10)
# The data sheet's figures for position and for static tilt and magnetic heading: surveys are too slow to align it.
VN200 = NavigationErrors(1.0, 1.5, 0.5, 2.0, ins_mode=1)
GRADES = {"exact": EXACT, "rtk": RTK, "vn200": VN200}


@lru_cache(maxsize=8)
def _waves(seed: int) -> tuple[Floats, Floats]:
    random = np.random.default_rng([seed, WAVES])
    return 2 * np.pi * random.lognormal(0, 0.7, (6, WAVES)), random.uniform(0, 2 * np.pi, (6, WAVES))
