"""Ground positions by another route: scipy's rotations, and geodesics on the ellipsoid."""

import numpy as np
from pyproj import Geod
from scipy.spatial.transform import Rotation

GEOD = Geod(ellps="WGS84")


def ground_position(pose, sample, samples, fov_deg, boresight_deg=(0, 0, 0), lever_arm_m=(0, 0, 0)):
    body = Rotation.from_euler("ZYX", [pose.yaw_deg, pose.pitch_deg, pose.roll_deg], degrees=True)
    camera = Rotation.from_euler("ZYX", boresight_deg[::-1], degrees=True)
    ray = (body * camera).apply([0, (2 * (sample + 0.5) / samples - 1) * np.tan(np.radians(fov_deg / 2)), 1])
    arm = body.apply(np.array(lever_arm_m, float))
    north, east, _ = arm + ray * (pose.height_m - pose.ground_m - arm[2]) / ray[2]
    lon, lat, _ = GEOD.fwd(pose.lon_deg, pose.lat_deg, np.degrees(np.arctan2(east, north)), np.hypot(north, east))
    return lat, lon


def distance_m(one, other):
    return GEOD.inv(one[1], one[0], other[1], other[0])[2]
