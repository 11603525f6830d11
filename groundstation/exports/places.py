"""Rows as KML for globes, and as GPX for a handheld GPS."""

import html
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from groundstation.exports.rows import Row
from groundstation.exports.walking import walking_order
from groundstation.markup import kml_colour, kml_document, write_xml, xml_text
from groundstation.plane import Plane
from wrackline.classes import POLYMER_CODES, POLYMER_COLOURS

MAX_ROUTE_POINTS = 250  # what common handheld receivers hold in one route
# A globe multiplies its icon by the colour, so its usual yellow pin would show blue as green.
WHITE_ICON = "https://maps.google.com/mapfiles/kml/shapes/placemark_circle.png"


def write_kml(path: Path, surveys: Mapping[str, Sequence[Row]]) -> None:
    """`surveys` holds rows by title."""
    write_xml(path, kml_document("wrackline", _kml(surveys)))


def write_gpx(path: Path, surveys: Mapping[str, Sequence[Row]]) -> None:
    """A waypoint for each item that is still there, and for each survey a route through those not rejected."""
    write_xml(path, _gpx(surveys))


def _kml(surveys: Mapping[str, Sequence[Row]]) -> Iterator[str]:
    for code, colour in POLYMER_COLOURS.items():
        # The balloon shows only the description, since globes would take the other values for HTML.
        yield (
            f'<Style id="class{code}"><IconStyle>{kml_colour(colour)}'
            f"<Icon><href>{WHITE_ICON}</href></Icon></IconStyle>"
            "<BalloonStyle><text>$[description]</text></BalloonStyle></Style>"
        )
    for title, rows in surveys.items():
        yield f"<Folder><name>{xml_text(title)}</name>"
        for row in rows:
            data = "".join(map(_kml_data, row, row.values()))
            point = (
                ""
                if row["lat"] is None
                else f"<Point><coordinates>{row['lon']:.8f},{row['lat']:.8f}</coordinates></Point>"
            )
            yield (
                f"<Placemark><name>{xml_text(_name(row))}</name>"
                f"<description>{xml_text(html.escape(_description(row)))}</description>"
                f"<styleUrl>#class{POLYMER_CODES[row['polymer']]}</styleUrl>"
                f"<ExtendedData>{data}</ExtendedData>{point}</Placemark>"
            )
        yield "</Folder>"


@lru_cache(maxsize=4096, typed=True)
def _kml_data(name: str, value: object) -> str:
    if value is None:
        return ""
    return f'<Data name="{name}"><value>{xml_text(value) if isinstance(value, str) else value}</value></Data>'


def _gpx(surveys: Mapping[str, Sequence[Row]]) -> Iterator[str]:
    yield '<gpx version="1.1" creator="wrackline" xmlns="http://www.topografix.com/GPX/1/1">'
    routes, count = [], 0
    for title, rows in surveys.items():
        left = [row for row in rows if row["lat"] is not None and not row["collected"]]
        stops = _in_walking_order([row for row in left if row["status"] != "rejected"])
        points = []
        for row in stops + [row for row in left if row["status"] == "rejected"]:
            count += 1  # receivers overwrite a waypoint with another of the same name
            points.append(
                f'lat="{row["lat"]:.8f}" lon="{row["lon"]:.8f}"><name>{count} {xml_text(row["class"])}</name>'
            )
            yield f"<wpt {points[-1]}<desc>{xml_text(_description(row))}</desc></wpt>"
        for leg, start in enumerate(range(0, len(stops), MAX_ROUTE_POINTS), 1):
            name = title if len(stops) <= MAX_ROUTE_POINTS else f"{title}, leg {leg}"
            part = points[start : min(start + MAX_ROUTE_POINTS, len(stops))]
            routes += [f"<rte><name>{xml_text(name)}</name>", *(f"<rtept {point}</rtept>" for point in part), "</rte>"]
    yield from routes
    yield "</gpx>"


def _in_walking_order(rows: list[Row]) -> list[Row]:
    if not rows:
        return []
    lon_lat = np.array([(row["lon"], row["lat"]) for row in rows])
    return [rows[index] for index in walking_order(Plane(*lon_lat[0]).to_metres(lon_lat))]


def _name(row: Row) -> str:
    return f"{row['class']} {row['id']}"


def _description(row: Row) -> str:
    parts = [
        row["length_m"] and f"{row['length_m'] * 100:.0f} cm",
        row["error_m"] and f"within {row['error_m']:.1f} m",
        f"rejected as {row['reason']}" if row["reason"] else row["status"],
        row["collected"] and "collected",
        f"alert {row['id']} of {row['flight']}",
        row["note"],
    ]
    return ", ".join(filter(None, parts))
