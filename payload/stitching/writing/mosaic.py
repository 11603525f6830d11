"""rgb.tif: the RGB pictures laid on the map. Each pixel comes from the picture that was most nearly above it."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from payload.stitching.grid import TILE_PX, Grid, Tile
from payload.stitching.pictures import Pictures
from payload.stitching.placing.registration import slit_frame
from payload.stitching.placing.swaths import Swaths
from payload.stitching.writing.tiffs import create_geotiff, fill_tiles
from wrackline.arrays import Array, Codes, Floats
from wrackline.detection.items import max_line_gap_m
from wrackline.workers import Workers

MOSAIC = "rgb.tif"
MAX_LINE_GAP_S = 0.25  # a picture takes its view from the lines around it
MIN_DESCENT = 0.4  # of a corner's ray, against the middle's; flatter views are smeared over too much ground
SPACING = 0.55  # of a picture's shorter side, at most; closer pictures add seams and nothing else
CACHED_PICTURES = 48
MAX_WIDTH_PX = 1000  # of a picture on the map; the mosaic is a background, so it need not follow a very fine cube
_CENTRES = np.arange(TILE_PX, dtype=np.float32)


def write_mosaic(path: Path, pictures: Pictures, swaths: Swaths, pixel_m: float, workers: Workers) -> bool:
    """False, with no file, if no picture has a place."""
    if pictures.shape is None:
        return False
    numbers, views = _views(pictures, swaths)
    # From a picture's shares of width and height to the map.
    height, width = pictures.shape[:2]
    views = views @ np.linalg.inv(slit_frame(pictures.alignment, pictures.shape)) @ _from_shares(width, height)
    outlines = views @ np.array([[0, 1, 1, 0, 0.5], [0, 0, 1, 1, 0.5], [1, 1, 1, 1, 1]])
    steep = (outlines[:, 2] > MIN_DESCENT).all(axis=1)
    if not steep.any():
        return False
    outlines = (outlines[steep, :2] / outlines[steep, 2:]).transpose(1, 0, 2)
    sides_m = np.median(np.hypot(*np.diff(outlines[:, :, :3])), axis=0)
    chosen = _spaced(outlines[:, :, 4].T, SPACING * sides_m.min())
    grid = Grid.around(outlines[:, chosen], max(pixel_m, sides_m[0] / MAX_WIDTH_PX), swaths.crs)
    outlines = grid.to_pixels(outlines[:, chosen])
    painter = _Painter(pictures, numbers[steep][chosen], views[steep][chosen], grid, sides_m[0] / grid.pixel_m)
    tasks = grid.by_tile(grid.touches(outlines.min(axis=2), outlines.max(axis=2), np.arange(len(chosen))))
    with create_geotiff(path, grid, count=3, dtype="uint8", nodata=0, photometric="rgb", compress="zstd"):
        pass
    with fill_tiles(path, grid, shrink=_halved) as file:
        for tile, pixels in workers.map(painter.paint, tasks):
            if pixels is not None:
                file.write(tile, pixels)
    return True


class _Painter:
    def __init__(self, pictures: Pictures, numbers: Array, views: Floats, grid: Grid, width_px: float) -> None:
        self._pictures, self._numbers, self._width_px = pictures, numbers, width_px
        pixels_to_map = np.array([[1, 0, 0.5], [0, -1, -0.5], [0, 0, 0]]) * grid.pixel_m
        pixels_to_map[:, 2] += grid.west_m, grid.north_m, 1
        self._views = np.linalg.inv(pixels_to_map) @ views
        middles = self._views @ [0.5, 0.5, 1]
        self._middles = middles[:, :2] / middles[:, 2:]
        self._picture = lru_cache(CACHED_PICTURES)(self._prepare)

    def paint(self, task: tuple[Tile, Array]) -> tuple[Tile, Codes | None]:
        tile, candidates = task
        corner = np.array([tile.column, tile.row]) * TILE_PX
        middles = (self._middles[candidates] - corner).astype(np.float32)
        pixels = np.zeros((TILE_PX, TILE_PX, 3), np.uint8)
        best = np.full((TILE_PX, TILE_PX), np.inf, np.float32)
        for index in np.argsort(np.square(middles - TILE_PX / 2).sum(axis=1)):
            distance2 = np.square(_CENTRES - middles[index, 0]) + np.square(_CENTRES - middles[index, 1])[:, None]
            nearer = distance2 < best
            if nearer.any() and (picture := self._picture(int(candidates[index]))) is not None:
                view = self._views[candidates[index]] @ np.linalg.inv(_from_shares(*picture.shape[1::-1]))
                view[:2] -= corner[:, None] * view[2]
                warped = cv2.warpPerspective(picture, view, (TILE_PX, TILE_PX))
                nearer &= warped[:, :, 3] == 255
                cv2.copyTo(cv2.cvtColor(warped, cv2.COLOR_BGRA2RGB), nearer.view(np.uint8), pixels)
                np.copyto(best, distance2, where=nearer)
        return tile, pixels if best.min() < np.inf else None

    def _prepare(self, index: int) -> Array | None:
        """At the map's scale, with no 0 in it, and with a fourth channel that shows where a warp left it."""
        picture = self._pictures.read(int(self._numbers[index]), self._width_px)
        if picture is None:
            return None
        if (scale := self._width_px / picture.shape[1]) < 1:
            size = [max(round(side * scale), 2) for side in picture.shape[1::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(np.maximum(picture, 1), cv2.COLOR_BGR2BGRA)


def _views(pictures: Pictures, swaths: Swaths) -> tuple[Array, Floats]:
    """The pictures taken among placed lines, and their views as in `Swaths`."""
    times_s = pictures.line_times_s[swaths.lines]
    timed = np.flatnonzero(np.isfinite(times_s))
    if not len(timed):
        return timed, swaths.views[timed]
    place = np.interp(pictures.times_s, times_s[timed], timed)
    before, after, share = np.floor(place).astype(int), np.ceil(place).astype(int), (place % 1)[:, None, None]
    near = np.abs(times_s[[before, after]] - pictures.times_s).max(axis=0) <= MAX_LINE_GAP_S
    near &= (before == after) | (np.append(swaths.steps_m, 0)[before] <= max_line_gap_m(swaths.sample_m))
    return np.flatnonzero(near), ((1 - share) * swaths.views[before] + share * swaths.views[after])[near]


def _spaced(middles: Floats, spacing_m: float) -> Array:
    """Indices of the first, the last, and enough between them to cover the ground."""
    chosen = [0]
    for index in range(1, len(middles)):
        if index == len(middles) - 1 or np.hypot(*middles[index + 1] - middles[chosen[-1]]) > spacing_m:
            chosen.append(index)
    return np.array(chosen)


def _from_shares(width: int, height: int) -> Floats:
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])


def _halved(pixels: Array) -> Array:
    """Averaged, but blank unless all four pixels are there, so that edges do not darken."""
    whole = cv2.erode(pixels, np.ones((2, 2), np.uint8), anchor=(0, 0))[::2, ::2] > 0
    return np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) * whole)
