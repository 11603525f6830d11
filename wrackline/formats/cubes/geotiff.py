"""GeoTIFF cubes, in strips or tiles."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.formats.cubes.cube import Cube, check_size, spectral_fields, stated_repeats
from wrackline.formats.cubes.envi import header_bands
from wrackline.formats.cubes.gdal import gdal, grid_of
from wrackline.formats.cubes.headers import header_beside, read_header
from wrackline.formats.wavelengths import centres_from_names

MAX_TILE_PART_BYTES = 32 * 2**20
PROBED_TILES = 16
_CENTRE_TAGS = (
    *("wavelength", "central_wavelength_um"),  # ENVI's name and GDAL's
    *("wavelengths", "wavelength_nm", "wavelengths_nm", "center_wavelength", "central_wavelength"),
)
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@dataclass(frozen=True, kw_only=True)
class TiffCube(Cube):
    dataset: Any  # an open rasterio dataset, which keeps decoded tiles from one block to the next

    def read(self, start: int, stop: int) -> Array:
        return self.read_part(range(start, min(stop, self.lines)), range(self.samples))

    @cached_property
    def tile_shape(self) -> tuple[int, int] | None:
        """Lines and samples; None for a file in strips."""
        lines, samples = self.dataset.block_shapes[0]
        return (lines, samples) if samples < self.samples else None

    @cached_property
    def stored_tiles(self) -> list[list[int]]:
        """For each row of tiles, the first sample of each tile that the file holds. The others are blank."""
        assert self.tile_shape
        height, width = self.tile_shape
        # With its bands stored apart, a file may leave out one band of a tile and keep the rest.
        bands = self.dataset.indexes if self.dataset.profile["interleave"] == "band" else [1]
        offset = self.dataset.get_tag_item
        columns, rows = range(-(-self.samples // width)), range(-(-self.lines // height))
        return [
            [x * width for x in columns if any(offset(f"BLOCK_OFFSET_{x}_{y}", "TIFF", band) for band in bands)]
            for y in rows
        ]

    def tile_parts(self, row: int) -> list[tuple[range, range]]:
        """The lines and samples of a row's stored tiles, from west to east. A large tile comes in several parts."""
        assert self.tile_shape
        height, width = self.tile_shape
        step = max(MAX_TILE_PART_BYTES // (width * self.bands * self.dtype.itemsize), 1)
        lines = range(self.lines)[row * height :][:height]
        return [
            (lines[start : start + step], range(self.samples)[first : first + width])
            for first in self.stored_tiles[row]
            for start in range(0, len(lines), step)
        ]

    def read_part(self, lines: range, samples: range) -> Array:
        with gdal(self.path):
            values: Array = self.dataset.read(window=((lines.start, lines.stop), (samples.start, samples.stop)))
        return values.transpose(1, 0, 2)

    @cached_property
    def probes(self) -> list[Array]:
        """Pieces of lines (bands, samples) from tiles all over the map: of each, the line with the fewest blanks."""
        parts = [part for row in range(len(self.stored_tiles)) for part in self.tile_parts(row)]
        tiles = (self.read_part(*part) for part in parts[:: len(parts) // PROBED_TILES + 1] or [(range(1), range(1))])
        blank = 0 if self.no_data is None else self.no_data
        return [tile[((tile != blank) & (tile == tile)).sum(axis=(1, 2)).argmax()].copy() for tile in tiles]


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def open_tiff(path: Path) -> TiffCube:
    with gdal(path) as rasterio:
        dataset = rasterio.open(path)
    dtype = np.dtype(dataset.dtypes[0])
    check_size(path, dataset.count, dataset.width, dtype)
    return TiffCube(
        path=path,
        lines=_readable_lines(path, dataset),
        stated_lines=dataset.height,
        samples=dataset.width,
        bands=dataset.count,
        dtype=dtype,
        **_tiff_bands(path, dataset),
        gains=np.array(dataset.scales) if set(dataset.scales) != {1} else None,
        offsets=np.array(dataset.offsets) if any(dataset.offsets) else None,
        no_data=dataset.nodata,
        grid=grid_of(dataset),
        pixels_per_sample=stated_repeats(dataset.tags().get("pixels_per_sample")),
        dataset=dataset,
    )


def _tiff_bands(path: Path, dataset: Any) -> dict[str, Any]:
    """From each band's tags or name, from a list in the file's tags, or from the header that ENVI saves beside it."""
    tags = [
        {key.lower(): value for key, value in (dataset.tags(band, ns="IMAGERY") | dataset.tags(band)).items()}
        for band in dataset.indexes
    ]

    def per_band(*keys: str) -> Floats | None:
        for key in keys:
            try:
                return np.array([float(band[key]) for band in tags])
            except (KeyError, ValueError):
                continue
        return None

    centres = per_band(*_CENTRE_TAGS)
    if centres is None:
        file_tags = {key.lower(): value for key, value in dataset.tags().items()}
        lists = [
            *([band.get(key, "") for band in tags] for key in _CENTRE_TAGS),
            [name or "" for name in dataset.descriptions],
            *(re.findall(r"\d+(?:\.\d+)?", file_tags.get(key, "")) for key in _CENTRE_TAGS),
        ]
        centres = next((named for named in map(centres_from_names, lists) if len(named) == dataset.count), None)
    if centres is None and (beside := header_beside(path)) and (header := read_header(beside)).describes_tiff:
        return header_bands(header, dataset.count)
    fields = spectral_fields(centres, per_band("fwhm"), tags[0].get("wavelength_units", ""), per_band("bbl"))
    if (widths_um := per_band("fwhm_um")) is not None:
        fields["fwhm_nm"] = widths_um * 1000
    return fields


def _readable_lines(path: Path, dataset: Any) -> int:
    """The lines before the first row of blocks that runs past the end of a cut-off file."""
    block_lines, block_samples = dataset.block_shapes[-1]
    size = path.stat().st_size
    for row in range(-(-dataset.height // block_lines)):
        last_block = f"{(dataset.width - 1) // block_samples}_{row}"
        items = (dataset.get_tag_item(f"BLOCK_{key}_{last_block}", "TIFF", dataset.count) for key in ("OFFSET", "SIZE"))
        if sum(int(item or 0) for item in items) > size:
            return int(row * block_lines)
    return int(dataset.height)
