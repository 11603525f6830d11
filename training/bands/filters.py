"""Band-pass filters, and what a camera behind each would measure."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from wrackline.arrays import Bools, Floats
from wrackline.errors import FormatError
from wrackline.formats.user_files.tables import read_table
from wrackline.spectra.bands import FWHM_PER_SIGMA, GOOD_NM, STANDARD_FWHM_NM

MAX_FILTERS = 500
MIN_MEASURED_SHARE = 0.85  # of a filter's pass band; the rest lies where the inputs say nothing
_STEP_NM = 10.0
_ALL_NM = np.arange(0.0, 3000.0, _STEP_NM)
_SPELLINGS = {
    "centre_nm": (
        *("centre", "center", "center_nm", "cwl", "cwl_nm", "wavelength", "wavelength_nm"),
        *("centre_wavelength", "center_wavelength", "center_wavelength_cwl"),
    ),
    "fwhm_nm": ("fwhm", "width", "width_nm", "bandwidth", "bandwidth_nm", "full_width_half_max_fwhm"),
}


class Filter(BaseModel):
    model_config = ConfigDict(frozen=True)

    centre_nm: float
    fwhm_nm: float
    name: str = ""

    def transmission(self, wavelengths_nm: Floats) -> Floats:
        """A Gaussian, less the width that the standard bands already have."""
        fwhm_nm = np.sqrt(max(self.fwhm_nm**2 - STANDARD_FWHM_NM**2, 4))
        return np.asarray(np.exp(-0.5 * ((wavelengths_nm - self.centre_nm) * FWHM_PER_SIGMA / fwhm_nm) ** 2))

    def is_measured(self, measured: Bools) -> bool:
        return bool(self.transmission(GOOD_NM[measured]).sum() > MIN_MEASURED_SHARE * self.transmission(_ALL_NM).sum())


def standard_bands(measured: Bools) -> list[Filter]:
    return [Filter(centre_nm=centre_nm, fwhm_nm=STANDARD_FWHM_NM) for centre_nm in GOOD_NM[measured].tolist()]


def virtual_filters(measured: Bools, count: int, fwhm_nm: float) -> list[Filter]:
    """Spread evenly over the whole nanometres at which the inputs can tell what such a filter would pass."""
    every = (Filter(centre_nm=centre_nm, fwhm_nm=fwhm_nm) for centre_nm in np.arange(GOOD_NM[0], GOOD_NM[-1] + 1))
    possible = [one for one in every if one.is_measured(measured)]
    return [possible[index] for index in evenly_spread(len(possible), count)]


def evenly_spread(total: int, count: int) -> list[int]:
    return [int(index) for index in np.linspace(0, total - 1, min(count, total)).round()]


def read_filters(path: Path) -> list[Filter]:
    """A catalogue with the columns `centre_nm` and `fwhm_nm`, and optionally `name`; sorted by wavelength."""
    aliases = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
    table = read_table(path, list(_SPELLINGS), aliases)
    filters = set()
    for line, cells in table.rows():
        row = dict(zip(table.columns, cells, strict=True))
        centre_nm, fwhm_nm = (table.number(row[name].removesuffix("nm").strip(), line) for name in _SPELLINGS)
        if not (100 < centre_nm < 1e5 and 0 < fwhm_nm < centre_nm):
            raise FormatError(f"{path}: line {line} needs a centre and a width in nanometres.")
        filters.add(Filter(centre_nm=centre_nm, fwhm_nm=fwhm_nm, name=row.get("name", "")))
        if len(filters) > MAX_FILTERS:
            raise FormatError(f"{path} lists more than the {MAX_FILTERS} filters allowed.")
    return sorted(filters, key=lambda one: (one.centre_nm, one.fwhm_nm, one.name))


def responses(filters: Sequence[Filter], spectra: Floats, measured: Bools) -> Floats:
    """(rows, filters) for spectra (rows, 60 bands). Each filter has unit area, so a wide one gains nothing."""
    weights = np.array([one.transmission(GOOD_NM) * measured for one in filters])
    return np.asarray(spectra @ (weights / weights.sum(axis=1, keepdims=True)).T)
