"""Rows as CSV and as GeoPackage layers."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyogrio.raw
import shapely

from groundstation.exports.rows import COLUMN_TYPES, Row

# With the full-width forms that spreadsheets also run. One that expects semicolons ignores our quotes, and starts a
# new cell after each semicolon, tab or line break.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    # The byte-order mark tells Excel that the text is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMN_TYPES)
        writer.writerows([_as_text(cell) if type(cell) is str else cell for cell in row.values()] for row in rows)


def write_layer(
    path: Path,
    layer: str,
    geometry_type: str,
    shapes: Sequence[shapely.Geometry | None],
    rows: Sequence[Row],
    column_types: Mapping[str, type],
) -> None:
    """Add a layer in WGS 84 to a GeoPackage."""
    columns, missing = [], []
    for name, kind in column_types.items():
        values = np.array([row[name] for row in rows], object)
        missing.append(np.equal(values, np.array(None)))
        columns.append(values if kind is str else np.where(missing[-1], 0, values).astype(kind))
    pyogrio.raw.write(
        str(path),
        shapely.to_wkb(np.array(shapes, object)),
        columns,
        list(column_types),
        field_mask=missing,
        layer=layer,
        driver="GPKG",
        geometry_type=geometry_type,
        promote_to_multi=geometry_type.startswith("Multi"),  # a layer may hold only its stated type
        crs="EPSG:4326",
        dataset_options={"VERSION": "1.2"},  # what older GIS programs open without a warning
    )


def _as_text(cell: str) -> str:
    return _FORMULA.sub("'", cell)
