"""ENVI cubes: BIL, BIP or BSQ."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine

from wrackline.arrays import Array
from wrackline.formats.cubes.cube import Cube, MapGrid, check_size, spectral_fields, stated_repeats
from wrackline.formats.cubes.gdal import gdal, grid_of
from wrackline.formats.cubes.headers import Header
from wrackline.formats.wavelengths import centres_from_names


@dataclass(frozen=True, kw_only=True)
class EnviCube(Cube):
    data_path: Path
    interleave: str
    header_offset: int

    def read(self, start: int, stop: int) -> Array:
        if (lines := min(stop, self.lines) - start) <= 0:
            return np.empty((0, self.bands, self.samples), self.dtype)
        row_bytes = self.samples * self.dtype.itemsize
        with self.data_path.open("rb") as file:
            if self.interleave == "bsq":
                values = np.empty((self.bands, lines, self.samples), self.dtype)
                for band, plane in enumerate(values):
                    file.seek(self.header_offset + (band * self.stated_lines + start) * row_bytes)
                    file.readinto(plane.data)
                return values.transpose(1, 0, 2)
            file.seek(self.header_offset + start * self.bands * row_bytes)
            values = np.fromfile(file, self.dtype, lines * self.bands * self.samples)
        if self.interleave == "bip":
            return values.reshape(lines, self.samples, self.bands).transpose(0, 2, 1)
        return values.reshape(lines, self.bands, self.samples)


def open_envi(header: Header, data_path: Path, growing: bool) -> EnviCube:
    samples, stated_lines, bands = (header.integer(key) for key in ("samples", "lines", "bands"))
    header.require_plain_image()
    check_size(header.path, bands, samples, header.dtype)
    header_offset = header.integer("header offset", 0)
    rows = max(data_path.stat().st_size - header_offset, 0) // (samples * header.dtype.itemsize)
    lines = max(rows - (bands - 1) * stated_lines, 0) if header.interleave == "bsq" else rows // bands
    return EnviCube(
        path=header.path,
        lines=lines if growing else min(lines, stated_lines),
        stated_lines=lines if growing else stated_lines,
        samples=samples,
        bands=bands,
        dtype=header.dtype,
        **header_bands(header, bands),
        gains=header.per_band("data gain values", bands),
        offsets=header.per_band("data offset values", bands),
        no_data=header.number("data ignore value"),
        grid=_envi_grid(header, data_path) if "map info" in header.fields and lines else None,
        pixels_per_sample=stated_repeats(header.fields.get("pixels per sample")),
        data_path=data_path,
        interleave=header.interleave,
        header_offset=header_offset,
    )


def header_bands(header: Header, bands: int) -> dict[str, Any]:
    centres = header.per_band("wavelength", bands)
    if centres is None and len(named := centres_from_names(header.words("band names"))) == bands:
        centres = named
    widths, bbl = header.numbers("fwhm", bands), header.per_band("bbl", bands)
    unit = header.fields.get("wavelength units", "")
    return spectral_fields(centres, widths if len(widths) == bands else None, unit, bbl)


def _envi_grid(header: Header, data_path: Path) -> MapGrid | None:
    """As GDAL reads it, but for two cases in which that is metres out."""
    with gdal(data_path) as rasterio, rasterio.open(data_path, driver="ENVI") as dataset:
        grid = grid_of(dataset)
    words = [word.lower() for word in header.words("map info") if "=" not in word]
    if grid is None or len(words) < 5:
        return grid
    transform, crs_wkt = grid.transform, grid.crs_wkt
    with suppress(ValueError):
        column, row, x, y = map(float, words[1:5])
        if transform.b:  # a grid turns about its tie point, which GDAL takes to be the corner
            a, b, _, d, e, _ = transform[:6]
            transform = Affine(a, b, x - a * (column - 1) - b * (row - 1), d, e, y - d * (column - 1) - e * (row - 1))
        if words[0] == "utm" and len(words) == 9 and "coordinate system string" not in header.fields:
            zone = f"+zone={int(words[7])}" + " +south" * (words[8] == "south")
            crs_wkt = rasterio.crs.CRS.from_proj4(f"+proj=utm {zone} +datum=WGS84").to_wkt()  # GDAL's guess is NAD27
    return MapGrid(transform, crs_wkt)
