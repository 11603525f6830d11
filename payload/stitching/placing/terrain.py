"""The ground as a DEM: reading it onto the map with ellipsoidal heights, and meeting rays with it."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from rasterio.vrt import WarpedVRT

from payload.stitching.placing.projection import unit_m
from wrackline.arrays import Bools, Floats
from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.cubes.headers import header_and_data
from wrackline.geometry.earth import EARTH_RADIUS_M

MAX_CELLS = 9_000_000  # 36 MB; a finer DEM of a larger area is thinned
MAX_CELL_M = 1.0  # a coarser DEM is interpolated to this, so that reprojecting it costs no accuracy
MAX_EXTENSION_M = 20.0  # past its edge, and into its holes, a DEM keeps its nearest height this far
LOWEST_GROUND_M, HIGHEST_GROUND_M = -600.0, 9000.0
# Where a ray is tried, as shares of the camera's height above the ground right below it.
MARCH = (0.25, 0.5, 0.7, 0.85, 1.0, 1.15, 1.35, 1.7, 2.5, 4.0, 8.0, 16.0)
BISECTIONS = 5
_UNITS_M = {"ft": 0.3048, "foot": 0.3048, "feet": 0.3048, "us survey foot": 1200 / 3937, "cm": 0.01, "mm": 0.001}


@dataclass(frozen=True)
class Terrain:
    heights_m: Floats  # (rows, columns) above the ellipsoid; NaN where unknown
    stated: Bools  # False where the height is taken from the nearest cell
    west_m: float
    north_m: float
    cell_m: float

    def height_at(self, points: Floats) -> Floats:
        """At map coordinates (2, ...), interpolated; NaN off the DEM."""
        from scipy.ndimage import map_coordinates  # slow to import, and level ground needs none of it

        cells = self._cells(points) - 0.5
        return np.asarray(map_coordinates(self.heights_m, np.nan_to_num(cells, nan=-1), float, order=1, cval=np.nan))

    def states(self, points: Floats) -> Bools:
        """Whether the DEM itself has a height, at map coordinates that `height_at` knows."""
        return np.asarray(self.stated[tuple(self._cells(points).astype(int))])

    def _cells(self, points: Floats) -> Floats:
        return np.array([(self.north_m - points[1]) / self.cell_m, (points[0] - self.west_m) / self.cell_m])

    def drape(self, cameras: Floats, level: Floats) -> Floats:
        """Where rays first meet the ground. They run from `cameras` (rows, 4) through `level` (2, rows, rays)."""
        x, y, height_m, level_m = cameras.T[:, :, None]
        start = np.array([x, y])

        def clearance_m(share: Floats) -> Floats:
            return np.asarray(height_m + share * (level_m - height_m) - self.height_at(start + share * (level - start)))

        above, below = np.zeros(level.shape[1:]), np.full(level.shape[1:], np.nan)
        for share in MARCH:
            flying = np.isnan(below)
            if flying.any():
                buried = clearance_m(np.array(share)) <= 0
                above[flying & ~buried], below[flying & buried] = share, share
        for _ in range(BISECTIONS):
            middle = (above + below) / 2
            buried = clearance_m(middle) <= 0
            above, below = np.where(buried, above, middle), np.where(buried, middle, below)
        over_m, under_m = clearance_m(above), clearance_m(below)
        return np.asarray(start + (above + (below - above) * over_m / (over_m - under_m)) * (level - start))


def read_terrain(path: Path, crs: CRS, low: Floats, high: Floats, geoid_m: float | None) -> Terrain:
    """The DEM between two corners of the map."""
    path.stat()  # a name that is no file must not reach GDAL, which would also fetch addresses
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(header_and_data(path)[1] if path.suffix.lower() == ".hdr" else path) as dem:
                if not dem.crs:
                    raise UnsuitableInputError(f"{path} states no coordinate system, so it cannot serve as a DEM.")
                return _on_map(path, dem, crs, low, high, geoid_m)
    except rasterio.errors.RasterioError as error:
        raise FormatError(f"{path} cannot be read as a DEM ({str(error).rstrip('.')}).") from error


def _on_map(path: Path, dem: Any, crs: CRS, low: Floats, high: Floats, geoid_m: float | None) -> Terrain:
    dem_crs = CRS.from_wkt(dem.crs.to_wkt(version="WKT2_2019"))
    flat_crs, unit = dem_crs.to_2d(), unit_m(crs)
    middle = Transformer.from_crs(crs, flat_crs, always_xy=True).transform(*(low + high) / 2 / unit)
    zero_m = _zero_above_ellipsoid_m(path, dem_crs, middle) if geoid_m is None else geoid_m
    if len(dem_crs.axis_info) == 3:
        height_unit_m = dem_crs.axis_info[2].unit_conversion_factor
    else:
        height_unit_m = _UNITS_M.get((dem.units[0] or "").lower(), 1.0)

    own_cell_m = min(dem.res) * unit_m(flat_crs) * (EARTH_RADIUS_M if flat_crs.is_geographic else 1)
    cell_m = max(min(own_cell_m, MAX_CELL_M), math.sqrt(np.prod(high - low) / MAX_CELLS))
    columns, rows = np.ceil((high - low) / cell_m).astype(int).tolist()
    place = rasterio.Affine(cell_m / unit, 0, low[0] / unit, 0, -cell_m / unit, high[1] / unit)
    options = {"resampling": rasterio.enums.Resampling.bilinear, "dtype": "float32", "nodata": np.nan}
    with WarpedVRT(
        dem, src_crs=flat_crs.to_wkt(), crs=crs.to_wkt(), transform=place, width=columns, height=rows, **options
    ) as warped:
        heights_m = warped.read(1)
    heights_m *= dem.scales[0] * height_unit_m
    heights_m += dem.offsets[0] * height_unit_m + zero_m
    known = (heights_m > LOWEST_GROUND_M) & (heights_m < HIGHEST_GROUND_M)  # voids are not always declared
    return Terrain(_extended(heights_m, known, cell_m), known, float(low[0]), float(high[1]), cell_m)


def _extended(heights_m: Floats, known: Bools, cell_m: float) -> Floats:
    """Coastal DEMs end at the water, whose level is that of their edge."""
    if known.all() or not known.any():
        return np.where(known, heights_m, np.nan)
    unknown = (~known).view(np.uint8)
    cells, nearest = cv2.distanceTransformWithLabels(unknown, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    return np.where(cells * cell_m <= MAX_EXTENSION_M, heights_m[known].take(nearest.astype(np.intp) - 1), np.nan)


def _zero_above_ellipsoid_m(path: Path, dem_crs: CRS, place: tuple[float, float]) -> float:
    advice = "give --geoid-m, the height of its zero above the ellipsoid (0 if its heights are ellipsoidal)"
    if len(dem_crs.axis_info) < 3:
        raise UnsuitableInputError(f"{path} does not say whether its heights are above sea level; {advice}.")
    try:
        # Without the geoid's grid, PROJ's default is to pass the heights through unchanged.
        exact = Transformer.from_crs(dem_crs, "EPSG:4979", always_xy=True, allow_ballpark=False)
        return float(exact.transform(*place, 0.0, errcheck=True)[2])
    except ProjError as error:
        raise UnsuitableInputError(
            f"{path} has heights in {dem_crs.name}, and PROJ has no grid here to convert them; {advice}."
        ) from error
