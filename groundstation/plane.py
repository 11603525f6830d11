"""A local map in metres."""

import numpy as np
import shapely
from pyproj import Proj

from wrackline.arrays import Array, Floats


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

    def areas_in_degrees(self, areas_m: Array | list[shapely.Geometry]) -> Array:
        """As RFC 7946 asks: outlines run anticlockwise, and are cut at the date line."""
        areas = shapely.transform(np.array(areas_m, object), self.to_degrees)
        west_deg, _, east_deg, _ = shapely.bounds(areas).T
        for index in np.flatnonzero(east_deg - west_deg > 180):
            areas[index] = _cut_at_date_line(areas[index])
        return np.asarray(shapely.orient_polygons(areas))


def _cut_at_date_line(area: shapely.Geometry) -> shapely.Geometry:
    whole = shapely.transform(area, lambda points: np.column_stack([points[:, 0] % 360, points[:, 1]]))
    west, east = (shapely.clip_by_rect(whole, edge_deg, -90, edge_deg + 180, 90) for edge_deg in (0, 180))
    return shapely.multipolygons(shapely.get_parts([west, shapely.transform(east, lambda points: points - (360, 0))]))
