"""Runs of plastic pixels along a line, and the filter that smooths their polymers."""

from typing import NamedTuple

import numpy as np

from wrackline.arrays import Codes
from wrackline.classes import is_plastic


class Run(NamedTuple):
    line: int
    start: int
    stop: int
    code: int

    @property
    def width(self) -> int:
        return self.stop - self.start


def find_runs(classes: Codes, first_line: int) -> dict[int, list[Run]]:
    """The runs of one polymer in a block (lines, samples), by line, from left to right."""
    plastic = is_plastic(classes)
    by_line: dict[int, list[Run]] = {}
    if plastic.any():
        padded = np.zeros((len(classes), classes.shape[1] + 2), np.uint8)
        np.multiply(classes, plastic, out=padded[:, 1:-1])
        inner = padded[:, 1:-1]
        rows, starts = np.nonzero(plastic & (inner != padded[:, :-2]))
        stops = np.nonzero(plastic & (inner != padded[:, 2:]))[1] + 1
        for run in map(Run, *(each.tolist() for each in (rows + first_line, starts, stops, inner[rows, starts]))):
            by_line.setdefault(run.line, []).append(run)
    return by_line


def absorb_specks(runs: list[Run], speck_samples: int) -> list[Run]:
    """Give a run no wider than a speck the polymer of a wider run that it touches.

    Mixed pixels at an item's edge are often misnamed. Unlike a median filter, this erases nothing.
    """
    smoothed: list[Run] = []
    for run in runs:
        while smoothed and smoothed[-1].stop == run.start:
            left = smoothed[-1]
            if left.code != run.code and min(left.width, run.width) > speck_samples:
                break
            code = left.code if left.width >= run.width else run.code
            run = Run(run.line, smoothed.pop().start, run.stop, code)
        smoothed.append(run)
    return smoothed
