"""Measured spectra as materials."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from simulator.scenes.materials import GRID_NM, Material
from wrackline.errors import FormatError
from wrackline.formats.user_files.libraries import MIN_VALUES, Spectrum, read_spectra

MAX_REFLECTANCE = 0.9  # some instruments report more than 1, which would outshine the white tile
_GREY = (170, 165, 155)


def read_library(paths: Iterable[Path]) -> list[Material]:
    """One material per row, named by its object. Gaps are bridged, and the end values are held."""
    return [_material(path, spectrum) for path in paths for spectrum in read_spectra(path)]


def _material(path: Path, spectrum: Spectrum) -> Material:
    inside = (spectrum.wavelengths_nm >= GRID_NM[0]) & (spectrum.wavelengths_nm <= GRID_NM[-1])
    if inside.sum() < MIN_VALUES:
        raise FormatError(f"{path}: {spectrum.name} has under {MIN_VALUES} reflectances between 850 and 1780 nm.")
    reflectance = np.interp(GRID_NM, spectrum.wavelengths_nm[inside], spectrum.reflectance[inside]).clip(min=0)
    reflectance /= max(1, reflectance.max() / MAX_REFLECTANCE)
    return Material(spectrum.object, spectrum.label, reflectance, _GREY)
