"""Map backgrounds from local files: a GeoTIFF or raster MBTiles, drawn in any projection."""

import io
import math
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from PIL import Image
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.transform import Affine, from_bounds
from rasterio.warp import reproject, transform_bounds
from rasterio.windows import Window

from wrackline.arrays import Array
from wrackline.errors import FormatError

TILE_PIXELS = 256
HALF_WORLD_M = math.pi * 6378137  # in web Mercator
OVERSAMPLING = 1.5  # a turned picture needs more pixels than the square that it lands in
STRETCH_PERCENTILES = (1, 99)

Bounds = tuple[float, float, float, float]  # west, south, east, north


class Background:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()  # GDAL allows a dataset one thread at a time
        if not path.is_file():
            raise FormatError(f"{path} does not exist.")
        try:
            with rasterio.Env(), warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                self._raster = raster = rasterio.DatasetReader(path, driver=["GTiff", "MBTiles"])
        except RasterioError as error:
            raise FormatError(f"{path} is neither a GeoTIFF nor MBTiles of pictures.") from error
        if not (raster.crs and (raster.crs.is_projected or raster.crs.is_geographic)):
            raise FormatError(f"{path} is not on a map: it has no coordinate system that is tied to the Earth.")
        self.bounds_deg: Bounds = transform_bounds(raster.crs, "EPSG:4326", *raster.bounds)
        self._bands = [1, 2, 3] if raster.count >= 3 else [1, 1, 1]
        self._palette = self._range = None
        if raster.colorinterp[0] == ColorInterp.palette:
            self._palette = np.array(list(raster.colormap(1).values()), np.uint8)[:, :3]
        elif raster.dtypes[0] != "uint8":
            sample = np.ma.masked_invalid(raster.read(self._bands, out_shape=(3, 512, 512), masked=True)).compressed()
            self._range = np.percentile(sample, STRETCH_PERCENTILES) if len(sample) else np.array([0, 1])

    def close(self) -> None:
        with self._lock:
            self._raster.close()

    def tile(self, zoom: int, column: int, row: int) -> bytes:
        """A web map's tile, as PNG."""
        side_m = 2 * HALF_WORLD_M / 2**zoom
        west_m, north_m = column * side_m - HALF_WORLD_M, HALF_WORLD_M - row * side_m
        pixels = self.draw("EPSG:3857", (west_m, north_m - side_m, west_m + side_m, north_m), TILE_PIXELS, TILE_PIXELS)
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG", compress_level=1)
        return buffer.getvalue()

    def draw(self, crs: str, bounds: Bounds, width: int, height: int) -> Array:
        """Red, green, blue and opacity (height, width, 4)."""
        picture = np.zeros((4, height, width), np.uint8)
        with self._lock:
            if window := self._window(transform_bounds(crs, self._raster.crs, *bounds)):
                step = max(1, min(window.width / width, window.height / height) / OVERSAMPLING)
                limit = round(4 * max(width, height))
                shape = tuple(min(math.ceil(side / step), limit) for side in (window.height, window.width))
                placed = self._raster.window_transform(window)
                reproject(
                    self._read(window, shape),
                    picture,
                    src_transform=placed * Affine.scale(window.width / shape[1], window.height / shape[0]),
                    src_crs=self._raster.crs,
                    dst_transform=from_bounds(*bounds, width, height),
                    dst_crs=crs,
                    resampling=Resampling.bilinear,
                    src_alpha=4,
                    dst_alpha=4,
                )
        return np.moveaxis(picture, 0, -1)

    def _window(self, bounds: Bounds) -> Window | None:
        west, south, east, north = bounds
        corners = np.array(~self._raster.transform * (np.array([west, east] * 2), np.repeat([south, north], 2)))
        size = [self._raster.width, self._raster.height]
        low, high = np.floor(corners.min(axis=1) - 1).clip(0, size), np.ceil(corners.max(axis=1) + 1).clip(0, size)
        return Window(*low, *(high - low)) if (high > low).all() else None

    def _read(self, window: Window, shape: Sequence[int]) -> Array:
        try:
            values = self._raster.read(self._bands, window=window, out_shape=(3, *shape))
            opacity = self._raster.read_masks(self._bands, window=window, out_shape=(3, *shape)).max(axis=0)
        except RasterioError as error:
            raise FormatError(f"{self.path} is damaged ({error}).") from error
        if self._palette is not None:
            values = np.moveaxis(self._palette[values[0]], -1, 0)
        elif self._range is not None:
            values = np.nan_to_num(np.interp(values, self._range, (0, 255)))
        return np.concatenate([values.astype(np.uint8), opacity[None]])
