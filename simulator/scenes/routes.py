"""Where the aircraft is, and how it lies, at any moment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Floats

TURN_DEG_S = 90.0
CLIMB_M_S = 2.5
LEGS_M = 0.3  # the INS stands this high when the aircraft is on the ground
_WOBBLE_HZ = np.array([[0.31, 0.83], [0.23, 0.71], [0.13, 0.47]])  # roll, pitch, yaw
_WOBBLE_SHARES = np.array([[0.8, 0.2], [0.4, 0.1], [0.8, 0.2]])


class Waypoint(NamedTuple):
    time_s: float = 0.0
    north_m: float = 0.0
    east_m: float = 0.0
    up_m: float = 10.0  # above the scene's level ground
    yaw_deg: float = 0.0  # never wrapped, so that it can be interpolated
    airborne: float = 1.0  # 0 on the ground, where nothing wobbles


class Motion(NamedTuple):
    position_m: Floats  # (n, 3): north, east, down
    attitude_deg: Floats  # (n, 3): roll, pitch, yaw
    velocity_m_s: Floats  # (n, 3)


@dataclass(frozen=True, eq=False)
class Route:
    """Built step by step, as in `Route().fly_to(20, 0).hover(3)`. Past either end, the aircraft stays there."""

    waypoints: tuple[Waypoint, ...] = (Waypoint(),)
    wobble_deg: float = 2.0
    # Rows of time, roll, pitch and yaw that replace the route's own attitude; their first row is at 0 s.
    attitude_log: Floats | None = field(default=None, repr=False)

    @property
    def seconds(self) -> float:
        return self.waypoints[-1].time_s

    def fly_to(self, north_m: float, east_m: float, speed_m_s: float = 1.0) -> "Route":
        """Turn on the spot, then fly straight."""
        last = self.waypoints[-1]
        ahead_m, aside_m = north_m - last.north_m, east_m - last.east_m
        if not (ahead_m or aside_m):
            return self
        turn_deg = (math.degrees(math.atan2(aside_m, ahead_m)) - last.yaw_deg + 180) % 360 - 180
        turned = self._then(abs(turn_deg) / TURN_DEG_S, yaw_deg=last.yaw_deg + turn_deg)
        return turned._then(math.hypot(ahead_m, aside_m) / speed_m_s, north_m=north_m, east_m=east_m)

    def hover(self, seconds: float) -> "Route":
        return self._then(seconds)

    def climb_to(self, up_m: float) -> "Route":
        return self._then(abs(up_m - self.waypoints[-1].up_m) / CLIMB_M_S, up_m=up_m, airborne=1)

    def land(self, surface_m: float = 0.0) -> "Route":
        up_m = surface_m + LEGS_M
        return self._then(abs(up_m - self.waypoints[-1].up_m) / CLIMB_M_S, up_m=up_m, airborne=0)

    def at(self, times_s: Floats) -> Motion:
        times, *columns = self._table
        north, east, up, yaw, airborne = (np.interp(times_s, times, column) for column in columns)
        if self.attitude_log is None:
            waves = np.sin(2 * np.pi * _WOBBLE_HZ * times_s[:, None, None] + _WOBBLE_HZ * 40)
            attitude = (waves * _WOBBLE_SHARES).sum(axis=2) * (self.wobble_deg * airborne)[:, None]
            attitude[:, 2] += yaw
        else:
            attitude = np.stack([np.interp(times_s, self._log[0], angles) for angles in self._log[1:]], axis=1)
        attitude[:, 2] = (attitude[:, 2] + 180) % 360 - 180
        velocity = self._velocities[np.searchsorted(times, times_s, side="right")]
        return Motion(np.stack([north, east, -up], axis=1), attitude, velocity)

    def _then(self, seconds: float, **changes: float) -> "Route":
        if seconds <= 0:
            return self
        step = self.waypoints[-1]._replace(time_s=self.seconds + seconds, **changes)
        return replace(self, waypoints=(*self.waypoints, step))

    @cached_property
    def _table(self) -> Floats:
        return np.array(self.waypoints, float).T.copy()

    @cached_property
    def _velocities(self) -> Floats:
        steps = np.diff(self._table[:4])
        return np.pad((steps[1:] / steps[0]).T * [1, 1, -1], ((1, 1), (0, 0)))

    @cached_property
    def _log(self) -> Floats:
        assert self.attitude_log is not None
        times_s, roll, pitch, yaw = self.attitude_log.T
        return np.array([times_s - times_s[0], roll, pitch, np.unwrap(yaw, period=360)])


def straight(
    seconds: float = 20.0,
    speed_m_s: float = 1.0,
    height_m: float = 10.0,
    heading_deg: float = 0.0,
    wobble_deg: float = 2.0,
) -> Route:
    """From above the origin, already in the air."""
    distance_m, heading = seconds * speed_m_s, math.radians(heading_deg)
    start = Waypoint(up_m=height_m, yaw_deg=heading_deg)
    end = start._replace(time_s=seconds, north_m=distance_m * math.cos(heading), east_m=distance_m * math.sin(heading))
    return Route((start, end), wobble_deg)


def lawnmower(
    passes: int = 2, length_m: float = 20.0, spacing_m: float = 3.0, speed_m_s: float = 1.0, height_m: float = 10.0
) -> Route:
    """North from the origin and back, each pass further east. With no spacing, they cover the same ground."""
    route = Route((Waypoint(up_m=height_m),))
    for index in range(passes):
        start_m, end_m = (length_m, 0.0) if index % 2 else (0.0, length_m)
        route = route.fly_to(start_m, index * spacing_m, speed_m_s).fly_to(end_m, index * spacing_m, speed_m_s)
    return route


def crossing_passes(
    reach_m: float = 3.0, speeds_m_s: Sequence[float] = (1.0, 3.0), height_m: float = 10.0, aside_m: float = 0.0
) -> Route:
    """Northwards, southwards, eastwards and westwards, at each speed.

    The origin passes `aside_m` to port in the first round, to starboard in the next, and so on.
    """
    route = Route((Waypoint(north_m=-reach_m, east_m=aside_m, up_m=height_m),))
    for index, speed_m_s in enumerate(speeds_m_s):
        for heading in (1, -1, 1j, -1j):  # north is real, and east imaginary
            start, end = (heading * complex(ahead_m, aside_m * (-1) ** index) for ahead_m in (-reach_m, reach_m))
            route = route.fly_to(start.real, start.imag, max(speeds_m_s)).fly_to(end.real, end.imag, speed_m_s)
    return route


def sortie(
    length_m: float = 15.0, speed_m_s: float = 2.0, height_m: float = 10.0, bank_m: float = 0.0, wait_s: float = 5.0
) -> Route:
    """Wait on the ground at the origin, take off, fly north and back on a parallel line, land and wait."""
    route = Route((Waypoint(up_m=bank_m + LEGS_M, airborne=0),)).hover(wait_s).climb_to(height_m)
    for north_m, east_m in ((length_m, 0), (length_m, 4), (0, 4), (0, 0)):
        route = route.fly_to(north_m, east_m, speed_m_s)
    return route.land(bank_m).hover(wait_s)
