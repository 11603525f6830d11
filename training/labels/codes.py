"""The nine classes as they are drawn."""

from collections.abc import Sequence

import numpy as np

from wrackline.arrays import Codes
from wrackline.classes import (
    BACKGROUND,
    LABEL_NAMES,
    NON_PLASTIC,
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
LEAST_IMPORTANT_FIRST = (UNLABELLED, *reversed(LABEL_NAMES))


def shrink(codes: Codes, steps: tuple[int, int], least_first: Sequence[int] = LEAST_IMPORTANT_FIRST) -> Codes:
    """Each block of `steps` lines and samples as its most important code, so that no item vanishes."""
    ranks = np.zeros(256, np.uint8)
    ranks[list(least_first)] = range(len(least_first))
    shrunk = ranks[codes]
    for axis, step in enumerate(steps):
        shrunk = np.maximum.reduceat(shrunk, range(0, codes.shape[axis], step), axis)
    return np.array(least_first, np.uint8)[shrunk]
