"""Which sightings are of the same target. Plain GNSS drifts by more than targets lie apart, so this goes by pattern."""

import numpy as np
from scipy.spatial.distance import cdist, pdist

from wrackline.arrays import Array, Floats, Records

MATCH_M = 0.4
MAX_STEP_M = 0.8  # of the position error from one pass to the next
PASS_GAP_S = 3.0
PASS_TURN_DEG = 30.0
RECENT_S = 15.0  # GNSS drifts little in this time
MAX_COMPARED = 200


def tightness(places: Floats, times_s: Floats) -> float:
    """Greater the closer that sightings made soon after each other lie together."""
    recent = np.exp(-pdist(times_s[:MAX_COMPARED, None]) / RECENT_S)
    return float((recent / (1 + pdist(places[:MAX_COMPARED], "sqeuclidean") / (MATCH_M / 2) ** 2)).sum())


def number_targets(places: Floats, poses: Records) -> Array:
    """A target's number for each sighting, found by laying each pass on those before it."""
    turns_deg = np.abs((np.diff(poses["yaw_deg"]) + 180) % 360 - 180)
    breaks = np.flatnonzero((np.diff(poses["time_s"]) > PASS_GAP_S) | (turns_deg > PASS_TURN_DEG)) + 1
    known, drift, numbers = np.empty((0, 2)), np.zeros(2), []
    for seen in np.split(places, breaks):
        found, step = match(seen - drift, known, MAX_STEP_M)
        drift -= step
        new = found < 0
        found[new] = len(known) + np.arange(new.sum())
        known = np.vstack([known, seen[new] - drift])
        known[found] += 0.3 * (seen - drift - known[found])
        numbers.append(found)
    return np.concatenate(numbers)


def match(places: Floats, known: Floats, reach_m: float) -> tuple[Array, Floats]:
    """For each place the index of a known one, or -1; and the move within `reach_m` that lays them on each other."""
    moves = (known - places[:, None]).reshape(-1, 2)
    if not len(moves := moves[np.hypot(*moves.T) <= reach_m]):
        return np.full(len(places), -1), np.zeros(2)
    support = np.exp(-cdist(moves, moves, "sqeuclidean") / (MATCH_M / 2) ** 2).sum(axis=1)
    best = moves[np.argmax(support - np.hypot(*moves.T) / reach_m)]
    move = moves[np.hypot(*(moves - best).T) <= MATCH_M].mean(axis=0)
    distances_m = cdist(places + move, known)
    return np.where(distances_m.min(axis=1) <= MATCH_M, distances_m.argmin(axis=1), -1), move
