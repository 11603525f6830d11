"""Gives a triggered frame the time of the pulse that started it, as the INS counted and timed it."""

import math
from collections import deque

import numpy as np

from payload.devices.interfaces import Frame, NavigationSample

REMEMBERED_PULSES = 512
MAX_PULSE_AGE_S = 1.0  # beyond the pulses known, the trigger's period is trusted this far
EARLIEST_PERIODS = 0.25  # a frame's own time is mostly late, so it may precede its pulse only by this
WHOLE_SLIP_PERIODS = 0.15  # so near a whole number of periods, a slip is a missed pulse and not a delayed frame
MAX_DOUBTS = 3


class SyncPairing:
    """Learns the offset from frame number to pulse count, and checks it against time on every frame."""

    def __init__(self) -> None:
        self._counts: deque[int] = deque(maxlen=REMEMBERED_PULSES)
        self._times_s: deque[float] = deque(maxlen=REMEMBERED_PULSES)
        self._offset: int | None = None
        self._lag_periods = 0.0
        self._doubts = 0

    def add(self, sample: NavigationSample) -> None:
        if not sample.sync_count or sample.sync_time_s is None:
            return
        if self._counts and sample.sync_count < self._counts[-1]:  # the INS restarted
            self._counts.clear()
            self._times_s.clear()
        if not self._counts or (sample.sync_count > self._counts[-1] and sample.sync_time_s > self._times_s[-1]):
            self._counts.append(sample.sync_count)
            self._times_s.append(sample.sync_time_s)

    def time_of(self, frame: Frame) -> float | None:
        """Mid-exposure, or None if no pulses were counted around then."""
        half_exposure_s = frame.exposure_us / 2e6
        started_s = frame.time_s - half_exposure_s
        if len(self._counts) < 2 or not started_s - self._times_s[0] > -MAX_PULSE_AGE_S:
            return None
        if not started_s - self._times_s[-1] < MAX_PULSE_AGE_S:
            return None
        counts, times_s = self._pulses_since(started_s - MAX_PULSE_AGE_S)
        offset = self._checked_offset(_along(started_s, times_s, counts) - frame.number)
        return _along(frame.number + offset, counts, times_s) + half_exposure_s

    def _pulses_since(self, time_s: float) -> tuple[list[float], list[float]]:
        first = len(self._counts) - 2
        while first > 0 and self._times_s[first] > time_s:
            first -= 1
        indices = range(first, len(self._counts))
        return [self._counts[index] for index in indices], [self._times_s[index] for index in indices]

    def _checked_offset(self, lead: float) -> int:
        """`lead` is the fractional count at the frame's own time, less its number."""
        if self._offset is not None:
            slip = lead - self._offset - self._lag_periods
            self._doubts = 0 if abs(slip) < 0.5 else self._doubts + 1
            if not self._doubts or (self._doubts <= MAX_DOUBTS and abs(slip - round(slip)) > WHOLE_SLIP_PERIODS):
                return self._offset
        self._offset, self._doubts = math.floor(lead + EARLIEST_PERIODS), 0
        self._lag_periods = lead - self._offset
        return self._offset


def _along(x: float, xs: list[float], ys: list[float]) -> float:
    """Interpolates, and beyond the ends goes on at the mean slope."""
    beyond = x - min(max(x, xs[0]), xs[-1])
    return float(np.interp(x, xs, ys)) + beyond * (ys[-1] - ys[0]) / (xs[-1] - xs[0])
