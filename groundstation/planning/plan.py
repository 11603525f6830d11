"""A survey's plan, from an area file to flights on the map."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from groundstation.plane import Plane
from groundstation.planning.flights import Flight, split_by_battery, stop_s
from groundstation.planning.passes import cover, in_flying_order, lengths_m
from groundstation.planning.sampling import Camera, Sampling
from wrackline.arrays import Floats
from wrackline.errors import UnsuitableInputError
from wrackline.formats.user_files.shapes import read_area

PLAN_VERSION = 1
DEFAULT_BATTERY_MIN = 15.0
MAX_EXTENT_M = 20_000  # days of flying; a larger area is usually the wrong file
MAX_PASSES = 10_000
MAX_CORNERS = 100_000
OUTLINE_TOLERANCE_M = 0.05  # an outline is simplified by this much, which is well inside the overlap
PICTURE_BYTES_PER_S = 655_000  # two RGB pictures of 1280 x 1024 a second, as JPEG


@dataclass(frozen=True)
class Plan:
    name: str
    area: shapely.MultiPolygon  # longitude and latitude, as are the flights' points
    area_ha: float
    searched_km: float  # the length of all passes
    sampling: Sampling
    flights: list[Flight]
    bytes_per_s: float

    def summary(self) -> dict[str, Any]:
        seconds = sum(flight.seconds for flight in self.flights)
        flights = [
            {"passes": len(flight.passes), "launch_lat_lon": flight.launch[::-1].round(7).tolist()}
            | self._cost(flight.seconds)
            for flight in self.flights
        ]
        figures = {"area_ha": self.area_ha, "searched_km": self.searched_km, **asdict(self.sampling)}
        rounded = {name: round(value, 4) for name, value in figures.items()}
        return {"version": PLAN_VERSION, **rounded, **self._cost(seconds), "flights": flights}

    def _cost(self, seconds: float) -> dict[str, float]:
        return {"minutes": round(seconds / 60, 1), "disk_gb": round(seconds * self.bytes_per_s / 1e9, 2)}


def make_plan(
    area_file: Path,
    sampling: Sampling,
    camera: Camera,
    *,
    battery_min: float = DEFAULT_BATTERY_MIN,
    home_lat_lon: tuple[float, float] | None = None,
    heading_deg: float | None = None,
) -> Plan:
    area = read_area(area_file)
    plane = Plane(*shapely.get_coordinates(area)[0])
    ground = shapely.transform(area, plane.to_metres)
    home = plane.to_metres(np.array(home_lat_lon[::-1])) if home_lat_lon else None
    try:
        passes = _route(ground, sampling, home, heading_deg)
        flights = split_by_battery(passes, sampling, battery_min * 60, home)
    except UnsuitableInputError as error:
        raise UnsuitableInputError(f"{area_file} cannot be planned: {error}.") from error
    flights = [
        replace(each, launch=plane.to_degrees(each.launch), passes=plane.to_degrees(each.passes)) for each in flights
    ]
    bytes_per_s = camera.frame_bytes * camera.line_rate_hz + PICTURE_BYTES_PER_S
    searched_km = float(lengths_m(passes).sum()) / 1000
    return Plan(area_file.stem, area, ground.area / 10_000, searched_km, sampling, flights, bytes_per_s)


def _route(ground: shapely.MultiPolygon, sampling: Sampling, home: Floats | None, heading_deg: float | None) -> Floats:
    """One polygon after another, the nearest first, each in its own best direction."""
    west, south, east, north = ground.bounds
    if (extent_m := np.hypot(east - west, north - south)) > MAX_EXTENT_M:
        raise UnsuitableInputError(f"it is {extent_m / 1000:.0f} km across, and the limit is {MAX_EXTENT_M // 1000} km")
    if shapely.get_num_coordinates(ground) > MAX_CORNERS:
        raise UnsuitableInputError(f"its outline has more than {MAX_CORNERS} corners")
    too_many = f"it takes more than {MAX_PASSES} passes; plan a part, or for larger items"
    if max(extent_m / sampling.spacing_m / 2, len(ground.geoms)) > MAX_PASSES:
        raise UnsuitableInputError(too_many)
    polygons = shapely.simplify(shapely.get_parts(ground), OUTLINE_TOLERANCE_M)
    turn_m = 2 * stop_s(sampling.speed_m_s) * sampling.speed_m_s + sampling.spacing_m
    place, routes = home, list[Floats]()
    while len(polygons):
        nearest = 0 if place is None else shapely.distance(polygons, shapely.Point(place)).argmin()
        passes = cover(polygons[nearest], sampling.spacing_m, turn_m, heading_deg)
        if len(passes) + sum(map(len, routes)) > MAX_PASSES:
            raise UnsuitableInputError(too_many)
        routes.append(in_flying_order(passes, place))
        place, polygons = routes[-1][-1, 1], np.delete(polygons, nearest)
    return np.concatenate(routes)
