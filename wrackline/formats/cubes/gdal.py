"""Reading through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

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
    except UnicodeDecodeError as error:
        raise FormatError(f"{path} names its projection in an old encoding; save its header as UTF-8.") from error


def grid_of(dataset: Any) -> MapGrid | None:
    """None also for the stand-in that some programs write: pixels of no size, or of size 1 from 0, 0."""
    on_earth = dataset.crs and (dataset.crs.is_projected or dataset.crs.is_geographic)
    stand_in = dataset.transform.is_degenerate or np.array_equal(np.abs(dataset.transform[:6]), [1, 0, 0, 0, 1, 0])
    return MapGrid(dataset.transform, dataset.crs.to_wkt()) if on_earth and not stand_in else None
