"""Slides one pass over the passes before it, and pairs the sightings that then coincide.

Everything is scored as odds against the passes having seen different items: a close neighbour of the same polymer
raises them, and so does lying on ground that the earlier lines would have missed.
"""

import math
from typing import NamedTuple, Self

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from groundstation.surveys.strips import hit_share
from wrackline.arrays import Array, Floats, Records
from wrackline.geometry.footprints import RADIUS_PER_RMS

STRETCH_M = 5.0  # of a pass: slid as one piece
DRIFT_SD = 0.3  # from one stretch to the next, in units of the error: GNSS forgets its error in about a minute
MEMORY_M = 2 * STRETCH_M / DRIFT_SD**2
MIN_FRESH_SHARE = 0.2  # of the error's variance: errors of mounting and timing change sign at every turn
SHIFTS_SD = np.linspace(-3.5, 3.5, 33)  # tried along each axis
SCATTERS_SD = (0.17, 0.35, 0.7)  # what sliding cannot remove; the one that best explains a pass's start is used
TRIAL_STRETCHES = 8
MIN_ERROR_SD_M = 0.3  # even with RTK, lines cross an item at different places
MAX_ERROR_SD_M = 5.0
REACH_SD = 4.5
REACH_M = REACH_SD * MAX_ERROR_SD_M
MAX_VOTERS = 16  # sightings per stretch; more add time and no accuracy
MAX_CANDIDATES = 12
FOUND_IF_CROSSED = 0.9
AGREEMENT = {"polymer": 0.9, "colour": 0.7}  # how often two sightings of one item agree, beyond chance
DENSITY_NEIGHBOURS = 4
MIN_ITEMS_PER_M2 = 0.005
MIN_DETOUR_M = 1.0
MAX_PICTURE_CELLS = 300  # along each side

_PRIOR = np.exp(-(SHIFTS_SD[:, None] ** 2 + SHIFTS_SD**2) / 2)
_PRIOR /= _PRIOR.sum()
_DRIFT = np.exp(-((SHIFTS_SD[:, None] - math.sqrt(1 - DRIFT_SD**2) * SHIFTS_SD) ** 2) / (2 * DRIFT_SD**2))
_DRIFT /= _DRIFT.sum(axis=0)


class Shift(NamedTuple):
    scatter_m: float
    flown_m: Floats  # the middle of each stretch
    shifts_m: Floats  # (stretches, 2)

    def at(self, flown_m: Floats) -> Floats:
        return np.stack([np.interp(flown_m, self.flown_m, axis) for axis in self.shifts_m.T], axis=-1)


class _Stretch:
    """Some marks, the known items near them, and a blurred picture of the ground that was swept there before."""

    def __init__(self, own: Array, points_m: Floats, known_m: Floats, corners_m: Floats, error_sd_m: float) -> None:
        self.own = own
        self.voters = own[:: math.ceil(len(own) / MAX_VOTERS)]
        low, high = points_m.min(axis=0) - REACH_SD * error_sd_m, points_m.max(axis=0) + REACH_SD * error_sd_m
        self.nearby = np.flatnonzero(((known_m >= low) & (known_m <= high)).all(axis=1))
        self._low, self._cell_m = low, max(error_sd_m / 8, (high - low).max() / MAX_PICTURE_CELLS)
        size = np.ceil((high - low) / self._cell_m)
        cells = (corners_m - low) / self._cell_m
        cells = cells[((cells.max(axis=1) >= 0) & (cells.min(axis=1) <= size)).all(axis=1)]
        picture = np.zeros(size.astype(int)[::-1], np.float32)
        for corners in cells.astype(np.int32):
            cv2.fillConvexPoly(picture, corners, FOUND_IF_CROSSED)
        self._found = cv2.GaussianBlur(picture, (0, 0), SCATTERS_SD[0] * error_sd_m / self._cell_m)

    def found(self, places_m: Floats) -> Floats:
        """The chance (n, east, north) that a large item was found before, on grids of places (n, 2, k)."""
        cells = ((places_m - self._low[:, None]) / self._cell_m).astype(int)
        return np.asarray(self._found[cells[:, 1, None, :], cells[:, 0, :, None]])


