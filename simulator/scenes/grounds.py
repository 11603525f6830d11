"""What lies under the items."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from simulator.scenes.materials import Material
from simulator.scenes.textures import pattern
from wrackline.arrays import Floats

ROUGHNESS_GRAIN_M = 0.07
PATCH_GRAIN_M = 1.1


class Surface(Protocol):
    @property
    def materials(self) -> tuple[Material, ...]: ...

    def amounts(self, north_m: Floats, east_m: Floats, seed: int) -> list[Floats]:
        """How much of each material shows at a 2-D array of places. They add up to about 1."""


@dataclass(frozen=True)
class Ground:
    """One material, with patches of a second."""

    material: Material
    patches: Material | None = None
    roughness: float = 0.1  # the spread of brightness; at 0 a picture has no features

    @property
    def materials(self) -> tuple[Material, ...]:
        return (self.material, self.patches) if self.patches else (self.material,)

    def amounts(self, north_m: Floats, east_m: Floats, seed: int) -> list[Floats]:
        brightness = np.ones_like(north_m)
        if self.roughness:
            brightness += self.roughness * pattern(north_m, east_m, ROUGHNESS_GRAIN_M, seed).clip(-2.5, 2.5)
        if not self.patches:
            return [brightness]
        patch = (0.4 * pattern(north_m, east_m, PATCH_GRAIN_M, seed + 1) + 0.2).clip(0, 1) * brightness
        return [brightness - patch, patch]


@dataclass(frozen=True)
class Shore:
    """One surface south of a line that runs east, and another north of it."""

    south: Surface
    north: Surface
    north_m: float

    @property
    def materials(self) -> tuple[Material, ...]:
        return self.south.materials + self.north.materials

    def amounts(self, north_m: Floats, east_m: Floats, seed: int) -> list[Floats]:
        sides = ((self.south, north_m < self.north_m), (self.north, north_m >= self.north_m))
        return [amount * side for surface, side in sides for amount in surface.amounts(north_m, east_m, seed)]


@dataclass(frozen=True)
class Chequerboard:
    """Corners lie at whole multiples of `square_m`. The square north-east of the origin is of the first material."""

    materials: tuple[Material, Material]
    square_m: float = 0.5

    def amounts(self, north_m: Floats, east_m: Floats, seed: int) -> list[Floats]:
        second = (np.floor(north_m / self.square_m) + np.floor(east_m / self.square_m)) % 2
        return [1 - second, second]
