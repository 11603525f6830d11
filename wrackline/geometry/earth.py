"""WGS 84 and Earth-centred (ECEF) coordinates. Distances in ECEF need no map zone, so they hold anywhere."""

from functools import cache

import numpy as np
from pyproj import Transformer

from wrackline.arrays import Floats

EARTH_RADIUS_M = 6_371_000.0  # the mean, which is good to 0.5%


@cache
def _cartesian() -> Transformer:
    return Transformer.from_pipeline("+proj=cart +ellps=WGS84")


def to_ecef(lat_deg: Floats, lon_deg: Floats, height_m: Floats) -> Floats:
    """Points shaped (..., 3), in metres."""
    return np.stack(_cartesian().transform(lon_deg, lat_deg, height_m), axis=-1)


def to_geodetic(points: Floats) -> tuple[Floats, Floats, Floats]:
    """Latitude, longitude and ellipsoidal height of ECEF points (..., 3)."""
    x, y, z = np.moveaxis(points, -1, 0)
    lon_deg, lat_deg, height_m = _cartesian().transform(x, y, z, direction="INVERSE")
    return lat_deg, lon_deg, height_m


def ned_axes(lat_deg: Floats, lon_deg: Floats) -> Floats:
    """Matrices (n, 3, 3) whose columns are north, east and down in ECEF."""
    angles = np.radians([lat_deg, lon_deg])
    (sin_lat, sin_lon), (cos_lat, cos_lon) = np.sin(angles), np.cos(angles)
    rows = [
        [-sin_lat * cos_lon, -sin_lon, -cos_lat * cos_lon],
        [-sin_lat * sin_lon, cos_lon, -cos_lat * sin_lon],
        [cos_lat, np.zeros_like(cos_lat), -sin_lat],
    ]
    return np.array(rows).transpose(2, 0, 1)
