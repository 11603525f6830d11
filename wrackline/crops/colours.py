"""A plain name for the colour of the item in a picture."""

import cv2
import numpy as np

from wrackline.arrays import Array
from wrackline.colours import CLEAR_OR_WHITE, GREY_OR_BLACK

WORKING_PIXELS = 48
MIN_CONTRAST = 12.0  # CIELAB distance from the ground; an item that shows less lets the ground through
TEXTURE_CONTRASTS = 3.0  # it must also stand out this many times more than the ground's own grain
MIN_SATURATION = 0.25
MIN_CHROMA = 0.08  # of full scale; below it, a dark pixel's hue is noise
DARK_LEVEL = 0.45
_HUES_DEG = ((14, "red"), (40, "orange"), (70, "yellow"), (170, "green"), (258, "blue"), (295, "purple"), (340, "pink"))


def item_colour(crop: Array, item_share: float) -> str:
    """`crop` is BGR, with the item about its middle and ground around its edge.

    The item fills roughly `item_share` of the crop's area, and is taken to be the pixels least like the ground.
    """
    small = cv2.resize(crop, (WORKING_PIXELS, WORKING_PIXELS), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
    difference = lab - np.median(_edge(lab), axis=0)
    # Shadows darken the ground without colouring it, so darkness counts for less.
    difference[..., 0] *= np.where(difference[..., 0] < 0, 0.4, 1)
    contrast = np.linalg.norm(difference, axis=2)
    offsets = np.linspace(-1, 1, WORKING_PIXELS)
    nearness = np.exp(-np.add.outer(offsets**2, offsets**2) / 0.5)
    chosen = np.argsort(contrast * nearness, axis=None)[-max(round(item_share * contrast.size / 2), 3) :]
    if np.median(contrast.flat[chosen]) < max(MIN_CONTRAST, TEXTURE_CONTRASTS * np.median(_edge(contrast))):
        return CLEAR_OR_WHITE
    return colour_name(np.median(small.reshape(-1, 3)[chosen], axis=0))


def middle_colour(crop: Array) -> str:
    """For an item so large that the crop may show no ground."""
    row, column = crop.shape[0] // 2, crop.shape[1] // 2
    middle = crop[row - row // 4 : row + row // 4 + 1, column - column // 4 : column + column // 4 + 1]
    return colour_name(np.median(middle.reshape(-1, 3), axis=0))


def colour_name(bgr: Array) -> str:
    hue_deg, saturation, value = cv2.cvtColor(bgr.astype(np.float32)[None, None] / 255, cv2.COLOR_BGR2HSV)[0, 0]
    if saturation < MIN_SATURATION or saturation * value < MIN_CHROMA:
        return GREY_OR_BLACK if value < DARK_LEVEL else CLEAR_OR_WHITE
    name = next((name for limit_deg, name in _HUES_DEG if hue_deg < limit_deg), "red")
    if name == "orange" and value < 0.65:
        return "brown"
    return "pink" if name == "red" and saturation < 0.45 and value > 0.7 else name


def _edge(image: Array) -> Array:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
