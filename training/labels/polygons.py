"""Polygons drawn in a GIS (GeoPackage or GeoJSON) as labels."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from wrackline.arrays import Codes, Floats
from wrackline.classes import LABEL_NAMES, label_code
from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.geometry.earth import to_geodetic
from wrackline.geometry.footprints import ground_points, swath_position

CLASS_FIELDS = ("class", "label", "polymer", "code", "name")  # the first that a layer has
BLOCK_PIXELS = 250_000


def read_polygons(path: Path, recording: Recording) -> Codes:
    """Labels (lines, samples) of the pixels whose centre is inside. A polygon drawn within another wins."""
    labels = np.zeros((recording.lines, recording.samples), np.uint8)
    layers = list(_layers(path, recording))
    step = max(BLOCK_PIXELS // recording.samples, 1)
    for start in range(0, recording.lines, step):
        lines = range(start, min(start + step, recording.lines))
        block = labels[lines.start : lines.stop].reshape(-1)
        shapes = []
        for crs, polygons, codes in layers:
            x, y = _centres(recording, lines, crs, below_axis=shapely.total_bounds(polygons)[1::2].sum() < 0)
            shapes += [(_inside(polygon, x, y), code) for polygon, code in zip(polygons, codes, strict=True)]
        for inside, code in sorted(shapes, key=lambda shape: -len(shape[0])):
            block[inside] = code
    if layers and not labels.any():
        raise UnsuitableInputError(f"{path}: none of its polygons lies on {recording.path}; check the layer's CRS.")
    return labels


def _inside(polygon: shapely.Geometry, x: Floats, y: Floats) -> np.ndarray:
    west, south, east, north = polygon.bounds
    near = np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))
    return np.asarray(near[shapely.intersects_xy(polygon, x[near], y[near])])


def _layers(path: Path, recording: Recording) -> Iterator[tuple[str | None, Any, list[int]]]:
    """The CRS, polygons and classes of each layer that has polygons."""
    path.open("rb").close()  # GDAL's word for a missing file is less clear
    # With the driver named, pyogrio does not cut the path at a "!", and GDAL opens no other kind of file.
    source = f'GPKG:"{path.as_posix()}"' if path.suffix.lower() == ".gpkg" else f"GeoJSON:{path}"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            names = [name for name, shape in pyogrio.list_layers(source) if shape]
            layers = {name: pyogrio.raw.read(source, layer=name, force_2d=True) for name in names}
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise FormatError(f"{path} is damaged, or is neither a GeoPackage nor GeoJSON.") from error
    drawn = {name: _shapes(geometries, path) for name, (_, _, geometries, _) in layers.items()}
    if {dimensions for shapes in drawn.values() for dimensions in shapely.get_dimensions(shapes)} in ({0}, {1}, {0, 1}):
        raise UnsuitableInputError(f"{path} holds only points or lines; draw labels as polygons.")
    for name, shapes in drawn.items():
        about, _, _, columns = layers[name]
        if not (is_area := (shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes)).any():
            continue
        fields = {field.lower(): column for field, column in zip(about["fields"], columns, strict=True)}
        values = next((fields[field] for field in CLASS_FIELDS if field in fields), None)
        if values is None:
            if label_code(name) is None:
                raise UnsuitableInputError(f"{path}: the layer {name!r} needs a field named class.")
            values = np.full(len(shapes), name)
        codes = [_code(value, path, recording) for value in values[is_area].tolist()]
        yield about["crs"], shapely.make_valid(shapes[is_area]), codes


def _shapes(geometries: Any, path: Path) -> Any:
    """GDAL gives a feature that it cannot read no geometry, and its label must not be lost unnoticed."""
    with np.errstate(invalid="ignore"):
        shapes = shapely.from_wkb(geometries, on_invalid="fix")
    if shapely.is_missing(shapes).any() or not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise FormatError(f"{path} has a feature whose outline is missing or damaged; redraw or delete it.")
    return shapes


def _code(value: object, path: Path, recording: Recording) -> int:
    text = str(value).strip().removesuffix(".0")
    code = int(text) if text.isdecimal() else label_code(text)
    if code is None or code not in LABEL_NAMES:
        found = "no class" if text in ("None", "nan", "") else f"the unknown class {text!r}"
        raise UnsuitableInputError(
            f"{path}, the labels of {recording.path}, has a polygon with {found};"
            f" classes are 1-9 or {', '.join(LABEL_NAMES.values())}."
        )
    return code


def _centres(recording: Recording, lines: range, crs: str | None, below_axis: bool) -> tuple[Floats, Floats]:
    """The centres of the lines' pixels in the layer's coordinates, flattened."""
    columns, rows = (each.ravel() + 0.5 for each in np.meshgrid(np.arange(recording.samples), np.array(lines)))
    on_earth = crs is not None and (CRS(crs).is_geographic or CRS(crs).is_projected)
    if grid := recording.cube.grid:
        points, own_crs = np.array(grid.transform).reshape(3, 3)[:2] @ [columns, rows, np.ones_like(rows)], grid.crs_wkt
    elif on_earth and recording.poses(range(0)) is not None:
        u = swath_position(np.arange(recording.samples) + 0.5, recording.profile.slit)
        lat_deg, lon_deg, _ = to_geodetic(ground_points(recording.footprints(lines), u))
        points, own_crs = (lon_deg.ravel(), lat_deg.ravel()), "EPSG:4326"
    else:
        return columns, -rows if below_axis else rows  # QGIS hangs an image without a place below its x axis
    if not on_earth:
        return points[0], points[1]
    try:
        return Transformer.from_crs(own_crs, crs, always_xy=True).transform(*points)
    except ProjError as error:
        raise UnsuitableInputError(f"{recording.path} cannot be placed in its polygons' CRS ({error}).") from error
