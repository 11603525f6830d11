"""Band centres as cubes state them: in any unit or none, as a list or in the band names."""

import re
from collections.abc import Sequence

import numpy as np

from wrackline.arrays import Floats

MAX_MICROMETRES = 30.0  # nothing optical lies below 30 nm or, in practice, above 30 micrometres
_NM_PER_UNIT = {"angstroms": 0.1, "millimeters": 1e6, "mm": 1e6, "centimeters": 1e7, "cm": 1e7, "meters": 1e9, "m": 1e9}
_NM_TIMES_UNIT = {"wavenumber": 1e7, "cm-1": 1e7, "1/cm": 1e7, "ghz": 299_792_458.0, "mhz": 299_792_458e3}
_NUMBER_AND_UNIT = re.compile(r"(?<!\d)(\d+(?:[.,]\d+)?)\s*(nm|nanomet|[uµμ]m|micro)", re.IGNORECASE)


def centres_from_names(names: Sequence[str]) -> Floats:
    """Empty unless every name holds a wavelength, as in "1030.5 Nanometers" or just "1030.5"."""
    matches = [_NUMBER_AND_UNIT.search(name) or re.fullmatch(r"\s*(\d+\.\d+|\d{3,4})\s*", name) for name in names]
    centres = [float(match[1].replace(",", ".")) for match in matches if match]
    return np.array(centres if len(centres) == len(names) else [])


def to_nanometres(centres: Floats, unit: str) -> Floats:
    """Headers misname nanometres and micrometres, so those two are told apart by size."""
    unit = unit.strip().lower()
    if inverse := next((scale for name, scale in _NM_TIMES_UNIT.items() if unit.startswith(name)), None):
        with np.errstate(divide="ignore"):
            return inverse / centres
    return centres * (_NM_PER_UNIT.get(unit) or (1000 if np.nanmax(centres) < MAX_MICROMETRES else 1))
