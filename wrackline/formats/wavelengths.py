"""Band centres as cubes state them: in any unit or none, as a list or in the band names."""

import re
from collections.abc import Sequence

import numpy as np

from wrackline.arrays import Floats

MAX_MICROMETRES = 30.0  # nothing optical lies below 30 nm or, in practice, above 30 micrometres
_NUMBER_AND_UNIT = re.compile(r"(?<!\d)(\d+(?:[.,]\d+)?)\s*(nm|nanomet|[uµμ]m|micro)", re.IGNORECASE)


def centres_from_names(names: Sequence[str]) -> Floats:
    """Empty unless every name holds a wavelength, as in "1030.5 Nanometers" or just "1030.5"."""
    matches = [_NUMBER_AND_UNIT.search(name) or re.fullmatch(r"\s*(\d+\.\d+|\d{3,4})\s*", name) for name in names]
    centres = [float(match[1].replace(",", ".")) for match in matches if match]
    return np.array(centres if len(centres) == len(names) else [])


def to_nanometres(centres: Floats, unit: str) -> Floats:
    """Headers misname nanometres and micrometres, so those two are told apart by size."""
    unit = unit.strip().lower()
    with np.errstate(divide="ignore"):
        if unit.startswith(("wavenumber", "cm-1", "1/cm")):
            return 1e7 / centres
    scale = {"millimeters": 1e6, "mm": 1e6, "meters": 1e9, "m": 1e9, "angstroms": 0.1}.get(unit)
    return centres * (scale or (1000 if np.nanmax(centres) < MAX_MICROMETRES else 1))
