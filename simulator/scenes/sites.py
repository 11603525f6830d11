"""Ready-made scenes. Each seed gives another site, with its own sun, ground and objects."""

from collections.abc import Sequence

import numpy as np

from simulator.scenes.grounds import Ground
from simulator.scenes.items import Item, Scatter
from simulator.scenes.light import DARKNESS, Light, sun
from simulator.scenes.materials import Material, material
from simulator.scenes.scene import Scene, uniform
from wrackline.classes import BACKGROUND
from wrackline.errors import UnsuitableInputError

POLYMERS = ("PET", "PE", "PVC", "PP", "PS")
NON_PLASTICS = ("wood", "seaweed", "paper", "shell", "glass", "metal")
VARIANTS = 3  # of each material on one site
TILE_PLACE_M = (1.0, -0.8)  # north and east of the white reference that every site has
GREENHOUSE_M = (100.0, 6.0)  # length and width
GREENHOUSE_START_M = 4.0
_GROUNDS = {
    "beach": ("sand", "wet sand", 0.09),
    "grass": ("grass", "dry grass", 0.16),
    "water": ("water", None, 0.0),
    "greenhouse": ("soil", "dry grass", 0.12),
    "clean": ("sand", "wet sand", 0.09),
}
_PAINTS = ((240, 240, 240), (40, 90, 200), (210, 45, 40), (235, 200, 40), (40, 160, 80), (240, 130, 30))


def make_scene(name: str = "beach", seed: int = 0, library: Sequence[Material] = ()) -> Scene:
    """An endless site. The library's plastics, non-plastics and backgrounds each replace the built-in ones."""
    if name not in _GROUNDS:
        raise UnsuitableInputError(f"The simulator has no scene {name!r}; it has {', '.join(_GROUNDS)}.")
    random = np.random.default_rng([seed, list(_GROUNDS).index(name)])
    layout = int(random.integers(2**16))
    light = sun(random.uniform(0.65, 1.0), random.uniform(0.7, 1.4), random.uniform(0.1, 0.4))
    plastics = [each for each in library if each.is_plastic] or _variants(POLYMERS, random)
    plastics = [each.painted(_PAINTS[random.integers(len(_PAINTS))]) for each in plastics]
    others = [each for each in library if not each.is_plastic and each.label != BACKGROUND]
    others = others or _variants(("wood", "seaweed") if name == "water" else NON_PLASTICS, random)

    main, patches, roughness = _GROUNDS[name]
    ground = Ground(_variant(main, random), _variant(patches, random) if patches else None, roughness)
    if (backgrounds := [each for each in library if each.label == BACKGROUND]) and name != "water":
        first, second = (backgrounds[index] for index in random.integers(len(backgrounds), size=2))
        ground = Ground(first.painted(ground.materials[0].colour), second.painted(ground.materials[1].colour))

    items: tuple[Item, ...] = (Item(material("tile"), *TILE_PLACE_M, 0.4, 0.4),)
    if name == "greenhouse":
        length_m, width_m = GREENHOUSE_M
        film = material("PE", random.uniform(0.5, 0.8), 0.8)
        items += (Item(film, GREENHOUSE_START_M + length_m / 2, 0, length_m, width_m),)
    if name in ("clean", "greenhouse"):
        scatter = Scatter(tuple(others), 0.25, seed=layout)
    else:
        # About two plastics to one other thing, however many of each there are to choose from.
        mixed = plastics * max(1, round(2 * len(others) / len(plastics)))
        mixed += others * max(1, round(len(plastics) / len(others) / 2))
        scatter = Scatter(tuple(mixed), 0.12 if name == "water" else 0.25, seed=layout)
    return Scene(ground, items, scatter, light, shadows=name != "water", seed=layout)


def wrack_line(
    length_m: float, spacing_m: float = 0.5, size_m: float = 0.18, east_m: float = 0.0, seed: int = 0
) -> tuple[Item, ...]:
    """Plastic items in a ragged row that runs north from 2 m, their centres at least `spacing_m` apart."""
    random = np.random.default_rng(seed)
    plastics = _variants(POLYMERS, random)
    return tuple(
        Item(plastics[random.integers(len(plastics))], north_m, east_m + random.uniform(-0.3, 0.3), size_m, size_m)
        for north_m in np.arange(2, 2 + length_m, spacing_m).tolist()
    )


def white_tile(light: Light | None = None) -> Scene:
    return uniform(material("tile"), light or sun())


def capped_lens() -> Scene:
    return uniform(material("black"), DARKNESS)


def _variant(name: str, random: np.random.Generator) -> Material:
    return material(name, round(random.uniform(0.7, 1.4), 2), round(random.uniform(0.75, 1.1), 2))


def _variants(names: Sequence[str], random: np.random.Generator) -> list[Material]:
    return [_variant(name, random) for name in names for _ in range(VARIANTS)]
