"""classes.tif: one class code per pixel, with a colour table."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio

from wrackline.classes import CLASS_COLOURS, NO_PLASTIC, POLYMER_NAMES, UNUSABLE, rgb
from wrackline.formats.cubes import MapGrid

WRITE_CACHE_BYTES = 8 * 2**20  # GDAL would otherwise hold the whole map until the file closes


@contextmanager
def create_class_map(path: Path, lines: int, samples: int, grid: MapGrid | None, **layout: Any) -> Iterator[Any]:
    """Yield a rasterio dataset open for writing. `layout` adds GeoTIFF creation options."""
    place = {"transform": grid.transform, "crs": grid.crs_wkt} if grid else {}
    with warnings.catch_warnings(), rasterio.Env(GDAL_CACHEMAX=WRITE_CACHE_BYTES):
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        shape = {"width": samples, "height": lines, "count": 1, "dtype": "uint8", "nodata": UNUSABLE}
        with rasterio.open(path, "w", driver="GTiff", compress="deflate", **shape, **place, **layout) as dataset:
            dataset.write_colormap(1, {code: rgb(colour) for code, colour in CLASS_COLOURS.items()})
            names = {NO_PLASTIC: "no plastic", **POLYMER_NAMES, UNUSABLE: "unusable"}
            dataset.update_tags(1, **{f"CLASS_{code}": name for code, name in names.items()})
            yield dataset
