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
LATTICE_PX = 24
CONTRAST = 30.0  # grey levels from the local mean, on average
MAX_UNLIKENESS = 0.7  # of a tracked patch, in contrasts; unrelated patches differ by about 1.4
SETTLED_PX = 5.0  # tracking is sure up to this; a larger correction, as after a sharp tilt, is checked by another pass
MAX_PASSES = 3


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
    grey = (128 + detail * (CONTRAST / max(float(np.abs(detail).mean()), 1.0))).clip(0, 255).astype(np.uint8)
    keys, descriptors = cv2.ORB.create(FEATURES, nlevels=2, edgeThreshold=16).detectAndCompute(grey, None)
    return Features(grey, np.array([key.pt for key in keys], np.float32).reshape(-1, 2), descriptors)


def register(earlier: Features, later: Features) -> Floats | None:
    """The homography from the later picture's pixels to the earlier one's, or None if they share too little.

    Matched features give the turn and shift; tracking them between the pictures so aligned gives the last pixel.
    """
    homography = _match(earlier, later)
    for _ in range(MAX_PASSES):
        if homography is None or (tracks := _track(earlier, later, homography)) is None:
            return None
        correction, moved_px = tracks
        homography = homography @ correction
        if moved_px <= SETTLED_PX:
            return homography
    return None


def _track(earlier: Features, later: Features, homography: Floats) -> tuple[Floats, float] | None:
    """The correction to a homography, and how far that moves the edge of what the pictures share."""
    size, window = later.grey.shape[::-1], (TRACK_WINDOW_PX, TRACK_WINDOW_PX)
    aligned = cv2.warpPerspective(earlier.grey, homography, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    # An even lattice too, because the strongest features crowd on a few items and would set the turn alone.
    lattice = np.mgrid[tuple(slice(TRACK_WINDOW_PX, side - TRACK_WINDOW_PX, LATTICE_PX) for side in size)]
    points = np.vstack([lattice.reshape(2, -1).T, later.points[:: len(later.points) // (2 * MIN_TRACKS) + 1]])
    points = points.astype(np.float32)[:, None]
    there = cv2.perspectiveTransform(points, homography)[:, 0]
    shared = points[((there > TRACK_WINDOW_PX) & (there < np.array(size) - TRACK_WINDOW_PX)).all(axis=1)]
    if len(shared) < MIN_TRACKS:
        return None
    tracked, found, unlike = cv2.calcOpticalFlowPyrLK(
        later.grey, aligned, shared, shared.copy(), winSize=window, maxLevel=1
    )
    alike = (found == 1) & (unlike < MAX_UNLIKENESS * CONTRAST)
    points, tracked = shared[alike], tracked[alike]
    if len(points) < MIN_TRACKS:
        return None
    correction, agree = cv2.findHomography(points, tracked, cv2.RANSAC, MAX_TRACK_ERROR_PX)
    if correction is None or agree.sum() < MIN_TRACKS:
        return None
    if np.linalg.eigvalsh(np.cov(points[agree[:, 0] == 1].T))[0] < (MIN_SPREAD * size[1]) ** 2:
        return None
    return correction, float(np.abs(cv2.perspectiveTransform(shared, correction) - shared).max())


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
