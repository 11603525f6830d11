"""The payload's settings, and the commented TOML file that holds them. Each description becomes a comment."""

import json
import textwrap
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from payload.devices.settings import CameraSettings, NavigationSettings, RgbSettings
from payload.section import Section
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.errors import FormatError, first_problem
from wrackline.formats.archives import check_version
from wrackline.formats.user_files.text import read_text
from wrackline.link.settings import LinkSettings

SETTINGS_VERSION = 1
MAX_SETTINGS_BYTES = 2**20
COMMENT_WIDTH = 100
PICTURE_BYTES_PER_PIXEL = 0.25  # as JPEG


class ExposureSettings(Section):
    """The line camera's exposure."""

    automatic: bool = Field(default=True, description="Follow the light. If false, camera.exposure_us stays.")
    longest_us: float | None = Field(
        default=None,
        gt=0,
        examples=[8000],
        description="The longest exposure allowed: one at which a white item in the day's brightest sun does not"
        " saturate. If left out, it comes from the white tile in the sensor profile.",
    )


class GroundSettings(Section):
    """The surface below. A rangefinder comes first, then a level stated here, then the launch point's level."""

    surface_m: float | None = Field(
        default=None,
        ge=-600,
        le=9000,
        examples=[47.8],
        description="The surface's height above the WGS 84 ellipsoid, which is not its height above sea level.",
    )
    surface_below_launch_m: float | None = Field(
        default=None,
        ge=-1000,
        le=1000,
        examples=[5.0],
        description="Or how far the surface lies below the launch point, as from a bank or a deck.",
    )
    resting_height_m: float = Field(
        default=0.3, ge=0, le=5, description="The INS's height above the ground while the aircraft stands on it."
    )
    usual_height_m: float = Field(
        default=10,
        gt=0,
        le=500,
        description="The height assumed when nothing tells it, as after a launch without a fix.",
    )
    launch_radius_m: float = Field(
        default=4, ge=0, le=100, description="Ground this near the launch point is recorded, but raises no alerts."
    )

    @model_validator(mode="after")
    def _check_one_level(self) -> Self:
        if self.surface_m is not None and self.surface_below_launch_m is not None:
            raise ValueError("give surface_m or surface_below_launch_m, not both")
        return self


class DetectionSettings(Section):
    """Finding plastic. `wrackline deploy` installs another model."""

    sensitivity: float = Field(
        default=DEFAULT_SENSITIVITY,
        ge=0,
        le=1,
        description="From 0 to 1. Higher finds fainter items and raises more false alerts.",
    )


class RecordingSettings(Section):
    """The flight recorder. It never deletes a flight."""

    reserve_mb: float = Field(
        default=200,
        ge=0,
        description="With less free disk than this, lines and pictures are no longer recorded, so that alerts can be.",
    )
    stitch_after_landing: bool = Field(
        default=False, description="Stitch each flight into its own folder while the aircraft is on the ground."
    )


class Settings(Section):
    """Settings of the wrackline payload. They are read when `wrackline fly` starts."""

    version: Literal[1] = Field(default=1, description="Of this file's format.")
    drone: str = Field(
        default="drone-1",
        min_length=1,
        max_length=32,
        description="This aircraft's name at the ground station; no two may share one.",
    )
    camera: CameraSettings = CameraSettings()
    exposure: ExposureSettings = ExposureSettings()
    rgb: RgbSettings = RgbSettings()
    navigation: NavigationSettings = NavigationSettings()
    ground: GroundSettings = GroundSettings()
    detection: DetectionSettings = DetectionSettings()
    recording: RecordingSettings = RecordingSettings()
    link: LinkSettings = LinkSettings()

    def disk_minutes(self, room_bytes: float, frame_shape: tuple[int, int]) -> float:
        """How long lines and pictures take to fill that room."""
        rgb = self.rgb
        bytes_per_s = 2 * frame_shape[0] * frame_shape[1] * self.camera.line_rate_hz
        bytes_per_s += bool(rgb.device) * PICTURE_BYTES_PER_PIXEL * rgb.width * rgb.height * rgb.rate_hz
        return max(room_bytes, 0) / bytes_per_s / 60


def load_settings(path: Path) -> Settings:
    try:
        values = tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
        if not values:
            raise FormatError(f"{path} holds no settings; `wrackline init --overwrite` writes the defaults.")
        if isinstance(version := values.get("version"), int):
            check_version(path, version, SETTINGS_VERSION)
        return Settings.model_validate(values)
    except tomllib.TOMLDecodeError as error:
        raise FormatError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise FormatError(f"{path} nests its brackets too deeply.") from error
    except ValidationError as error:
        problem = first_problem(error).replace("Extra inputs are not permitted", "there is no such setting")
        raise FormatError(f"{path} has a wrong setting ({problem}).") from error


def settings_text(section: BaseModel, heading: str = "") -> str:
    """TOML that loads as `section` again, with every setting explained."""
    parts, subsections = [_comment(section.__doc__) + (f"[{heading}]\n" if heading else "")], []
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if isinstance(child := getattr(section, name), BaseModel):
            subsections.append(settings_text(child, f"{heading}.{name}".lstrip(".")))
        elif values[name] is None:
            parts.append(f"{_comment(field.description)}# {name} = {_toml((field.examples or [''])[0])}\n")
        else:
            parts.append(f"{_comment(field.description)}{name} = {_toml(values[name])}\n")
    return "\n\n".join(["\n".join(parts), *subsections])


def _comment(text: str | None) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(" ".join((text or "").split()), COMMENT_WIDTH))


def _toml(value: Any) -> str:
    """JSON's numbers, strings and booleans are TOML's too."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
