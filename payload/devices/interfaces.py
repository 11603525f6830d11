"""What the onboard loop asks of a device, real or simulated.

Times are seconds on the loop's steady clock. `open` and `read` raise `DeviceError` when the device is absent or
lost; after `close`, which is always safe to call, `open` may be tried again.
"""

import math
from dataclasses import dataclass
from typing import Protocol

from wrackline.arrays import Array
from wrackline.geometry.poses import Pose


@dataclass(frozen=True)
class Frame:
    pixels: Array  # uint16, as the sensor sends them; `SensorProfile.orient` turns them
    time_s: float  # mid-exposure
    number: int  # never wraps or restarts, and counts lost frames too
    exposure_us: float
    gain_db: float = 0.0
    temperature_c: float = math.nan


@dataclass(frozen=True)
class Picture:
    pixels: Array  # (height, width, 3) uint8, blue first as in OpenCV
    time_s: float


@dataclass(frozen=True)
class NavigationSample:
    pose: Pose  # `ground_m` is left for the loop to fill in; without a fix, the position is NaN
    unix_s: float | None = None  # from GNSS, once that is valid
    range_m: float | None = None  # from a rangefinder, along the body's z axis
    sync_count: int | None = None  # trigger pulses so far
    sync_time_s: float | None = None  # when the last of them came


@dataclass(frozen=True)
class NavigationData:
    received: bytes  # as they came from the device, for the recorder
    samples: list[NavigationSample]


class Device(Protocol):
    def open(self) -> None: ...

    def close(self) -> None: ...


class LineCamera(Device, Protocol):
    def read(self, timeout_s: float) -> Frame | None:
        """The next frame, or None if none came in time."""

    def set_exposure(self, exposure_us: float) -> None: ...


class RgbCamera(Device, Protocol):
    def read(self, timeout_s: float) -> Picture | None: ...


class Navigation(Device, Protocol):
    def read(self, timeout_s: float) -> NavigationData:
        """Whatever has arrived, waiting up to `timeout_s` for the first of it."""
