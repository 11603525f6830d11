"""Splitting a route into flights that each fit one battery, with the way out and back."""

import math
from dataclasses import dataclass

import numpy as np

from groundstation.planning.sampling import Sampling
from wrackline.arrays import Floats
from wrackline.errors import UnsuitableInputError

# A heavy multirotor on an autopilot's default settings.
TRANSIT_M_S = 5.0
CLIMB_M_S = 1.5
DESCENT_M_S = 0.7  # with the slow last metres
RETURN_HEIGHT_M = 30.0  # it climbs to this to come home: PX4's default for a multirotor, and twice ArduPilot's
ACCELERATION_M_S2 = 1.0
HOLD_S = 2.0  # at each end of a pass, so that the corner is not cut and the aircraft has turned before it goes on
MIN_PIECE_S = 10.0  # a pass is not begun for less
MAX_FLIGHTS = 200


@dataclass(frozen=True)
class Flight:
    launch: Floats  # (east, north)
    passes: Floats  # (n, 2 ends, 2)
    seconds: float  # from take-off to landing


def stop_s(speed_m_s: float) -> float:
    """The time lost at one waypoint."""
    return HOLD_S + speed_m_s / ACCELERATION_M_S2


def split_by_battery(passes: Floats, sampling: Sampling, battery_s: float, home: Floats | None) -> list[Flight]:
    """Without a home, each flight is launched where its first pass begins."""
    waiting, flights = list(passes[::-1]), list[Flight]()
    while waiting:
        if len(flights) == MAX_FLIGHTS:
            raise UnsuitableInputError(f"it takes more than {MAX_FLIGHTS} flights; plan a part, or for larger items")
        flights.append(_fill(waiting, waiting[-1][0] if home is None else home, sampling, battery_s))
    return flights


def _fill(waiting: list[Floats], launch: Floats, sampling: Sampling, battery_s: float) -> Flight:
    """Take passes off the end of `waiting`. One that does not fit is cut, and the rest put back."""
    speed_m_s, top_m = sampling.speed_m_s, max(sampling.height_m, RETURN_HEIGHT_M)
    spent_s = top_m / CLIMB_M_S + top_m / DESCENT_M_S + stop_s(TRANSIT_M_S)
    flown: list[Floats] = []
    while waiting:
        start, end = waiting[-1]
        hop_s = math.dist(flown[-1][1], start) / speed_m_s if flown else _transit_s(launch, start)
        begun_s = spent_s + hop_s + 2 * stop_s(speed_m_s)
        length_m = math.dist(start, end)
        whole = begun_s + length_m / speed_m_s + _transit_s(launch, end) <= battery_s
        if not whole:
            # Each metre along the pass may also be a metre further from home.
            reach_m = (battery_s - begun_s - _transit_s(launch, start)) / (1 / speed_m_s + 1 / TRANSIT_M_S)
            if reach_m < MIN_PIECE_S * speed_m_s:
                break
            end, length_m = start + (end - start) * reach_m / length_m, reach_m
        rest = np.array([end, waiting.pop()[1]])
        flown.append(np.array([start, end]))
        spent_s = begun_s + length_m / speed_m_s
        if not whole:
            waiting.append(rest)
    if not flown:
        away_m = math.dist(launch, waiting[-1][0])
        reach = f"to fly {away_m:.0f} m from the home point" if away_m else "to take off"
        raise UnsuitableInputError(f"a battery of {battery_s / 60:g} minutes is too short {reach}, search and return")
    return Flight(launch, _rejoined(flown), spent_s + _transit_s(launch, flown[-1][1]))


def _transit_s(launch: Floats, place: Floats) -> float:
    return math.dist(launch, place) / TRANSIT_M_S


def _rejoined(pieces: list[Floats]) -> Floats:
    """A cut pass is taken up again at once if it led towards home; that needs no waypoint."""
    passes = pieces[:1]
    for piece in pieces[1:]:
        if np.array_equal(piece[0], passes[-1][1]):
            passes[-1] = np.array([passes[-1][0], piece[1]])
        else:
            passes.append(piece)
    return np.array(passes)
