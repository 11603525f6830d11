"""Keeps devices open: reads each into the loop, and after any failure closes it and tries again."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from payload.devices.interfaces import Device
from payload.onboard.health import CAMERA, NAVIGATION, RGB
from payload.onboard.loop import Payload
from payload.onboard.setup import Devices
from wrackline.errors import DeviceError

RETRY_S = 1.0
REOPEN_AFTER_S = 5.0  # a camera that has restarted stays silent until it is opened again


@dataclass
class Tender:
    name: str
    device: Device
    pump: Callable[[float], bool]  # reads once into the loop, given a time-out; whether anything came
    payload: Payload
    _open: bool = False
    _active_s: float = -math.inf  # when it last opened, failed or gave something

    def poll(self, timeout_s: float) -> bool:
        """Whether anything came."""
        clock = self.payload.clock
        if not self._open and clock.now() - self._active_s < RETRY_S:
            clock.sleep(timeout_s)
            return False
        try:
            if not self._open:
                self.device.open()
                self._open, self._active_s = True, clock.now()
            if self.pump(timeout_s):
                self._active_s = clock.now()
                self.payload.seen.faults.pop(self.name, None)
                return True
            if clock.now() - self._active_s > REOPEN_AFTER_S:
                self.close()
        except (DeviceError, OSError) as error:
            self.payload.seen.faults[self.name] = str(error)
            self.close()
        return False

    def close(self) -> None:
        self.device.close()
        self._open, self._active_s = False, self.payload.clock.now()


def tenders(payload: Payload, devices: Devices) -> list[Tender]:
    """Navigation first, so that a stepped run knows where it is before its first frame."""

    def navigation(timeout_s: float) -> bool:
        data = devices.navigation.read(timeout_s)
        if came := bool(data.received or data.samples):
            payload.on_navigation(data)
        return came

    def camera(timeout_s: float) -> bool:
        frame = devices.camera.read(timeout_s)
        if frame and (exposure_us := payload.on_frame(frame)):
            devices.camera.set_exposure(exposure_us)
        return frame is not None

    def rgb(timeout_s: float) -> bool:
        if picture := devices.rgb and devices.rgb.read(timeout_s):
            payload.on_picture(picture)
        return picture is not None

    needed = [
        Tender(NAVIGATION, devices.navigation, navigation, payload),
        Tender(CAMERA, devices.camera, camera, payload),
    ]
    if not devices.rgb:
        return needed
    payload.seen.heard_s.setdefault(RGB, payload.clock.now())
    return [*needed, Tender(RGB, devices.rgb, rgb, payload)]
