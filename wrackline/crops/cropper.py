"""Finds an item in the RGB picture taken nearest to it, and cuts it out."""

import math
from collections import deque
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from wrackline.arrays import Array, Floats, Records
from wrackline.crops.colours import item_colour, middle_colour
from wrackline.detection.alerts import Alert
from wrackline.formats.flights.jpegs import decode_jpeg, encode_jpeg
from wrackline.geometry.footprints import ground_points, swath_position
from wrackline.geometry.rgb_alignment import RgbAlignment
from wrackline.spectra.profile import SensorProfile

REMEMBERED_PICTURES = 64
MAX_PICTURE_GAP_S = 1.0  # any longer, and the item is out of the picture at survey speed
SAME_MOMENT_S = 0.03  # so close to the line, a picture needs no navigation to place the item
MARGIN = 0.08  # of half the swath, 15 cm from 10 m: ground to compare with, and room for error
DOUBTFUL_REACH = 0.5  # of half the swath, when the item's place in the picture is a guess
LARGE_WIDTH = 1.0  # half the swath
MAX_CROP_PIXELS = 256


@dataclass(frozen=True)
class Snapshot:
    time_s: float
    jpeg: bytes


@dataclass(frozen=True)
class Crop:
    jpeg: bytes
    colour: str | None  # None if the item's place in the picture is a guess


class Cropper:
    def __init__(self, profile: SensorProfile) -> None:
        self._profile = profile
        self._snapshots: deque[Snapshot] = deque(maxlen=REMEMBERED_PICTURES)
        self._decoded = lru_cache(maxsize=2)(decode_jpeg)

    def add(self, snapshot: Snapshot) -> None:
        self._snapshots.append(snapshot)

    def nearest(self, time_s: float) -> Snapshot | None:
        snapshot = min(self._snapshots.copy(), key=lambda each: abs(each.time_s - time_s), default=None)
        return snapshot if snapshot and abs(snapshot.time_s - time_s) <= MAX_PICTURE_GAP_S else None

    def crop(self, alert: Alert, line_s: float, snapshot: Snapshot, footprints: Records) -> Crop | None:
        """`footprints` are those of the item's middle line and of the moment of the picture."""
        u = swath_position(np.array([alert.sample + 0.5]), self._profile.slit)
        width = (alert.box[3] - alert.box[1] + 1) * 2 / (self._profile.slit[1] - self._profile.slit[0])
        place, length, area = (float(u[0]), 0.0), width, width**2
        located = bool(np.isfinite(footprints["slant"]).all())
        if located:
            place = _seen_from(footprints[1], ground_points(footprints[:1], u)[0, 0])
            half_swath_m = float(np.linalg.norm(footprints["across"][1]))
            length, area = max((alert.length_m or 0) / half_swath_m, width), (alert.area_m2 or 0) / half_swath_m**2
        sure = self._profile.rgb is not None and (located or abs(snapshot.time_s - line_s) < SAME_MOMENT_S)
        reach = length / 2 + (MARGIN if sure else DOUBTFUL_REACH)
        picture = self._decoded(snapshot.jpeg)
        pixels = None if picture is None else _cut(picture, self._profile.rgb or RgbAlignment(), place, reach)
        if pixels is None:
            return None
        share = min(area / (2 * reach) ** 2, 1)
        colour = middle_colour(pixels) if width > LARGE_WIDTH else item_colour(pixels, share)
        return Crop(encode_jpeg(pixels), colour if sure else None)


def _seen_from(footprint: Records, point: Floats) -> tuple[float, float]:
    """A ground point as the camera saw it then: to starboard and ahead of the slit's middle, in half slits."""
    axis = footprint["centre"] - footprint["camera"]
    edge = footprint["across"] + footprint["slant"] * axis
    ahead = np.cross(edge, axis) / np.linalg.norm(axis)
    sideways, forward, depth = ((point - footprint["camera"]) @ each / (each @ each) for each in (edge, ahead, axis))
    return float(sideways / depth), float(forward / depth)


def _cut(picture: Array, alignment: RgbAlignment, place: tuple[float, float], reach: float) -> Array | None:
    middle, starboard = (complex(*alignment.locate(u, picture.shape)) for u in (0, 1))
    centre = middle + (starboard - middle) * complex(place[0], -place[1])  # rows run downwards
    height, width = picture.shape[:2]
    if not (0 <= centre.real < width and 0 <= centre.imag < height):
        return None
    half = math.ceil(reach * abs(starboard - middle))
    column, row = int(centre.real), int(centre.imag)
    pixels = picture[max(row - half, 0) : row + half + 1, max(column - half, 0) : column + half + 1]
    if (scale := MAX_CROP_PIXELS / max(pixels.shape)) >= 1:
        return pixels
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
