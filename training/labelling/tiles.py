"""The page's pictures, a tile at a time, so that a long flight opens as fast as a short one."""

from functools import lru_cache

import cv2
import numpy as np

from training.labelling.canvas import Canvas
from training.labels.codes import PALETTE, shrink
from training.sampling.reader import SpectraReader
from wrackline.arrays import Codes, Floats
from wrackline.classes import BACKGROUND, UNLABELLED
from wrackline.formats.cubes.profiles import probe_lines
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND
from wrackline.spectra.false_colour import false_colour, false_colour_bands, white_levels
from wrackline.spectra.quality import usable_pixels

TILE_LINES, TILE_SAMPLES = 64, 512
CACHED_ROWS = 64
BACKGROUND_ALPHA = 110  # it covers nearly everything, and the scene must show through
MAX_PROBE_PIXELS = 20_000
SATURATION = 2

_SEE_THROUGH = np.column_stack([PALETTE, np.full(len(PALETTE), 255, np.uint8)])
_SEE_THROUGH[[UNLABELLED, BACKGROUND], 3] = 0, BACKGROUND_ALPHA


class Tiles:
    """At `level`, a tile shows every 2**level-th line and sample."""

    def __init__(self, reader: SpectraReader, canvas: Canvas) -> None:
        self._reader = reader
        self._canvas = canvas
        probe = np.hstack([line for _, lines in reader.blocks(probe_lines(reader.recording.cube)) for line in lines])
        probe = probe[:, :: probe.shape[1] // MAX_PROBE_PIXELS + 1]
        usable = probe[:, usable_pixels(probe)].astype(float)
        shapes = usable / usable[LEVEL_BAND]
        self.typical = np.median(shapes, axis=1) if shapes.size else np.ones(len(GOOD_NM))
        self.views = {"plastics": false_colour_bands(GOOD_NM), "varied": most_varied_bands(shapes)}
        # The commonest ground comes out grey, so that whatever differs from it has a colour.
        self._white = self.typical * white_levels(probe[[LEVEL_BAND] * 3].T)[0]
        self._row = lru_cache(CACHED_ROWS)(self._read_row)

    def scene(self, view: str, level: int, column: int, row: int) -> bytes:
        picture = self._row(view, level, row)[:, column * TILE_SAMPLES :][:, :TILE_SAMPLES]
        return _png(np.dstack([picture, np.full(picture.shape[:2], 255, np.uint8)]))

    def labels(self, level: int, column: int, row: int) -> bytes:
        lines, samples = TILE_LINES << level, TILE_SAMPLES << level
        labels = self._canvas.labels(np.s_[row * lines : (row + 1) * lines, column * samples : (column + 1) * samples])
        return _png(_SEE_THROUGH[shrink(labels, (1 << level, 1 << level))])

    def _read_row(self, view: str, level: int, row: int) -> Codes:
        lines = range(0, self._reader.recording.lines, 1 << level)[row * TILE_LINES :][:TILE_LINES]
        parts = [spectra[:, self.views[view], :: 1 << level] for _, spectra in self._reader.blocks(lines)]
        if not parts:
            return np.zeros((0, 0, 3), np.uint8)
        return _vivid(np.concatenate(parts).transpose(0, 2, 1) / self._white[self.views[view]])


def most_varied_bands(shapes: Floats) -> list[int]:
    """Of normalised spectra (60 bands, pixels). Neighbours vary alike, so each band must add to the others."""
    if shapes.shape[1] < 2:
        return false_colour_bands(GOOD_NM)
    covariance = np.cov(shapes)
    chosen: list[int] = []
    for _ in range(3):
        unexplained = covariance.diagonal().copy()
        unexplained[chosen] = -np.inf
        chosen.append(band := int(unexplained.argmax()))
        covariance = covariance - np.outer(covariance[band], covariance[band]) / max(covariance[band, band], 1e-12)
    return sorted(chosen, reverse=True)


def _vivid(shares: Floats) -> Codes:
    """Absorption bands tint a pixel only faintly, and a bright one must keep its tint."""
    brightest = shares.max(axis=-1, keepdims=True)
    with np.errstate(all="ignore"):
        tints = (shares / brightest).clip(0, 1) ** SATURATION
    return false_colour(tints * np.tanh(brightest), np.ones(3))


def _png(picture: Codes) -> bytes:
    """An RGBA picture in the corner of a clear tile."""
    tile = np.zeros((TILE_LINES, TILE_SAMPLES, 4), np.uint8)
    tile[: len(picture), : picture.shape[1]] = picture
    return cv2.imencode(".png", cv2.cvtColor(tile, cv2.COLOR_RGBA2BGRA))[1].tobytes()
