"""A site: level ground, the items on it and the light, in metres north and east of an origin."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from pyproj import Geod

from simulator.scenes.grounds import Ground, Surface
from simulator.scenes.items import Item, Scatter
from simulator.scenes.light import Light, sun
from simulator.scenes.materials import Material, material
from simulator.scenes.textures import pattern
from wrackline.arrays import Array, Floats

SHADOW_GRAIN_M = 2.3
BANK_RADIUS_M = 3.0
_EARTH = Geod(ellps="WGS84")


@dataclass(frozen=True)
class View:
    """What a 2-D array of rays meets."""

    ground: list[Floats]  # the amount of each of the ground's materials; 0 under an item
    items: list[Item]  # those near enough to be met
    item_index: Array  # into `items`; -1 on bare ground
    sunlit: Floats  # 0 in shadow, 1 in the open


@dataclass(frozen=True)
class Scene:
    ground: Surface = field(default_factory=lambda: Ground(material("sand")))
    items: tuple[Item, ...] = ()  # later ones lie on top
    scatter: Scatter | None = None
    light: Light = field(default_factory=sun)
    shadows: bool = False
    bank_m: float = 0.0  # the ground within BANK_RADIUS_M of the origin is this much higher
    lat_deg: float = 40.7
    lon_deg: float = 8.5
    ground_m: float = 48.0  # above the ellipsoid
    seed: int = 0

    def to_lat_lon(self, north_m: Floats, east_m: Floats) -> tuple[Floats, Floats]:
        origin = [np.full(np.shape(north_m), degrees) for degrees in (self.lon_deg, self.lat_deg)]
        bearing_deg = np.degrees(np.arctan2(east_m, north_m))
        lon_deg, lat_deg, _ = _EARTH.fwd(origin[0], origin[1], bearing_deg, np.hypot(north_m, east_m))
        return lat_deg, lon_deg

    def to_north_east(self, lat_deg: Floats, lon_deg: Floats) -> tuple[Floats, Floats]:
        origin = [np.full(np.shape(lat_deg), degrees) for degrees in (self.lon_deg, self.lat_deg)]
        bearing_deg, _, distance_m = _EARTH.inv(origin[0], origin[1], lon_deg, lat_deg)
        return distance_m * np.cos(np.radians(bearing_deg)), distance_m * np.sin(np.radians(bearing_deg))

    def surface_m(self, north_m: Floats, east_m: Floats) -> Floats:
        """Height above the level ground."""
        return np.where(np.hypot(north_m, east_m) < BANK_RADIUS_M, self.bank_m, 0.0)

    def look(self, north_m: Floats, east_m: Floats) -> View:
        """Each row of the two arrays must run straight over the ground, as a slit or a picture's row does."""
        item_index = np.full(north_m.shape, -1, np.int16)
        items: list[Item] = []
        for item, rows in self._items_near(north_m, east_m):
            part = item_index[rows]
            part[item.covers(north_m[rows], east_m[rows])] = len(items)
            items.append(item)
        north_m, east_m = north_m.astype(np.float32, copy=False), east_m.astype(np.float32, copy=False)
        ground = self.ground.amounts(north_m, east_m, self.seed)
        if items:
            ground = [amount * (item_index < 0) for amount in ground]
        sunlit = np.ones_like(north_m)
        if self.shadows:
            sunlit = (5 - 3.5 * pattern(north_m, east_m, SHADOW_GRAIN_M, self.seed + 2)).clip(0, 1)
        return View(ground, items, item_index, sunlit)

    def _items_near(self, north_m: Floats, east_m: Floats) -> Iterator[tuple[Item, slice]]:
        """Items that the rows may cross or step over, each with those rows."""
        first, last = (np.stack([north_m[:, end], east_m[:, end]], axis=1).astype(float) for end in (0, -1))
        low, high = np.minimum(first, last).min(axis=0), np.maximum(first, last).max(axis=0)
        centres, reaches_m = self._bounds
        inside = ((centres + reaches_m >= low) & (centres - reaches_m <= high)).all(axis=1)
        candidates = [item for item in self.scatter.within(low, high) if self._has_room(item)] if self.scatter else []
        candidates += [self.items[index] for index in np.flatnonzero(inside)]
        along = last - first
        normal = along[:, ::-1] * [1, -1] / np.hypot(*along.T).clip(min=1e-9)[:, None]
        offset_m = (first * normal).sum(axis=1)
        for item in candidates:
            centre, reach_m = np.array([item.north_m, item.east_m]), item.reach_m
            if (centre + reach_m >= low).all() and (centre - reach_m <= high).all():
                rows = np.flatnonzero(np.abs(normal @ centre - offset_m) <= reach_m)
                yield item, slice(rows[0], rows[-1] + 1) if len(rows) else slice(0, 0)

    def _has_room(self, scattered: Item) -> bool:
        """Scattered items keep clear of the placed ones."""
        centres, reaches_m = self._bounds
        north_m, east_m, margin_m = scattered.north_m, scattered.east_m, scattered.reach_m
        near = np.hypot(centres[:, 0] - north_m, centres[:, 1] - east_m) <= reaches_m[:, 0] + 2 * margin_m
        place = np.array(north_m), np.array(east_m)
        return not any(self.items[index].covers(*place, margin_m) for index in np.flatnonzero(near))

    @cached_property
    def _bounds(self) -> tuple[Floats, Floats]:
        table = np.array([(item.north_m, item.east_m, item.reach_m) for item in self.items]).reshape(-1, 3)
        return table[:, :2], table[:, 2:]


def uniform(surface: Material, light: Light) -> Scene:
    """One material that fills the view, as a tile does on the bench."""
    return Scene(Ground(surface, roughness=0), light=light)
