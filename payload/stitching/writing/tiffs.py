"""Tiled GeoTIFFs that hold only the tiles with something in them.

GDAL writes all the metadata, into a file of one empty tile. The tiles are then compressed on any thread and
appended, and the file's directory is written again with the true size. This spares the two reshufflings of every
pixel that writing through GDAL costs, and its walk over the whole bounding box to make overviews.
"""

import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import rasterio
import zstandard

from payload.stitching.grid import TILE_PX, Grid, Tile
from wrackline.arrays import Array, Records

LAYOUT = {
    "tiled": True,
    "blockxsize": TILE_PX,
    "blockysize": TILE_PX,
    "interleave": "pixel",
    "sparse_ok": True,
    "bigtiff": "yes",
    "endianness": "little",
}
MIN_OVERVIEW_PX = 512

# BigTIFF: the header points to a directory, which is a count, entries in order of tag, and the next one's place.
_FIRST_DIRECTORY_AT = 8
_ENTRY = np.dtype([("tag", "<u2"), ("type", "<u2"), ("count", "<u8"), ("value", "<u8")])
_SUBFILE, _WIDTH, _HEIGHT, _COMPRESSION, _TILE_OFFSETS, _TILE_BYTES = 254, 256, 257, 259, 324, 325
_PLACE_AND_METADATA = (33550, 33922, 34264, 34735, 34736, 34737, 42112)  # these belong to the full image alone
_TYPES = {"<u4": 4, "<u8": 16}
_ZSTD = 50000

Shrink = Callable[[Array], Array]  # halves the rows and columns of a tile


@contextmanager
def create_geotiff(path: Path, grid: Grid, **options: Any) -> Iterator[Any]:
    """Yield a rasterio dataset to describe, which `fill_tiles` can then take over."""
    place = {"transform": grid.transform, "crs": grid.crs and grid.crs.to_wkt()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(path, "w", "GTiff", TILE_PX, TILE_PX, **place, **LAYOUT, **options) as dataset:
            yield dataset


@dataclass
class _Level:
    grid: Grid
    stored: list[tuple[int, int, int]] = field(default_factory=list)  # each tile's number, offset and size
    growing: tuple[Tile, Array] | None = None  # the tile that is being put together from the level below


class TileFile:
    """No reader opens the file until it is finished."""

    def __init__(self, file: BinaryIO, grid: Grid, blank: int, shrink: Shrink | None) -> None:
        self._file, self._blank, self._shrink = file, blank, shrink
        file.seek(_FIRST_DIRECTORY_AT)
        file.seek(int.from_bytes(file.read(8), "little"))
        self._entries = np.frombuffer(file.read(int.from_bytes(file.read(8), "little") * _ENTRY.itemsize), _ENTRY)
        self._is_zstd = self._entries["value"][self._entries["tag"] == _COMPRESSION][0] == _ZSTD
        self._point_to(0)
        self._levels = [_Level(grid)]
        while shrink and max(grid.width, grid.height) > MIN_OVERVIEW_PX:
            grid = replace(grid, width=-(-grid.width // 2), height=-(-grid.height // 2))
            self._levels.append(_Level(grid))

    def compress(self, pixels: Array) -> bytes:
        """A tile (TILE_PX, TILE_PX, ...) as it is stored. Any thread may call this."""
        data = np.ascontiguousarray(pixels).data.cast("B")
        return zstandard.compress(data, 1) if self._is_zstd else zlib.compress(data, 1)

    def append(self, tile: Tile, compressed: bytes, level: int = 0) -> None:
        number = tile.row * self._levels[level].grid.tiles[1] + tile.column
        self._levels[level].stored.append((number, self._file.tell(), len(compressed)))
        self._file.write(compressed)

    def write(self, tile: Tile, pixels: Array, level: int = 0) -> None:
        """Store a tile and its share of the overviews. Tiles must come in Z order."""
        self.append(tile, self.compress(pixels), level)
        if self._shrink and level + 1 < len(self._levels):
            above, parent = self._levels[level + 1], Tile(tile.row // 2, tile.column // 2)
            if above.growing is None or above.growing[0] != parent:
                self._flush(level + 1)
                above.growing = parent, np.full_like(pixels, self._blank)
            top, left = (index % 2 * TILE_PX // 2 for index in tile)
            above.growing[1][top : top + TILE_PX // 2, left : left + TILE_PX // 2] = self._shrink(pixels)

    def finish(self) -> None:
        for number in range(len(self._levels)):
            self._flush(number)
        following = 0
        for level in reversed(self._levels):
            entries = self._directory(level)
            following = self._put(np.uint64(len(entries)), entries, np.uint64(following))
        self._point_to(following)

    def _flush(self, level: int) -> None:
        if growing := self._levels[level].growing:
            self.write(*growing, level)

    def _directory(self, level: _Level) -> Records:
        numbers, offsets, sizes = np.array(level.stored, np.int64).reshape(-1, 3).T
        fields = {_WIDTH: np.array([level.grid.width], "<u4"), _HEIGHT: np.array([level.grid.height], "<u4")}
        for tag, dtype, values in ((_TILE_OFFSETS, "<u8", offsets), (_TILE_BYTES, "<u4", sizes)):
            fields[tag] = np.zeros(np.prod(level.grid.tiles), dtype)
            fields[tag][numbers] = values
        dropped = list(fields)
        if level is not self._levels[0]:
            fields[_SUBFILE] = np.ones(1, "<u4")
            dropped += _PLACE_AND_METADATA
        entries = self._entries[~np.isin(self._entries["tag"], dropped)].tolist()
        for tag, values in fields.items():
            value = int.from_bytes(values.tobytes(), "little") if values.nbytes <= 8 else self._put(values)
            entries.append((tag, _TYPES[values.dtype.str], len(values), value))
        return np.array(sorted(entries), _ENTRY)

    def _put(self, *arrays: Array | np.uint64) -> int:
        """Append on a word boundary, and return where."""
        self._file.write(bytes(-self._file.tell() % 8))
        offset = self._file.tell()
        self._file.writelines(array.tobytes() for array in arrays)
        return offset

    def _point_to(self, directory: int) -> None:
        self._file.seek(_FIRST_DIRECTORY_AT)
        self._file.write(directory.to_bytes(8, "little"))
        self._file.seek(0, 2)


@contextmanager
def fill_tiles(path: Path, grid: Grid, blank: int = 0, shrink: Shrink | None = None) -> Iterator[TileFile]:
    """Take over an empty one-tile GeoTIFF of `LAYOUT`. With `shrink`, it gets overviews."""
    with path.open("r+b") as file:
        tiles = TileFile(file, grid, blank, shrink)
        yield tiles
        tiles.finish()
