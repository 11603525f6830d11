"""The mount that brings every target's sightings together, by generalised least squares.

Navigation errors last for seconds, so the sightings of one pass share them. Allowing for that gives both a better
estimate and an honest uncertainty.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from calibration.pointing.matching import match_surveyed, number_targets, tightness
from calibration.pointing.sightings import Sightings
from wrackline.arrays import Array, Floats
from wrackline.geometry.mount import Mount

# Of roll, pitch, yaw and field of view in degrees, and of the time offset in seconds, before the flight.
PRIOR_SDS = np.array([3.0, 3.0, 2.0, 1.5, 0.1])
STEPS = PRIOR_SDS / 50
CAUTION = 1.5  # on simulated flights, errors run to about this many times the formal uncertainty
SEARCH_TILTS_DEG = np.arange(-6.0, 6.1, 1.0)
SEARCH_OFFSETS_S = (-0.1, 0.0, 0.1)
MEMORIES_S = (0.3, 1.0, 2.0, 4.0, 10.0)  # how long errors may last; the likeliest is used
COARSE_POSITION_M, COARSE_HEADING_DEG = 0.3, 1.0  # larger errors are those of plain GNSS and of a compass
COARSE_MEMORY_S = 40.0
MIN_NOISE_M = 0.004
LINE_GAP_NOISE = 0.025  # of the gap between lines: how well they place the middle of a round target
SURVEY_SD_M = 0.02
MAX_SURPRISE = 4.0  # standard deviations
MAX_FOV_SD_DEG = 0.3  # with more, errors of GNSS height bias it, and the lens's stated field of view is the better one
ROUNDS = 5


@dataclass(frozen=True)
class Adjustment:
    mount: Mount
    sds: Floats  # as PRIOR_SDS
    sightings: Sightings  # those used
    targets: Array  # the target of each
    residuals_m: Floats  # (sightings, 2)
    surveyed: int  # targets that were matched to a surveyed place


class _Step(NamedTuple):
    change: Floats  # of the values
    sds: Floats
    residuals_m: Floats
    surprises: Floats
    surveyed: int


def adjust(sightings: Sightings, mount: Mount, surveyed: Floats) -> Adjustment | None:
    """`surveyed` (n, 2) may be empty. None unless some target was seen twice."""
    start = values = _first_guess(sightings, mount)
    wanted = np.ones(len(sightings), bool)
    for attempt in range(ROUNDS):
        clusters = number_targets(np.nan_to_num(sightings.places(_mounted(mount, values))), sightings.poses)
        kept = wanted & (np.bincount(clusters, wanted)[clusters] >= 2)
        if not kept.any():
            return None
        used, targets = sightings.only(kept), np.unique(clusters[kept], return_inverse=True)[1]
        step = _step(used, targets, mount, values, start - values, surveyed)
        values = values + step.change
        if attempt:  # the first step is too coarse to tell outliers by
            wanted[kept] = step.surprises <= MAX_SURPRISE * max(float(np.median(step.surprises)), 1)
    if CAUTION * step.sds[3] > MAX_FOV_SD_DEG:
        values[3] = mount.fov_deg
    return Adjustment(_mounted(mount, values), CAUTION * step.sds, used, targets, step.residuals_m, step.surveyed)


def _mounted(mount: Mount, values: Floats) -> Mount:
    roll, pitch, yaw, fov_deg, offset_s = values.tolist()
    changes = {"boresight_deg": (roll, pitch, yaw), "fov_deg": fov_deg, "time_offset_s": offset_s}
    return mount.model_copy(update=changes)


def _slopes(sightings: Sightings, mount: Mount, values: Floats) -> tuple[Floats, Floats]:
    """Places (n, 2), and their change with each value (n, 2, 5)."""
    places = sightings.places(_mounted(mount, values))
    moved = [sightings.places(_mounted(mount, values + step)) - places for step in np.diag(STEPS)]
    return np.nan_to_num(places), np.nan_to_num(np.stack(moved, axis=-1) / STEPS)


def _first_guess(sightings: Sightings, mount: Mount) -> Floats:
    """The coarse mount that gathers sightings most tightly. The camera may be fitted either way round."""
    best_score, best = -1.0, np.empty(0)
    for turn_deg in (0, 180):
        roll, pitch, yaw = mount.boresight_deg
        values = np.array([roll, pitch, (yaw + turn_deg + 90) % 360 - 90, mount.fov_deg, mount.time_offset_s])
        places, slopes = _slopes(sightings, mount, values)
        for roll, pitch, offset_s in product(SEARCH_TILTS_DEG, SEARCH_TILTS_DEG, SEARCH_OFFSETS_S):
            change = np.array([roll, pitch, 0, 0, offset_s])
            score = tightness(places + slopes @ change, sightings.poses["time_s"])
            if score > best_score:
                best_score, best = score, values + change
    return best


def _step(
    sightings: Sightings,
    targets: Array,
    mount: Mount,
    values: Floats,
    to_prior: Floats,
    surveyed: Floats,
) -> _Step:
    """One Gauss-Newton step."""
    places, slopes = _slopes(sightings, mount, values)
    membership = np.eye(targets.max() + 1)[targets]
    design = np.hstack([-slopes.reshape(-1, len(values)), np.kron(membership, np.eye(2))])
    roots = (cholesky(each, lower=True) for each in _covariances(sightings, _mounted(mount, values), places))
    fits = ((*_whitened(root, design, places.ravel()), root) for root in roots)
    _, rows, wanted, root = min(fits, key=lambda each: each[0])

    sds, known = np.full(design.shape[1], np.inf), np.zeros(design.shape[1])
    sds[: len(values)], known[: len(values)] = PRIOR_SDS, to_prior
    middles = membership.T @ places / membership.sum(axis=0)[:, None]
    found = match_surveyed(surveyed, middles, float(np.median(sightings.poses["position_sd_m"])))
    matches = {target: place for target, place in zip(found.tolist(), surveyed, strict=True) if target >= 0}
    for target, place in matches.items():
        pair = slice(len(values) + 2 * target, len(values) + 2 * target + 2)
        sds[pair], known[pair] = SURVEY_SD_M, place

    covariance = np.linalg.inv(rows.T @ rows + np.diag(sds**-2.0))
    solution = covariance @ (rows.T @ wanted + known / sds**2)
    freedom = max(len(rows) + 2 * len(matches) - design.shape[1], 1)
    excess = max(np.square(wanted - rows @ solution).sum() / freedom, 1)
    residuals_m = (places.ravel() - design @ solution).reshape(-1, 2)
    value_sds = np.sqrt(np.diag(covariance)[: len(values)] * excess)
    return _Step(solution[: len(values)], value_sds, residuals_m, _surprises(root, residuals_m), len(matches))


def _surprises(root: Floats, residuals_m: Floats) -> Floats:
    """How many standard deviations each sighting lies from where the others put it.

    A target met while braking or turning is misplaced by less than the navigation errs, so only its neighbours show it.
    """
    precision = cho_solve((root, True), np.eye(len(root)))
    return np.asarray(np.hypot(*(precision @ residuals_m.ravel() / np.sqrt(np.diag(precision))).reshape(-1, 2).T))


def _whitened(root: Floats, design: Floats, places: Floats) -> tuple[float, Floats, Floats]:
    """How unlikely the covariance with this root makes the places, and the equations with independent errors."""
    rows, wanted = (solve_triangular(root, each, lower=True) for each in (design, places))
    misfit = np.square(wanted - rows @ np.linalg.lstsq(rows, wanted)[0]).sum()
    return misfit / 2 + np.log(np.diag(root)).sum(), rows, wanted


def _covariances(sightings: Sightings, mount: Mount, places: Floats) -> Iterator[Floats]:
    """Of the flattened places for each of MEMORIES_S, from the uncertainties that the navigation states."""
    poses, count = sightings.poses, len(places)
    apart_s = np.abs(poses["time_s"] - poses["time_s"][:, None])
    sources = [
        (np.tile(axis, (count, 1)) / np.sqrt(2), poses["position_sd_m"], COARSE_POSITION_M) for axis in np.eye(2)
    ]
    for field, stated, coarse in (
        ("height_m", "height_sd_m", COARSE_POSITION_M),
        ("roll_deg", "tilt_sd_deg", np.inf),
        ("pitch_deg", "tilt_sd_deg", np.inf),
        ("yaw_deg", "heading_sd_deg", COARSE_HEADING_DEG),
    ):
        sources.append((np.nan_to_num(sightings.places(mount, **{field: 0.01}) - places) / 0.01, poses[stated], coarse))
    noise = np.diag(np.repeat(MIN_NOISE_M**2 + (LINE_GAP_NOISE * sightings.line_gaps_m) ** 2, 2))
    brief, lasting = np.zeros((2, *noise.shape))
    for slope, sd, coarse in sources:
        effect = (slope * sd[:, None]).ravel()
        (lasting if np.median(sd) > coarse else brief)[:] += np.outer(effect, effect)

    def correlation(memory_s: float) -> Floats:
        smooth = (1 + apart_s / memory_s) * np.exp(-apart_s / memory_s)
        return np.kron(smooth, np.ones((2, 2)))

    fixed = noise + lasting * correlation(COARSE_MEMORY_S)
    return (fixed + brief * correlation(memory_s) for memory_s in MEMORIES_S)
