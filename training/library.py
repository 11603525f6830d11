"""Spectral libraries: labelled reflectance spectra in a CSV with one column per wavelength."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from wrackline.arrays import Array, Bools, Codes, Floats
from wrackline.classes import LABEL_NAMES
from wrackline.errors import FormatError
from wrackline.formats.tables import Table, parse_number, read_table
from wrackline.formats.wavelengths import to_nanometres
from wrackline.spectra.bands import GOOD_NM, covered_bands, resampling_matrix

LIBRARY_NM: Floats = np.arange(900.0, 1741.0, 4.0)  # fine enough for bands 9 nm wide
MIN_VALUES = 10  # fewer cannot be a spectrum
_LABEL_CODES = {re.sub(r"\W", "", name.lower()): code for code, name in LABEL_NAMES.items()}
_LABEL_CODES |= {alias: _LABEL_CODES[name] for alias, name in {"hdpe": "pe", "ldpe": "pe", "pete": "pet"}.items()}


@dataclass(frozen=True, eq=False)
class Library:
    """One row per spectrum. `library[rows]` selects some."""

    reflectance: Floats  # (rows, LIBRARY_NM); gaps are bridged by a line, and past the ends the last value is held
    measured: Bools  # (rows, 60 bands): those that the source really has
    labels: Codes  # of `wrackline.classes`
    names: Array
    materials: Array
    objects: Array  # rows of one object are repeats, and must stay on one side of any split

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> "Library":
        return Library(*(getattr(self, column.name)[rows] for column in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Library"]) -> "Library":
        return cls(*(np.concatenate([getattr(part, column.name) for part in parts]) for column in fields(cls)))

    def on_bands(self) -> Floats:
        """Reflectance (rows, 60 bands)."""
        return np.asarray(self.reflectance @ resampling_matrix(LIBRARY_NM).T, np.float32)


def read_libraries(paths: Sequence[Path]) -> Library:
    return Library.joined([read_library(path) for path in paths])


def read_library(path: Path) -> Library:
    """Needs a `label` column and wavelength columns; `name`, `material` and `object` are optional."""
    table = read_table(path, ["label"], {"class": "label"})
    columns, wavelengths_nm = _wavelength_columns(table)
    rows = []
    for line, cells in table.rows():
        text = dict(zip(table.columns, cells, strict=True))
        values = np.array([table.number(cells[column], line) for column in columns])
        known = np.isfinite(values)
        if known.sum() < MIN_VALUES:
            raise FormatError(f"{path}: line {line} has fewer than {MIN_VALUES} values, so it is not a spectrum.")
        if (label := _LABEL_CODES.get(re.sub(r"[\W_]", "", text["label"].lower()))) is None:
            choices = ", ".join(LABEL_NAMES.values())
            raise FormatError(f"{path}: the label {text['label']!r} on line {line} is not one of {choices}.")
        name = text.get("name") or f"{path.stem} line {line}"
        rows.append(
            (
                _on_library_grid(wavelengths_nm[known], values[known]),
                covered_bands(wavelengths_nm[known], GOOD_NM),
                np.uint8(label),
                name,
                text.get("material") or LABEL_NAMES[label],
                text.get("object") or name,
            )
        )
    if not rows:
        raise FormatError(f"{path} holds no spectra.")
    return Library(*map(np.array, zip(*rows, strict=True)))


def _wavelength_columns(table: Table) -> tuple[Array, Floats]:
    """The columns whose name is a wavelength, and those in nm, from short to long."""
    found = {
        column: parse_number(match[1], table.decimal_mark)
        for column, name in enumerate(table.columns)
        if (match := re.fullmatch(r"(\d+(?:[.,]\d+)?)_?(nm|[uµμ]m)?", name))
    }
    if len(found) < MIN_VALUES:
        raise FormatError(f"{table.path} is not a spectral library: its header does not name a column per wavelength.")
    wavelengths_nm = to_nanometres(np.array(list(found.values())), "")
    if not covered_bands(wavelengths_nm).any():
        raise FormatError(f"{table.path} has no wavelength within {GOOD_NM[0]:.0f}-{GOOD_NM[-1]:.0f} nm.")
    order = np.argsort(wavelengths_nm)
    return np.array(list(found))[order], wavelengths_nm[order]


def _on_library_grid(wavelengths_nm: Floats, values: Floats) -> Floats:
    """The mean over each step of the grid, so that a finer source's noise is averaged and not sampled."""
    within_step_nm = LIBRARY_NM[:, None] + [-1.5, -0.5, 0.5, 1.5]
    return np.asarray(np.interp(within_step_nm, wavelengths_nm, values).mean(axis=1), np.float32)
