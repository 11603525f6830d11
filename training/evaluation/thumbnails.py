"""Small pictures of a cube, its labels and its classes, in which no item is too small to show."""

import math

import numpy as np

from training.labels.codes import LABEL_COLOURS
from wrackline.arrays import Codes, Floats
from wrackline.classes import CLASS_COLOURS, rgb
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
        return _lengthwise(false_colour(np.concatenate(self._parts).transpose(0, 2, 1)))


def label_picture(labels: Codes) -> Codes:
    return _coloured(labels, LABEL_COLOURS, [0, 9, 8, 7, 6, 5, 4, 3, 2, 1])


def class_picture(classes: Codes) -> Codes:
    return _coloured(classes, CLASS_COLOURS, [255, 0, 6, 5, 4, 3, 2, 1])


def _coloured(codes: Codes, colours: dict[int, str], rising_importance: list[int]) -> Codes:
    ranks = np.zeros(256, np.uint8)
    ranks[rising_importance] = range(len(rising_importance))
    shrunk = ranks[codes]
    for axis, step in enumerate(_steps(codes.shape)):
        shrunk = np.maximum.reduceat(shrunk, range(0, codes.shape[axis], step), axis)
    return _lengthwise(np.array([rgb(colours[code]) for code in rising_importance], np.uint8)[shrunk])


def _steps(shape: tuple[int, ...]) -> tuple[int, int]:
    limits = (MAX_LONG_SIDE, MAX_SHORT_SIDE) if shape[0] > shape[1] else (MAX_SHORT_SIDE, MAX_LONG_SIDE)
    return math.ceil(shape[0] / limits[0]), math.ceil(shape[1] / limits[1])


def _lengthwise(picture: Codes) -> Codes:
    """A page is wider than a flight's strip."""
    return np.ascontiguousarray(np.rot90(picture)) if len(picture) > picture.shape[1] else picture
