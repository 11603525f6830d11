"""The page's tools: each picks pixels, and the canvas paints them."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from training.labelling.canvas import WHOLE, Region
from training.sampling.reader import SpectraReader
from wrackline.arrays import Bools, Codes
from wrackline.classes import BACKGROUND, NO_PLASTIC, UNLABELLED, is_plastic
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.models import Model
from wrackline.results.search import Search

REACHES_LINES = (16, 64, 512)  # a region is first sought near the click, because most are small
MIXED_PIXELS = 2  # around a plastic, which are neither it nor background


def polygon(corners: Sequence[tuple[float, float]], shape: tuple[int, int]) -> Region:
    """The pixels whose centre is inside. Corners are (sample, line), where pixel 0 spans 0 to 1."""
    from rasterio.features import rasterize  # GDAL is slow to import

    points = np.array(corners)
    first = np.floor(points.min(axis=0)).clip(0, np.array(shape[::-1]) - 1).astype(int)
    stop = np.ceil(points.max(axis=0)).clip(first + 1, shape[::-1]).astype(int)
    outline = {"type": "Polygon", "coordinates": [(np.vstack([points, points[:1]]) - first).tolist()]}
    inside = rasterize([outline], (stop - first)[::-1].tolist(), dtype=np.uint8).astype(bool)
    return Region((slice(first[1], stop[1]), slice(first[0], stop[0])), inside)


def similar(reader: SpectraReader, line: int, sample: int, angle_deg: float) -> Region:
    """The connected pixels whose spectra lie within this angle of the clicked one. An angle ignores shade."""
    (seed,) = reader.pixels(np.array([line]), np.array([sample]))
    if not np.isfinite(seed).all() or not seed.any():
        raise UnsuitableInputError("That pixel is blank or saturated, so it has no spectrum to grow from.")
    direction = seed / np.linalg.norm(seed) / math.cos(math.radians(angle_deg))
    for reach in REACHES_LINES:
        lines = range(max(line - reach, 0), min(line + reach + 1, reader.recording.lines))
        alike = [direction @ spectra > np.linalg.norm(spectra, axis=1) for _, spectra in reader.blocks(lines)]
        inside = _connected(np.concatenate(alike), line - lines.start, sample)
        if not (inside[0].any() and lines.start) and not (inside[-1].any() and lines.stop < reader.recording.lines):
            break
    return Region((slice(lines.start, lines.stop), slice(None)), inside)


def patch(labels: Codes, line: int, sample: int) -> Region:
    """The connected pixels that have the clicked one's label, or like it have none."""
    return Region(WHOLE, _connected(labels == labels[line, sample], line, sample))


def proposal(recording: Recording, model: Model) -> Codes:
    """What the pipeline finds, as labels. The rest of what is usable is background."""
    classes = np.concatenate([found.classes for _, found in Search(recording, model)])
    plastic = is_plastic(classes)
    near = cv2.dilate(plastic.view(np.uint8), np.ones((2 * MIXED_PIXELS + 1,) * 2, np.uint8)).astype(bool)
    rest = np.where((classes == NO_PLASTIC) & ~near, np.uint8(BACKGROUND), np.uint8(UNLABELLED))
    return np.where(plastic, classes, rest)


def _connected(candidates: Bools, line: int, sample: int) -> Bools:
    image = candidates.astype(np.uint8)
    image[line, sample] = 1
    cv2.floodFill(image, None, (sample, line), (2,), flags=4)
    return np.asarray(image == 2)
