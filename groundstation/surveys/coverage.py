"""How much ground a survey searched, for items of any size, with overlaps counted once."""

from functools import cached_property

import numpy as np
import shapely

from groundstation.surveys.strips import hit_share
from wrackline.arrays import Array, Floats, Records

PROBES_ACROSS = 12
# Stepping by the golden ratio spreads the probes evenly, and keeps them off the seams between strips.
_ACROSS = (np.arange(PROBES_ACROSS) + 0.5) / PROBES_ACROSS
_ALONG = (np.arange(1, PROBES_ACROSS + 1) * (5**0.5 - 1) / 2) % 1
SEAM_M = 0.02
NEAREST_STRIP_M = 1.0  # an item's middle can lie just outside its own strips, but the next pass's are further
SDS_PER_MARGIN = 2


class Coverage:
    """Areas are sums over probes: points spread on every strip, each standing for its share of the ground."""

    def __init__(self, strips: Records) -> None:
        """`strips` have their corners in metres."""
        self.strips = strips
        corners = strips["corners"]
        self._shapes = shapely.convex_hull(shapely.linestrings(corners))
        self._tree = shapely.STRtree(self._shapes)
        across, along = _ACROSS[:, None], _ALONG[:, None]
        near, far = (corners[:, None, a] * (1 - across) + corners[:, None, b] * across for a, b in ((0, 1), (3, 2)))
        self.probes_m = (near * (1 - along) + far * along).reshape(-1, 2)
        self._probe_strips = self._strips_at(self.probes_m)
        layers = np.bincount(self._probe_strips[0], minlength=len(self.probes_m)).clip(min=1)
        self.probe_m2 = shapely.area(self._shapes).repeat(PROBES_ACROSS) / PROBES_ACROSS / layers
        self.swept_m2 = float(self.probe_m2.sum())

    @cached_property
    def outline(self) -> shapely.Geometry:
        return shapely.simplify(shapely.union_all(shapely.buffer(self._shapes, SEAM_M, join_style="bevel")), SEAM_M)

    @property
    def margin_share(self) -> float | None:
        """How wrong `swept_m2` may be. An error of height lasts for minutes, so it is not taken to average out."""
        sds = self.strips["width_sd"].repeat(PROBES_ACROSS)
        if not (known := np.isfinite(sds) & (self.probe_m2 > 0)).any():
            return None
        return round(SDS_PER_MARGIN * float(np.average(sds[known], weights=self.probe_m2[known])), 3)

    def searched_m2(self, size_m: float) -> float:
        """The swept ground, times the chance that a line crosses an item of this size on it."""
        return float(self.probe_m2 @ self._chance(self._probe_strips, np.full(len(self.probes_m), size_m)))

    def weights(self, points_m: Floats, size_m: Floats) -> Floats:
        """One over each found item's chance of being crossed; 0 off the swept ground, which a density is divided by."""
        pairs = self._strips_at(points_m)
        outside = np.setdiff1d(np.arange(len(points_m)), pairs[0])
        point, strip = self._tree.query_nearest(shapely.points(points_m[outside]), NEAREST_STRIP_M, all_matches=False)
        pairs = np.hstack([pairs, [outside[point], strip]])
        least_m = np.zeros(len(points_m))
        least_m[pairs[0]] = self.strips["pixel_m"][pairs[1]]
        chance = self._chance(pairs, np.maximum(size_m, least_m))
        return np.asarray(np.divide(1, chance, out=np.zeros_like(chance), where=chance > 0))

    def covers(self, points_m: Floats) -> Array:
        return np.bincount(self._strips_at(points_m)[0], minlength=len(points_m)) > 0

    def _strips_at(self, points_m: Floats) -> Array:
        """Pairs (2, n) of a point and a strip that holds it."""
        return np.asarray(self._tree.query(shapely.points(points_m), predicate="within"))

    def _chance(self, pairs: Array, size_m: Floats) -> Floats:
        point, strip = pairs
        missed = np.ones(len(size_m))
        np.multiply.at(missed, point, 1 - hit_share(self.strips[strip], size_m[point]))
        return 1 - missed
