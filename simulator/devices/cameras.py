"""Cameras that show a simulation to the onboard loop, and fail on request.

Set `plugged` to False and a camera raises `DeviceError`; set `silent` and its frames are lost without a word.
"""

import math
import time
from collections.abc import Callable

import cv2
import numpy as np

from payload.devices.interfaces import Frame, Picture
from simulator.simulation import Simulation
from wrackline.errors import DeviceError

BUFFERED_FRAMES = 32  # a reader that falls further behind loses frames, as with the real camera


class _FreeRunning:
    """Takes frame n at `start_s` + n / `rate_hz` on the clock. `simulation` may be swapped at any time."""

    def __init__(
        self,
        simulation: Simulation,
        rate_hz: float,
        clock: Callable[[], float],
        sleep: Callable[[float], object],
        start_s: float | None,
    ) -> None:
        self.simulation = simulation
        self.start_s = clock() if start_s is None else start_s
        self.plugged = True
        self.silent = False
        self._rate_hz = rate_hz
        self._clock = clock
        self._sleep = sleep
        self._is_open = False
        self._next = 0

    def open(self) -> None:
        self._check_plugged()
        self._is_open = True
        self._next = max(self._next, math.ceil(self._position() - 1e-6))

    def close(self) -> None:
        self._is_open = False

    def _position(self) -> float:
        return (self._clock() - self.start_s) * self._rate_hz

    def _check_plugged(self) -> None:
        if not self.plugged:
            self._is_open = False
            raise DeviceError("The simulated camera is unplugged.")

    def _wait_for_frame(self, timeout_s: float) -> int | None:
        self._check_plugged()
        if not self._is_open:
            raise DeviceError("The simulated camera is not open.")
        wait_s = math.inf if self.silent else (self._next - self._position()) / self._rate_hz
        if min(wait_s, timeout_s) > 0:
            self._sleep(min(wait_s, timeout_s))
        newest = math.floor(self._position() + 1e-6)
        self._next = max(self._next, newest + 1 if self.silent else newest - BUFFERED_FRAMES)
        if self._next > newest:
            return None
        self._next += 1
        return self._next - 1


class SimulatedLineCamera(_FreeRunning):
    def __init__(
        self,
        simulation: Simulation,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
        start_s: float | None = None,
    ) -> None:
        super().__init__(simulation, simulation.line_rate_hz, clock, sleep, start_s)
        self._exposure_us = simulation.exposure_us

    def set_exposure(self, exposure_us: float) -> None:
        self._check_plugged()
        self._exposure_us = exposure_us

    def read(self, timeout_s: float) -> Frame | None:
        if (number := self._wait_for_frame(timeout_s)) is None:
            return None
        simulation, exposure_us, time_s = self.simulation, self._exposure_us, number / self._rate_hz
        pixels = simulation.frames_at(np.array([time_s]), exposure_us)[0]
        if simulation.sensor.transposed:
            pixels = cv2.transpose(pixels)
        temperature_c = simulation.sensor.temperature_at(time_s)
        return Frame(pixels, self.start_s + time_s, number, exposure_us, simulation.gain_db, temperature_c)


class SimulatedRgbCamera(_FreeRunning):
    def __init__(
        self,
        simulation: Simulation,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
        start_s: float | None = None,
        rate_hz: float = 2.0,
    ) -> None:
        super().__init__(simulation, rate_hz, clock, sleep, start_s)

    def read(self, timeout_s: float) -> Picture | None:
        if (number := self._wait_for_frame(timeout_s)) is None:
            return None
        time_s = number / self._rate_hz
        return Picture(self.simulation.picture(time_s), self.start_s + time_s)
