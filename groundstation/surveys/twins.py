"""Finds the sightings of one item on different passes.

A position is wrong by metres, while items can lie decimetres apart, so nearness alone proves nothing. But the error
drifts slowly: neighbours share it. Each pass is therefore slid, stretch by stretch, to where its pattern of items best
fits the passes before it, and only then are sightings paired, one to one.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from groundstation.surveys.passes import MARK_DTYPE, Pass
from groundstation.surveys.strips import STRIP_DTYPE, hit_share
from wrackline.arrays import Array, Bools, Floats, Records
from wrackline.geometry.footprints import RADIUS_PER_RMS

STRETCH_M = 5.0
DRIFT_SD = 0.3  # from one stretch to the next, in units of the error: GNSS forgets its error in about a minute
SHIFTS_SD = np.linspace(-3.5, 3.5, 41)  # tried along each axis
SCATTERS_SD = (0.17, 0.35, 0.7)  # what sliding cannot remove; the one that explains a pass best is used
MIN_ERROR_SD_M = 0.3  # even with RTK, lines cross an item at different places
MAX_ERROR_SD_M = 10.0
MAX_VOTERS = 24  # sightings per stretch; more add time and no accuracy
MAX_CANDIDATES = 12
FOUND_IF_CROSSED = 0.9
SAME_POLYMER = 0.85  # how often two sightings of one item agree
DENSITY_NEIGHBOURS = 4
MIN_ITEMS_PER_M2 = 0.005
MIN_DETOUR_M = 1.0


class Linked(NamedTuple):
    twins: dict[int, int]  # sighting -> the first sighting of the same item
    marks: Records  # each item's first sighting, slid
    strips: Records  # slid likewise


def link_passes(passes: Iterable[Pass]) -> Linked:
    twins: dict[int, int] = {}
    known, swept = np.empty(0, MARK_DTYPE), np.empty(0, STRIP_DTYPE)
    for marks, strips in passes:
        is_new = np.ones(len(marks), bool)
        if comparison := _Comparison.between(marks, known, swept):
            fits = (comparison.slide(scatter * comparison.error_sd_m) for scatter in SCATTERS_SD)
            fit = max(fits, key=lambda each: each.evidence)
            marks, strips = marks.copy(), strips.copy()
            marks["point_m"] += fit.shift_at(marks["flown_m"])
            strips["corners"] += fit.shift_at(strips["flown_m"])[:, None]
            mine, theirs = comparison.pair(marks["point_m"], fit)
            twins.update(zip(marks["sighting"][mine].tolist(), theirs["sighting"].tolist(), strict=True))
            is_new[mine] = False
        known, swept = np.concatenate([known, marks[is_new]]), np.concatenate([swept, strips])
    return Linked(twins, known, swept)


class _Fit(NamedTuple):
    evidence: float
    scatter_m: float
    flown_m: Floats  # the middle of each stretch
    shifts_m: Floats  # (stretches, 2)

    def shift_at(self, flown_m: Floats) -> Floats:
        return np.column_stack([np.interp(flown_m, self.flown_m, axis) for axis in self.shifts_m.T])


@dataclass(frozen=True)
class _Comparison:
    """One pass beside the items and strips of earlier ones."""

    marks: Records
    known: Records
    swept: Records
    error_sd_m: float  # of one pass against the other, along each axis
    items_per_m2: Floats  # around each mark
    crossed: Floats  # the chance that the earlier lines crossed each mark, if they swept it
    polymer_shares: Floats
    stretches: list[tuple[Array, Array, Array]]  # which marks, known items and strips lie in or near each

    @classmethod
    def between(cls, marks: Records, known: Records, swept: Records) -> "_Comparison | None":
        if not len(marks) or not len(known):
            return None
        radius_m = math.hypot(np.median(marks["error_m"]), np.median(known["error_m"]))
        error_sd_m = float(np.clip(radius_m / RADIUS_PER_RMS / math.sqrt(2), MIN_ERROR_SD_M, MAX_ERROR_SD_M))
        reach_m, points = error_sd_m * (SHIFTS_SD[-1] + 1), marks["point_m"]
        known = known[_near(known["point_m"][:, None], points, reach_m)]
        swept = swept[_near(swept["corners"], points, reach_m)]
        if not len(known):
            return None

        crossed = np.ones(len(marks))
        if len(swept):
            _, nearest = KDTree(swept["corners"].mean(axis=1)).query(points)
            crossed = hit_share(swept[nearest], marks["length_m"])
        distance_m = KDTree(points).query(points, [DENSITY_NEIGHBOURS + 1])[0][:, 0].clip(min=MIN_ERROR_SD_M)
        items_per_m2 = np.maximum(DENSITY_NEIGHBOURS / (np.pi * distance_m**2), MIN_ITEMS_PER_M2)
        polymers = np.concatenate([marks["polymer"], known["polymer"]])
        numbers = ((marks["flown_m"] - marks["flown_m"].min()) // STRETCH_M).astype(int)
        stretches = []
        for number in range(numbers.max() + 1):
            own = np.flatnonzero(numbers == number)
            own = own[:: max(1, math.ceil(len(own) / MAX_VOTERS))]
            nearby = (_near(shapes, points[own], reach_m) for shapes in (known["point_m"][:, None], swept["corners"]))
            stretches.append((own, *map(np.flatnonzero, nearby)))
        shares = np.bincount(polymers) / len(polymers)
        return cls(marks, known, swept, error_sd_m, items_per_m2, crossed, shares, stretches)  # type: ignore[arg-type]

    def slide(self, scatter_m: float) -> _Fit:
        """The likeliest shift of each stretch: a hidden Markov chain over a grid of shifts, forwards and backwards."""
        squares = SHIFTS_SD[:, None] ** 2 + SHIFTS_SD**2
        prior = np.exp(-squares / 2)
        prior /= prior.sum()
        drift = np.exp(-((SHIFTS_SD[:, None] - math.sqrt(1 - DRIFT_SD**2) * SHIFTS_SD) ** 2) / (2 * DRIFT_SD**2))
        drift /= drift.sum(axis=0)
        evidence, belief, beliefs, likelihoods = 0.0, prior, [], []
        for stretch in self.stretches:
            scores = self._scores(*stretch, scatter_m)
            likelihoods.append(np.exp(np.maximum(scores - scores.max(), -50)))
            belief = belief * likelihoods[-1]
            evidence += scores.max() + math.log(belief.sum())
            beliefs.append(belief / belief.sum())
            belief = drift @ beliefs[-1] @ drift.T
        ahead, best = np.ones_like(prior), []
        for belief, likelihood in zip(beliefs[::-1], likelihoods[::-1], strict=True):
            best.append(np.unravel_index((belief * ahead).argmax(), prior.shape))
            ahead = drift.T @ (ahead * likelihood) @ drift
            ahead /= ahead.max()
        flown_m = self.marks["flown_m"].min() + (np.arange(len(best)) + 0.5) * STRETCH_M
        return _Fit(evidence, scatter_m, flown_m, SHIFTS_SD[np.array(best[::-1])] * self.error_sd_m)

    def pair(self, points_m: Floats, fit: _Fit) -> tuple[Array, Records]:
        """Which marks, now at `points_m`, are which known items. A pair must be likelier than two items."""
        count = len(points_m)
        candidates = min(MAX_CANDIDATES, len(self.known))
        distance_m, theirs = KDTree(self.known["point_m"]).query(points_m, list(range(1, candidates + 1)))
        mine = np.arange(count)
        variance, likeness = self._kinship(mine, theirs, fit.scatter_m)
        missed = np.empty(count)
        for group in np.array_split(np.argsort(self.marks["flown_m"]), math.ceil(count / MAX_VOTERS)):
            strips = np.flatnonzero(_near(self.swept["corners"], points_m[group], 3 * fit.scatter_m))
            missed[group] = self._missed(group, points_m[group, :, None], strips, fit.scatter_m)[:, 0, 0]
        odds = likeness * np.exp(-(distance_m**2) / (2 * variance)) / missed[:, None]
        rows, columns = np.nonzero(odds > 1)
        # Each mark also has a column of its own, which stands for a new item.
        gains = np.concatenate([np.log(odds[rows, columns]), np.zeros(count)]) + 1
        places = np.concatenate([rows, mine]), np.concatenate([theirs[rows, columns], len(self.known) + mine])
        graph = coo_array((gains, np.array(places, np.int32)), shape=(count, len(self.known) + count)).tocsr()
        rows, columns = min_weight_full_bipartite_matching(graph, maximize=True)
        paired = columns < len(self.known)
        return rows[paired], self.known[columns[paired]]

    def _scores(self, own: Array, nearby: Array, strips: Array, scatter_m: float) -> Floats:
        """The log-likelihood of each shift (east, north) of one stretch, against that of unrelated passes."""
        if not len(own):
            return np.zeros((len(SHIFTS_SD),) * 2)
        places_m = self.marks["point_m"][own, :, None] + SHIFTS_SD * self.error_sd_m  # (marks, axis, shift)
        variance, likeness = self._kinship(own, nearby[None], scatter_m)
        offsets_m = (places_m[:, None] - self.known["point_m"][nearby, :, None]).astype(np.float32)
        bells = np.exp(np.maximum(offsets_m**2 * (-0.5 / variance).astype(np.float32)[..., None, None], -30))
        twins = (bells[:, :, 0] * likeness.astype(np.float32)[..., None]).transpose(0, 2, 1) @ bells[:, :, 1]
        return np.asarray(np.log(twins + self._missed(own, places_m, strips, scatter_m)).sum(axis=0), float)

    def _kinship(self, own: Array, theirs: Array, scatter_m: float) -> tuple[Floats, Floats]:
        """For marks (n,) and known items (n or 1, m): the variance of their offset, and their odds at no offset."""
        marks, known = self.marks[own, None], self.known[theirs]
        # A pass may see only one end of a long item.
        variance = scatter_m**2 + (np.maximum(marks["length_m"], known["length_m"]) / 4) ** 2
        agree = (marks["polymer"] == known["polymer"]) / self.polymer_shares[marks["polymer"]]
        likeness = (SAME_POLYMER * agree + 1 - SAME_POLYMER) / (2 * np.pi * variance * self.items_per_m2[own, None])
        # Either side of the turn that divides two passes, sightings are neighbours unless the drone doubled back.
        apart_m = np.linalg.norm(marks["point_m"] - known["point_m"], axis=-1)
        detour_m = np.abs(marks["flown_m"] - known["flown_m"]) - 2 * apart_m
        return variance, likeness * ((marks["flight"] != known["flight"]) | (detour_m > MIN_DETOUR_M))

    def _missed(self, own: Array, places_m: Floats, strips: Array, scatter_m: float) -> Floats:
        """The chance (marks, east, north) that earlier passes missed each mark, at its `places_m` (marks, 2, k)."""
        if not len(strips):
            return np.ones((len(own), places_m.shape[2], places_m.shape[2]), np.float32)
        corner = places_m.min(axis=(0, 2)) - 3 * scatter_m
        cell_m = max(scatter_m / 2, float(np.ptp(places_m, axis=(0, 2)).max()) / 200)
        cells = ((places_m - corner[:, None]) / cell_m).astype(int)
        picture = Image.new("F", tuple((cells.max(axis=(0, 2)) + 7).tolist()))
        draw = ImageDraw.Draw(picture)
        for corners in ((self.swept["corners"][strips] - corner) / cell_m).reshape(-1, 8).tolist():
            draw.polygon(corners, fill=FOUND_IF_CROSSED)
        found = gaussian_filter(np.asarray(picture), scatter_m / cell_m, truncate=3)
        crossed = self.crossed[own, None, None].astype(np.float32)
        return np.asarray(1 - found[cells[:, 1, None, :], cells[:, 0, :, None]] * crossed)


def _near(shapes_m: Floats, points_m: Floats, reach_m: float) -> Bools:
    """Which shapes (n, corners, 2) come within `reach_m` of the box around the points."""
    low, high = points_m.min(axis=0, initial=math.inf), points_m.max(axis=0, initial=-math.inf)
    return np.asarray(((shapes_m.max(axis=1) >= low - reach_m) & (shapes_m.min(axis=1) <= high + reach_m)).all(axis=1))
