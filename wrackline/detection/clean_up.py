"""The P1CH paper's clean-up of a class map. It erases items under about 4 pixels, so it suits dense cubes only."""

import cv2
import numpy as np

from wrackline.arrays import Codes
from wrackline.classes import NO_PLASTIC, POLYMER_NAMES, UNUSABLE

MEDIAN_PIXELS = 5
_SQUARE = np.ones((3, 3), np.uint8)
REACH_LINES = MEDIAN_PIXELS // 2 + 4  # the median, then two erosions and two dilations


def cleaned_up(classes: Codes) -> Codes:
    """A median, then each polymer opened and closed. Unusable pixels stay so."""
    unusable = classes == UNUSABLE
    median = cv2.medianBlur(np.where(unusable, np.uint8(NO_PLASTIC), classes), MEDIAN_PIXELS)
    cleaned = np.zeros_like(classes)
    for code in POLYMER_NAMES:
        opened = cv2.morphologyEx((median == code).astype(np.uint8), cv2.MORPH_OPEN, _SQUARE)
        closed = cv2.morphologyEx(opened, cv2.MORPH_CLOSE, _SQUARE)
        cleaned[(opened > 0) | ((closed > 0) & (cleaned == NO_PLASTIC))] = code
    cleaned[unusable] = UNUSABLE
    return cleaned


class StreamingCleanUp:
    """Gives what `cleaned_up` would give for the whole map, a few lines late."""

    def __init__(self, lines: int, samples: int) -> None:
        self._lines = lines
        self._held: Codes = np.empty((0, samples), np.uint8)
        self._given = 0  # of the held lines, which are only kept as context
        self._next_line = 0

    def __call__(self, classes: Codes) -> tuple[int, Codes]:
        """Take the next lines. Returns the first line now final, and the classes from there."""
        held = np.concatenate([self._held, classes])
        last = self._next_line + len(held) - self._given == self._lines
        stop = len(held) if last else max(len(held) - REACH_LINES, self._given)
        final = cleaned_up(held)[self._given : stop] if stop > self._given else held[:0]
        keep_from = max(stop - REACH_LINES, 0)
        self._held, self._given = held[keep_from:], stop - keep_from
        self._next_line += len(final)
        return self._next_line - len(final), final
