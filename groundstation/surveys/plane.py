"""A local map in metres."""

import numpy as np
import shapely
from pyproj import Proj

from wrackline.arrays import Floats


class Plane:
    """Metres east and north of an origin. Points are shaped (..., 2), with longitude first."""

    def __init__(self, lon_deg: float, lat_deg: float) -> None:
        self.origin = (lon_deg, lat_deg)
        # Stereographic, because it stays finite if someone gives one survey's name to flights on two continents.
        self.projection = Proj(proj="sterea", lon_0=lon_deg, lat_0=lat_deg, ellps="WGS84")

    def to_metres(self, lon_lat: Floats) -> Floats:
        return np.stack(self.projection(lon_lat[..., 0], lon_lat[..., 1]), axis=-1)

    def to_degrees(self, points_m: Floats) -> Floats:
        return np.stack(self.projection(points_m[..., 0], points_m[..., 1], inverse=True), axis=-1)

    def shape_in_degrees(self, shape: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(shape, self.to_degrees)
