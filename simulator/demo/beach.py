"""The demo's site: a beach with the sea to the north, and litter along the last high tide."""

from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin

from simulator.scenes.grounds import Ground
from simulator.scenes.items import Item
from simulator.scenes.materials import Material, material
from simulator.scenes.navigation import RTK
from simulator.scenes.routes import Route, Waypoint
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from wrackline.arrays import Floats

PASS_M = 18.6  # the first begins on bare sand, a second short of an item
PASSES_NORTH_M = (-3.4, 0.0, 3.4)
HEIGHT_M, SPEED_M_S = 13.3, 2.0  # what `wrackline plan` chooses for 20 cm items
WET_SAND_NORTH_M, SEA_NORTH_M = 2.5, 7.0
REACH_M = 32.0  # of the beach and its photograph, from the middle of the survey
PHOTOGRAPH_PIXEL_M = 0.0625

_LITTER = (
    material("PET").painted((190, 220, 235)),
    material("PET").painted((60, 160, 100)),
    material("PE").painted((240, 240, 240)),
    material("PE").painted((40, 90, 200)),
    material("PP").painted((210, 45, 40)),
    material("PP").painted((235, 200, 40)),
    material("PS").painted((250, 250, 250)),
    material("PVC").painted((240, 130, 30)),
)
_NATURAL = tuple(map(material, ("seaweed", "seaweed", "seaweed", "wood", "shell")))


class _Foreshore:
    """Dry sand, wet sand, shallows and sea, fading into each other along a winding line."""

    materials = (
        material("sand").painted((226, 208, 168)),
        material("wet sand").painted((186, 164, 126)),
        material("water").painted((120, 178, 182)),
        material("water").painted((44, 110, 142)),
    )

    def amounts(self, north_m: Floats, east_m: Floats, seed: int) -> list[Floats]:
        seaward_m = north_m - 0.9 * np.sin(east_m / 5) - 0.25 * np.sin(east_m / 1.7)
        wet = ((seaward_m - WET_SAND_NORTH_M) / 2).clip(0, 1)
        flooded = ((seaward_m - SEA_NORTH_M) / 0.3).clip(0, 1)
        deep = ((seaward_m - SEA_NORTH_M) / 8).clip(0, 1) * flooded
        [grain] = Ground(self.materials[0], roughness=0.02).amounts(north_m, east_m, seed)
        return [(1 - wet) * grain, (wet - flooded) * grain, flooded - deep, deep]


def demo_survey() -> Simulation:
    start = Waypoint(north_m=PASSES_NORTH_M[0], east_m=-PASS_M / 2, up_m=HEIGHT_M, yaw_deg=90)
    route = Route((start,), wobble_deg=1.0)
    for index, north_m in enumerate(PASSES_NORTH_M):
        end_m = PASS_M / 2 * (-1) ** index
        route = route.fly_to(north_m, -end_m, SPEED_M_S).fly_to(north_m, end_m, SPEED_M_S)
    return Simulation(Scene(_Foreshore(), _items()), route, navigation=RTK)


def write_photograph(scene: Scene, path: Path) -> None:
    """The site from above, in place of the map that an operator would bring."""
    places_m = np.arange(-REACH_M, REACH_M, PHOTOGRAPH_PIXEL_M, dtype=np.float32) + PHOTOGRAPH_PIXEL_M / 2
    east_m, north_m = np.meshgrid(places_m, -places_m)
    view = scene.look(north_m, east_m)
    colours = np.tensordot(np.array([each.colour for each in scene.ground.materials], np.float32).T, view.ground, 1)
    covered = view.item_index >= 0
    colours[:, covered] = np.array([item.material.colour for item in view.items])[view.item_index[covered]].T
    crs = f"+proj=aeqd +lat_0={scene.lat_deg} +lon_0={scene.lon_deg} +datum=WGS84"
    transform = from_origin(-REACH_M, REACH_M, PHOTOGRAPH_PIXEL_M, PHOTOGRAPH_PIXEL_M)
    with rasterio.open(path, "w", "GTiff", *east_m.shape, 3, crs, transform, "uint8", photometric="rgb") as raster:
        raster.write(colours.clip(0, 255).astype(np.uint8))


def _items() -> tuple[Item, ...]:
    """Weed and driftwood along the wrack line, plastic among them, and some more blown over the beach."""
    random = np.random.default_rng(4)

    def row(
        materials: tuple[Material, ...], step_m: float, north_m: float, spread_m: float, wave_m: float = 0.0
    ) -> list[Item]:
        items = []
        for east_m in np.arange(-REACH_M, REACH_M, step_m).tolist():
            east_m += random.uniform(-0.2, 0.2) * step_m
            place_m = north_m + wave_m * np.sin(east_m / 3) + random.uniform(-spread_m, spread_m)
            length_m, width_m = random.uniform(0.3, 0.55), random.uniform(0.2, 0.3)
            chosen = materials[random.integers(len(materials))]
            items.append(Item(chosen, place_m, east_m, length_m, width_m, random.uniform(0, 180), oval=True))
        return items

    wrack = row(_NATURAL, 0.25, 0, 0.35, 0.7) + row(_LITTER, 1.3, 0, 0.6, 0.7)
    return (*wrack, *row(_LITTER, 2.4, -3.8, 1.3), *row(_LITTER, 4.0, 3.8, 1.2))
