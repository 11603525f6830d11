"""The strip of ground that each line sees, and how sure that is.

With u from -1 at the port edge to 1 at the starboard edge, a line's ground point in ECEF is

    centre + (u * across + u**2 * bend) / (1 + u * slant)

This is exact for a pinhole over level ground (`bend` is 0), and follows a map's row over the curved Earth
(`slant` is 0), so everything downstream treats flights and maps alike. An unlocated line is all NaN.
"""

import math

import numpy as np
from affine import Affine
from pyproj import Transformer

from wrackline.arrays import Floats, Records
from wrackline.geometry.earth import ned_axes, to_ecef
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import UNCERTAINTY_FIELDS, UNKNOWN_MODE, rotation_matrices

MIN_HEIGHT_M = 0.05
MAX_HEIGHT_M = 30_000.0  # above any aircraft, so the height is damaged
MAX_OFF_NADIR_DEG = 80.0  # flatter rays meet the ground too far off to place
RADIUS_PER_RMS = 2.0  # twice the root mean square error holds 95-98% of positions

FOOTPRINT_DTYPE = np.dtype(
    [
        *[(name, "f8", 3) for name in ("centre", "across", "bend", "camera", "down")],
        ("slant", "f8"),
        ("height_m", "f8"),  # of the camera above the ground; 0 on a map
        ("shift_sd_m", "f8"),  # error that moves the whole line
        ("spread_sd", "f8"),  # error per metre from the nadir: heading and height
        ("tilt_sd_rad", "f8"),
        ("ins_mode", "u1"),
    ],
    align=True,
)


def unlocated(lines: int) -> Records:
    footprints = np.empty(lines, FOOTPRINT_DTYPE)
    footprints[:] = (*[math.nan] * 10, UNKNOWN_MODE)
    return footprints


def searched_only(footprints: Records, stamps: Records) -> Records:
    """The footprints, with those of lines that were recorded but not searched made unlocated."""
    searched = unlocated(len(footprints))
    searched[stamps["searching"]] = footprints[stamps["searching"]]
    return searched


def footprints_from_poses(poses: Records, mount: Mount) -> Records:
    """Cast the slit's rays from each pose onto level ground at the pose's `ground_m`."""
    body_to_ned = rotation_matrices(poses["roll_deg"], poses["pitch_deg"], poses["yaw_deg"])
    camera_to_ned = body_to_ned @ rotation_matrices(*np.array(mount.boresight_deg)[:, None])
    lever_arm = body_to_ned @ np.array(mount.lever_arm_m, float)
    axis = camera_to_ned[:, :, 2]
    edge = camera_to_ned[:, :, 1] * math.tan(math.radians(mount.fov_deg) / 2)
    height_m = poses["height_m"] - lever_arm[:, 2] - poses["ground_m"]
    flattest = (axis[:, 2] - np.abs(edge[:, 2])) * math.cos(math.radians(mount.fov_deg) / 2)
    located = (height_m >= MIN_HEIGHT_M) & (flattest >= math.cos(math.radians(MAX_OFF_NADIR_DEG)))
    located &= (np.abs(poses["lat_deg"]) <= 90) & np.isfinite(poses["lon_deg"]) & (height_m <= MAX_HEIGHT_M)
    located &= np.isfinite(sum(poses[name] for name in UNCERTAINTY_FIELDS))

    footprints = unlocated(len(poses))
    footprints["ins_mode"] = poses["ins_mode"]
    poses, axis, edge, lever_arm, height_m = (each[located] for each in (poses, axis, edge, lever_arm, height_m))
    slant = edge[:, 2] / axis[:, 2]
    reach = (height_m / axis[:, 2])[:, None]
    ned_to_ecef = ned_axes(poses["lat_deg"], poses["lon_deg"])
    offsets = ned_to_ecef @ np.stack([lever_arm, reach * axis, reach * (edge - slant[:, None] * axis)], axis=2)
    camera = to_ecef(poses["lat_deg"], poses["lon_deg"], poses["height_m"]) + offsets[:, :, 0]
    fields = {
        "centre": camera + offsets[:, :, 1],
        "across": offsets[:, :, 2],
        "bend": 0,
        "camera": camera,
        "down": ned_to_ecef[:, :, 2],
        "slant": slant,
        "height_m": height_m,
        "shift_sd_m": np.hypot(
            poses["position_sd_m"], np.nan_to_num(poses["speed_m_s"], posinf=0) * mount.time_offset_sd_s
        ),
        "spread_sd": np.hypot(np.radians(poses["heading_sd_deg"]), poses["height_sd_m"] / height_m),
        "tilt_sd_rad": np.radians(np.hypot(poses["tilt_sd_deg"], mount.boresight_sd_deg)),
    }
    for name, values in fields.items():
        footprints[name][located] = values
    return footprints


def footprints_from_map(transform: Affine, to_lon_lat: Transformer, samples: int, lines: range) -> Records:
    """The rows of a georeferenced raster. A map states no accuracy, so it is taken as good to a pixel."""
    columns, rows = np.meshgrid([0, samples / 2, samples], np.array(lines) + 0.5)
    x = transform.a * columns + transform.b * rows + transform.c
    y = transform.d * columns + transform.e * rows + transform.f
    lon_deg, lat_deg = to_lon_lat.transform(x, y)
    footprints = unlocated(len(lines))
    if np.isfinite(lat_deg).all() and (np.abs(lat_deg) <= 90).all():
        first, centre, last = to_ecef(lat_deg, lon_deg, np.zeros_like(x)).transpose(1, 0, 2)
        footprints["centre"] = footprints["camera"] = centre
        footprints["across"] = (last - first) / 2
        footprints["bend"] = (last + first) / 2 - centre
        footprints["down"] = ned_axes(lat_deg[:, 1], lon_deg[:, 1])[:, :, 2]
        footprints[["slant", "height_m", "spread_sd", "tilt_sd_rad"]] = 0
        footprints["shift_sd_m"] = np.linalg.norm(last - first, axis=1) / samples / RADIUS_PER_RMS
    return footprints


def swath_position(sample: Floats, lit_samples: tuple[int, int]) -> Floats:
    """u for a place along the line, where sample i spans i to i + 1."""
    first, stop = lit_samples
    return (sample - first) * (2 / (stop - first)) - 1


def ground_points(footprints: Records, u: Floats) -> Floats:
    """ECEF points (n, k, 3) for n lines, at swath positions `u` shaped (k,) or (n, k)."""
    u = u[..., None]
    offsets = u * (footprints["across"][:, None] + u * footprints["bend"][:, None])
    return np.asarray(footprints["centre"][:, None] + offsets / (1 + u * footprints["slant"][:, None, None]))


def error_radius_m(footprints: Records, points: Floats) -> Floats:
    """The radius that holds the true place of one ECEF point (n, 3) per line, about 19 times in 20."""
    height_m = footprints["height_m"]
    slant_range_m2 = np.square(points - footprints["camera"]).sum(axis=1)
    off_nadir_m2 = np.maximum(slant_range_m2 - height_m**2, 0)
    # A tilt moves the point by range**2 / height along the ray's bearing, and by the range across it.
    tilt_lever_m2 = slant_range_m2 + slant_range_m2**2 / np.maximum(height_m, MIN_HEIGHT_M) ** 2
    variance_m2 = (
        footprints["shift_sd_m"] ** 2
        + footprints["spread_sd"] ** 2 * off_nadir_m2
        + footprints["tilt_sd_rad"] ** 2 * tilt_lever_m2
    )
    return np.asarray(RADIUS_PER_RMS * np.sqrt(variance_m2))
