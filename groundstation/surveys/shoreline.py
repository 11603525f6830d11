"""Items per 100 m of a given shoreline."""

from dataclasses import dataclass

import numpy as np
import shapely

from groundstation.surveys.survey import Survey
from wrackline.arrays import Floats

MAX_FROM_SHORE_M = 100.0  # wider than most beaches at low tide; ground further off belongs to no shore
MIN_SEARCHED_M = 1.0
NEAR_DEG = 0.1  # keeps a whole country's coast from being projected
SIMPLIFY_M = 0.1


@dataclass(frozen=True)
class ShoreTally:
    searched_m: float  # of the shoreline, with swept ground beside it
    mean_width_m: float  # of that ground
    items: int
    per_100_m: float


def shoreline_on_plane(shoreline: shapely.Geometry, survey: Survey) -> shapely.Geometry:
    """The part of a shoreline in degrees that lies near the survey, in metres."""
    if not len(survey.coverage.probes_m):
        return shapely.MultiLineString()
    lon_lat = survey.plane.to_degrees(survey.coverage.strips["corners"][:, 0])
    near = shapely.clip_by_rect(shoreline, *(lon_lat.min(axis=0) - NEAR_DEG), *(lon_lat.max(axis=0) + NEAR_DEG))
    return shapely.simplify(shapely.line_merge(shapely.transform(near, survey.plane.to_metres)), SIMPLIFY_M)


def shore_tally(survey: Survey, shoreline_m: shapely.Geometry) -> ShoreTally | None:
    """None if the survey swept no ground beside this shoreline."""
    if shoreline_m.is_empty:
        return None
    shore, coverage = _Shore(shoreline_m), survey.coverage
    ends_m = shore.along_m(coverage.strips["corners"].reshape(-1, 2), past_ends=True).reshape(-1, 4)
    beside = np.isfinite(shore.along_m(coverage.strips["corners"].mean(axis=1))) & np.isfinite(ends_m).all(axis=1)
    # A strip in a bay can be nearest to two distant places on the shore, and has not searched what lies between.
    spans_m = np.linalg.norm(np.ptp(coverage.strips["corners"], axis=1), axis=1)
    ends_m = ends_m[beside & (np.ptp(ends_m, axis=1) <= 3 * spans_m)]
    searched_m = _union_length(ends_m.min(axis=1), ends_m.max(axis=1))
    if searched_m < MIN_SEARCHED_M:
        return None
    weights = survey.weights()
    counted = weights[weights > 0][np.isfinite(shore.along_m(survey.points_m[weights > 0]))]
    swept_m2 = coverage.probe_m2.reshape(len(beside), -1)[beside].sum()
    per_100_m = float(counted.sum()) * 100 / searched_m
    return ShoreTally(round(searched_m, 1), round(float(swept_m2) / searched_m, 1), len(counted), round(per_100_m, 1))


class _Shore:
    def __init__(self, lines_m: shapely.Geometry) -> None:
        vertices, parts = shapely.get_coordinates(shapely.get_parts(lines_m), return_index=True)
        self._segments = shapely.linestrings(np.stack([vertices[:-1], vertices[1:]], axis=1)[parts[:-1] == parts[1:]])
        self._starts_m = np.concatenate([[0], shapely.length(self._segments).cumsum()])
        self._tree = shapely.STRtree(self._segments)
        self._ends = shapely.boundary(lines_m)

    def along_m(self, points_m: Floats, past_ends: bool = False) -> Floats:
        """The distance along the shore to its nearest place. NaN for points far off, or past one of its ends."""
        points, along_m = shapely.points(points_m), np.full(len(points_m), np.nan)
        (point, segment), away_m = self._tree.query_nearest(
            points, MAX_FROM_SHORE_M, return_distance=True, all_matches=False
        )
        along_m[point] = self._starts_m[segment] + shapely.line_locate_point(self._segments[segment], points[point])
        if not past_ends:
            along_m[point[np.isclose(shapely.distance(points[point], self._ends), away_m, rtol=1e-9)]] = np.nan
        return along_m


def _union_length(starts: Floats, stops: Floats) -> float:
    order = np.argsort(starts)
    reached = np.maximum.accumulate(stops[order])
    return float((reached - np.maximum(starts[order], np.concatenate([[0], reached[:-1]]))).sum())
