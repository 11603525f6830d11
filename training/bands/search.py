"""Fast binary search (FBS): the filters whose two most alike are as unlike as can be."""

from bisect import bisect_left

import numpy as np

from wrackline.arrays import Floats


def spectral_angles(responses: Floats) -> Floats:
    """Radians between each two filters, each taken as the vector of its responses (rows, filters)."""
    directions = responses / np.linalg.norm(responses, axis=0)
    angles = np.arccos((directions.T @ directions).clip(-1, 1))
    return np.asarray(np.minimum(angles, angles.T))


def fast_binary_search(angles: Floats, count: int) -> list[int]:
    """The `count` filters with the largest smallest angle, exactly as brute force would find."""
    thresholds = np.unique(angles[np.triu_indices(len(angles), 1)])
    too_high = bisect_left(thresholds, True, key=lambda threshold: _far_apart(angles, threshold, count) is None)
    return sorted(_far_apart(angles, thresholds[too_high - 1], count) or [])


def _far_apart(angles: Floats, threshold: float, count: int) -> list[int] | None:
    """`count` filters that are all at least `threshold` apart, if there are so many. Sets are the bits of an int."""
    far = [int.from_bytes(np.packbits(row, bitorder="little"), "little") for row in angles >= threshold]

    def extend(candidates: int, needed: int) -> list[int] | None:
        if not needed:
            return []
        for index, at_most in reversed(_bounds(candidates, far)):
            if at_most < needed:
                break
            candidates &= ~(1 << index)
            if (rest := extend(candidates & far[index], needed - 1)) is not None:
                return [index, *rest]
        return None

    return extend((1 << len(angles)) - 1, count)


def _bounds(candidates: int, far: list[int]) -> list[tuple[int, int]]:
    """Sorts candidates into groups of mutually close filters, of which a selection can take one each at most.

    Gives each candidate with the number of groups so far.
    """
    bounds, groups = [], 0
    while candidates:
        groups += 1
        close = candidates
        while close:
            index = (close & -close).bit_length() - 1
            bounds.append((index, groups))
            candidates &= ~(1 << index)
            close &= ~(far[index] | 1 << index)
    return bounds
