"""Sunlight and lamps, on a scale where the reference sun is about 1 at 1030 nm."""

from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from importlib.util import find_spec, module_from_spec

import numpy as np

from simulator.scenes.materials import GRID_NM
from wrackline.arrays import Floats

REFERENCE_W_M2_NM = 0.69
SKY_SHARE = 0.16  # of the light on open ground at 1000 nm

# Vacuum wavelengths in nm (NIST Atomic Spectra Database), and rough strengths in a pencil lamp.
# fmt: off
_ARC_LINES = {
    "argon": {
        912.55: 100, 922.70: 30, 935.68: 4, 966.04: 55, 978.72: 12, 1005.48: 1, 1047.29: 9, 1067.65: 8, 1088.39: 1,
        1108.19: 1, 1144.50: 2, 1149.13: 5, 1167.19: 5, 1172.27: 1, 1211.56: 6, 1214.31: 3, 1234.68: 3, 1240.62: 9,
        1244.27: 16, 1245.95: 7, 1249.11: 13, 1270.58: 6, 1273.69: 2, 1280.62: 8, 1293.67: 2, 1296.02: 22,
        1301.18: 10, 1321.76: 6, 1323.17: 9, 1327.63: 21, 1331.68: 17, 1337.08: 31, 1350.79: 33, 1360.31: 4,
        1362.64: 19, 1368.23: 11, 1372.23: 44, 1382.95: 2, 1391.13: 2, 1409.75: 7, 1505.06: 5, 1517.68: 2,
        1530.61: 2, 1599.39: 2, 1652.44: 2, 1694.52: 16,
    },
    "neon": {
        915.12: 12, 920.43: 9, 922.26: 6, 930.34: 8, 932.91: 7, 942.80: 5, 948.93: 5, 953.68: 6, 966.81: 18,
        1029.82: 3, 1056.53: 8, 1080.10: 22, 1084.74: 33, 1114.61: 70, 1118.06: 100, 1139.36: 42, 1141.23: 24,
        1152.59: 85, 1152.82: 36, 1153.95: 26, 1160.47: 8, 1161.73: 29, 1177.00: 37, 1179.23: 12, 1198.82: 20,
        1206.96: 55, 1246.28: 12, 1269.27: 17, 1291.55: 20, 1322.29: 9, 1523.49: 13,
    },
    "mercury": {1014.25: 100, 1129.05: 30, 1357.39: 12, 1367.73: 18, 1395.44: 6, 1530.00: 14, 1692.48: 4},
}
# fmt: on


@dataclass(frozen=True, eq=False)
class Light:
    direct: Floats = field(repr=False)  # on GRID_NM; shadows and clouds take this away
    diffuse: Floats = field(repr=False)
    cloud: float = 0.0  # the most of the direct light that passing clouds take

    def direct_share(self, times_s: Floats) -> Floats:
        cover = 0.5 - 0.3 * np.cos(times_s / 3.7) - 0.2 * np.cos(times_s / 1.3)
        return np.asarray(1 - self.cloud * cover)


@cache
def sun(strength: float = 1.0, air: float = 1.0, cloud: float = 0.0) -> Light:
    """ASTM G173 sunlight. `air` scales the depth of the atmosphere's bands: a low sun or damp air gives more."""
    above, ground = _reference_sun()
    total = above * (ground / above).clip(1e-9, 1) ** air
    total *= strength * REFERENCE_W_M2_NM**-1 * np.interp(1030, GRID_NM, ground / total)
    sky_share = SKY_SHARE * (GRID_NM / 1000) ** -1.3
    return Light(total * (1 - sky_share), total * sky_share, cloud)


def halogen(strength: float = 1.0, kelvin: float = 2900) -> Light:
    planck = GRID_NM**-5 / np.expm1(1.4388e7 / (GRID_NM * kelvin))
    return Light(strength * planck / planck.max(), np.zeros_like(GRID_NM))


def arc_lamp(gas: str, strength: float = 1.0) -> Light:
    """An argon, neon or mercury lamp."""
    spectrum = np.zeros_like(GRID_NM)
    for centre_nm, power in _ARC_LINES[gas].items():
        spectrum += power * (1 - np.abs(GRID_NM - centre_nm) / (GRID_NM[1] - GRID_NM[0])).clip(min=0)
    return Light(0.15 * strength * spectrum, np.zeros_like(GRID_NM))


DARKNESS = Light(np.zeros_like(GRID_NM), np.zeros_like(GRID_NM))


@cache
def _reference_sun() -> tuple[Floats, Floats]:
    """Above the atmosphere and on the ground. The table is found without importing pvlib, which takes a second."""
    spec = find_spec("pvlib")
    assert spec is not None
    with (files(module_from_spec(spec)) / "data" / "ASTMG173.csv").open() as table:
        wavelengths_nm, above, ground, _ = np.loadtxt(table, delimiter=",", skiprows=2, unpack=True)
    return np.interp(GRID_NM, wavelengths_nm, above), np.interp(GRID_NM, wavelengths_nm, ground)
