"""Gives each pixel the nearest sample. No two spectra are ever mixed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from payload.stitching.grid import TILE_PX, Grid, Tile, distinct
from payload.stitching.placing.swaths import Swaths
from wrackline.arrays import Array, Codes, Floats
from wrackline.detection.items import max_line_gap_m

BLANK, SEEN, FILLED = range(3)
COVERAGE_NAMES = {BLANK: "blank", SEEN: "seen", FILLED: "filled"}
BATCH_LINES = 256  # a hover puts thousands of lines on one tile
PIECE_PX = 24  # lines are cut into pieces about this long to find the tiles that they touch
MAX_PIECES = 1024
SUBPIXEL_BITS = 4
_CENTRES = np.arange(TILE_PX, dtype=np.float32) + 0.5


@dataclass(frozen=True)
class Sources:
    """What one tile's pixels show. `samples` counts through the swaths' rows, and means nothing where blank."""

    samples: Array  # (TILE_PX, TILE_PX): row * swaths.samples + sample
    coverage: Codes


class Gridder:
    def __init__(self, swaths: Swaths, grid: Grid, fill_m: float) -> None:
        self._swaths, self._grid = swaths, grid
        self._fill_px = fill_m / grid.pixel_m
        self._margin_px = math.ceil(max(fill_m, swaths.sample_m) / grid.pixel_m) + 1
        # The ground between row i and the next is bounded by their outermost samples.
        inward = (swaths.ends[:, :, ::-1] - swaths.ends) / (2 * swaths.samples)
        self._outermost = grid.to_pixels(swaths.ends + inward).transpose(1, 2, 0)
        self._joined = np.append(swaths.steps_m <= max(max_line_gap_m(swaths.sample_m), 2 * fill_m), False)
        self._keys = np.concatenate([self._touches(start) for start in range(0, len(swaths), BATCH_LINES)])

    def __len__(self) -> int:
        return len(distinct(self._keys >> 32))

    def tasks(self) -> Iterator[tuple[Tile, Array]]:
        """Each tile that may hold something, with the rows near it."""
        return self._grid.by_tile(self._keys)

    def sources(self, tile: Tile, rows: Array) -> Sources | None:
        """None for a tile that stays blank."""
        corner = np.array([tile.column, tile.row]) * TILE_PX
        occupied, numbers, seeds = self._scatter(rows, corner)
        if not len(numbers):
            return None
        # The distance transform finds the nearest line, from whole pixels. The sample on it is then found exactly.
        _, labels = cv2.distanceTransformWithLabels(~occupied, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
        inner = slice(self._margin_px, self._margin_px + TILE_PX)
        nearest = np.subtract(labels[inner, inner], 1, dtype=np.intp)
        x, y, cos, sin, width, sample = seeds.take(nearest, axis=1)
        right, down = _CENTRES - x, _CENTRES[:, None] - y
        along, aside = right * cos + down * sin, np.abs(down * cos - right * sin)
        slide = np.rint(along / width + sample).clip(0, self._swaths.samples - 1) - sample
        along -= slide * width

        half_width = np.maximum(width, 1) / 2
        distance2 = along * along + aside * aside
        seen = (np.maximum(np.abs(along), aside) <= half_width) & (distance2 <= self._margin_px**2)
        coverage = self._between_lines(rows, corner)
        coverage *= distance2 <= self._fill_px**2
        coverage[seen] = SEEN
        coverage[self._grid.height - corner[1] :] = coverage[:, self._grid.width - corner[0] :] = BLANK
        return Sources(numbers.take(nearest) + slide.astype(np.intp), coverage) if coverage.any() else None

    def _touches(self, start: int) -> Array:
        rows = np.arange(start, min(start + BATCH_LINES, len(self._swaths)))
        pieces = min(math.ceil(self._swaths.widths_m[rows].max() / self._grid.pixel_m / PIECE_PX), MAX_PIECES)
        knots = self._grid.to_pixels(self._swaths.points(rows, np.linspace(-1, 1, pieces + 1)))
        low, high = (pick(knots[:, :, 1:], knots[:, :, :-1]).reshape(2, -1) for pick in (np.fmin, np.fmax))
        known = np.isfinite(low[0])
        return self._grid.touches(
            low[:, known] - self._margin_px, high[:, known] + self._margin_px, rows.repeat(pieces)[known]
        )

    def _scatter(self, rows: Array, corner: Array) -> tuple[Codes, Array, Floats]:
        """Drop the samples into the tile and its margin; of those in one pixel, the most central stays.

        Returns a mask, and in its order their numbers and (6, n): x and y in the tile, the cosine and sine of
        their line's direction, their width in pixels and their place on the line.
        """
        margin, samples = self._margin_px, self._swaths.samples
        side = TILE_PX + 2 * margin
        best = np.full(side * side, np.inf, np.float32)
        numbers, table = np.empty(side * side, np.intp), np.empty((4, side * side), np.float32)
        edges_u = np.linspace(-1, 1, samples + 1)
        for start in range(0, len(rows), BATCH_LINES):
            batch = rows[start : start + BATCH_LINES]
            edges = self._grid.to_pixels(self._swaths.points(batch, edges_u)) - corner[:, None, None]
            edges = edges.astype(np.float32)
            places = ((edges[:, :, 1:] + edges[:, :, :-1]) / 2).reshape(2, -1)
            inside = np.flatnonzero(((places >= -margin) & (places < TILE_PX + margin)).all(axis=0))
            places = places.take(inside, axis=1)
            whole = np.floor(places)
            cells = ((whole[1] + margin) * side + whole[0] + margin).astype(np.intp)
            off_centre = np.square(places - whole - 0.5).sum(axis=0)
            np.minimum.at(best, cells, off_centre)
            won = np.flatnonzero(off_centre == best[cells])
            cells, inside = cells[won], inside[won]
            numbers[cells] = batch[inside // samples] * samples + inside % samples
            table[:2, cells] = places.take(won, axis=1)
            table[2:, cells] = (edges[:, :, 1:] - edges[:, :, :-1]).reshape(2, -1).take(inside, axis=1)
        occupied = best < np.inf
        cells = np.flatnonzero(occupied)
        x, y, right, down = table.take(cells, axis=1)
        numbers, width = numbers[cells], np.hypot(right, down).clip(min=1e-4)
        seeds = np.array([x, y, right / width, down / width, width, numbers % samples], np.float32)
        return occupied.reshape(side, side).view(np.uint8) * np.uint8(255), numbers, seeds

    def _between_lines(self, rows: Array, corner: Array) -> Codes:
        """FILLED where the slit swept from one line to the next, so that filling never widens the swath."""
        starts = distinct(np.concatenate([rows - 1, rows]))
        starts = starts[self._joined[starts]]
        corners = np.concatenate([self._outermost[starts], self._outermost[starts + 1, ::-1]], axis=1)
        swept = np.zeros((TILE_PX, TILE_PX), np.uint8)
        for quadrilateral in np.rint((corners - corner - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32):
            cv2.fillPoly(swept, [quadrilateral], (FILLED,), shift=SUBPIXEL_BITS)
        return swept
