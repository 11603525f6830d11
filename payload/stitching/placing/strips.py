"""Places lines by the motion between RGB pictures (Balsi, Moroni and Bouchelaghem 2025, section 2.1)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

import numpy as np
from scipy.interpolate import PchipInterpolator

from payload.stitching.pictures import Pictures
from payload.stitching.placing.odometry import camera_path, path_views
from payload.stitching.placing.registration import WORKING_WIDTH_PX, Features, find_features, register, slit_frame
from payload.stitching.placing.swaths import Swaths
from wrackline.arrays import Floats
from wrackline.detection.items import max_line_gap_m
from wrackline.detection.window import TYPICAL_PIXEL_M
from wrackline.formats.recordings import Recording
from wrackline.workers import Workers

ASSUMED_HEIGHT_M = 10.0  # the paper's, and the height of TYPICAL_PIXEL_M
PAIRS_PER_TASK = 16
MAX_LISTED_GAPS = 5


def place_by_pictures(recording: Recording, pictures: Pictures, height_m: float | None, workers: Workers) -> Swaths:
    """Strips side by side in local coordinates, each starting with forward at the top; there may be none."""
    samples, mount = len(range(*recording.profile.slit)), recording.profile.mount
    half_swath = (
        math.tan(math.radians(mount.fov_deg) / 2) if mount else TYPICAL_PIXEL_M * samples / 2 / ASSUMED_HEIGHT_M
    )
    height_m = height_m or ASSUMED_HEIGHT_M
    searched = recording.stamps(range(recording.lines))["searching"]

    tasks = [
        range(first, min(first + PAIRS_PER_TASK + 1, len(pictures)))
        for first in range(0, len(pictures), PAIRS_PER_TASK)
    ]
    motions = [motion for part in workers.map(partial(_motions, pictures), tasks) for motion in part]
    strips: list[Swaths] = []
    gaps: list[str] = []
    for first, stop, steps in _runs(motions):
        times_s, line_times_s = pictures.times_s[first:stop], pictures.line_times_s
        lines = np.flatnonzero(searched & (line_times_s >= times_s[0]) & (line_times_s < times_s[-1]))
        if len(lines) and not steps:
            gaps.append(f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else str(lines[0]))
        elif strips and not steps and searched[strips[-1].lines[-1] + 1 :][:1].any():
            gaps.append(str(strips[-1].lines[-1] + 1))  # between two lines
        elif len(lines):
            path = PchipInterpolator(times_s, camera_path(np.array(steps), half_swath))(line_times_s[lines])
            strips.append(Swaths(lines, path_views(path, half_swath, height_m), samples))
    if not strips:
        return Swaths(np.empty(0, int), np.empty((0, 3, 3)), samples)

    notes = [
        "The lines were placed by the RGB pictures, in local coordinates: north is unknown, and the scale"
        f" takes the camera to be {height_m:g} m above the ground (--height-m)."
    ]
    if gaps:
        listed = ", ".join(gaps[:MAX_LISTED_GAPS])
        notes.append(
            f"The RGB pictures could not be registered at lines {listed}{' and more' * (len(gaps) > MAX_LISTED_GAPS)},"
            " as over open water; a new strip starts after each gap."
        )
    return replace(_side_by_side(strips, 2 * half_swath * height_m), notes=notes)


def _motions(pictures: Pictures, numbers: range) -> list[Floats | None]:
    """For each consecutive pair, the homography from the later picture's (u, v) to the earlier one's."""

    def features(number: int) -> Features | None:
        picture = pictures.read(number, WORKING_WIDTH_PX)
        return None if picture is None else find_features(picture)

    def motion(earlier: Features | None, later: Features | None) -> Floats | None:
        if earlier is None or later is None or (homography := register(earlier, later)) is None:
            return None
        frame = slit_frame(pictures.alignment, later.grey.shape)
        return np.asarray(np.linalg.inv(frame) @ homography @ frame)

    return [motion(*pair) for pair in pairwise(map(features, numbers))]


def _runs(motions: list[Floats | None]) -> Iterator[tuple[int, int, list[Floats]]]:
    """Stretches of pictures that all registered, with their motions, and stretches that did not, with none."""
    first = 0
    for _, group in groupby(motions, key=lambda motion: motion is None):
        run = list(group)
        yield first, first + len(run) + 1, [motion for motion in run if motion is not None]
        first += len(run)


def _side_by_side(strips: list[Swaths], swath_m: float) -> Swaths:
    """Far enough apart that no item, filling or picture reaches from one strip to the next."""
    space_m = max(swath_m, 2 * max_line_gap_m(strips[0].sample_m))
    left_m = 0.0
    for strip in strips:
        strip.views[:, 0] += (left_m - strip.ends[0].min()) * strip.views[:, 2]
        left_m += np.ptp(strip.ends[0]) + space_m
    lines, views = (
        np.concatenate(each) for each in zip(*((strip.lines, strip.views) for strip in strips), strict=True)
    )
    return Swaths(lines, views, strips[0].samples)
