"""Which sightings are of the same target. Plain GNSS drifts by more than targets lie apart, so this goes by pattern."""

import numpy as np
from scipy.spatial.distance import cdist, pdist

from wrackline.arrays import Array, Floats, Records

MIN_MATCH_M, MAX_MATCH_M = 0.3, 1.5
MATCH_SHARE = 0.4  # of the usual distance between neighbouring targets
MAX_STEP_MATCHES = 2.0  # how far the position error may change from one pass to the next
PASS_GAP_S = 3.0
PASS_TURN_DEG = 30.0
RECENT_S = 15.0  # GNSS drifts little in this time
MAX_COMPARED = 200


def tightness(places: Floats, times_s: Floats) -> float:
    """Greater the closer that sightings made soon after each other lie together."""
    recent = np.exp(-pdist(times_s[:MAX_COMPARED, None]) / RECENT_S)
    return float((recent / (1 + pdist(places[:MAX_COMPARED], "sqeuclidean") / MIN_MATCH_M**2)).sum())


def number_targets(places: Floats, poses: Records) -> Array:
    """A target's number for each sighting, found by laying each pass on those before it."""
    turns_deg = np.abs((np.diff(poses["yaw_deg"]) + 180) % 360 - 180)
    breaks = np.flatnonzero((np.diff(poses["time_s"]) > PASS_GAP_S) | (turns_deg > PASS_TURN_DEG)) + 1
    known, drift, numbers = np.empty((0, 2)), np.zeros(2), []
    match_m = _match_m(passes := np.split(places, breaks))
    for seen in passes:
        found, step = _match(seen - drift, known, match_m, MAX_STEP_MATCHES * match_m)
        drift -= step
        new = found < 0
        found[new] = len(known) + np.arange(new.sum())
        known = np.vstack([known, seen[new] - drift])
        known[found] += 0.3 * (seen - drift - known[found])
        numbers.append(found)
    return np.concatenate(numbers)


def match_surveyed(surveyed: Floats, targets: Floats, position_sd_m: float) -> Array:
    """For each surveyed place the number of its target, or -1."""
    match_m = _match_m([targets])
    return _match(surveyed, targets, match_m, match_m + 3 * position_sd_m)[0]


def _match_m(groups: list[Floats]) -> float:
    """Places closer than this are one target. In each group, every place is another target."""
    nearest_m = [np.sort(cdist(group, group))[:, 1] for group in groups if len(group) > 1]
    usual_m = np.median(np.concatenate(nearest_m)) if nearest_m else np.inf
    return float(np.clip(MATCH_SHARE * usual_m, MIN_MATCH_M, MAX_MATCH_M))


def _match(places: Floats, known: Floats, match_m: float, reach_m: float) -> tuple[Array, Floats]:
    """For each place the index of a known one, or -1; and the move within `reach_m` that lays them on each other."""
    moves = (known - places[:, None]).reshape(-1, 2)
    if not len(moves := moves[np.hypot(*moves.T) <= reach_m]):
        return np.full(len(places), -1), np.zeros(2)
    support = np.exp(-cdist(moves, moves, "sqeuclidean") / (match_m / 2) ** 2).sum(axis=1)
    best = moves[np.argmax(support - np.hypot(*moves.T) / reach_m)]
    move = moves[np.hypot(*(moves - best).T) <= match_m].mean(axis=0)
    distances_m = cdist(places + move, known)
    return np.where(distances_m.min(axis=1) <= match_m, distances_m.argmin(axis=1), -1), move
