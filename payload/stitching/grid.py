"""The north-up grid of a map: its size, its limits, and which tiles hold anything."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from affine import Affine
from pyproj import CRS

from payload.stitching.placing.projection import unit_m
from payload.stitching.placing.swaths import Swaths
from wrackline.arrays import Array, Floats
from wrackline.errors import UnsuitableInputError

TILE_PX = 128  # 5 MB of spectra: smaller tiles lengthen the index, and larger ones pad a narrow strip with blanks
MAX_TILES = 2**21  # 185,000 pixels square; an empty tile costs 12 bytes in each file and in every reader's memory
MAX_SIDE_PX = 2**21
MAX_COVERED_PIXELS = 10**9  # 40 hectares at 2 cm, or 15 hours of flight
DEFAULT_FILL_M = 0.25  # closes the gaps of 2 m/s, even where a gust of pitch triples them
DEFAULT_FILL_SAMPLES = 3.0  # takes over on high flights, whose samples are wider than that
MAX_FILL_PX = 256  # every tile is worked on with this much margin
MAX_MAGNIFICATION = 100  # pixels across one sample


class Tile(NamedTuple):
    row: int
    column: int


@dataclass(frozen=True)
class Grid:
    """Edges lie on whole multiples of the pixel, so maps of one site line up."""

    west_m: float
    north_m: float
    pixel_m: float
    width: int
    height: int
    crs: CRS | None

    @classmethod
    def around(cls, points: Floats, pixel_m: float, crs: CRS | None) -> "Grid":
        """The smallest that holds map coordinates (2, ...)."""
        flat = points.reshape(2, -1) / pixel_m
        (west, south), (east, north) = np.floor(flat.min(axis=1)).tolist(), np.floor(flat.max(axis=1) + 1).tolist()
        return cls(west * pixel_m, north * pixel_m, pixel_m, int(east - west), int(north - south), crs)

    @property
    def tiles(self) -> tuple[int, int]:
        return -(-self.height // TILE_PX), -(-self.width // TILE_PX)

    @property
    def transform(self) -> Affine:
        """From pixel corners to the units of the CRS."""
        pixel, west, north = (length_m / unit_m(self.crs) for length_m in (self.pixel_m, self.west_m, self.north_m))
        return Affine(pixel, 0, west, 0, -pixel, north)

    def to_pixels(self, points: Floats) -> Floats:
        """Columns and rows (2, ...) of map coordinates; a pixel's centre is at a half."""
        return np.array([(points[0] - self.west_m) / self.pixel_m, (self.north_m - points[1]) / self.pixel_m])

    def touches(self, low: Floats, high: Floats, owners: Array) -> Array:
        """Distinct keys for `by_tile`: each tile that a box (2, n), in pixels, touches, with that box's owner."""
        last = np.array(self.tiles[::-1])[:, None] - 1
        first, final = ((corner // TILE_PX).clip(0, last).astype(np.int64) for corner in (low, high))
        across, down = final - first + 1
        counts = across * down
        box = np.repeat(np.arange(len(owners)), counts)
        row, column = np.divmod(np.arange(len(box)) - (counts.cumsum() - counts)[box], across[box])
        return distinct(((first[1, box] + row) * self.tiles[1] + first[0, box] + column) << 32 | owners[box])

    def by_tile(self, keys: Array) -> Iterator[tuple[Tile, Array]]:
        """Each touched tile with its owners, in Z order: neighbours come together, and a pyramid fills in turn."""
        keys = np.sort(keys)
        starts = np.flatnonzero(np.diff(keys >> 32, prepend=-1))
        stops = np.append(starts[1:], len(keys))
        rows, columns = np.divmod(keys[starts] >> 32, self.tiles[1])
        bits = range(max(self.tiles).bit_length())
        z_order = sum((rows >> bit & 1) << 2 * bit + 1 | (columns >> bit & 1) << 2 * bit for bit in bits)
        for index in np.argsort(z_order):
            yield Tile(int(rows[index]), int(columns[index])), keys[starts[index] : stops[index]] & 2**32 - 1


def distinct(values: Array) -> Array:
    """As `np.unique`, which hashes and takes several times longer on whole numbers."""
    values = np.sort(values, axis=None)
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def plan_grid(swaths: Swaths, pixel_m: float | None, fill_m: float | None, subject: str) -> tuple[Grid, float]:
    """The grid and the filling distance, or a refusal that names the pixel that would fit."""
    pixel_m = pixel_m or float(f"{swaths.sample_m:.2g}")
    if fill_m is None:
        fill_m = min(max(DEFAULT_FILL_M, DEFAULT_FILL_SAMPLES * swaths.sample_m), MAX_FILL_PX * pixel_m)
    covered_m2 = covered_area_m2(swaths, fill_m)

    def excess(size_m: float) -> str | None:
        grid = Grid.around(swaths.ends, size_m, swaths.crs)
        if math.prod(grid.tiles) > MAX_TILES or max(grid.width, grid.height) > MAX_SIDE_PX:
            return f"{grid.width:,} x {grid.height:,} pixels is past the limit of {MAX_TILES:,} tiles or pixels a side"
        if covered_m2 / size_m**2 > MAX_COVERED_PIXELS:
            return f"{covered_m2 / size_m**2:,.0f} covered pixels is past the limit of {MAX_COVERED_PIXELS:,}"
        if swaths.sample_m / size_m > MAX_MAGNIFICATION:
            return f"{swaths.sample_m / size_m:,.0f} pixels to a sample is past the limit of {MAX_MAGNIFICATION}"
        return None

    if problem := excess(pixel_m):
        fitting_m = pixel_m
        while excess(fitting_m):
            fitting_m = float(f"{fitting_m * 1.06:.2g}")
        raise UnsuitableInputError(
            f"{subject}: at {pixel_m:g} m a pixel, a grid of {problem}; --pixel-m {fitting_m:g} would fit."
        )
    if fill_m > MAX_FILL_PX * pixel_m:
        raise UnsuitableInputError(
            f"--fill-m {fill_m:g} is past the limit of {MAX_FILL_PX} pixels, which is {MAX_FILL_PX * pixel_m:g} m here."
        )
    return Grid.around(swaths.ends, pixel_m, swaths.crs), fill_m


def covered_area_m2(swaths: Swaths, fill_m: float) -> float:
    """An estimate from above: ground that is passed twice counts twice, up to the bounding box."""
    strides_m = np.minimum(np.hypot(*np.diff(swaths.ends, axis=1)).mean(axis=1), 2 * fill_m + swaths.sample_m)
    swept_m2 = swaths.widths_m @ np.append(strides_m, swaths.sample_m)
    return float(min(swept_m2, np.ptp(swaths.ends, axis=(1, 2)).prod()))
