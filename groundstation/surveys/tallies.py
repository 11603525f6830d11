"""A survey's numbers: counts and densities by polymer, class and size, and against another survey."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from groundstation.surveys.coverage import SDS_PER_MARGIN
from groundstation.surveys.items import Item
from groundstation.surveys.survey import Survey
from wrackline.classes import POLYMER_NAMES

M2_PER_HECTARE = 10_000
SIZE_LIMITS_CM = (2.5, 5, 10, 20, 50)
SIZE_CLASSES = (
    f"under {SIZE_LIMITS_CM[0]} cm",
    *(f"{low} to {high} cm" for low, high in pairwise(SIZE_LIMITS_CM)),
    f"{SIZE_LIMITS_CM[-1]} cm or more",
)
UNKNOWN_SIZE = "unknown"
MIN_GROUND_M2 = 1.0  # less gives no density worth printing


@dataclass(frozen=True)
class Tally:
    items: int
    area_m2: float  # of the plastic
    estimated_items: float  # on the swept ground, with those that lay between the lines
    per_hectare: float | None
    per_hectare_margin: float | None  # two standard deviations, were the litter strewn at random


@dataclass(frozen=True)
class Change:
    """Between two surveys of a site, on the ground that both swept."""

    since: str
    shared_m2: float
    before: dict[str, Tally]  # "all", and by polymer
    after: dict[str, Tally]
    beyond_chance: bool  # and beyond the margins of the two areas


def tally(items: Sequence[Item], swept_m2: float) -> Tally:
    weights = np.array([item.weight for item in items])
    estimate, margin = float(weights.sum()), SDS_PER_MARGIN * math.sqrt(weights @ weights)
    per_hectare, per_hectare_margin = (
        round(each / swept_m2 * M2_PER_HECTARE, 1) if swept_m2 >= MIN_GROUND_M2 else None for each in (estimate, margin)
    )
    area_m2 = math.fsum(item.alert.area_m2 or 0 for item in items)
    return Tally(len(items), round(area_m2, 4), round(estimate, 1), per_hectare, per_hectare_margin)


def tally_by(
    items: Iterable[Item], swept_m2: float, name_of: Callable[[Item], str], order: Iterable[str] = ()
) -> dict[str, Tally]:
    """The names in `order` come first, even without items; the others follow, commonest first."""
    groups = defaultdict(list)
    for item in items:
        groups[name_of(item)].append(item)
    names = dict.fromkeys([*order, *sorted(groups, key=lambda name: (-len(groups[name]), name))])
    return {name: tally(groups[name], swept_m2) for name in names}


def by_polymer(items: Iterable[Item], swept_m2: float) -> dict[str, Tally]:
    return tally_by(items, swept_m2, lambda item: item.polymer, POLYMER_NAMES.values())


def size_class(item: Item) -> str:
    length_m = item.alert.length_m
    return UNKNOWN_SIZE if length_m is None else SIZE_CLASSES[bisect_right(SIZE_LIMITS_CM, round(length_m * 100, 3))]


def change_between(before: Survey, after: Survey) -> Change | None:
    """None if they share no ground."""
    tallies, areas_m2, margins = [], [], []
    for survey, other in ((before, after), (after, before)):
        probes, points = (
            other.coverage.covers(other.plane.to_metres(survey.plane.to_degrees(each)))
            for each in (survey.coverage.probes_m, survey.points_m)
        )
        areas_m2.append(float(survey.coverage.probe_m2[probes].sum()))
        items = survey.keeping(points.tolist()).items
        total = tally(items, areas_m2[-1])
        tallies.append({"all": total, **by_polymer(items, areas_m2[-1])})
        margins += [total.per_hectare_margin or 0, (total.per_hectare or 0) * (survey.coverage.margin_share or 0)]
    if min(areas_m2) < MIN_GROUND_M2:
        return None
    earlier, later = tallies
    difference = (later["all"].per_hectare or 0) - (earlier["all"].per_hectare or 0)
    return Change(before.name, round(min(areas_m2), 1), earlier, later, abs(difference) > math.hypot(*margins))
