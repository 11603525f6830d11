"""Things lying on the ground: placed one by one, or scattered without end."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simulator.scenes.materials import Material
from wrackline.arrays import Bools, Floats

SLOT_M = 1.0  # scattered items keep to squares of this side, so they never touch
SLOTS_PER_CELL = 4  # along each side


@dataclass(frozen=True)
class Item:
    material: Material
    north_m: float
    east_m: float
    length_m: float = 0.3
    width_m: float = 0.12
    heading_deg: float = 0.0  # of its length
    oval: bool = False

    @property
    def area_m2(self) -> float:
        return self.length_m * self.width_m * (math.pi / 4 if self.oval else 1)

    @property
    def reach_m(self) -> float:
        return math.hypot(self.length_m, self.width_m) / 2

    def covers(self, north_m: Floats, east_m: Floats, margin_m: float = 0.0) -> Bools:
        cos, sin = math.cos(math.radians(self.heading_deg)), math.sin(math.radians(self.heading_deg))
        north_m, east_m = north_m - self.north_m, east_m - self.east_m
        along = (north_m * cos + east_m * sin) / (self.length_m / 2 + margin_m)
        across = (east_m * cos - north_m * sin) / (self.width_m / 2 + margin_m)
        return np.asarray(along**2 + across**2 <= 1 if self.oval else np.maximum(abs(along), abs(across)) <= 1)


@dataclass(frozen=True, eq=False)
class Scatter:
    """Items at random, the same whenever a place is seen again."""

    materials: tuple[Material, ...]
    per_m2: float = 0.2  # at most 1
    length_m: tuple[float, float] = (0.2, 0.5)  # shortest and longest; under SLOT_M
    seed: int = 0

    def within(self, south_west: Floats, north_east: Floats) -> Iterator[Item]:
        (south, west), (north, east) = np.floor(np.array([south_west, north_east]) / (SLOT_M * SLOTS_PER_CELL))
        for row in range(int(south), int(north) + 1):
            for column in range(int(west), int(east) + 1):
                yield from _cell(self, row, column)


@lru_cache(maxsize=256)
def _cell(scatter: Scatter, row: int, column: int) -> list[Item]:
    random = np.random.default_rng([scatter.seed, row % 2**32, column % 2**32])
    items = []
    for slot in np.argwhere(random.random((SLOTS_PER_CELL, SLOTS_PER_CELL)) < scatter.per_m2 * SLOT_M**2):
        length_m = random.uniform(*scatter.length_m)
        width_m = length_m * random.uniform(0.4, 0.8)
        play_m = max(0.4 * SLOT_M - math.hypot(length_m, width_m) / 2, 0)
        place = (np.array([row, column]) * SLOTS_PER_CELL + slot + 0.5) * SLOT_M + random.uniform(-play_m, play_m, 2)
        chosen = scatter.materials[random.integers(len(scatter.materials))]
        north_m, east_m = place.tolist()
        items.append(Item(chosen, north_m, east_m, length_m, width_m, random.uniform(0, 180), random.random() < 0.6))
    return items
