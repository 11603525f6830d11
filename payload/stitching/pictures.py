"""A flight's RGB pictures, decoded no larger than they are needed."""

from functools import cached_property

import numpy as np

from wrackline.arrays import Array
from wrackline.formats.flights import Flight
from wrackline.formats.flights.jpegs import decode_jpeg
from wrackline.geometry.rgb_alignment import RgbAlignment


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
        decoded = (self._decode(number, 1) for number in range(len(self)))
        return next((picture.shape for picture in decoded if picture is not None), None)

    def read(self, number: int, min_width_px: float) -> Array | None:
        """Blue first, or None if it is damaged."""
        spare = self.shape[1] / min_width_px if self.shape else 1
        return self._decode(number, next((shrink for shrink in (8, 4, 2) if shrink <= spare), 1))

    def _decode(self, number: int, shrink: int) -> Array | None:
        return decode_jpeg(self._file.jpeg(int(self._numbers[number])), shrink)
