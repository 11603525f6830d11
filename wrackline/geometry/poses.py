"""Where the aircraft was and how it lay, and interpolating that to the moment of each line."""

import math
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Floats, Records

MAX_POSE_GAP_S = 0.5  # a multirotor can tilt by many degrees in longer, so such lines get no position
UNKNOWN_MODE = 255
INS_MODE_NAMES = {0: "not tracking", 1: "aligning", 2: "tracking", 3: "GNSS lost"}


class Pose(NamedTuple):
    """One navigation sample. Without a valid position, `lat_deg` and `lon_deg` are NaN."""

    time_s: float  # on the clock that also stamps the lines
    lat_deg: float
    lon_deg: float
    height_m: float  # above the WGS 84 ellipsoid
    roll_deg: float  # body to north-east-down is Rz(yaw) Ry(pitch) Rx(roll)
    pitch_deg: float
    yaw_deg: float
    ground_m: float = math.nan  # the surface below, on the same datum as `height_m`
    speed_m_s: float = 0.0
    # The defaults are those of a single-frequency GNSS with an aligned INS.
    position_sd_m: float = 1.5  # horizontal, root mean square
    height_sd_m: float = 1.5  # of the height above the ground
    tilt_sd_deg: float = 0.5
    heading_sd_deg: float = 2.0
    ins_mode: int = UNKNOWN_MODE


POSE_DTYPE = np.dtype([(name, "u1" if name == "ins_mode" else "<f8") for name in Pose._fields])
NO_POSE = Pose(*[math.nan] * 7)  # type: ignore[arg-type]
_LINEAR_FIELDS = ("height_m", "ground_m", "speed_m_s")
UNCERTAINTY_FIELDS = ("position_sd_m", "height_sd_m", "tilt_sd_deg", "heading_sd_deg")


def interpolate(track: Records, times_s: Floats) -> Records:
    """Poses at `times_s`, from a track in time order. Outside the track or in a gap, they are `NO_POSE`."""
    poses = np.full(len(times_s), np.array(NO_POSE, POSE_DTYPE))
    if len(track) >= 2:
        index = np.searchsorted(track["time_s"], times_s).clip(1, len(track) - 1)
        before, after = track[index - 1], track[index]
        gap_s = after["time_s"] - before["time_s"]
        share = (times_s - before["time_s"]) / np.maximum(gap_s, 1e-9)
        known = (share >= 0) & (share <= 1) & (gap_s <= MAX_POSE_GAP_S)
        poses[known] = _blend(before[known], after[known], share[known])
    poses["time_s"] = times_s
    return poses


def rotation_matrices(roll_deg: Floats, pitch_deg: Floats, yaw_deg: Floats) -> Floats:
    """Rz(yaw) Ry(pitch) Rx(roll), shaped (n, 3, 3)."""
    angles = np.radians([roll_deg, pitch_deg, yaw_deg])
    (sr, sp, sy), (cr, cp, cy) = np.sin(angles), np.cos(angles)
    rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    return np.array(rows).transpose(2, 0, 1)


def _blend(before: Records, after: Records, share: Floats) -> Records:
    poses = before.copy()
    for name in _LINEAR_FIELDS:
        poses[name] += share * (after[name] - before[name])
    for name in UNCERTAINTY_FIELDS:
        poses[name] = np.maximum(before[name], after[name])

    # Blending surface normals, not degrees, holds across the date line and at the poles.
    x, y, z = (1 - share) * _normals(before) + share * _normals(after)
    poses["lat_deg"], poses["lon_deg"] = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])

    first, second = _quaternions(before), _quaternions(after)
    cosine = (first * second).sum(axis=0)
    angle = np.arccos(np.abs(cosine).clip(max=1)).clip(min=1e-9)
    blended = np.sin((1 - share) * angle) * first + np.copysign(np.sin(share * angle), cosine) * second
    w, x, y, z = blended / np.sqrt(np.square(blended).sum(axis=0))
    poses["roll_deg"] = np.degrees(np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)))
    poses["pitch_deg"] = np.degrees(np.arcsin((2 * (w * y - z * x)).clip(-1, 1)))
    poses["yaw_deg"] = np.degrees(np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))
    return poses


def _normals(poses: Records) -> Floats:
    lat, lon = np.radians([poses["lat_deg"], poses["lon_deg"]])
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _quaternions(poses: Records) -> Floats:
    """Shaped (4, n), w first."""
    halves = np.radians([poses["roll_deg"], poses["pitch_deg"], poses["yaw_deg"]]) / 2
    (sr, sp, sy), (cr, cp, cy) = np.sin(halves), np.cos(halves)
    return np.array(
        [
            cr * cp * cy + sr * sp * sy,
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
        ]
    )
