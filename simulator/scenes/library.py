"""Measured spectra as materials, from CSV files with a label column and one column per wavelength."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from simulator.scenes.materials import GRID_NM, Material
from wrackline.classes import LABEL_NAMES
from wrackline.errors import FormatError
from wrackline.formats.tables import read_table

MAX_REFLECTANCE = 0.9  # some instruments report more than 1, which would outshine the white tile
MIN_VALUES = 10
_GREY = (170, 165, 155)
_LABELS = {name.lower().replace("-", " "): code for code, name in LABEL_NAMES.items()}


def read_library(paths: Iterable[Path]) -> list[Material]:
    """One material per row, named by its object. Gaps are bridged, and the end values are held."""
    return [material for path in paths for material in _read(path)]


def _read(path: Path) -> list[Material]:
    table = read_table(path, ("label",))
    columns = [index for index, name in enumerate(table.columns) if name.replace(".", "", 1).isdecimal()]
    columns.sort(key=lambda index: float(table.columns[index]))
    wavelengths_nm = np.array([float(table.columns[index]) for index in columns])
    inside = (wavelengths_nm >= GRID_NM[0]) & (wavelengths_nm <= GRID_NM[-1])
    materials = []
    for line, cells in table.rows():
        row = dict(zip(table.columns, cells, strict=True))
        label = _LABELS.get(row["label"].lower().replace("-", " ").replace("_", " "))
        if label is None:
            raise FormatError(f"{path}: {row['label']!r} on line {line} is none of {', '.join(LABEL_NAMES.values())}.")
        values = np.array([table.number(cells[index], line) for index in columns])
        known = np.isfinite(values) & inside
        if known.sum() < MIN_VALUES:
            raise FormatError(f"{path}: line {line} has under {MIN_VALUES} reflectances between 850 and 1780 nm.")
        reflectance = np.interp(GRID_NM, wavelengths_nm[known], values[known]).clip(min=0)
        reflectance /= max(1, reflectance.max() / MAX_REFLECTANCE)
        materials.append(Material(row.get("object") or row.get("name") or row["label"], label, reflectance, _GREY))
    if not materials:
        raise FormatError(f"{path} holds no spectra.")
    return materials
