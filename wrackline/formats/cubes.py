"""ENVI and GeoTIFF cubes, read a block of lines at a time."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine

from wrackline.arrays import Array, Floats
from wrackline.errors import FormatError
from wrackline.formats.envi import Header, header_and_data, header_beside, read_header
from wrackline.formats.wavelengths import centres_from_names, to_nanometres

MAX_BANDS = 5000
MAX_LINE_BYTES = 256 * 2**20
BLOCK_BYTES = 8 * 2**20
MAX_BLOCK_LINES = 64
MAX_TILE_CACHE_MB = 192
MAX_TILE_PART_BYTES = 32 * 2**20
PROBED_TILES = 16
_CENTRE_TAGS = (
    *("wavelength", "central_wavelength_um"),  # ENVI's name and GDAL's
    *("wavelengths", "wavelength_nm", "wavelengths_nm", "center_wavelength", "central_wavelength"),
)
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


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


@dataclass(frozen=True, kw_only=True)
class EnviCube(Cube):
    data_path: Path
    interleave: str
    header_offset: int

    def read(self, start: int, stop: int) -> Array:
        lines = max(min(stop, self.lines) - start, 0)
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
        with _gdal(self.path):
            values: Array = self.dataset.read(window=((lines.start, lines.stop), (samples.start, samples.stop)))
        return values.transpose(1, 0, 2)

    @cached_property
    def probes(self) -> list[Array]:
        """Pieces of lines (bands, samples) from tiles all over the map: of each, the line with the fewest blanks."""
        parts = [part for row in range(len(self.stored_tiles)) for part in self.tile_parts(row)]
        tiles = (self.read_part(*part) for part in parts[:: len(parts) // PROBED_TILES + 1] or [(range(1), range(1))])
        blank = 0 if self.no_data is None else self.no_data
        return [tile[((tile != blank) & (tile == tile)).sum(axis=(1, 2)).argmax()].copy() for tile in tiles]


def open_cube(path: Path, *, growing: bool = False) -> Cube:
    """Open a GeoTIFF, or an ENVI cube by its header or data file.

    A `growing` cube was recorded line by line, so its size counts its lines and its header does not.
    """
    if _is_tiff(path):
        return _open_tiff(path)
    header, data_path = header_and_data(path)
    return _open_tiff(data_path) if header.describes_tiff else _open_envi(header, data_path, growing)


def is_cube(path: Path) -> bool:
    return _is_tiff(path) or path.suffix.lower() == ".hdr" or header_beside(path) is not None


def _is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_SIGNATURES


def _check_size(path: Path, bands: int, samples: int, dtype: np.dtype[Any]) -> None:
    if not bands or not samples or bands > MAX_BANDS or bands * samples * dtype.itemsize > MAX_LINE_BYTES:
        raise FormatError(
            f"{path} states {samples} samples of {bands} bands, but a line must hold 1 to {MAX_BANDS} bands"
            f" and at most {MAX_LINE_BYTES // 2**20} MB."
        )


def _open_envi(header: Header, data_path: Path, growing: bool) -> EnviCube:
    samples, stated_lines, bands = (header.integer(key) for key in ("samples", "lines", "bands"))
    header.require_plain_image()
    _check_size(header.path, bands, samples, header.dtype)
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
        **_header_bands(header, bands),
        gains=header.per_band("data gain values", bands),
        offsets=header.per_band("data offset values", bands),
        no_data=header.number("data ignore value"),
        grid=_envi_grid(data_path) if "map info" in header.fields and lines else None,
        pixels_per_sample=_repeats(header.fields.get("pixels per sample")),
        data_path=data_path,
        interleave=header.interleave,
        header_offset=header_offset,
    )


def _header_bands(header: Header, bands: int) -> dict[str, Any]:
    centres = header.per_band("wavelength", bands)
    if centres is None and len(named := centres_from_names(header.words("band names"))) == bands:
        centres = named
    widths, bbl = header.numbers("fwhm", bands), header.per_band("bbl", bands)
    unit = header.fields.get("wavelength units", "")
    return _spectral_fields(centres, widths if len(widths) == bands else None, unit, bbl)


def _open_tiff(path: Path) -> TiffCube:
    with _gdal(path) as rasterio:
        dataset = rasterio.open(path)
    dtype = np.dtype(dataset.dtypes[0])
    _check_size(path, dataset.count, dataset.width, dtype)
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
        grid=_grid(dataset),
        pixels_per_sample=_repeats(dataset.tags().get("pixels_per_sample")),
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
        return _header_bands(header, dataset.count)
    fields = _spectral_fields(centres, per_band("fwhm"), tags[0].get("wavelength_units", ""), per_band("bbl"))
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


def _spectral_fields(centres: Floats | None, widths: Floats | None, unit: str, bbl: Floats | None) -> dict[str, Any]:
    if centres is None or not np.isfinite(centres).any() or unit.strip().lower() == "index":
        return {"wavelengths_nm": None, "good_bands": None if bbl is None else bbl != 0}
    centres_nm = to_nanometres(centres, unit)
    with np.errstate(all="ignore"):
        return {
            "wavelengths_nm": centres_nm,
            "fwhm_nm": None if widths is None else widths * centres_nm / centres,
            "good_bands": None if bbl is None else bbl != 0,
        }


def _repeats(text: str | None) -> float:
    return max(float(text), 1.0) if text and re.fullmatch(r"\d{1,9}(\.\d+)?", text) else 1.0


def _envi_grid(data_path: Path) -> MapGrid | None:
    with _gdal(data_path) as rasterio, rasterio.open(data_path, driver="ENVI") as dataset:
        return _grid(dataset)


def _grid(dataset: Any) -> MapGrid | None:
    on_earth = dataset.crs and (dataset.crs.is_projected or dataset.crs.is_geographic)
    return MapGrid(dataset.transform, dataset.crs.to_wkt()) if on_earth and not dataset.transform.is_identity else None


@contextmanager
def _gdal(path: Path) -> Iterator[Any]:
    """Yield rasterio, which is slow to import and not needed for a plain ENVI cube."""
    import rasterio

    try:
        with (
            warnings.catch_warnings(),
            rasterio.Env(GDAL_CACHEMAX=MAX_TILE_CACHE_MB * 2**20, RAW_CHECK_FILE_SIZE="NO"),
        ):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            yield rasterio
    except rasterio.errors.RasterioError as error:
        raise FormatError(f"{path} cannot be read ({str(error.__cause__ or error).rstrip('.')}).") from error
