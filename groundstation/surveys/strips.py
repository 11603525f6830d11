"""The ground that a flight swept, as passes cut into short strips that know how densely their lines lie."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely

from wrackline.arrays import Floats, Records
from wrackline.detection.items import max_line_gap_m
from wrackline.geometry.earth import ned_axes, to_ecef, to_geodetic
from wrackline.geometry.footprints import ground_points, unlocated
from wrackline.link.messages import TrackPoint

STRIP_M = 1.0
STRAIGHT_WITHIN_M = 1.0  # a drone wanders this far from its leg without having turned
MAX_TURN_DEG = 50.0  # a pass that bends no more than this cannot come back over itself
MAX_TRACK_GAP_S = 3.0  # what happened in a longer silence is not known
TRACK_STEP_S = 1.0
SIZES_M = np.array([0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.07, 0.1, 0.13, 0.16, 0.2, 0.25, 0.3, 0.4, 0.5, 1, 2])

STRIP_DTYPE = np.dtype(
    [
        ("corners", "<f8", (4, 2)),  # longitude and latitude, in order around the strip
        ("pass_line", "<u4"),  # the first line of its pass
        ("line", "<u4"),
        ("flown_m", "<f8", 4),  # along the track, up to each corner; the first is on `line`
        ("pixel_m", "<f4"),
        ("width_sd", "<f4"),  # as a share, mostly from the height above the ground; NaN if the radio is all we have
        ("hit_share", "<f4", len(SIZES_M)),  # of items that reach SIZES_M along the track, those that a line crosses
    ]
)
_EDGES = np.array([-1.0, 1.0])


def strips_from_footprints(footprints: Records, samples: int) -> Records:
    """`footprints` has one record per line, unlocated where the ground was not searched."""
    lines = np.flatnonzero(np.isfinite(footprints["slant"]))
    parts = [np.empty(0, STRIP_DTYPE)]
    if len(lines) > 1:
        footprints = footprints[lines]
        camera = footprints["camera"] - footprints["camera"][0]
        flown_m = np.concatenate([[0], np.linalg.norm(np.diff(camera, axis=0), axis=1).cumsum()])
        north_east = ned_axes(*to_geodetic(footprints["camera"][:1])[:2])[0, :, :2]
        for part in _passes(camera @ north_east):
            parts.append(_cut(footprints[part], lines[part], flown_m[part], samples))
    return np.concatenate(parts)


def footprints_from_track(track: Sequence[TrackPoint], line_rate_hz: float) -> Records:
    """What the lines must have been, for a flight that is known only from the radio."""
    if len(track) < 2:
        return unlocated(0)
    time_s, lat_deg, lon_deg, yaw_deg, swath_m = np.array(
        [(each.time_s, each.lat_deg, each.lon_deg, each.yaw_deg, each.swath_m) for each in track]
    ).T
    north, east, down = ned_axes(lat_deg, lon_deg).transpose(2, 0, 1)
    yaw = np.radians(yaw_deg)[:, None]
    across = (east * np.cos(yaw) - north * np.sin(yaw)) * swath_m[:, None] / 2
    centre = to_ecef(lat_deg, lon_deg, np.zeros(len(track)))
    known = (np.diff(time_s) <= MAX_TRACK_GAP_S) & (swath_m[1:] > 0) & (swath_m[:-1] > 0)
    # A silence is given a bounded number of lines, so that one wild time cannot fill the memory.
    clock_s = np.concatenate([[0], np.diff(time_s).clip(max=60 * MAX_TRACK_GAP_S).cumsum()])
    place = np.interp(np.arange(0, clock_s[-1], 1 / line_rate_hz), clock_s, np.arange(len(track)))
    before = place.astype(int).clip(max=len(track) - 2)
    share = (place - before)[:, None]
    footprints = unlocated(len(place))
    for name, values in {"centre": centre, "camera": centre, "across": across, "down": down}.items():
        footprints[name] = values[before] * (1 - share) + values[before + 1] * share
    footprints["bend"], footprints["slant"] = 0, np.where(known[before], 0, math.nan)
    return footprints


def track_from_footprints(footprints: Records, stamps: Records) -> list[TrackPoint]:
    located = np.flatnonzero(np.isfinite(footprints["slant"]) & np.isfinite(stamps["time_s"]))
    _, firsts = np.unique(stamps["time_s"][located] // TRACK_STEP_S, return_index=True)
    chosen = np.union1d(located[firsts], located[-1:])
    port, starboard = ground_points(footprints[chosen], _EDGES).transpose(1, 0, 2)
    lat_deg, lon_deg, _ = to_geodetic((port + starboard) / 2)
    north_m, east_m, _ = np.einsum("ni,nij->jn", starboard - port, ned_axes(lat_deg, lon_deg))
    yaw_deg, swath_m = np.degrees(np.arctan2(-north_m, east_m)), np.hypot(north_m, east_m) * stamps["searching"][chosen]
    rows = np.column_stack([stamps["time_s"][chosen], lat_deg, lon_deg, yaw_deg, swath_m])
    return [TrackPoint(*row) for row in rows.tolist()]


def hit_share(strips: Records, size_m: Floats) -> Floats:
    """For each strip, the share of items of its `size_m` that a line crosses."""
    place = np.interp(size_m, SIZES_M, np.arange(len(SIZES_M)))
    below, rows = place.astype(int).clip(max=len(SIZES_M) - 2), np.arange(len(strips))
    lower, upper = strips["hit_share"][rows, below], strips["hit_share"][rows, below + 1]
    return np.asarray(lower + (place - below) * (upper - lower))


def _passes(path_m: Floats) -> Iterator[slice]:
    """Split a path (lines, 2) where it has turned. Each pass starts on the last line of the one before."""
    numbered = shapely.linestrings(np.column_stack([path_m, np.arange(len(path_m))]))
    simplified = shapely.simplify(numbered, STRAIGHT_WITHIN_M, preserve_topology=False)
    bends = shapely.get_coordinates(simplified, include_z=True)[:, 2].astype(int)
    start, course = 0, None
    for before, after in pairwise(bends):
        leg = complex(*(path_m[after] - path_m[before]))
        if course is None:
            course = leg
        elif abs(np.angle(leg * course.conjugate(), deg=True)) > MAX_TURN_DEG:
            yield slice(start, before + 1)
            start, course = before, leg
    yield slice(start, len(path_m))


def _cut(footprints: Records, lines: Records, flown_m: Floats, samples: int) -> Records:
    """The strips of one pass. Its lines are first put in order on the ground, which undoes hovering and pitching."""
    edges = ground_points(footprints, _EDGES)
    chords = edges[:, 1] - edges[:, 0]
    swath_m = np.linalg.norm(chords, axis=1)
    forward = np.cross(chords, footprints["down"]) / swath_m[:, None]
    steps_m = (np.diff(edges.mean(axis=1), axis=0) * (forward[1:] + forward[:-1]) / 2).sum(axis=1)
    along_m = np.concatenate([[0], steps_m.cumsum()])
    order = np.argsort(along_m, kind="stable")
    gaps_m, pixel_m = np.diff(along_m[order]), swath_m[order] / samples
    jumps_m = np.linalg.norm(np.diff(edges[order].mean(axis=1), axis=0), axis=1)
    joined = jumps_m <= max_line_gap_m(float(np.median(pixel_m)))

    # A gap that is too wide becomes a strip by itself, which is then dropped.
    is_first = np.diff(along_m[order][:-1] // STRIP_M, prepend=-math.inf) > 0
    firsts = np.flatnonzero(is_first | ~joined | ~np.roll(joined, 1))
    lasts = np.append(firsts[1:], len(gaps_m))
    length_m = np.add.reduceat(gaps_m, firsts)
    crossed_m = np.add.reduceat(np.minimum(gaps_m[:, None], SIZES_M), firsts)
    kept = joined[firsts] & (length_m > 0)
    first, last = order[firsts[kept]], order[lasts[kept]]

    strips = np.empty(len(first), STRIP_DTYPE)
    lat_deg, lon_deg, _ = to_geodetic(np.concatenate([edges[first], edges[last, ::-1]], axis=1))
    strips["corners"] = np.stack([lon_deg, lat_deg], axis=-1)
    strips["pass_line"], strips["line"] = lines[0], lines[first]
    strips["flown_m"] = flown_m[np.column_stack([first, first, last, last])]
    strips["pixel_m"] = pixel_m[firsts[kept]]
    strips["width_sd"] = footprints["spread_sd"][first]
    strips["hit_share"] = crossed_m[kept] / length_m[kept, None]
    return strips[np.argsort(strips["line"])]
