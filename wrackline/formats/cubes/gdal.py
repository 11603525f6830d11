"""Reading through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wrackline.errors import FormatError
from wrackline.formats.cubes.cube import MapGrid

MAX_TILE_CACHE_MB = 192


@contextmanager
def gdal(path: Path) -> Iterator[Any]:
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


def grid_of(dataset: Any) -> MapGrid | None:
    on_earth = dataset.crs and (dataset.crs.is_projected or dataset.crs.is_geographic)
    return MapGrid(dataset.transform, dataset.crs.to_wkt()) if on_earth and not dataset.transform.is_identity else None
