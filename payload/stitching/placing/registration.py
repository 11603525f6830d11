"""Registers one RGB picture on another."""

from dataclasses import dataclass

import cv2
import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.geometry.rgb_alignment import RgbAlignment

WORKING_WIDTH_PX = 400
FEATURES = 400
MIN_MATCHES = 12
MIN_TRACKS = 30
MIN_SPREAD = 0.08  # of the picture's height; tracks on one floating item say nothing about the ground
MAX_SCALE_CHANGE = 1.35  # between consecutive pictures
TRACK_WINDOW_PX = 15
MAX_TRACK_ERROR_PX = 1.0


@dataclass(frozen=True)
class Features:
    grey: Array
    points: Floats  # (n, 2)
    descriptors: Array | None


def slit_frame(alignment: RgbAlignment, shape: tuple[int, ...]) -> Floats:
    """The matrix from the line camera's (u, v, 1) to a picture's (column, row, 1), whole at pixel centres."""
    middle, starboard = (np.array(alignment.locate(u, shape)) for u in (0, 1))
    right, down = starboard - middle
    return np.array([[right, down, middle[0] - 0.5], [down, -right, middle[1] - 0.5], [0, 0, 1]])


def find_features(picture: Array) -> Features:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    if (scale := WORKING_WIDTH_PX / grey.shape[1]) < 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    # Only the fine detail is kept, at a fixed contrast, so that vignetting and changes of exposure do not count.
    detail = grey.astype(np.float32) - cv2.blur(grey.astype(np.float32), (31, 31))
    grey = (128 + detail * (30 / max(float(np.abs(detail).mean()), 1.0))).clip(0, 255).astype(np.uint8)
    keys, descriptors = cv2.ORB.create(FEATURES, nlevels=2, edgeThreshold=16).detectAndCompute(grey, None)
    return Features(grey, np.array([key.pt for key in keys], np.float32).reshape(-1, 2), descriptors)


def register(earlier: Features, later: Features) -> Floats | None:
    """The homography from the later picture's pixels to the earlier one's, or None if they share too little.

    Matched features give the turn and shift; tracking them between the pictures so aligned gives the last pixel.
    """
    rough = _match(earlier, later)
    if rough is None:
        return None
    height, width = later.grey.shape
    aligned = cv2.warpAffine(earlier.grey, rough[:2], (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    # An even lattice, because the strongest features crowd on a few items and would set the turn alone.
    lattice = np.mgrid[TRACK_WINDOW_PX : width - TRACK_WINDOW_PX : 22, TRACK_WINDOW_PX : height - TRACK_WINDOW_PX : 22]
    points = lattice.reshape(2, -1).T.astype(np.float32)
    there = points @ rough[:2, :2].T + rough[:2, 2]
    points = points[((there > TRACK_WINDOW_PX) & (there < np.array([width, height]) - TRACK_WINDOW_PX)).all(axis=1)]
    points = np.concatenate([points, later.points[:: max(len(later.points) // (2 * MIN_TRACKS), 1)]])
    window = (TRACK_WINDOW_PX, TRACK_WINDOW_PX)
    tracked, found, _ = cv2.calcOpticalFlowPyrLK(later.grey, aligned, points, points.copy(), winSize=window, maxLevel=1)
    points, tracked = points[found[:, 0] == 1], tracked[found[:, 0] == 1]
    if len(points) < MIN_TRACKS:
        return None
    fine, agree = cv2.findHomography(points, tracked, cv2.RANSAC, MAX_TRACK_ERROR_PX)
    if fine is None or agree.sum() < MIN_TRACKS:
        return None
    spread_px = np.sqrt(np.linalg.eigvalsh(np.cov(points[agree[:, 0] == 1].T))[0].clip(0))
    return np.asarray(rough @ fine) if spread_px >= MIN_SPREAD * height else None


def _match(earlier: Features, later: Features) -> Floats | None:
    if earlier.descriptors is None or later.descriptors is None or earlier.grey.shape != later.grey.shape:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(later.descriptors, earlier.descriptors)
    if len(matches) < MIN_MATCHES:
        return None
    source, target = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
    similarity, agree = cv2.estimateAffinePartial2D(later.points[source], earlier.points[target])
    if similarity is None or agree.sum() < MIN_MATCHES:
        return None
    steady = 1 / MAX_SCALE_CHANGE < np.hypot(*similarity[0, :2]) < MAX_SCALE_CHANGE
    return np.vstack([similarity, [0, 0, 1]]) if steady else None
