"""Chooses between navigation and the RGB pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from payload.stitching.pictures import Pictures
from payload.stitching.placing.navigated import place_by_navigation
from payload.stitching.placing.swaths import Swaths
from payload.stitching.placing.terrain import LOWEST_GROUND_M
from payload.stitching.settings import StitchSettings
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.workers import Workers

MIN_NAVIGATED_SHARE = 0.5  # of the searched lines; with fewer, the pictures are tried too


def open_recording(path: Path, options: ReadOptions, settings: StitchSettings) -> Recording:
    if settings.dem and options.ground_m is not None:
        raise UnsuitableInputError("--dem and --ground-m both give the ground; choose one.")
    # Until the DEM is read, any level below the aircraft can stand in for --ground-m.
    recording = Recording(path, replace(options, ground_m=LOWEST_GROUND_M) if settings.dem and options.nav else options)
    recording.cube.require_lines()
    if not (recording.flight or options.nav):
        cause = "is a map already" if recording.cube.grid else "has no navigation; give --nav, --fov-deg and --ground-m"
        raise UnsuitableInputError(f"{path} {cause}.")
    if recording.flight and recording.flight.is_recording():
        raise UnsuitableInputError(f"{path} is still being recorded.")
    return recording


def place(
    recording: Recording, pictures: Pictures | None, settings: StitchSettings, workers: Workers
) -> tuple[Recording, Swaths]:
    """The lines' places, and the recording with its ground at their level, which sizes the detector's filters."""
    searched = int(recording.stamps(range(recording.lines))["searching"].sum())
    choices = [] if settings.place_by == "rgb" else [place_by_navigation(recording, settings)]
    may_use_pictures = settings.place_by != "navigation" and not (settings.crs or settings.dem)
    if pictures and may_use_pictures and sum(map(len, choices)) < MIN_NAVIGATED_SHARE * searched:
        from payload.stitching.placing.strips import place_by_pictures  # its interpolator is slow to import

        choices.append(place_by_pictures(recording, pictures, settings.height_m, workers))
    if not any(choices):
        raise UnsuitableInputError(f"{recording.path}: {_why_none(searched, pictures, settings, may_use_pictures)}.")
    swaths = max(choices, key=len)
    if len(swaths) < searched:
        swaths.notes.append(f"{searched - len(swaths)} of {recording.lines} lines have no place and are left out.")
    if swaths.cameras is not None:
        level_m = float(np.median(swaths.cameras[:, 3]))
        recording = Recording(recording.path, replace(recording.options, ground_m=level_m))
    return recording, swaths


def _why_none(searched: int, pictures: Pictures | None, settings: StitchSettings, tried_pictures: bool) -> str:
    if not searched:
        return "every line was taken at the launch point, so there is nothing to stitch"
    causes = [] if settings.place_by == "rgb" else ["no line has a position and a view of the ground"]
    if tried_pictures:
        causes.append("no RGB pictures could be registered (open water?)" if pictures else "there are no RGB pictures")
    return ", and ".join(causes)
