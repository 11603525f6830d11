"""A plan as files for the pilot: QGroundControl missions, KML, a table of waypoints and the figures."""

import csv
import io
import json
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from groundstation.markup import kml_colour, kml_document, write_xml
from groundstation.planning.flights import HOLD_S, TRANSIT_M_S, Flight
from groundstation.planning.plan import Plan
from groundstation.planning.sampling import Sampling
from wrackline.arrays import Floats
from wrackline.classes import POLYMER_COLOURS
from wrackline.formats.outputs import refuse_existing, staged

ROUTE = "route.kml"

# MAVLink's numbers.
FIRMWARE_TYPES = {"ardupilot": 3, "px4": 12}
_MULTIROTOR = 2
_WAYPOINT, _RETURN, _TAKE_OFF, _CHANGE_SPEED = 16, 20, 22, 178
_FRAME_NO_POSITION, _FRAME_ABOVE_HOME = 2, 3


class Waypoint(NamedTuple):
    action: str
    lat: float
    lon: float
    height_above_launch_m: float
    speed_m_s: float  # on the way there


def write_plan(plan: Plan, out: Path, autopilot: str = "ardupilot", overwrite: bool = False) -> list[Path]:
    """Missions of an earlier plan in `out` are removed, so that none of them is flown by mistake."""
    texts = {
        f"flight-{number:02}.plan": json.dumps(_mission(flight, plan.sampling, autopilot), indent=1)
        for number, flight in enumerate(plan.flights, 1)
    }
    texts |= {"waypoints.csv": _table(plan), "plan.json": json.dumps(plan.summary(), indent=1)}
    paths = [out / name for name in (*texts, ROUTE)]
    stale = [
        path for path in out.glob("flight-*.plan") if path.stem[len("flight-") :].isdecimal() and path not in paths
    ]
    refuse_existing(paths + stale, overwrite)
    with staged(out) as scratch:
        for name, text in texts.items():
            (scratch / name).write_text(text, encoding="utf-8", newline="")
        write_xml(scratch / ROUTE, kml_document(plan.name, _kml(plan)))
    for path in stale:
        path.unlink()
    return paths


def _waypoints(flight: Flight, sampling: Sampling) -> Iterator[Waypoint]:
    launch_lon, launch_lat = flight.launch.round(7).tolist()
    yield Waypoint("take off", launch_lat, launch_lon, sampling.height_m, 0)
    for index, (lon, lat) in enumerate(flight.passes.reshape(-1, 2).round(7).tolist()):
        speed_m_s = sampling.speed_m_s if index else TRANSIT_M_S
        yield Waypoint("end pass" if index % 2 else "begin pass", lat, lon, sampling.height_m, speed_m_s)
    yield Waypoint("return", launch_lat, launch_lon, 0, TRANSIT_M_S)


def _mission(flight: Flight, sampling: Sampling, autopilot: str) -> dict[str, Any]:
    launch, *waypoints = _waypoints(flight, sampling)
    items, speed_m_s = [_item_at(_TAKE_OFF, launch)], launch.speed_m_s
    for waypoint in waypoints:
        if waypoint.speed_m_s != speed_m_s:
            speed_m_s = waypoint.speed_m_s
            items.append(_item(_CHANGE_SPEED, [1, speed_m_s, -1, 0, 0, 0, 0]))  # over the ground; throttle as it is
        items.append(_item(_RETURN, [0] * 7) if waypoint.action == "return" else _item_at(_WAYPOINT, waypoint, HOLD_S))
    return {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "wrackline",
        "geoFence": {"circles": [], "polygons": [], "version": 2},
        "rallyPoints": {"points": [], "version": 2},
        "mission": {
            "version": 2,
            "firmwareType": FIRMWARE_TYPES[autopilot],
            "vehicleType": _MULTIROTOR,
            "cruiseSpeed": TRANSIT_M_S,
            "hoverSpeed": TRANSIT_M_S,
            "plannedHomePosition": [launch.lat, launch.lon, 0],
            "items": [item | {"doJumpId": number} for number, item in enumerate(items, 1)],
        },
    }


def _item(command: int, params: list[Any], frame: int = _FRAME_NO_POSITION) -> dict[str, Any]:
    return {"type": "SimpleItem", "command": command, "frame": frame, "autoContinue": True, "params": params}


def _item_at(command: int, place: Waypoint, hold_s: float = 0) -> dict[str, Any]:
    """With no yaw given the aircraft faces the next waypoint, which lays the slit across the track."""
    height_m = place.height_above_launch_m
    item = _item(command, [hold_s, 0, 0, None, place.lat, place.lon, height_m], _FRAME_ABOVE_HOME)
    return item | {"Altitude": height_m, "AltitudeMode": 1, "AMSLAltAboveTerrain": None}


def _table(plan: Plan) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["flight", "waypoint", *Waypoint._fields])
    for number, flight in enumerate(plan.flights, 1):
        writer.writerows((number, index, *each) for index, each in enumerate(_waypoints(flight, plan.sampling), 1))
    return text.getvalue()


def _kml(plan: Plan) -> Iterator[str]:
    sides = "".join(  # without tessellation, a long side would run through the terrain
        f"<LineString><tessellate>1</tessellate>{_coordinates(shapely.get_coordinates(ring), 0)}</LineString>"
        for ring in shapely.get_rings(shapely.get_parts(plan.area))
    )
    yield _placemark("Area", "#ffffff", f"<MultiGeometry>{sides}</MultiGeometry>")
    for (number, flight), colour in zip(enumerate(plan.flights, 1), cycle(POLYMER_COLOURS.values())):
        points = np.vstack([flight.launch, *flight.passes, flight.launch])
        route = f"<altitudeMode>relativeToGround</altitudeMode>{_coordinates(points, plan.sampling.height_m)}"
        yield _placemark(
            f"Flight {number} ({flight.seconds / 60:.1f} min)", colour, f"<LineString>{route}</LineString>"
        )
        yield _placemark(f"Launch {number}", colour, f"<Point>{_coordinates(points[:1], 0)}</Point>")


def _placemark(name: str, colour: str, geometry: str) -> str:
    style = f"<Style><LineStyle>{kml_colour(colour)}<width>3</width></LineStyle></Style>"
    return f"<Placemark><name>{name}</name>{style}{geometry}</Placemark>"


def _coordinates(points: Floats, height_m: float) -> str:
    places = " ".join(f"{lon:.7f},{lat:.7f},{height_m:g}" for lon, lat in points)
    return f"<coordinates>{places}</coordinates>"
