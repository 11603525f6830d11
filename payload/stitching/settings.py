"""What a user can choose about a stitch."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wrackline.errors import UnsuitableInputError

PlacedBy = Literal["navigation", "rgb"]
MIN_LENGTH_M, MAX_LENGTH_M = 1e-6, 1e4
MAX_GEOID_M = 120.0  # sea level lies within 107 m of the ellipsoid everywhere


@dataclass(frozen=True, kw_only=True)
class StitchSettings:
    """None leaves the choice to the data."""

    pixel_m: float | None = None
    fill_m: float | None = None  # the furthest that a spectrum is carried into a gap between lines
    crs: str | None = None
    dem: Path | None = None
    geoid_m: float | None = None  # the height of the DEM's zero above the ellipsoid
    place_by: PlacedBy | None = None
    height_m: float | None = None  # above the ground; it gives RGB registration its scale
    envi: bool = False

    def __post_init__(self) -> None:
        for flag, value, low, high in (
            ("--pixel-m", self.pixel_m, MIN_LENGTH_M, MAX_LENGTH_M),
            ("--fill-m", self.fill_m, 0, MAX_LENGTH_M),
            ("--height-m", self.height_m, MIN_LENGTH_M, MAX_LENGTH_M),
            ("--geoid-m", self.geoid_m, -MAX_GEOID_M, MAX_GEOID_M),
        ):
            if value is not None and not (math.isfinite(value) and low <= value <= high):
                raise UnsuitableInputError(f"{flag} must be from {low:g} to {high:g} metres, not {value:g}.")
        if self.geoid_m is not None and self.dem is None:
            raise UnsuitableInputError("--geoid-m describes a DEM, so it needs --dem.")
        if self.place_by == "rgb" and (self.crs or self.dem):
            raise UnsuitableInputError("--crs and --dem need navigation; --place-by rgb gives local coordinates.")
