"""The last few lines, held back so that an item can still be measured on them and painted into them."""

import numpy as np

from wrackline.arrays import Codes, Floats, Records
from wrackline.geometry.footprints import unlocated
from wrackline.lines import nominal_stamps

TYPICAL_PIXEL_M = 0.014  # the paper's, from 10 m; it sizes the filters where there is no navigation


class Window:
    """Arrays by line; `row` finds a line in them. Row 0 is only there as the line before row 1."""

    def __init__(self, samples: int, lit_samples: tuple[int, int]) -> None:
        self.lit_samples = lit_samples
        self._first_line = -1
        self.classes: Codes = np.zeros((1, samples), np.uint8)
        self.stamps = nominal_stamps(range(1))
        self.footprints = unlocated(1)

    @property
    def next_line(self) -> int:
        return self._first_line + len(self.classes)

    def row(self, line: int) -> int:
        return line - self._first_line

    def append(self, classes: Codes, stamps: Records, footprints: Records) -> None:
        self.classes = np.concatenate([self.classes, classes])
        self.stamps = _appended(self.stamps, stamps)
        self.footprints = _appended(self.footprints, footprints)

    def release(self, keep_lines: int) -> tuple[int, Codes]:
        """Let go of all but the newest lines. Returns the first of them, and their final classes."""
        count = max(len(self.classes) - 1 - keep_lines, 0)
        released = self._first_line + 1, self.classes[1 : 1 + count]
        self._first_line += count
        self.classes, self.stamps, self.footprints = (
            self.classes[count:],
            self.stamps[count:],
            self.footprints[count:],
        )
        return released

    def motion(self, lines: range) -> tuple[Floats, Floats, Floats]:
        """For each line: its pixel width in metres, and from the line before, how far the ground slid along
        the line in samples and how far the line moved in metres. Without navigation it moved straight on.
        """
        footprints = self.footprints[self.row(lines.start) - 1 : self.row(lines.stop)]
        across, step = footprints["across"][1:], footprints["centre"][:-1] - footprints["centre"][1:]
        half_swath_m = np.sqrt((across * across).sum(axis=1))
        pixel_m = half_swath_m * (2 / (self.lit_samples[1] - self.lit_samples[0]))
        slide_samples = (step * across).sum(axis=1) / (half_swath_m * pixel_m)
        moved_m = np.sqrt((step * step).sum(axis=1))
        known = np.isfinite(moved_m)
        return (
            np.where(pixel_m > 0, pixel_m, TYPICAL_PIXEL_M),
            np.where(known, slide_samples, 0),
            np.where(known, moved_m, 0),
        )


def _appended(held: Records, new: Records) -> Records:
    """Joins as raw bytes: `np.concatenate` spends ten times longer reconciling the fields."""
    raw = np.dtype((np.void, held.dtype.itemsize))
    return np.concatenate([held.view(raw), new.view(raw)]).view(held.dtype)
