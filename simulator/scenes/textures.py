"""Smooth random patterns that cover any area in constant memory."""

from functools import cache

import cv2
import numpy as np

from wrackline.arrays import Floats

TILE = 509  # texels; patterns of differing grain then hardly ever repeat together
TEXELS_PER_GRAIN = 4


@cache
def _tile() -> Floats:
    white = np.pad(np.random.default_rng(0).standard_normal((TILE, TILE), np.float32), 8, "wrap")
    smooth = cv2.GaussianBlur(white, (0, 0), TEXELS_PER_GRAIN / 3)[8:-8, 8:-8]
    return np.asarray(smooth / smooth.std(), np.float32)


def pattern(north_m: Floats, east_m: Floats, grain_m: float, seed: int) -> Floats:
    """Values of mean 0 and deviation 1 at a 2-D array of places, with blotches about `grain_m` wide."""
    x, y = (
        metres * np.float32(TEXELS_PER_GRAIN / grain_m) + np.float32(seed * step % TILE)
        for metres, step in ((east_m, 137), (north_m, 211))
    )
    for texels in (x, y):
        texels -= TILE * np.floor(texels * np.float32(1 / TILE))
    return np.asarray(cv2.remap(_tile(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))
