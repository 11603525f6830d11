"""Items per hectare in the squares of a grid."""

from dataclasses import dataclass

import numpy as np
import shapely

from groundstation.surveys.survey import Survey
from groundstation.surveys.tallies import M2_PER_HECTARE
from wrackline.arrays import Array, Floats

CELL_SIZES_M = (5, 10, 20, 50, 100)
MAX_CELLS_ACROSS = 60  # keeps the squares visible on the report's map
MIN_SWEPT_SHARE = 0.15  # of a square; on less, one item makes a wild density


@dataclass(frozen=True)
class DensityGrid:
    """Only the squares that were swept or hold an item."""

    cell_m: float
    squares_m: Array  # polygons on the survey's plane
    items: Array
    estimated_items: Array
    swept_m2: Array
    per_hectare: Floats  # NaN where too little was swept


def density_grid(survey: Survey, cell_m: float | None = None) -> DensityGrid:
    coverage, weights = survey.coverage, survey.weights()
    points_m = np.concatenate([coverage.probes_m, survey.points_m[weights > 0]])
    if cell_m is None:
        span_m = np.ptp(coverage.probes_m, axis=0).max() if len(coverage.probes_m) else 0
        cell_m = next((size for size in CELL_SIZES_M if span_m <= size * MAX_CELLS_ACROSS), CELL_SIZES_M[-1])
    cells, numbers = np.unique(np.floor(points_m / cell_m) @ [1, 1j], return_inverse=True)
    of_probes, of_items = np.split(numbers, [len(coverage.probes_m)])
    swept_m2 = np.bincount(of_probes, coverage.probe_m2, len(cells))
    estimated = np.bincount(of_items, weights[weights > 0], len(cells))
    per_hectare = estimated * M2_PER_HECTARE / np.where(swept_m2 >= MIN_SWEPT_SHARE * cell_m**2, swept_m2, np.nan)
    west_m, south_m = cells.real * cell_m, cells.imag * cell_m
    squares = shapely.box(west_m, south_m, west_m + cell_m, south_m + cell_m)
    return DensityGrid(cell_m, squares, np.bincount(of_items, minlength=len(cells)), estimated, swept_m2, per_hectare)
