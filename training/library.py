"""Spectral libraries, brought to one grid of wavelengths."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from training.columns import Columns
from wrackline.arrays import Array, Bools, Codes, Floats
from wrackline.errors import FormatError
from wrackline.formats.user_files.libraries import read_spectra
from wrackline.spectra.bands import GOOD_NM, covered_bands, resampling_matrix

LIBRARY_NM: Floats = np.arange(900.0, 1741.0, 4.0)  # fine enough for bands 9 nm wide


@dataclass(frozen=True, eq=False)
class Library(Columns):
    """One row per spectrum."""

    reflectance: Floats  # (rows, LIBRARY_NM); gaps are bridged by a line, and past the ends the last value is held
    measured: Bools  # (rows, 60 bands): those that the source really has
    labels: Codes  # of `wrackline.classes`
    names: Array
    materials: Array
    objects: Array  # rows of one object are repeats, and must stay on one side of any split

    def on_bands(self) -> Floats:
        """Reflectance (rows, 60 bands)."""
        return np.asarray(self.reflectance @ resampling_matrix(LIBRARY_NM).T, np.float32)


def read_libraries(paths: Sequence[Path]) -> Library:
    return Library.joined([read_library(path) for path in paths])


def read_library(path: Path) -> Library:
    rows = [
        (
            _on_library_grid(each.wavelengths_nm, each.reflectance),
            covered_bands(each.wavelengths_nm, GOOD_NM),
            np.uint8(each.label),
            each.name,
            each.material,
            each.object,
        )
        for each in read_spectra(path)
    ]
    library = Library(*map(np.array, zip(*rows, strict=True)))
    if not library.measured.any():
        raise FormatError(f"{path} has no wavelength within {GOOD_NM[0]:.0f}-{GOOD_NM[-1]:.0f} nm.")
    return library


def _on_library_grid(wavelengths_nm: Floats, values: Floats) -> Floats:
    """The mean over each step of the grid, so that a finer source's noise is averaged and not sampled."""
    within_step_nm = LIBRARY_NM[:, None] + [-1.5, -0.5, 0.5, 1.5]
    return np.asarray(np.interp(within_step_nm, wavelengths_nm, values).mean(axis=1), np.float32)
