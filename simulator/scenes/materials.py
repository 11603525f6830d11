"""Reflectance from a table of absorption bands. The detector's models never see these spectra."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wrackline import classes
from wrackline.arrays import Floats
from wrackline.errors import UnsuitableInputError

GRID_NM: Floats = np.arange(850.0, 1780.0, 0.5)  # fine enough for a lamp's lines

Band = tuple[float, float, float]  # centre and full width at half maximum in nm, and peak optical depth
Colour = tuple[int, int, int]  # red, green, blue


@dataclass(frozen=True, eq=False)
class Material:
    name: str
    label: int  # a code of `wrackline.classes.LABEL_NAMES`
    reflectance: Floats = field(repr=False)  # on GRID_NM
    colour: Colour

    @property
    def is_plastic(self) -> bool:
        return self.label in classes.POLYMER_NAMES

    def painted(self, colour: Colour) -> "Material":
        return replace(self, colour=colour)


class _Recipe(NamedTuple):
    label: int
    colour: Colour
    continuum: tuple[float, float]  # reflectance without the bands, at 1000 and 1600 nm
    bands: tuple[Band, ...] = ()


# fmt: off
# C-H overtones and combinations, as deep as in a bottle or a crate.
_PET = ((1128, 26, 0.075), (1172, 48, 0.06), (1365, 36, 0.05), (1415, 64, 0.115), (1480, 80, 0.03),
        (1660, 27, 0.60), (1650, 70, 0.16), (1700, 36, 0.22), (1730, 36, 0.26), (1775, 70, 0.2))
_PE = ((930, 28, 0.07), (1040, 60, 0.035), (1168, 22, 0.12), (1192, 34, 0.22), (1215, 30, 0.42), (1228, 75, 0.16),
       (1392, 20, 0.22), (1416, 34, 0.24), (1440, 50, 0.15), (1455, 150, 0.17), (1540, 22, 0.07), (1630, 120, 0.10),
       (1728, 56, 0.85), (1765, 40, 0.5))
_PVC = ((920, 40, 0.02), (1168, 44, 0.07), (1197, 42, 0.17), (1245, 80, 0.035), (1388, 44, 0.08), (1428, 64, 0.125),
        (1500, 120, 0.05), (1660, 140, 0.07), (1716, 44, 1.15), (1750, 40, 0.7))
_PP = ((912, 24, 0.05), (932, 24, 0.05), (1015, 60, 0.04), (1152, 18, 0.15), (1191, 32, 0.36), (1216, 32, 0.30),
       (1222, 95, 0.16), (1368, 22, 0.16), (1394, 32, 0.28), (1425, 50, 0.21), (1480, 100, 0.19), (1632, 70, 0.17),
       (1700, 30, 0.55), (1728, 50, 0.75), (1765, 50, 0.55))
_PS = ((1143, 27, 0.16), (1207, 46, 0.085), (1350, 36, 0.025), (1412, 70, 0.06), (1480, 100, 0.025),
       (1644, 26, 0.15), (1680, 32, 0.56), (1712, 44, 0.27), (1760, 50, 0.2))
_NYLON = ((1040, 80, 0.03), (1170, 44, 0.07), (1205, 48, 0.21), (1395, 56, 0.17), (1440, 60, 0.10),
          (1500, 70, 0.26), (1540, 36, 0.16), (1585, 46, 0.20), (1630, 70, 0.13), (1715, 56, 0.58), (1760, 50, 0.45))
# O-H: liquid water, cellulose and clay.
_WATER = ((975, 70, 0.035), (1165, 50, 0.04), (1210, 110, 0.10), (1425, 70, 0.48), (1470, 125, 0.58),
          (1560, 190, 0.33), (1790, 220, 0.42))
_CELLULOSE = ((990, 70, 0.02), (1210, 90, 0.08), (1365, 44, 0.06), (1440, 60, 0.16), (1490, 90, 0.28),
              (1580, 120, 0.27), (1730, 170, 0.26))
_CLAY = ((1412, 30, 0.04), (1445, 100, 0.04))
# fmt: on


def _times(bands: tuple[Band, ...], factor: float) -> tuple[Band, ...]:
    return tuple((centre_nm, width_nm, depth * factor) for centre_nm, width_nm, depth in bands)


_RECIPES = {
    "PET": _Recipe(classes.PET, (150, 205, 225), (0.60, 0.59), _PET),
    "PE": _Recipe(classes.PE, (235, 235, 230), (0.70, 0.66), _PE),
    "PVC": _Recipe(classes.PVC, (140, 145, 150), (0.58, 0.55), _PVC),
    "PP": _Recipe(classes.PP, (210, 60, 50), (0.65, 0.63), _PP),
    "PS": _Recipe(classes.PS, (245, 245, 245), (0.80, 0.79), _PS),
    "nylon": _Recipe(classes.OTHER_PLASTIC, (40, 140, 110), (0.62, 0.60), _NYLON),
    "tile": _Recipe(classes.WHITE, (250, 250, 250), (0.95, 0.95)),
    "wood": _Recipe(classes.NON_PLASTIC, (150, 120, 85), (0.50, 0.58), _CELLULOSE),
    "paper": _Recipe(classes.NON_PLASTIC, (235, 230, 215), (0.78, 0.75), _times(_CELLULOSE, 0.8)),
    "seaweed": _Recipe(classes.NON_PLASTIC, (70, 65, 30), (0.33, 0.30), _times(_WATER, 1.8)),
    "shell": _Recipe(classes.NON_PLASTIC, (230, 215, 200), (0.66, 0.70), _times(_WATER, 0.12)),
    "glass": _Recipe(classes.NON_PLASTIC, (50, 110, 60), (0.20, 0.24), ((1050, 420, 0.45),)),
    "metal": _Recipe(classes.NON_PLASTIC, (175, 178, 182), (0.52, 0.62)),
    "black": _Recipe(classes.NON_PLASTIC, (25, 25, 25), (0.04, 0.04)),
    "sand": _Recipe(classes.BACKGROUND, (205, 185, 145), (0.36, 0.45), _CLAY),
    "wet sand": _Recipe(classes.BACKGROUND, (150, 130, 100), (0.21, 0.27), _times(_WATER, 0.6)),
    "soil": _Recipe(classes.BACKGROUND, (125, 100, 75), (0.26, 0.36), _times(_CLAY, 2)),
    "grass": _Recipe(classes.BACKGROUND, (80, 125, 55), (0.48, 0.46), _times(_WATER, 1.0)),
    "dry grass": _Recipe(classes.BACKGROUND, (170, 155, 95), (0.38, 0.46), _times(_CELLULOSE, 0.8)),
    "water": _Recipe(classes.BACKGROUND, (35, 85, 110), (0.008, 0.005)),  # only the sky's reflection returns
}


@cache
def material(name: str, thickness: float = 1.0, brightness: float = 1.0) -> Material:
    """A material of the table. `thickness` scales the depth of its bands, and `brightness` its reflectance."""
    if name not in _RECIPES:
        raise UnsuitableInputError(f"The simulator has no material {name!r}; it has {', '.join(_RECIPES)}.")
    label, colour, (near, far), bands = _RECIPES[name]
    depth = sum(peak * 0.5 ** np.square(2 * (GRID_NM - centre_nm) / width_nm) for centre_nm, width_nm, peak in bands)
    continuum = near + (far - near) * (GRID_NM - 1000) / 600
    return Material(name, label, brightness * continuum * np.exp(-thickness * depth), colour)
