"""The flight folder: its files, and reading them however the recording was cut."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from wrackline.arrays import Floats, Records
from wrackline.detection.alerts import Alert
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.errors import FormatError, first_problem
from wrackline.formats.archives import check_version
from wrackline.formats.cubes import Cube, open_cube
from wrackline.formats.records import RecordFile
from wrackline.geometry.poses import POSE_DTYPE, interpolate
from wrackline.lines import STAMP_DTYPE, Stamp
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

ALERT_JSON = TypeAdapter(Alert)


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: int = FLIGHT_VERSION
    id: str  # 16 hex digits, random: the flight's key on the link and in every store
    name: str  # for people, such as "flight-0007"
    drone: str
    started_unix_s: float | None = None
    sensitivity: float = Field(default=DEFAULT_SENSITIVITY, ge=0, le=1)
    simulated: bool = False


class Flight:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / MANIFEST
        if not path.is_file():
            raise FormatError(f"{folder} is not a flight folder: it has no {MANIFEST}.")
        try:
            self.manifest = Manifest.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise FormatError(f"{path} is damaged ({first_problem(error)}).") from error
        check_version(path, self.manifest.version, FLIGHT_VERSION)
        self.poses = RecordFile(folder / POSES, POSE_DTYPE)
        self._stamps = RecordFile(folder / STAMPS, STAMP_DTYPE)

    @cached_property
    def cube(self) -> Cube:
        return open_cube(self.folder / FRAMES_HEADER, growing=True)

    @cached_property
    def profile(self) -> SensorProfile:
        return load_profile(self.folder / PROFILE)

    def stamps(self, lines: range) -> Records:
        """A frame whose stamp was cut off has no time, and the settings of the last stamped one."""
        stamps = self._stamps.read(lines.start, lines.stop)
        if len(stamps) == len(lines):
            return stamps
        last = self._stamps.read(max(len(self._stamps) - 1, 0))
        filler = last if len(last) else np.array([Stamp(0.0)], STAMP_DTYPE)
        filler[["time_s", "unix_s"]] = np.nan
        return np.concatenate([stamps, filler.repeat(len(lines) - len(stamps))])

    def poses_at(self, times_s: Floats) -> Records:
        known_s = times_s[np.isfinite(times_s)]
        track = self.poses.around(known_s.min(), known_s.max()) if len(known_s) else self.poses.read(0, 0)
        return interpolate(track, times_s)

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
