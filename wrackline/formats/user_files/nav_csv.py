"""nav.csv: a cube's navigation, one row per line."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from wrackline.arrays import Records
from wrackline.errors import FormatError
from wrackline.formats.user_files.tables import Table, read_table
from wrackline.geometry.poses import POSE_DTYPE, UNCERTAINTY_FIELDS, Pose
from wrackline.lines import MAX_UNIX_S

POSE_COLUMNS = ("lat", "lon", "height", "roll", "pitch", "yaw")
POSITION_SPELLINGS = {"lat": ("latitude", "lat_deg"), "lon": ("longitude", "long", "lng", "lon_deg")}
_SPELLINGS = {
    "time": ("time_s", "timestamp", "utc", "datetime"),
    **POSITION_SPELLINGS,
    "height": ("height_m",),
    "roll": ("roll_deg",),
    "pitch": ("pitch_deg",),
    "yaw": ("yaw_deg", "heading"),
}
_UNITS = {
    "height": ("", "m", "metres", "meters"),
    **dict.fromkeys(("roll", "pitch", "yaw"), ("", "°", "deg", "degrees")),
}


def read_nav_csv(path: Path) -> Records:
    """Poses whose `time_s` is Unix time. A row with empty cells, or at 0, 0, has no position."""
    aliases = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
    table = read_table(path, ("time", *POSE_COLUMNS), aliases)
    for name, unit in zip(table.columns, table.units, strict=True):
        if unit not in _UNITS.get(name, (unit,)):
            raise FormatError(f"{path}: {name} is in {unit}, but must be in metres or degrees.")
    return np.fromiter(_poses(table), POSE_DTYPE)


def _poses(table: Table) -> Iterator[Pose]:
    time_column = table.columns.index("time")
    pose_columns = [table.columns.index(name) for name in POSE_COLUMNS]
    optional_columns = {name: table.columns.index(name) for name in UNCERTAINTY_FIELDS if name in table.columns}
    for line, cells in table.rows():
        time_s = table.unix_time(cells[time_column], line)
        lat, lon = (table.degrees(cells[column], line) for column in pose_columns[:2])
        height, roll, pitch, yaw = (table.number(cells[column], line) for column in pose_columns[2:])
        if abs(lat) > 90 or abs(lon) > 360:
            raise FormatError(f"{table.path}: {lat}, {lon} on line {line} is not a latitude and longitude.")
        if time_s < 0 or time_s > MAX_UNIX_S:
            raise FormatError(f"{table.path}: the time on line {line} is not in Unix seconds or ISO 8601.")
        if lat == lon == 0:  # what receivers write before their first fix
            lat = lon = math.nan
        stated = {name: table.number(cells[column], line) for name, column in optional_columns.items()}
        known = {name: value for name, value in stated.items() if math.isfinite(value)}
        yield Pose(time_s, lat, lon, height, roll, pitch, yaw, **known)  # type: ignore[arg-type]
