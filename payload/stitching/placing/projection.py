"""The map's coordinate system."""

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from wrackline.arrays import Floats
from wrackline.errors import UnsuitableInputError
from wrackline.geometry.earth import to_geodetic

UTM_LIMITS_DEG = (-80, 84)  # the polar stereographic grids take over beyond


def local_utm(lat_deg: float, lon_deg: float) -> CRS:
    zone = int((lon_deg + 180) % 360 // 6) + 1 if UTM_LIMITS_DEG[0] <= lat_deg <= UTM_LIMITS_DEG[1] else 61
    return CRS.from_epsg((32600 if lat_deg >= 0 else 32700) + zone)


def named_crs(text: str) -> CRS:
    try:
        crs = CRS.from_user_input(text.strip()).to_2d()
    except ProjError as error:
        raise UnsuitableInputError(
            f"--crs {text[:60]} is not a known coordinate system, such as EPSG:32632."
        ) from error
    if not crs.is_projected:
        raise UnsuitableInputError(f"--crs {text[:60]} is not a projected system, and square pixels need one.")
    return crs


def unit_m(crs: CRS | None) -> float:
    return crs.axis_info[0].unit_conversion_factor if crs else 1.0


class Projection:
    """To map coordinates (2, ...) in metres."""

    def __init__(self, crs: CRS) -> None:
        self._transformer = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
        self._unit_m = unit_m(crs)

    def of_degrees(self, lat_deg: Floats, lon_deg: Floats) -> Floats:
        return np.asarray(np.multiply(self._transformer.transform(lon_deg, lat_deg), self._unit_m))

    def of_ecef(self, points: Floats) -> Floats:
        return self.of_degrees(*to_geodetic(points)[:2])
