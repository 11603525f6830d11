"""How high and how fast to fly so that an item of a given width is seen."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wrackline.errors import UnsuitableInputError
from wrackline.lines import NOMINAL_LINE_RATE_HZ
from wrackline.spectra.profile import load_profile

PIXELS_PER_ITEM = 10  # gives 20 cm items the 2 cm pixels that the paper flew with at 2 m/s
MIN_PIXELS_PER_ITEM = 3  # the two at the edges are mixed with the ground
LINE_GAP_PER_ITEM = 0.8  # the rest allows for a line that pitching moves
MIN_HEIGHT_M = 5.0  # lower, the rotors blow litter away and the swath is narrower than the position error
MAX_HEIGHT_M = 30.0  # higher, ordinary pitching moves the line by more than the gap between lines
MIN_SPEED_M_S = 0.2  # a multirotor cannot hold a slower speed
MAX_SPEED_M_S = 5.0  # faster, it leans enough to swing the swath off its line in a gust
DEFAULT_OVERLAP = 0.3  # of the swath: about a metre, for drift and roll


@dataclass(frozen=True)
class Camera:
    """The defaults are the paper's."""

    fov_deg: float = 20.4
    lit_samples: int = 240
    frame_bytes: int = 320 * 256 * 2
    line_rate_hz: float = NOMINAL_LINE_RATE_HZ

    @classmethod
    def from_profile(cls, path: Path) -> Self:
        profile = load_profile(path)
        if not profile.mount:
            raise UnsuitableInputError(f"{path} has no field of view: `wrackline calibrate boresight` measures it.")
        return cls(profile.mount.fov_deg, profile.slit[1] - profile.slit[0], 2 * math.prod(profile.shape))


@dataclass(frozen=True)
class Sampling:
    item_m: float
    height_m: float
    speed_m_s: float
    swath_m: float
    spacing_m: float  # between passes, at most
    pixel_m: float
    line_gap_m: float


def choose_sampling(
    item_m: float, camera: Camera, height_m: float | None = None, overlap: float = DEFAULT_OVERLAP
) -> Sampling:
    """`item_m` is the smallest item's width the narrow way, since it may lie in any direction."""
    swath_per_height = 2 * math.tan(math.radians(camera.fov_deg) / 2)
    pixel_per_height = swath_per_height / camera.lit_samples
    if height_m is None:
        ideal_m = math.floor(10 * item_m / PIXELS_PER_ITEM / pixel_per_height) / 10
        height_m = min(max(ideal_m, MIN_HEIGHT_M), MAX_HEIGHT_M)
    pixel_m = height_m * pixel_per_height
    least_m = max(MIN_PIXELS_PER_ITEM * pixel_m, MIN_SPEED_M_S / camera.line_rate_hz / LINE_GAP_PER_ITEM)
    if item_m < least_m:
        raise UnsuitableInputError(
            f"From {height_m:g} m at {camera.line_rate_hz:g} lines/s this camera needs items at least "
            f"{math.ceil(least_m * 1000) / 10:g} cm wide, not {item_m * 100:g} cm."
        )
    speed_m_s = round(min(LINE_GAP_PER_ITEM * item_m * camera.line_rate_hz, MAX_SPEED_M_S), 2)
    swath_m = height_m * swath_per_height
    return Sampling(
        item_m, height_m, speed_m_s, swath_m, swath_m * (1 - overlap), pixel_m, speed_m_s / camera.line_rate_hz
    )
