"""Reads a flight folder, however the recording was cut."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from wrackline.arrays import Floats, Records
from wrackline.detection.alerts import Alert
from wrackline.formats.cubes import Cube, open_cube
from wrackline.formats.cubes.headers import read_header
from wrackline.formats.flights.jpegs import JpegFile
from wrackline.formats.flights.layout import (
    ALERT_JSON,
    ALERTS,
    CROPS,
    CROPS_INDEX,
    FRAMES,
    FRAMES_HEADER,
    PICTURES,
    PICTURES_INDEX,
    POSES,
    PROFILE,
    STAMPS,
)
from wrackline.formats.flights.manifest import read_manifest
from wrackline.formats.flights.records import RecordFile
from wrackline.formats.locks import is_locked
from wrackline.geometry.poses import POSE_DTYPE, interpolate
from wrackline.lines import MAX_UNIX_S, STAMP_DTYPE, Stamp
from wrackline.spectra.profile import SensorProfile, load_profile


class Flight:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.poses = RecordFile(folder / POSES, POSE_DTYPE)
        self._stamps = RecordFile(folder / STAMPS, STAMP_DTYPE)
        self.pictures = JpegFile(folder / PICTURES, folder / PICTURES_INDEX)
        self._crops = JpegFile(folder / CROPS, folder / CROPS_INDEX)

    def is_recording(self) -> bool:
        return is_locked(self.folder / FRAMES)

    @cached_property
    def cube(self) -> Cube:
        """The header counts only synced lines. Of those after them, a power cut can leave the last blank."""
        cube = open_cube(self.folder / FRAMES_HEADER, growing=True)
        lines, synced = cube.lines, read_header(cube.path).integer("lines")
        while lines > synced and not cube.read(lines - 1, lines)[0, -1].any():
            lines -= 1
        return replace(cube, lines=lines, stated_lines=lines)

    @cached_property
    def profile(self) -> SensorProfile:
        return load_profile(self.folder / PROFILE)

    def stamps(self, lines: range) -> Records:
        """A frame whose stamp was cut off has no time, and the settings of the last stamped one."""
        stamps = self._stamps.read(lines.start, lines.stop)
        stamps["unix_s"][(stamps["unix_s"] < 0) | (stamps["unix_s"] > MAX_UNIX_S)] = np.nan  # damaged
        if len(stamps) == len(lines):
            return stamps
        last = self._stamps.last()
        filler = last if len(last) else np.array([Stamp(0.0)], STAMP_DTYPE)
        filler[["time_s", "unix_s"]] = np.nan
        return np.concatenate([stamps, filler.repeat(len(lines) - len(stamps))])

    def poses_at(self, times_s: Floats) -> Records:
        known_s = times_s[np.isfinite(times_s)]
        track = self.poses.around(known_s.min(), known_s.max()) if len(known_s) else self.poses.read(0, 0)
        return interpolate(track, times_s)

    def last_unix_s(self) -> float:
        """When the last line was taken, or NaN."""
        return float(last["unix_s"][0]) if len(last := self._stamps.last()) else np.nan

    def crop(self, alert_id: int) -> bytes | None:
        """The newest JPEG of an alert raised in flight."""
        found = np.flatnonzero(self._crops.index["alert_id"] == alert_id)
        return self._crops.jpeg(int(found[-1])) if len(found) else None

    def alerts(self) -> Iterator[Alert]:
        """Every revision raised in flight, in order."""
        path = self.folder / ALERTS
        if not path.exists():
            return
        with path.open("rb") as file:
            for line in file:
                try:
                    yield ALERT_JSON.validate_json(line)
                except ValidationError:
                    continue  # torn by a power cut or a full disk; the lines after it still count
