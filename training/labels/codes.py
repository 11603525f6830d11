"""The nine classes as people write them and as they are drawn."""

import re

import numpy as np

from wrackline.arrays import Bools, Codes
from wrackline.classes import (
    BACKGROUND,
    LABEL_NAMES,
    NON_PLASTIC,
    OTHER_PLASTIC,
    PE,
    PET,
    POLYMER_COLOURS,
    UNLABELLED,
    WHITE,
    rgb,
)

LABEL_COLOURS = {
    UNLABELLED: "#000000",
    **POLYMER_COLOURS,
    WHITE: "#ffffff",
    NON_PLASTIC: "#0072b2",
    BACKGROUND: "#5c5346",
}
PALETTE: Codes = np.array([rgb(colour) for colour in LABEL_COLOURS.values()], np.uint8)
_CODES = {re.sub(r"\W", "", name.lower()): code for code, name in LABEL_NAMES.items()}
_CODES |= {"hdpe": PE, "ldpe": PE, "pete": PET}


def label_code(name: str) -> int | None:
    """The class of this name, whatever its letter case, spaces and hyphens."""
    return _CODES.get(re.sub(r"[\W_]", "", name.lower()))


def is_plastic(codes: Codes) -> Bools:
    """Of labels or of a class map, which share the plastics' codes."""
    return (codes >= PET) & (codes <= OTHER_PLASTIC)
