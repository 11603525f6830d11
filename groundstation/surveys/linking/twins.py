"""Finds the sightings of one item on different passes.

A position is wrong by metres, while items can lie decimetres apart, so nearness alone proves nothing. But the error
drifts slowly, and neighbours share it. Each pass is therefore slid to where its pattern of items best fits the passes
before it, and only then are sightings paired, one to one.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from groundstation.surveys.linking.alignment import MEMORY_M, REACH_M, Alignment
from groundstation.surveys.linking.passes import MARK_DTYPE, Pass
from groundstation.surveys.strips import STRIP_DTYPE
from wrackline.arrays import Floats, Records


class Linked(NamedTuple):
    twins: dict[int, int]  # sighting -> the first sighting of the same item
    marks: Records  # each item's first sighting, slid
    strips: Records  # slid likewise


def link_passes(flights: Iterable[Iterable[Pass]]) -> Linked:
    twins: dict[int, int] = {}
    done: list[Pass] = []
    boxes = np.empty((0, 2, 2))
    for passes in flights:
        carried_m = np.zeros(2)  # a flight's error outlasts a pass, so the next starts from the shift of the last
        for marks, strips in passes:
            if len(strips):
                carried_m *= math.exp(-np.ptp(strips["flown_m"]) / MEMORY_M)
            marks["point_m"] += carried_m
            strips["corners"] += carried_m
            low, high = _box(marks["point_m"]) + np.array([[-REACH_M], [REACH_M]])
            nearby = np.flatnonzero(((boxes[:, 1] >= low) & (boxes[:, 0] <= high)).all(axis=1))
            if alignment := Alignment.of(marks, *_joined([done[index] for index in nearby])):
                shift = alignment.best_shift()
                mine, theirs = alignment.pairs(shift)
                twins.update(zip(marks["sighting"][mine].tolist(), theirs.tolist(), strict=True))
                marks = np.delete(marks, mine)
                marks["point_m"] += shift.at(marks["flown_m"])
                strips["corners"] += shift.at(strips["flown_m"])
                carried_m += shift.shifts_m.mean(axis=0)
            done.append((marks, strips))
            boxes = np.append(boxes, [_box(np.vstack([marks["point_m"], strips["corners"].reshape(-1, 2)]))], axis=0)
    return Linked(twins, *_joined(done))


def _box(points_m: Floats) -> Floats:
    return np.array([points_m.min(axis=0, initial=math.inf), points_m.max(axis=0, initial=-math.inf)])


def _joined(passes: list[Pass]) -> Pass:
    marks, strips = zip((np.empty(0, MARK_DTYPE), np.empty(0, STRIP_DTYPE)), *passes, strict=True)
    return np.concatenate(marks), np.concatenate(strips)
