"""Band centres as cubes state them: in any unit or none, as a list or in the band names."""

import re
from collections.abc import Sequence

import numpy as np

from wrackline.arrays import Floats

MAX_MICROMETRES = 30.0  # nothing optical lies below 30 nm or, in practice, above 30 micrometres
_NM_PER_UNIT = {"angstroms": 0.1, "millimeters": 1e6, "mm": 1e6, "centimeters": 1e7, "cm": 1e7, "meters": 1e9, "m": 1e9}
_NM_TIMES_UNIT = {"wavenumber": 1e7, "cm-1": 1e7, "1/cm": 1e7, "ghz": 299_792_458.0, "mhz": 299_792_458e3}
_NUMBER = r"(?<!\d)(\d+(?:[.,]\d+)?)"
_NAME_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        _NUMBER + r"\s*(?:nm|nanomet|[uµμ]m|micro)",
        r"^\s*(\d+\.\d+|\d{3,4})\s*$",
        r"\b(?:wl|wavelength|lambda)[\s_:=]*" + _NUMBER,
        r"\((\d+\.\d+)\)\s*$",  # ENVI ends a derived band's name so
    )
]


def centres_from_names(names: Sequence[str]) -> Floats:
    """Empty unless every name holds a wavelength, as in "1030.5 Nanometers", "wl_1030" or just "1030.5"."""
    for form in _NAME_FORMS:
        centres = [float(match[1].replace(",", ".")) for match in map(form.search, names) if match]
        if len(centres) == len(names):
            return np.array(centres)
    return np.array([])


def to_nanometres(centres: Floats, unit: str) -> Floats:
    """Headers misname nanometres and micrometres, so those two are told apart by size."""
    unit = unit.strip().lower()
    if inverse := next((scale for name, scale in _NM_TIMES_UNIT.items() if unit.startswith(name)), None):
        with np.errstate(divide="ignore"):
            return inverse / centres
    return centres * (_NM_PER_UNIT.get(unit) or (1000 if np.nanmax(centres) < MAX_MICROMETRES else 1))
