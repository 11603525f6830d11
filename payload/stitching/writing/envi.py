"""The cube again as ENVI: uncompressed, with holes in the file where the map is blank."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import rasterio

from payload.stitching.grid import TILE_PX, Grid, Tile
from wrackline.arrays import Bools, Floats
from wrackline.spectra.bands import STANDARD_FWHM_NM, STANDARD_NM

PIXEL_BYTES = 4 * len(STANDARD_NM)


@dataclass(frozen=True)
class EnviFile:
    file: BinaryIO
    grid: Grid

    def write(self, tile: Tile, spectra: Floats) -> None:
        top, left = tile.row * TILE_PX, tile.column * TILE_PX
        for row, pixels in enumerate(spectra[: self.grid.height - top, : self.grid.width - left], top):
            self.file.seek((row * self.grid.width + left) * PIXEL_BYTES)
            self.file.write(pixels.data)


@contextmanager
def create_envi(path: Path, grid: Grid, measured: Bools, pixels_per_sample: float) -> Iterator[EnviFile]:
    """The header comes last, so an unfinished cube has none."""
    header = path.with_suffix(".hdr")
    place = {"transform": grid.transform, "crs": grid.crs and grid.crs.to_wkt()}
    shape = {"width": grid.width, "height": grid.height, "count": len(STANDARD_NM), "dtype": "float32"}
    with (
        rasterio.Env(GDAL_PAM_ENABLED="NO"),
        rasterio.open(path, "w", "ENVI", **shape, **place, nodata=0, interleave="bip") as dataset,
    ):
        dataset.descriptions = [f"{centre:.0f} nm" for centre in STANDARD_NM]
    text = re.sub(r"description = \{[^}]*\}\n", "", header.read_text(errors="replace"))  # it names the scratch folder
    header.unlink()
    with path.open("r+b") as file:
        file.truncate(grid.width * grid.height * PIXEL_BYTES)
        yield EnviFile(file, grid)
    lists = {"wavelength": STANDARD_NM, "fwhm": np.full_like(STANDARD_NM, STANDARD_FWHM_NM), "bbl": measured * 1.0}
    text += f"pixels per sample = {pixels_per_sample:.2f}\nwavelength units = Nanometers\n"
    text += "".join(f"{key} = {{{', '.join(f'{each:g}' for each in values)}}}\n" for key, values in lists.items())
    header.write_text(text)