class Alignment:
    @classmethod
    def of(cls, marks: Records, known: Records, swept: Records) -> Self | None:
        """`known` and `swept` are the items and strips of earlier passes. None if no item is within reach."""
        if not len(marks) or not len(known):
            return None
        radius_m = math.hypot(np.median(marks["error_m"]), np.median(known["error_m"]))
        error_sd_m = float(np.clip(radius_m / RADIUS_PER_RMS / math.sqrt(2), MIN_ERROR_SD_M, MAX_ERROR_SD_M))
        tree, reach_m = KDTree(marks["point_m"]), REACH_SD * error_sd_m
        known = known[np.isfinite(tree.query(known["point_m"], distance_upper_bound=reach_m)[0])]
        if len(swept):
            corners_m = swept["corners"]
            reach_m += np.hypot(*(corners_m[:, 0] - corners_m[:, 2]).T).max()
            swept = swept[np.isfinite(tree.query(corners_m[:, 0], distance_upper_bound=reach_m)[0])]
        return cls(marks, known, swept, error_sd_m) if len(known) else None

    def __init__(self, marks: Records, known: Records, swept: Records, error_sd_m: float) -> None:
        """`error_sd_m` is that of one pass against another, along each axis."""
        self._marks, self._known, self._error_sd_m = marks, known, error_sd_m
        points_m = marks["point_m"]
        self._shifts_m = SHIFTS_SD * error_sd_m
        if (known["flight"] == marks["flight"][0]).all():
            since_m = abs(np.median(marks["flown_m"]) - np.median(known["flown_m"]))
            self._shifts_m *= math.sqrt(max(1 - math.exp(-since_m / MEMORY_M), MIN_FRESH_SHARE))

        self._crossed = np.ones(len(marks), np.float32)  # by the earlier lines, had they swept the mark
        if len(swept):
            _, nearest = KDTree(swept["corners"].mean(axis=1)).query(points_m)
            self._crossed[:] = hit_share(swept[nearest], marks["length_m"])
        crowd_m = KDTree(points_m).query(points_m, [DENSITY_NEIGHBOURS + 1])[0][:, 0].clip(min=MIN_ERROR_SD_M)
        self._items_per_m2 = np.maximum(DENSITY_NEIGHBOURS / (np.pi * crowd_m**2), MIN_ITEMS_PER_M2)
        both = np.concatenate([marks, known])
        self._shares = {name: np.bincount(both[name])[marks[name]] / len(both) for name in AGREEMENT}

        numbers = ((marks["flown_m"] - marks["flown_m"].min()) // STRETCH_M).astype(int)
        self._numbers = np.unique(numbers)
        known_m, corners_m = known["point_m"].copy(), swept["corners"].copy()
        groups = (np.flatnonzero(numbers == number) for number in self._numbers)
        self._stretches = [_Stretch(own, points_m[own], known_m, corners_m, error_sd_m) for own in groups]

    def best_shift(self) -> Shift:
        """The likeliest shift of each stretch: a hidden Markov chain over a grid of shifts, forwards and backwards."""
        scatters_m = [each * self._error_sd_m for each in SCATTERS_SD]
        trials = {each: [self._scores(part, each) for part in self._stretches[:TRIAL_STRETCHES]] for each in scatters_m}
        scatter_m = max(trials, key=lambda each: self._forwards(trials[each])[0])
        scores = trials[scatter_m] + [self._scores(part, scatter_m) for part in self._stretches[TRIAL_STRETCHES:]]
        ahead, best = np.ones_like(_PRIOR), []
        for belief, likelihood, drift in reversed(self._forwards(scores)[1]):
            best.append(divmod(int((belief * ahead).argmax()), len(SHIFTS_SD)))
            ahead = drift.T @ (ahead * likelihood) @ drift
            ahead /= ahead.max()
        flown_m = self._marks["flown_m"].min() + (self._numbers + 0.5) * STRETCH_M
        return Shift(scatter_m, flown_m, self._shifts_m[np.array(best[::-1])])

    def pairs(self, shift: Shift) -> tuple[Array, Array]:
        """Indices of marks, and the sightings that they repeat. A pair must be likelier than two items."""
        count, known = len(self._marks), self._known
        mine, points_m = np.arange(count), self._marks["point_m"] + shift.at(self._marks["flown_m"])
        distance_m, theirs = KDTree(known["point_m"]).query(points_m, range(1, min(MAX_CANDIDATES, len(known)) + 1))
        variance, odds = self._kinship(mine, theirs, shift.scatter_m)
        odds *= np.exp(-(distance_m**2) / (2 * variance))
        for stretch in self._stretches:
            found = stretch.found(points_m[stretch.own, :, None])[:, 0]
            odds[stretch.own] /= 1 - found * self._crossed[stretch.own, None]
        rows, columns = np.nonzero(odds > 1)
        # Each mark also has a column of its own, which stands for a new item.
        gains = np.append(np.log(odds[rows, columns]), np.zeros(count)) + 1
        places = np.array([np.append(rows, mine), np.append(theirs[rows, columns], len(known) + mine)], np.int32)
        graph = coo_array((gains, places), shape=(count, len(known) + count)).tocsr()
        rows, columns = min_weight_full_bipartite_matching(graph, maximize=True)
        paired = columns < len(known)
        return rows[paired], known["sighting"][columns[paired]]

    def _forwards(self, scores: list[Floats]) -> tuple[float, list[tuple[Floats, Floats, Floats]]]:
        """The log-odds of these first stretches; and each one's belief, likelihood and drift from the one before."""
        evidence, belief, steps = 0.0, _PRIOR, []
        for score, gap in zip(scores, np.diff(self._numbers, prepend=0), strict=False):
            drift = np.linalg.matrix_power(_DRIFT, gap)
            likelihood = np.exp(np.maximum(score - score.max(), -50))
            belief = drift @ belief @ drift.T * likelihood
            evidence += score.max() + math.log(belief.sum())
            belief /= belief.sum()
            steps.append((belief, likelihood, drift))
        return evidence, steps

    def _scores(self, stretch: _Stretch, scatter_m: float) -> Floats:
        """The log-odds of each shift (east, north) of one stretch."""
        own, nearby = stretch.voters, stretch.nearby
        points_m = self._marks["point_m"][own]
        variance, odds = (each.astype(np.float32) for each in self._kinship(own, nearby[None], scatter_m))
        offsets_m = (points_m.T[:, :, None] - self._known["point_m"][nearby].T[:, None]).astype(np.float32)
        exponents = np.square(offsets_m[..., None] + self._shifts_m.astype(np.float32)) * (-0.5 / variance)[..., None]
        east, north = np.exp(np.maximum(exponents, -30))  # (marks, known, shift); tinier numbers are slow
        twins = (east * odds[..., None]).transpose(0, 2, 1) @ north
        missed = 1 - stretch.found(points_m[:, :, None] + self._shifts_m) * self._crossed[own, None, None]
        return np.asarray(np.log(twins + missed).sum(axis=0), float)

    def _kinship(self, own: Array, theirs: Array, scatter_m: float) -> tuple[Floats, Floats]:
        """For marks (n,) and known items (n or 1, m): the variance of their offset, and their odds at no offset."""
        marks, known = self._marks[own, None], self._known[theirs]
        # A pass may see only one end of a long item.
        variance = scatter_m**2 + (np.maximum(marks["length_m"], known["length_m"]) / 4) ** 2
        odds = 1 / (2 * np.pi * variance * self._items_per_m2[own, None])
        for name, agreement in AGREEMENT.items():
            alike = agreement * (marks[name] == known[name]) / self._shares[name][own, None] + 1 - agreement
            odds *= np.where((marks[name] > 0) & (known[name] > 0), alike, 1)
        # Either side of the turn that divides two passes, sightings are neighbours unless the drone doubled back.
        apart_m = np.hypot(*(marks["point_m"][..., axis] - known["point_m"][..., axis] for axis in (0, 1)))
        detour_m = np.abs(marks["flown_m"] - known["flown_m"]) - 2 * apart_m
        return variance, odds * ((marks["flight"] != known["flight"]) | (detour_m > MIN_DETOUR_M))
