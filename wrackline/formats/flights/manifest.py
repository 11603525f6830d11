"""flight.json: which flight a folder holds, and how it began and ended."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wrackline.detection.alerts import UnixTime
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.errors import FormatError, first_problem
from wrackline.formats.archives import check_version
from wrackline.formats.flights.layout import MANIFEST

FLIGHT_VERSION = 1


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


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise FormatError(f"{folder} is not a flight folder: it has no {MANIFEST}.")
    try:
        text = path.read_bytes()
        check_version(path, _Versioned.model_validate_json(text).version, FLIGHT_VERSION)
        return Manifest.model_validate_json(text)
    except ValidationError as error:
        raise FormatError(f"{path} is damaged ({first_problem(error)}).") from error
