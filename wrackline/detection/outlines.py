"""The convex outline of an item, in a fixed number of points however large the item grows."""

import math
from dataclasses import dataclass

import numpy as np

from wrackline.arrays import Floats


def _directions(count: int) -> Floats:
    angles = np.arange(count) * np.pi / count
    return np.array([np.cos(angles), np.sin(angles)])


_SUPPORT_DIRECTIONS = _directions(8)
_BOX_DIRECTIONS = _directions(90)


@dataclass(frozen=True)
class Outline:
    """Points on a plane in space: the ground in ECEF metres, or the image in pixels."""

    corners: Floats  # (16, 3), the furthest points in evenly spread directions
    plane: Floats  # (3, 2), two unit vectors at right angles
    margin: float  # outlines closer than this touch
    middle: tuple[float, ...]
    reach: float  # from the middle to the furthest corner

    @classmethod
    def around(cls, points: Floats, plane: Floats, margin: float) -> "Outline":
        extents = (points - points[0]) @ (plane @ _SUPPORT_DIRECTIONS)
        corners = points[np.concatenate([extents.argmin(axis=0), extents.argmax(axis=0)])]
        middle = corners.sum(axis=0) / len(corners)
        reach = math.sqrt(np.square(corners - middle).sum(axis=1).max())
        return cls(corners, plane, margin, tuple(middle.tolist()), reach)

    def joined(self, other: "Outline | None") -> "Outline":
        if other is None:
            return self
        return Outline.around(np.concatenate([self.corners, other.corners]), self.plane, self.margin)

    def touches(self, other: "Outline") -> bool:
        if math.dist(self.middle, other.middle) > self.reach + other.reach + self.margin:
            return False
        directions = self.plane @ _SUPPORT_DIRECTIONS
        mine, theirs = ((each.corners - self.corners[0]) @ directions for each in (self, other))
        gaps = np.maximum(mine.min(axis=0) - theirs.max(axis=0), theirs.min(axis=0) - mine.max(axis=0))
        return bool(gaps.max() <= self.margin)

    def length(self) -> float:
        """The long side of the smallest rectangle around it."""
        sides = np.ptp((self.corners - self.corners[0]) @ self.plane @ _BOX_DIRECTIONS, axis=0).reshape(2, -1)
        return float(sides[:, sides.prod(axis=0).argmin()].max())
