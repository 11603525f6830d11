"""ENVI and GeoTIFF cubes, read a block of lines at a time."""

from pathlib import Path

from wrackline.formats.cubes.cube import Cube, MapGrid
from wrackline.formats.cubes.envi import open_envi
from wrackline.formats.cubes.geotiff import is_tiff, open_tiff
from wrackline.formats.cubes.headers import header_and_data, header_beside

__all__ = ["Cube", "MapGrid", "is_cube", "open_cube"]


def open_cube(path: Path, *, growing: bool = False) -> Cube:
    """Open a GeoTIFF, or an ENVI cube by its header or data file.

    A `growing` cube was recorded line by line, so its size counts its lines and its header does not.
    """
    if is_tiff(path):
        return open_tiff(path)
    header, data_path = header_and_data(path)
    return open_tiff(data_path) if header.describes_tiff else open_envi(header, data_path, growing)


def is_cube(path: Path) -> bool:
    return is_tiff(path) or path.suffix.lower() == ".hdr" or header_beside(path) is not None
