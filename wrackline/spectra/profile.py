"""The sensor profile: all that is known of one camera, and its file."""

import math
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, InstanceOf, ValidationError, model_validator

from wrackline.arrays import Array, Bools, Floats
from wrackline.errors import FormatError, UnsuitableInputError, first_problem
from wrackline.formats.archives import read_archive, write_archive
from wrackline.geometry.mount import Mount
from wrackline.geometry.rgb_alignment import RgbAlignment

PROFILE_VERSION = 1
MAX_FRAME_PIXELS = 2**24  # 200 times the paper's camera; a pixel map of this size takes 64 MB
DARK_DOUBLING_C = 8.0  # InGaAs dark current doubles about every 7-10 degrees
MIN_CLIPPED_BANDS = 4  # so many at the very same highest value are clipping, not chance
PIXEL_MAPS = ("dark", "dark_per_us", "noise", "bad_pixels", "flat", "white", "smile_nm")


class SensorProfile(BaseModel):
    """Pixel maps are (bands, samples) over the whole frame, or broadcast to that. None means not measured."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    samples: int = Field(gt=0)
    wavelengths_nm: InstanceOf[Floats]  # (bands,) at the middle of the slit, in any order; NaN: do not use
    fwhm_nm: float | None = Field(default=None, gt=0)
    transposed: bool = False  # the camera sends (samples, bands)
    lit_samples: tuple[int, int] | None = None  # start and stop of the slit; the rest is unlit margin
    saturation: float | None = None
    possible_saturations: tuple[float, ...] = ()  # for a camera of unknown depth: a flat top at one of these is clipped
    no_data: float | None = None
    pixels_per_sample: float = Field(default=1.0, ge=1)  # a stitched map repeats each measurement to fill its gaps

    dark: InstanceOf[Floats] | None = None  # the level with no light and no exposure
    dark_per_us: InstanceOf[Floats] | None = None  # its growth with exposure, at the following conditions
    dark_gain_db: float | None = None
    dark_temperature_c: float | None = None
    noise: InstanceOf[Floats] | None = None  # standard deviation in the dark
    bad_pixels: InstanceOf[Bools] | None = None
    flat: InstanceOf[Floats] | None = None  # multiplies the dark-free signal
    white: InstanceOf[Floats] | None = None  # a white tile, dark-free and flat-fielded
    smile_nm: InstanceOf[Floats] | None = None  # a pixel's wavelength minus its band's

    mount: Mount | None = None
    rgb: RgbAlignment | None = None
    calibrations: dict[str, dict[str, Any]] = {}  # by procedure: when it ran and what it found

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.wavelengths_nm.ndim != 1 or not self.wavelengths_nm.size:
            raise ValueError("wavelengths_nm must hold one value per band")
        for name in PIXEL_MAPS:
            values = getattr(self, name)
            if values is not None and np.broadcast_shapes(values.shape, self.shape) != self.shape:
                raise ValueError(f"{name} does not fit frames of {self.shape}")
        if not 0 <= self.slit[0] < self.slit[1] <= self.samples:
            raise ValueError("lit_samples lie outside the frame")
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.wavelengths_nm), self.samples

    @property
    def slit(self) -> tuple[int, int]:
        return self.lit_samples or (0, self.samples)

    def replace(self, **changes: Any) -> "SensorProfile":
        return SensorProfile(**(dict(self) | changes))

    def check_fits(self, shape: tuple[int, ...], subject: str) -> None:
        if shape not in (self.shape, self.shape[::-1]):
            raise UnsuitableInputError(
                f"{subject} has frames of {shape[0]} x {shape[1]}, but the profile is for {self.shape[0]} x"
                f" {self.samples}."
            )

    def orient(self, frames: Array) -> Array:
        """Frames as the camera sends them, turned to (..., bands, samples).

        Their shape decides unless they are square, so a profile made from a cube also fits the live camera.
        """
        bands, samples = self.shape
        turned = self.transposed if bands == samples else frames.shape[-2:] == (samples, bands)
        return frames.swapaxes(-1, -2) if turned else frames

    def dark_frame(self, exposure_us: float, gain_db: float, temperature_c: float) -> Floats:
        """The expected frame with no light. A condition that is NaN is taken to be as calibrated."""
        dark = np.zeros(self.shape, np.float32)
        if self.dark is not None:
            dark += self.dark
        if self.dark_per_us is not None and np.isfinite(exposure_us):
            growth = exposure_us
            if self.dark_gain_db is not None and np.isfinite(gain_db):
                growth *= 10 ** ((gain_db - self.dark_gain_db) / 20)
            if self.dark_temperature_c is not None and np.isfinite(temperature_c):
                growth *= 2 ** ((temperature_c - self.dark_temperature_c) / DARK_DOUBLING_C)
            dark += growth * self.dark_per_us
        return dark


def save_profile(profile: SensorProfile, path: Path) -> None:
    arrays = {name: value for name, value in profile if isinstance(value, np.ndarray)}
    write_archive(path, "profile", PROFILE_VERSION, profile.model_dump(mode="json", exclude=set(arrays)), arrays)


def load_profile(path: Path) -> SensorProfile:
    metadata, arrays = read_archive(path, "profile", PROFILE_VERSION)
    try:
        profile = SensorProfile.model_validate(metadata | {name: _typed(name, arrays[name]) for name in arrays})
    except ValidationError as error:
        raise FormatError(f"{path} is a damaged profile ({first_problem(error)}).") from error
    if math.prod(profile.shape) > MAX_FRAME_PIXELS:
        raise FormatError(f"{path} is for frames of more than the {MAX_FRAME_PIXELS:,} pixels allowed.")
    return profile


def _typed(name: str, array: Array) -> Array:
    """A profile put together by hand may hold whole numbers."""
    return array.astype(bool if name == "bad_pixels" else np.result_type(array, np.float32), copy=False)
