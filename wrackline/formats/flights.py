"""The flight folder: its files, and reading them however the recording was cut."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from wrackline.arrays import Floats, Records
from wrackline.detection.alerts import Alert, UnixTime
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.errors import FormatError, first_problem
from wrackline.formats.archives import check_version
from wrackline.formats.cubes import Cube, open_cube
from wrackline.formats.envi import read_header
from wrackline.formats.jpegs import JpegFile
from wrackline.formats.locks import is_locked
from wrackline.formats.records import RecordFile
from wrackline.geometry.poses import POSE_DTYPE, interpolate
from wrackline.lines import MAX_UNIX_S, STAMP_DTYPE, Stamp
from wrackline.spectra.profile import SensorProfile, load_profile

FLIGHT_VERSION = 1

# Replaced atomically. The manifest is written last, so a folder that has one has the others.
MANIFEST = "flight.json"
FRAMES_HEADER = "lines.hdr"
PROFILE = "profile.npz"
MODEL = "model.npz"
SETTINGS = "settings.toml"
# Append-only.
FRAMES = "lines.bil"  # whole sensor frames, (bands, samples) each
STAMPS = "stamps.bin"  # one STAMP_DTYPE record per frame
POSES = "poses.bin"  # POSE_DTYPE records, in time order
INS_BYTES = "ins.bin"  # as received
ALERTS = "alerts.jsonl"  # every revision, one `ALERT_JSON` a line
PICTURES, PICTURES_INDEX = "rgb.mjpeg", "rgb.bin"
CROPS, CROPS_INDEX = "crops.mjpeg", "crops.bin"
LOG = "log.jsonl"  # the payload's status, whenever its problems or drop counts changed

ALERT_JSON = TypeAdapter(Alert)


class Launch(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    lat_deg: float
    lon_deg: float
    ground_m: float  # above the ellipsoid


class _Versioned(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = FLIGHT_VERSION


class Manifest(_Versioned):
    id: str  # 16 hex digits, random: the flight's key on the link and in every store
    name: str  # for people, such as "flight-0007"
    drone: str
    started_unix_s: UnixTime | None = None
    sensitivity: float = Field(default=DEFAULT_SENSITIVITY, ge=0, le=1)
    simulated: bool = False
    launch: Launch | None = None
    landed: bool = False  # False if the recording stopped before a landing was seen


class Flight:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / MANIFEST
        if not path.is_file():
            raise FormatError(f"{folder} is not a flight folder: it has no {MANIFEST}.")
        try:
            text = path.read_bytes()
            check_version(path, _Versioned.model_validate_json(text).version, FLIGHT_VERSION)
            self.manifest = Manifest.model_validate_json(text)
        except ValidationError as error:
            raise FormatError(f"{path} is damaged ({first_problem(error)}).") from error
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
