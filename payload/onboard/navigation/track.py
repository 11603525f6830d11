"""One flight's recent poses. It answers live exactly as the recorded poses will answer afterwards."""

import math
import threading
from bisect import bisect_left
from collections.abc import Iterable
from operator import attrgetter

import numpy as np

from wrackline.arrays import Floats, Records
from wrackline.geometry.poses import MAX_POSE_GAP_S, POSE_DTYPE, Pose, interpolate

MAX_POSE_DELAY_S = 0.25  # from a pose's moment to its arrival
REMEMBERED_POSES = 6000  # a minute at 100 Hz: longer than a line ever waits to be searched
_TIME = attrgetter("time_s")


class Track:
    def __init__(self) -> None:
        self._poses: list[Pose] = []
        self._closed_until_s = -math.inf
        self._lock = threading.Lock()

    def extend(self, poses: Iterable[Pose]) -> list[Pose]:
        """Returns those taken. One that would change an answer already given comes too late."""
        taken = [pose for pose in poses if pose.time_s > self._closed_until_s]
        with self._lock:
            self._poses += taken
            if len(self._poses) > 2 * REMEMBERED_POSES:
                del self._poses[:-REMEMBERED_POSES]
        return taken

    def settle(self, time_s: float, now_s: float) -> bool:
        """Whether the pose at `time_s` is final: a later one has come, or none can any longer."""
        last_s = self._poses[-1].time_s if self._poses else -math.inf
        if last_s >= time_s:
            return True
        needed_by_s = max(time_s, last_s + MAX_POSE_GAP_S)
        if now_s < needed_by_s + MAX_POSE_DELAY_S:
            return False
        self._closed_until_s = max(self._closed_until_s, needed_by_s)
        return True

    def poses_at(self, times_s: Floats) -> Records:
        with self._lock:
            start, stop = (bisect_left(self._poses, moment, key=_TIME) for moment in (times_s.min(), times_s.max()))
            nearby = self._poses[max(start - 1, 0) : stop + 2]
        return interpolate(np.array(nearby, POSE_DTYPE), times_s)
