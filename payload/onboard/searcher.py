"""Runs the pipeline on live lines, and gives its alerts their recorded line numbers, pictures and colours."""

import math
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from operator import itemgetter

import numpy as np

from payload.onboard.backlog import Backlog
from payload.onboard.navigation.track import Track
from payload.onboard.setup import Setup
from wrackline.arrays import Array, Floats, Records
from wrackline.crops.cropper import Crop, Cropper
from wrackline.detection.alerts import Alert
from wrackline.detection.pipeline import Pipeline
from wrackline.geometry.footprints import footprints_from_poses, unlocated
from wrackline.lines import STAMP_DTYPE, Lines, Stamp

MAX_WAITING_LINES = 512  # 80 MB of frames
MAX_BLOCK_LINES = 64
REMEMBERED_LINES = 4096
REMEMBERED_COLOURS = 1024  # of the alerts that may still be revised


@dataclass(frozen=True)
class LiveLine:
    frame: Array  # (bands, samples)
    stamp: Stamp
    recorded_as: int  # its number in the flight folder; if it was not recorded, that of the last line that was


class LineNumbers:
    """From the pipeline's count of lines to the flight folder's. They part when either drops a line."""

    def __init__(self) -> None:
        self.count = 0
        self._stretches: deque[tuple[int, int, int]] = deque(maxlen=REMEMBERED_LINES)  # first line, its number, step

    def append(self, recorded_as: int) -> None:
        if not self._stretches or self[self.count] != recorded_as:
            stalled = self.count > 0 and self[self.count - 1] == recorded_as
            self._stretches.append((self.count, recorded_as, 0 if stalled else 1))
        self.count += 1

    def __getitem__(self, line: int) -> int:
        index = max(bisect_right(self._stretches, line, key=itemgetter(0)) - 1, 0)
        first, number, step = self._stretches[index]
        return number + max(line - first, 0) * step


class FlightSearch:
    """One flight's search. `found` gets every revision of every alert, and `finished` is called after the last."""

    def __init__(
        self, setup: Setup, track: Track, found: Callable[[Alert, bytes | None], None], finished: Callable[[], None]
    ) -> None:
        self.cropper = Cropper(setup.profile)
        self._setup, self._track, self._found, self._finished = setup, track, found, finished
        self._numbers = LineNumbers()
        self._times_s: deque[float] = deque(maxlen=REMEMBERED_LINES)
        self._colours: dict[int, str | None] = {}

    def process(self, lines: Sequence[LiveLine]) -> None:
        stamps = np.array([line.stamp for line in lines], STAMP_DTYPE)
        for line in lines:
            self._numbers.append(line.recorded_as)
            self._times_s.append(line.stamp.time_s)
        frames = lines[0].frame[None] if len(lines) == 1 else np.stack([line.frame for line in lines])
        self._report(self._pipeline.process(Lines(frames, stamps, self._footprints(stamps["time_s"]))).alerts)

    def finish(self) -> None:
        self._report(self._pipeline.finish().alerts)
        self._finished()

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self._setup.profile, self._setup.model, self._setup.settings.detection.sensitivity)

    def _footprints(self, times_s: Floats, are_lines: bool | Array = True) -> Records:
        if not (mount := self._setup.profile.mount):
            return unlocated(len(times_s))
        return footprints_from_poses(self._track.poses_at(times_s + mount.time_offset_s * are_lines), mount)

    def _report(self, alerts: list[Alert]) -> None:
        for alert in alerts:
            crop = self._crop(alert) if alert.merged_into is None else None
            colour = self._colours[alert.id] = (crop and crop.colour) or self._colours.get(alert.id)
            if len(self._colours) > REMEMBERED_COLOURS:
                del self._colours[next(iter(self._colours))]
            top, left, bottom, right = alert.box
            box = self._numbers[top], left, self._numbers[bottom], right
            placed = replace(alert, line=self._numbers[alert.line], box=box, colour=colour)
            self._found(placed, crop.jpeg if crop else None)

    def _crop(self, alert: Alert) -> Crop | None:
        lines_ago = self._numbers.count - alert.line
        if lines_ago > len(self._times_s) or not (snapshot := self.cropper.nearest(self._times_s[-lines_ago])):
            return None
        line_s = self._times_s[-lines_ago]
        footprints = self._footprints(np.array([line_s, snapshot.time_s]), np.array([True, False]))
        return self.cropper.crop(alert, line_s, snapshot, footprints)


class Searcher:
    """The queue of lines to search."""

    def __init__(self) -> None:
        self.backlog: Backlog[tuple[FlightSearch, LiveLine | None]] = Backlog()

    def offer(self, search: FlightSearch, line: LiveLine) -> bool:
        return self.backlog.offer((search, line), 1, MAX_WAITING_LINES)

    def end(self, search: FlightSearch) -> None:
        self.backlog.offer((search, None), 0, math.inf)

    def drain(self) -> None:
        while len(self.backlog):
            self.work()

    def work(self) -> bool:
        """Search one block. Returns whether another whole one is waiting."""
        if not (waiting := self.backlog.oldest(MAX_BLOCK_LINES)):
            return False
        search = waiting[0][0]
        if lines := [line for _, line in takewhile(itemgetter(1), waiting) if line]:
            search.process(lines)
        else:
            search.finish()
        self.backlog.done(len(lines) or 1)
        return len(self.backlog) >= MAX_BLOCK_LINES
