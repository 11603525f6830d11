"""A flight's RGB pictures, decoded no larger than they are needed."""

from functools import cached_property

import cv2
import numpy as np

from wrackline.arrays import Array
from wrackline.formats.flights import Flight
from wrackline.geometry.rgb_alignment import RgbAlignment

_DECODINGS = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}


class Pictures:
    """Those taken in time order, numbered from 0."""

    def __init__(self, flight: Flight, alignment: RgbAlignment | None) -> None:
        self.alignment = alignment or RgbAlignment()
        self._file = flight.pictures
        times_s = self._file.index["time_s"]
        self._numbers = np.flatnonzero(times_s > np.fmax.accumulate(np.concatenate([[-np.inf], times_s[:-1]])))
        self.times_s = times_s[self._numbers]
        self.line_times_s = flight.stamps(range(flight.cube.lines))["time_s"].copy()

    def __len__(self) -> int:
        return len(self._numbers)

    @cached_property
    def shape(self) -> tuple[int, ...] | None:
        """Of the first picture that can be decoded."""
        decoded = (self._decode(number, cv2.IMREAD_COLOR) for number in range(len(self)))
        return next((picture.shape for picture in decoded if picture is not None), None)

    def read(self, number: int, min_width_px: float) -> Array | None:
        """Blue first, or None if it is damaged. JPEG decodes much faster at a half, quarter or eighth."""
        spare = self.shape[1] / min_width_px if self.shape else 1
        return self._decode(number, next((flag for by, flag in _DECODINGS.items() if by <= spare), cv2.IMREAD_COLOR))

    def _decode(self, number: int, flag: int) -> Array | None:
        jpeg = self._file.jpeg(int(self._numbers[number]))
        return cv2.imdecode(np.frombuffer(jpeg, np.uint8), flag) if jpeg else None
