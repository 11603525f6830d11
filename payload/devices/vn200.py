"""The VectorNav VN-200 inertial navigation system, on a serial port."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from payload.devices.clocks import DeviceClock, TimeSource
from payload.devices.interfaces import NavigationData, NavigationSample
from payload.devices.ports import BITS_PER_BYTE, Port, SerialPort
from payload.devices.settings import VN200_PACKET_BYTES, Vn200Settings
from payload.devices.vn200_setup import OUTPUT_FIELDS, Vn200Setup
from wrackline.errors import DeviceError
from wrackline.formats.vectornav import Packet, Parser, fields
from wrackline.formats.vectornav.solutions import valid_position, valid_unix_s
from wrackline.geometry.poses import Pose

MAX_SILENCE_S = 1.0  # after a brown-out it talks ASCII again, so it must be set up anew

# The data sheet's errors. They are floors, because the device's own estimates start at 0.
MIN_POSITION_SD_M = 1.0
HEIGHT_PER_POSITION_SD = 1.5
MIN_TILT_SD_DEG = 0.5
MIN_ALIGNED_HEADING_SD_DEG = 2.0  # 0.2 in fast flight, but it wanders at survey speed


class Vn200:
    def __init__(
        self, settings: Vn200Settings, clock: TimeSource = time.monotonic, connect: Callable[[str], Port] = SerialPort
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._connect = connect
        self._port: Port | None = None
        self._parser = Parser()
        self._device_clock = DeviceClock()
        self._heard_s = -math.inf

    def open(self) -> None:
        self.close()
        self._port = self._connect(self._settings.port)
        try:
            Vn200Setup(self._port, self._settings, self._clock).run()
        except DeviceError:
            self.close()
            raise
        self._parser = Parser()
        self._device_clock.reset()
        self._heard_s = self._clock()

    def close(self) -> None:
        if self._port:
            self._port.close()
        self._port = None

    def read(self, timeout_s: float) -> NavigationData:
        if not self._port:
            raise DeviceError(f"The VectorNav on {self._settings.port} is not open.")
        received = self._port.receive(timeout_s, VN200_PACKET_BYTES - self._parser.pending_bytes)
        now_s = self._clock()
        packets = [
            message.values
            for message in self._parser.feed(received)
            if isinstance(message, Packet) and message.values.keys() == set(OUTPUT_FIELDS)
        ]
        if packets:
            self._heard_s = now_s
            wire_s = (VN200_PACKET_BYTES + self._parser.pending_bytes) * BITS_PER_BYTE / self._settings.baud
            self._device_clock.observe(packets[-1]["time.startup_ns"] / 1e9, now_s - wire_s)
        elif now_s - self._heard_s > MAX_SILENCE_S:
            raise DeviceError(f"The VectorNav on {self._settings.port} has stopped sending packets.")
        return NavigationData(received, [self._sample(values) for values in packets])

    def _sample(self, values: Mapping[str, Any]) -> NavigationSample:
        time_s = self._device_clock.stamp_s(values["time.startup_ns"] / 1e9)
        pulses = values["time.sync_count"]
        return NavigationSample(
            pose_from_packet(values, time_s, self._settings.unaligned_heading_sd_deg),
            unix_s=valid_unix_s(values),
            sync_count=pulses,
            sync_time_s=time_s - values["time.since_sync_ns"] / 1e9 if pulses else None,
        )


def pose_from_packet(values: Mapping[str, Any], time_s: float, unaligned_heading_sd_deg: float) -> Pose:
    mode = values["ins.status"] & fields.MODE_MASK
    # With a failed IMU the attitude is unknown, and so is the ground that a line sees.
    position = None if values["ins.status"] & fields.IMU_ERROR else valid_position(values)
    yaw_deg, pitch_deg, roll_deg = values["attitude.yaw_pitch_roll"]
    yaw_sd_deg, *tilt_sd_deg = values["attitude.yaw_pitch_roll_sd"]
    least_heading_sd_deg = MIN_ALIGNED_HEADING_SD_DEG if mode == fields.MODE_TRACKING else unaligned_heading_sd_deg
    position_sd_m = max(MIN_POSITION_SD_M, values["ins.position_sd"])
    return Pose(
        time_s,
        *(position or (math.nan, math.nan, math.nan)),
        roll_deg,
        pitch_deg,
        yaw_deg,
        speed_m_s=math.hypot(*values["ins.velocity_ned"][:2]) if position else 0.0,
        position_sd_m=position_sd_m,
        height_sd_m=HEIGHT_PER_POSITION_SD * position_sd_m,
        tilt_sd_deg=max(MIN_TILT_SD_DEG, *tilt_sd_deg),
        heading_sd_deg=max(least_heading_sd_deg, yaw_sd_deg),
        ins_mode=mode,
    )
