"""A short walk through points: always on to the nearest, then untangled by 2-opt (Croes 1958)."""

import numpy as np
from scipy.spatial import KDTree

from wrackline.arrays import Array, Floats

NEIGHBOURS = 10  # a good route seldom joins a point to any but its nearest few
MIN_GAIN_M = 0.01


def walking_order(points_m: Floats) -> list[int]:
    """The order in which to visit points (n, 2). The walk starts at an outer end and does not return."""
    if len(points_m) < 3:
        return list(range(len(points_m)))
    places = points_m @ np.array([1, 1j])
    neighbours = KDTree(points_m).query(points_m, min(NEIGHBOURS + 1, len(places)))[1].tolist()
    order = _nearest_first(places, neighbours)
    _untangle(order, places.tolist(), neighbours)
    return list(order.tolist())


def _nearest_first(places: Array, neighbours: list[list[int]]) -> Array:
    waiting, left = np.ones(len(places), bool), np.arange(len(places))
    order = [int(np.abs(places - places.mean()).argmax())]
    while len(order) < len(places):
        waiting[order[-1]] = False
        step = next((each for each in neighbours[order[-1]] if waiting[each]), None)
        if step is None:
            left = left[waiting[left]]
            step = int(left[np.abs(places[left] - places[order[-1]]).argmin()])
        order.append(step)
    return np.array(order)


def _untangle(order: Array, places: list[complex], neighbours: list[list[int]]) -> None:
    """Reverse parts of `order` for as long as that shortens the walk."""
    count, position = len(order), np.argsort(order)

    def step_m(one: int, other: int) -> float:
        """Between two positions in the order; stepping off either end is free."""
        return abs(places[order[one]] - places[order[other]]) if 0 <= one < count and 0 <= other < count else 0.0

    def reversal(point: int) -> tuple[int, int] | None:
        here = int(position[point])
        for side in (1, -1):
            old_m = step_m(here, here + side)
            for neighbour in neighbours[point]:
                if (new_m := abs(places[point] - places[neighbour])) >= old_m:
                    break
                there = int(position[neighbour])
                gain_m = old_m + step_m(there, there + side) - new_m - step_m(here + side, there + side)
                if gain_m > MIN_GAIN_M and neighbour != point:
                    first, last = sorted((here, there))
                    return (first + 1, last + 1) if side == 1 else (first, last)
        return None

    unsettled = list(range(count))
    while unsettled:
        if span := reversal(unsettled.pop()):
            start, stop = span
            order[start:stop] = order[start:stop][::-1]
            position[order[start:stop]] = np.arange(start, stop)
            unsettled += order[[max(start - 1, 0), start, stop - 1, min(stop, count - 1)]].tolist()
