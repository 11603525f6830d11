"""Turns a device's own timestamps into times on the loop's steady clock."""

import math
from collections.abc import Callable

TimeSource = Callable[[], float]

MAX_DRIFT = 2e-4  # two crystals of 100 ppm
MIN_STEP_S = 1e-6


class DeviceClock:
    """A message can arrive late but never early, so the least delay seen gives the offset between the clocks.

    The offset may creep up as fast as crystals drift, and starts afresh when the device's clock does.
    """

    def __init__(self) -> None:
        self._offset_s = math.inf
        self._device_s = -math.inf
        self._latest_s = math.inf
        self._stamp_s = -math.inf

    def reset(self) -> None:
        """Forget the offset, as the device may have restarted. Stamps still only rise."""
        self._offset_s = math.inf

    def observe(self, device_s: float, latest_s: float) -> None:
        """The device's clock read `device_s` no later than `latest_s`."""
        elapsed_s = device_s - self._device_s
        crept_s = self._offset_s + MAX_DRIFT * elapsed_s if elapsed_s >= 0 else math.inf
        self._offset_s = min(crept_s, latest_s - device_s)
        self._device_s, self._latest_s = device_s, latest_s

    def stamp_s(self, device_s: float) -> float:
        """On the steady clock, and later than the last stamp, since recordings are searched in order of time.

        It is never in the future, or one reading from before the device's clock restarted would hold up all the rest.
        """
        self._stamp_s = max(min(device_s + self._offset_s, self._latest_s), self._stamp_s + MIN_STEP_S)
        return self._stamp_s
