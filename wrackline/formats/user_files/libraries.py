"""Spectral libraries: a CSV with a row per spectrum, a `label` column, and a column per wavelength."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Floats
from wrackline.classes import LABEL_NAMES, label_code
from wrackline.errors import FormatError
from wrackline.formats.user_files.tables import Table, parse_number, read_table
from wrackline.formats.wavelengths import to_nanometres

MIN_VALUES = 10  # fewer cannot be a spectrum
MIN_REFLECTANCE = -1.0  # anything lower marks a gap, as -9999 or the USGS library's -1.23e34
MAX_USUAL_REFLECTANCE = 3.0  # a file whose median is higher is in per cent, or in hundredths of one
# R puts an X before a name that is a number.
_WAVELENGTH = re.compile(r"(?:x|r|w|wl|nm|refl[a-z]*)?_?(\d[\d.,_'e+]*?)_?(?:nm|[uµμ]m)?")


class Spectrum(NamedTuple):
    name: str
    label: int  # a code of `wrackline.classes.LABEL_NAMES`
    material: str
    object: str  # spectra of one object are repeats
    wavelengths_nm: Floats  # rising, and only those with a value
    reflectance: Floats


def read_spectra(path: Path) -> list[Spectrum]:
    """The columns `name`, `material` and `object` are optional."""
    table = read_table(path, ["label"], {"class": "label"})
    wavelengths_nm = _wavelength_columns(table)
    spectra = [_spectrum(table, line, cells, wavelengths_nm) for line, cells in table.rows()]
    if not spectra:
        raise FormatError(f"{path} holds no spectra.")
    usual = np.median([np.median(each.reflectance) for each in spectra])
    for full_scale in (1, 100, 10_000):
        if usual <= MAX_USUAL_REFLECTANCE * full_scale:
            return [each._replace(reflectance=each.reflectance / full_scale) for each in spectra]
    raise FormatError(f"{path} holds values around {usual:g}, which are not reflectances.")


def _wavelength_columns(table: Table) -> dict[int, float]:
    """The wavelength in nm of each column that is named after one, from short to long."""
    found = {}
    for column, name in enumerate(table.columns):
        if match := _WAVELENGTH.fullmatch(name):
            with suppress(ValueError):
                found[column] = parse_number(match[1].replace("_", " "), table.decimal_mark)
    if len(found) < MIN_VALUES:
        raise FormatError(f"{table.path} is not a spectral library: its header does not name a column per wavelength.")
    columns = sorted(found, key=found.__getitem__)
    return dict(zip(columns, to_nanometres(np.array([found[each] for each in columns]), "").tolist(), strict=True))


def _spectrum(table: Table, line: int, cells: list[str], wavelengths_nm: dict[int, float]) -> Spectrum:
    text = dict(zip(table.columns, cells, strict=True))
    values = np.array([table.number(cells[column].rstrip("% \u00a0"), line) for column in wavelengths_nm])
    known = np.isfinite(values) & (values >= MIN_REFLECTANCE)
    if known.sum() < MIN_VALUES:
        raise FormatError(f"{table.path}: line {line} has fewer than {MIN_VALUES} values, so it is not a spectrum.")
    if (label := label_code(text["label"])) is None:
        choices = ", ".join(LABEL_NAMES.values())
        raise FormatError(f"{table.path}: the label {text['label']!r} on line {line} is not one of {choices}.")
    name = text.get("name") or f"{table.path.stem} line {line}"
    material, known_nm = text.get("material") or LABEL_NAMES[label], np.array([*wavelengths_nm.values()])[known]
    return Spectrum(name, label, material, text.get("object") or name, known_nm, values[known])
