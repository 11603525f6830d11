"""Areas and lines that people draw in other programs, read as WGS 84 longitude and latitude.

Only the file itself is read: links in it to other files or hosts are never followed.
"""

import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
from pyproj import Transformer
from pyproj.exceptions import CRSError
from shapely.errors import ShapelyError
from shapely.geometry import shape as geojson_shape

from wrackline.errors import FormatError
from wrackline.formats.archives import ZIP_DAMAGE, unpack
from wrackline.formats.user_files.text import decode_text, read_text

MAX_SHAPE_BYTES = 16 * 2**20  # a country's coast; a survey site takes a few kB


def read_area(path: Path) -> shapely.MultiPolygon:
    """All of a file's polygons, joined. If it has none, paths that end where they began count as outlines."""
    shapes = _read_shapes(path)
    polygons = [shape for shape in shapes if isinstance(shape, shapely.Polygon)]
    rings = (shape for shape in shapes if isinstance(shape, shapely.LineString) and shape.is_closed)
    polygons = polygons or [shapely.Polygon(ring.coords) for ring in rings if len(ring.coords) > 3]
    if not polygons:
        raise FormatError(f"{path} holds no area: draw it as a polygon, not as a path or points.")
    for polygon in polygons:
        if not polygon.is_valid:
            raise FormatError(f"{path} holds an outline that is not a plain area: {shapely.is_valid_reason(polygon)}.")
    return shapely.MultiPolygon(list(shapely.get_parts(shapely.union_all(polygons))))


def read_lines(path: Path) -> shapely.MultiLineString:
    """All of a file's lines. If it has none, the outlines of its polygons, as of an island."""
    shapes = _read_shapes(path)
    lines = [shape.coords for shape in shapes if isinstance(shape, shapely.LineString)]
    lines = lines or [shape.exterior.coords for shape in shapes if isinstance(shape, shapely.Polygon)]
    if not lines:
        raise FormatError(f"{path} holds no line: draw it as a path, not as points.")
    return shapely.MultiLineString(lines)


def _read_shapes(path: Path) -> list[Any]:
    """The single points, lines and polygons of a GeoJSON, KML or KMZ file, whatever its name."""
    text = (_unzipped(path) if zipfile.is_zipfile(path) else read_text(path, MAX_SHAPE_BYTES)).lstrip("\ufeff \t\r\n")
    if not text.startswith(("{", "<")):
        raise FormatError(f"{path} is not GeoJSON, KML or KMZ.")
    kind, parse = ("KML", _kml_shapes) if text.startswith("<") else ("GeoJSON", _geojson_shapes)
    try:
        shapes = [shapely.force_2d(shape) for shape in parse(text) if not shape.is_empty]
    except (ValueError, ElementTree.ParseError, ShapelyError, CRSError) as error:
        raise FormatError(f"{path} is not valid {kind} ({str(error).strip().rstrip('.')}).") from error
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise FormatError(f"{path} is not valid {kind}: a part is missing, misplaced or nested too deeply.") from error
    if not (np.abs(shapely.get_coordinates(shapes)) <= (180, 90)).all():
        raise FormatError(f"{path} holds places that are not longitude then latitude, in degrees.")
    return shapes


def _unzipped(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            documents = [each for each in archive.infolist() if each.filename.lower().endswith(".kml")]
            if not documents or documents[0].file_size > MAX_SHAPE_BYTES:
                raise FormatError(f"{path} is a zip file, but holds no KML of up to {MAX_SHAPE_BYTES // 2**20} MB.")
            return decode_text(unpack(archive, documents[0]))
    except ZIP_DAMAGE as error:
        raise FormatError(f"{path} cannot be unpacked ({error}).") from error


def _geojson_shapes(text: str) -> list[Any]:
    document = json.loads(text)
    shapes = list(_geojson_parts(document))
    # The standard has dropped `crs`, but QGIS writes it for any layer that is not in degrees.
    name = document["crs"]["properties"]["name"] if document.get("crs") else "CRS84"
    if name.upper().endswith("CRS84"):
        return shapes
    if not (code := re.search(r"EPSG\b.*?(\d+)$", name, re.IGNORECASE)):
        raise ValueError(f"its crs {name!r} is not an EPSG code")
    to_lon_lat = Transformer.from_crs(int(code[1]), 4326, always_xy=True)
    return list(shapely.transform(shapes, lambda points: np.column_stack(to_lon_lat.transform(*points.T))))


def _geojson_parts(node: dict[str, Any]) -> Iterator[Any]:
    if node["type"] == "FeatureCollection":
        children = node["features"]
    elif node["type"] == "GeometryCollection":
        children = node["geometries"]
    elif node["type"] == "Feature":
        children = [node["geometry"]] if node.get("geometry") else []
    else:
        yield from shapely.get_parts(geojson_shape(node))
        return
    for child in children:
        yield from _geojson_parts(child)


def _kml_shapes(text: str) -> list[Any]:
    root = ElementTree.fromstring(text)
    shapes = [shapely.LineString(line) for line in _kml_points(root, ".//{*}LineString")]
    shapes += [shapely.LinearRing(ring) for ring in _kml_points(root, ".//{*}Placemark/{*}LinearRing")]
    for polygon in root.iterfind(".//{*}Polygon"):
        outline = _kml_points(polygon, "{*}outerBoundaryIs/{*}LinearRing")[0]
        shapes.append(shapely.Polygon(outline, _kml_points(polygon, "{*}innerBoundaryIs/{*}LinearRing")))
    return shapes


def _kml_points(parent: ElementTree.Element, where: str) -> list[list[tuple[float, float]]]:
    """The longitudes and latitudes of each element found."""
    lists = []
    for element in parent.iterfind(where + "/{*}coordinates"):
        words = " ".join((element.text or "").split()).replace(" ,", ",").replace(", ", ",").split()
        places = [word.split(",") for word in words]
        if odd := next((place for place in places if len(place) not in (2, 3)), None):
            raise ValueError(f"{','.join(odd)[:60]!r} is not longitude,latitude or longitude,latitude,height")
        lists.append([(float(lon), float(lat)) for lon, lat, *_ in places])
    return lists
