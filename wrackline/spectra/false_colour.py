"""Pictures from short-wave-infrared spectra."""

import numpy as np

from wrackline.arrays import Codes, Floats
from wrackline.classes import CLASS_COLOURS, UNUSABLE, rgb

# Red, green, blue: aromatic polymers absorb at the first, and PE and PP at the second. Plants come out blue.
FALSE_COLOUR_NM = (1660.0, 1210.0, 1050.0)
WHITE_QUANTILE = 0.99
GAMMA = 0.6  # lifts water and shade
_MAX_SAMPLED_PIXELS = 200_000


def false_colour_bands(centres_nm: Floats) -> list[int]:
    return [int(np.nanargmin(np.abs(centres_nm - wanted_nm))) for wanted_nm in FALSE_COLOUR_NM]


def white_levels(channels: Floats) -> Floats:
    """The value of each of the three channels (..., 3) that shows as full brightness."""
    pixels = channels.reshape(-1, 3)
    pixels = pixels[:: len(pixels) // _MAX_SAMPLED_PIXELS + 1]
    pixels = pixels[(pixels > 0).all(axis=1) & np.isfinite(pixels).all(axis=1)]
    return np.quantile(pixels, WHITE_QUANTILE, axis=0).astype(np.float32) if len(pixels) else np.ones(3, np.float32)


def false_colour(channels: Floats, white: Floats | None = None) -> Codes:
    """An RGB picture of three channels (..., 3); blank and spoilt pixels are grey."""
    shares = channels / (white_levels(channels) if white is None else white)
    blank = ~np.isfinite(shares.sum(axis=-1)) | ~shares.any(axis=-1)
    shares[blank] = 0
    picture = (255 * shares.clip(0, 1, out=shares) ** GAMMA).astype(np.uint8)
    picture[blank] = rgb(CLASS_COLOURS[UNUSABLE])
    return picture
