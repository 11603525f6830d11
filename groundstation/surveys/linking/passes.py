"""A flight's sightings and strips, split into passes and laid on the survey's plane."""

from collections.abc import Iterator, Sequence

import numpy as np

from groundstation.plane import Plane
from groundstation.store.values import Sighting
from groundstation.surveys.strips import STRIP_DTYPE
from wrackline.arrays import Records
from wrackline.classes import POLYMER_CODES
from wrackline.colours import COLOUR_NAMES

MARK_DTYPE = np.dtype(
    [
        ("point_m", "f8", 2),
        ("error_m", "f8"),
        ("length_m", "f8"),
        ("polymer", "i8"),  # as detected, so that a correction on one pass does not hide the twin on another
        ("colour", "i8"),  # 0 if unknown
        ("flight", "i8"),
        ("flown_m", "f8"),
        ("sighting", "i8"),  # its place in the survey's list
    ]
)

_COLOUR_CODES: dict[str | None, int] = {name: code for code, name in enumerate(COLOUR_NAMES, 1)}

Pass = tuple[Records, Records]  # MARK_DTYPE; STRIP_DTYPE with corners in metres


def split_passes(
    sightings: Sequence[Sighting], first_sighting: int, flight: int, strips: Records, plane: Plane
) -> Iterator[Pass]:
    """The passes of one flight, in order. Sightings without a position are in none."""
    located = [(number, each.alert) for number, each in enumerate(sightings, first_sighting)]
    located = [(number, alert) for number, alert in located if alert.lat_deg is not None]
    rows = [
        (
            (a.lon_deg, a.lat_deg),
            a.error_m or 0,
            a.length_m or 0,
            POLYMER_CODES[a.polymer],
            _COLOUR_CODES.get(a.colour, 0),
            flight,
            0,
            number,
        )
        for number, a in located
    ]
    marks, lines = np.array(rows, MARK_DTYPE), np.array([alert.line for _, alert in located])
    marks["point_m"] = plane.to_metres(marks["point_m"])
    if not len(strips):
        yield marks, np.empty(0, STRIP_DTYPE)
        return
    strips = strips.copy()
    strips["corners"] = plane.to_metres(strips["corners"])
    marks["flown_m"] = np.interp(lines, strips["line"], strips["flown_m"][:, 0])
    starts = np.unique(strips["pass_line"])
    numbers = np.searchsorted(starts[1:], lines, side="right")
    for number, start in enumerate(starts):
        yield marks[numbers == number], strips[strips["pass_line"] == start]
