"""Builds the drivers that the settings name. No device is touched until its driver is opened."""

import time

from payload.devices.autopilot import Autopilot
from payload.devices.bobcat import Bobcat
from payload.devices.clocks import TimeSource
from payload.devices.interfaces import LineCamera, Navigation, RgbCamera
from payload.devices.rgb import OpenCvCamera
from payload.devices.settings import CameraSettings, NavigationSettings, RgbSettings
from payload.devices.vn200 import Vn200
from wrackline.errors import DeviceError
from wrackline.link.mavlink import shared_connection
from wrackline.link.settings import LinkSettings


def line_camera(settings: CameraSettings, clock: TimeSource = time.monotonic) -> LineCamera:
    return Bobcat(settings, clock)


def rgb_camera(settings: RgbSettings, clock: TimeSource = time.monotonic) -> RgbCamera | None:
    return OpenCvCamera(settings, clock) if settings.device else None


def navigation(settings: NavigationSettings, link: LinkSettings, clock: TimeSource = time.monotonic) -> Navigation:
    if settings.source == "vn200":
        return Vn200(settings.vn200, clock)
    address = settings.autopilot.address or link.address
    if not address.startswith("mavlink:"):
        raise DeviceError(
            'navigation.source is "autopilot", but neither link.address nor navigation.autopilot.address is a'
            " mavlink: address."
        )
    connection = shared_connection(
        address.removeprefix("mavlink:"), link.baud if address == link.address else settings.autopilot.baud
    )
    connection.system_id = link.system_id
    return Autopilot(settings.autopilot, connection)
