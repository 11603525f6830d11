"""A block of raw lines: what the pipeline is fed, from a camera or from a file."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Array, Records

NOMINAL_LINE_RATE_HZ = 12.5  # the paper's; it stands in where a cube has no times
MAX_UNIX_S = 2**33  # the year 2242; more is milliseconds, a slip or damage


class Stamp(NamedTuple):
    """What is known of one line besides its pixels. NaN means unknown."""

    time_s: float  # mid-exposure, on the steady clock that also stamps the poses
    unix_s: float = math.nan
    exposure_us: float = math.nan
    gain_db: float = math.nan
    temperature_c: float = math.nan
    frame_number: int = 0  # counts lost frames too, so a gap in it is a drop
    searching: bool = True  # False on the launch mat: recorded, but not searched


STAMP_DTYPE = np.dtype(list(zip(Stamp._fields, ["<f8", "<f8", "<f4", "<f4", "<f4", "<u4", "?"], strict=True)))


def nominal_stamps(lines: range) -> Records:
    stamps = np.full(len(lines), np.array(Stamp(0.0), STAMP_DTYPE))
    stamps["frame_number"] = lines
    stamps["time_s"] = stamps["frame_number"] / NOMINAL_LINE_RATE_HZ
    return stamps


@dataclass(frozen=True)
class Lines:
    frames: Array  # (lines, bands, samples), in the camera's own bands and unit
    stamps: Records  # STAMP_DTYPE
    footprints: Records  # FOOTPRINT_DTYPE

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.frames[part], self.stamps[part], self.footprints[part])
