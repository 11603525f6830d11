"""What every cube has, whatever its file format."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine

from wrackline.arrays import Array, Floats
from wrackline.errors import FormatError
from wrackline.formats.wavelengths import to_nanometres

MAX_BANDS = 5000
MAX_LINE_BYTES = 256 * 2**20
BLOCK_BYTES = 8 * 2**20
MAX_BLOCK_LINES = 64


@dataclass(frozen=True)
class MapGrid:
    transform: Affine  # pixel corners to map coordinates
    crs_wkt: str


@dataclass(frozen=True, kw_only=True)
class Cube(ABC):
    path: Path
    lines: int  # the whole lines that are really there
    stated_lines: int
    samples: int
    bands: int
    dtype: np.dtype[Any]
    wavelengths_nm: Floats | None
    fwhm_nm: Floats | None = None
    good_bands: Array | None = None
    gains: Floats | None = None  # per band: value = stored * gain + offset
    offsets: Floats | None = None
    no_data: float | None = None
    grid: MapGrid | None = None
    pixels_per_sample: float = 1.0  # as `stitch` states it

    @abstractmethod
    def read(self, start: int, stop: int) -> Array:
        """Stored values, shaped (lines, bands, samples)."""

    def block_ranges(self) -> Iterator[range]:
        step = min(max(BLOCK_BYTES // (self.bands * self.samples * self.dtype.itemsize), 1), MAX_BLOCK_LINES)
        return (range(start, min(start + step, self.lines)) for start in range(0, self.lines, step))

    def require_lines(self) -> None:
        if not self.lines:
            raise FormatError(f"{self.path}: the data file is empty or cut off before its first whole line.")

    def mean_frame(self) -> Floats:
        self.require_lines()
        blocks = (self.read(block.start, block.stop).sum(axis=0, dtype=float) for block in self.block_ranges())
        return sum(blocks, np.zeros((self.bands, self.samples))) / self.lines


def check_size(path: Path, bands: int, samples: int, dtype: np.dtype[Any]) -> None:
    if not bands or not samples or bands > MAX_BANDS or bands * samples * dtype.itemsize > MAX_LINE_BYTES:
        raise FormatError(
            f"{path} states {samples} samples of {bands} bands, but a line must hold 1 to {MAX_BANDS} bands"
            f" and at most {MAX_LINE_BYTES // 2**20} MB."
        )


def spectral_fields(centres: Floats | None, widths: Floats | None, unit: str, bbl: Floats | None) -> dict[str, Any]:
    if centres is None or not np.isfinite(centres).any() or unit.strip().lower() == "index":
        return {"wavelengths_nm": None, "good_bands": None if bbl is None else bbl != 0}
    centres_nm = to_nanometres(centres, unit)
    with np.errstate(all="ignore"):
        return {
            "wavelengths_nm": centres_nm,
            "fwhm_nm": None if widths is None else widths * centres_nm / centres,
            "good_bands": None if bbl is None else bbl != 0,
        }


def stated_repeats(text: str | None) -> float:
    return max(float(text), 1.0) if text and re.fullmatch(r"\d{1,9}(\.\d+)?", text) else 1.0
