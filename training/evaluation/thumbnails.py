"""Small pictures of a cube, its labels and its classes, in which no item is too small to show."""

import math

import numpy as np

from training.labels.codes import PALETTE, shrink
from wrackline.arrays import Codes, Floats
from wrackline.classes import CLASS_COLOURS, NO_PLASTIC, POLYMER_NAMES, UNUSABLE, rgb
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.false_colour import false_colour, false_colour_bands

MAX_LONG_SIDE, MAX_SHORT_SIDE = 1000, 320


class FalseColour:
    """Collects a picture from the blocks of a search."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._steps = _steps(shape)
        self._parts: list[Floats] = []
        self._lines = 0

    def add(self, spectra: Floats) -> None:
        if len(spectra):
            line_step, sample_step = self._steps
            self._parts.append(
                spectra[-self._lines % line_step :: line_step, false_colour_bands(GOOD_NM), ::sample_step]
            )
            self._lines += len(spectra)

    def picture(self) -> Codes:
        return false_colour(np.concatenate(self._parts).transpose(0, 2, 1))


def label_picture(labels: Codes) -> Codes:
    return PALETTE[shrink(labels, _steps(labels.shape))]


def class_picture(classes: Codes) -> Codes:
    palette = np.zeros((UNUSABLE + 1, 3), np.uint8)
    palette[list(CLASS_COLOURS)] = [rgb(colour) for colour in CLASS_COLOURS.values()]
    return palette[shrink(classes, _steps(classes.shape), (UNUSABLE, NO_PLASTIC, *POLYMER_NAMES))]


def _steps(shape: tuple[int, ...]) -> tuple[int, int]:
    limits = (MAX_LONG_SIDE, MAX_SHORT_SIDE) if shape[0] > shape[1] else (MAX_SHORT_SIDE, MAX_LONG_SIDE)
    return math.ceil(shape[0] / limits[0]), math.ceil(shape[1] / limits[1])
