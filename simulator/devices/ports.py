"""Wires a simulated VN-200 to the real driver within the process, on any clock."""

import time
from collections.abc import Callable

from payload.devices.clocks import TimeSource
from simulator.devices.vn200 import Vn200Peer
from wrackline.errors import DeviceError


class InProcessPort:
    """With a simulated clock, `sleep` must advance it."""

    def __init__(
        self, peer: Vn200Peer, clock: TimeSource = time.monotonic, sleep: Callable[[float], object] = time.sleep
    ) -> None:
        self._peer = peer
        self._clock = clock
        self._sleep = sleep
        self._baud = 9600
        self._check_plugged()

    def receive(self, timeout_s: float, expected_bytes: int = 1) -> bytes:
        self._check_plugged()
        if (data := self._peer.speak(self._baud, self._clock())) or timeout_s <= 0:
            return data
        self._sleep(max(min(timeout_s, self._peer.next_due_s() - self._clock()), 0))
        return self._peer.speak(self._baud, self._clock())

    def send(self, data: bytes) -> None:
        self._check_plugged()
        self._peer.hear(data, self._baud, self._clock())

    def set_baud(self, baud: int) -> None:
        self.receive(0)
        self._baud = baud

    def close(self) -> None:
        """There is nothing to release."""

    def _check_plugged(self) -> None:
        if not self._peer.plugged:
            raise DeviceError("The simulated VN-200 is unplugged.")
