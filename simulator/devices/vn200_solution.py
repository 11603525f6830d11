"""What a VN-200 would report of a true flight: the truth plus slowly wandering errors."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wrackline.formats.vectornav import fields

ALIGNING_SPEED_M_S = 5.0
LEAP_SECONDS = 18
METRES_PER_DEGREE = 111_200  # near enough for an error of a metre
WAVES = 8  # their sum is close to Gaussian
PERIODS_S = (40, 400)  # GNSS errors change over minutes


class Truth(NamedTuple):
    lat_deg: float
    lon_deg: float
    height_m: float  # above the ellipsoid
    roll_deg: float
    pitch_deg: float
    yaw_deg: float
    velocity_ned_m_s: tuple[float, float, float] = (0, 0, 0)
    fix: bool = True


@dataclass(frozen=True)
class InsErrors:
    """Root mean square errors; the defaults are those of the VN-200's data sheet."""

    position_m: float = 1.0  # horizontal
    height_m: float = 1.5
    tilt_deg: float = 0.5
    magnetic_heading_deg: float = 2.0  # until it aligns
    aligned_heading_deg: float = 0.2


PUBLISHED_ERRORS = InsErrors()
NO_ERRORS = InsErrors(0, 0, 0, 0, 0)


class Solution:
    def __init__(self, truth: Callable[[float], Truth], errors: InsErrors, seed: int, unix_at_zero_s: float) -> None:
        self._truth = truth
        self._errors = errors
        self._unix_at_zero_s = unix_at_zero_s
        random = np.random.default_rng(seed)
        shortest, longest = np.log(PERIODS_S)
        self._radians_per_s = math.tau / np.exp(random.uniform(shortest, longest, (6, WAVES)))
        self._phases = random.uniform(0, math.tau, (6, WAVES))
        self._aligned = self._had_fix = False

    def restart(self) -> None:
        self._aligned = self._had_fix = False

    def at(self, time_s: float) -> dict[str, Any]:
        """Packet fields by name."""
        truth, errors = self._truth(time_s), self._errors
        self._had_fix |= truth.fix
        self._aligned |= truth.fix and math.hypot(*truth.velocity_ned_m_s[:2]) > ALIGNING_SPEED_M_S
        waves = np.sin(self._radians_per_s * time_s + self._phases).sum(axis=1) * math.sqrt(2 / WAVES)
        north, east, up, roll, pitch, yaw = waves.tolist()
        heading_sd_deg = errors.aligned_heading_deg if self._aligned else errors.magnetic_heading_deg
        angles_deg = (
            math.remainder(truth.yaw_deg + yaw * heading_sd_deg, 360),
            truth.pitch_deg + pitch * errors.tilt_deg,
            truth.roll_deg + roll * errors.tilt_deg,
        )
        axis_sd_deg = errors.position_m / math.sqrt(2) / METRES_PER_DEGREE
        position = (
            truth.lat_deg + north * axis_sd_deg,
            math.remainder(truth.lon_deg + east * axis_sd_deg / math.cos(math.radians(truth.lat_deg)), 360),
            truth.height_m + up * errors.height_m,
        )
        if truth.fix:
            status = fields.GNSS_FIX | (fields.MODE_TRACKING if self._aligned else fields.MODE_ALIGNING)
        else:
            status = fields.MODE_GNSS_LOST if self._had_fix else 0
        unix_ms = round(1000 * (self._unix_at_zero_s + time_s if self._had_fix else fields.GPS_EPOCH_UNIX_S))
        utc = time.gmtime(unix_ms // 1000)
        return {
            "time.gps_ns": (unix_ms + 1000 * (LEAP_SECONDS - fields.GPS_EPOCH_UNIX_S)) * 1_000_000,
            "time.utc": (utc.tm_year - 2000, *utc[1:6], unix_ms % 1000),
            "time.status": fields.TIME_VALID if self._had_fix else 0,
            "attitude.yaw_pitch_roll": angles_deg,
            "attitude.quaternion": _quaternion(*angles_deg),
            "attitude.yaw_pitch_roll_sd": (heading_sd_deg, errors.tilt_deg, errors.tilt_deg),
            "ins.status": status,
            "ins.lat_lon_height": position if self._had_fix else (0, 0, 0),
            "ins.velocity_ned": tuple(truth.velocity_ned_m_s) if self._had_fix else (0, 0, 0),
            "ins.position_sd": errors.position_m if self._had_fix else 0,
        }


def _quaternion(*yaw_pitch_roll_deg: float) -> tuple[float, float, float, float]:
    """x, y, z, w."""
    halves = [math.radians(angle) / 2 for angle in yaw_pitch_roll_deg]
    (sy, sp, sr), (cy, cp, cr) = map(math.sin, halves), map(math.cos, halves)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
