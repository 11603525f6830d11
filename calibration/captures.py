"""Many frames of a still subject, reduced to their mean and spread in constant memory."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.errors import UnsuitableInputError
from wrackline.formats.cubes import open_cube
from wrackline.formats.flights import Flight
from wrackline.spectra.profile import SensorProfile

CONDITIONS = ["exposure_us", "gain_db", "temperature_c"]  # the fields of a stamp that the dark level depends on
MAX_EXPOSURES = 32  # a capture has one or a few; more is a flight with automatic exposure
MIN_CLIPPED_PIXELS = 50  # this many at the very same highest value are clipping, not chance
SATURATION_MARGIN = 0.995  # cameras that scale 14 bits to 16 stop just short of full scale


@dataclass(frozen=True)
class Capture:
    """Maps are shaped as one frame. Conditions that are not known are NaN."""

    name: str  # of its file or camera, for messages
    frames: int
    mean: Floats
    deviation: Floats
    peak: Floats
    full_scale: float  # of the data type
    exposure_us: float = math.nan
    gain_db: float = math.nan
    temperature_c: float = math.nan
    wavelengths_nm: Floats | None = None  # as its header states them

    @property
    def ceiling(self) -> float:
        """The level at which pixels clip, as with 14 bits stored in 16."""
        top = self.peak.max()
        return float(top) if (self.peak == top).sum() >= MIN_CLIPPED_PIXELS else self.full_scale

    def blank_profile(self) -> SensorProfile:
        """The start of a new camera's profile. Which axis is the slit may be a guess until the flat field."""
        bands, samples = self.mean.shape
        wavelengths_nm = np.full(bands, np.nan) if self.wavelengths_nm is None else self.wavelengths_nm
        saturation = SATURATION_MARGIN * self.full_scale if math.isfinite(self.full_scale) else None
        return SensorProfile(samples=samples, wavelengths_nm=wavelengths_nm, saturation=saturation)

    def turned(self) -> "Capture":
        return replace(self, mean=self.mean.T, deviation=self.deviation.T, peak=self.peak.T, wavelengths_nm=None)

    def fitted_to(self, profile: SensorProfile) -> "Capture":
        """With its maps shaped (bands, samples)."""
        profile.check_fits(self.mean.shape, self.name)
        return self if profile.orient(self.mean) is self.mean else self.turned()

    def signal(self, profile: SensorProfile) -> Floats:
        """The mean frame less the dark level."""
        if profile.dark is None:
            raise UnsuitableInputError(f"{self.name} needs the dark level; run `wrackline calibrate dark` first.")
        if profile.dark_per_us is not None and math.isnan(self.exposure_us):
            raise UnsuitableInputError(f"{self.name} does not state its exposure; give it with --exposure-us.")
        return np.nan_to_num(self.mean - profile.dark_frame(self.exposure_us, self.gain_db, self.temperature_c))


class Accumulator:
    def __init__(self) -> None:
        self.frames = 0
        self._conditions = np.zeros(3)

    def add(self, frame: Array, exposure_us: float, gain_db: float, temperature_c: float) -> None:
        if not self.frames:
            self._first, self._peak = frame.astype(float), frame.copy()
            self._sum, self._squares = np.zeros(frame.shape), np.zeros(frame.shape)
        change = frame - self._first  # sums of small differences keep their precision
        self._sum += change
        self._squares += change * change
        np.fmax(self._peak, frame, out=self._peak)
        self._conditions += exposure_us, gain_db, temperature_c
        self.frames += 1

    def capture(self, name: str, wavelengths_nm: Floats | None = None) -> Capture:
        variance = (self._squares - self._sum**2 / self.frames).clip(min=0) / max(self.frames - 1, 1)
        full_scale = float(np.iinfo(self._peak.dtype).max) if self._peak.dtype.kind in "iu" else math.inf
        maps = (self._first + self._sum / self.frames, np.sqrt(variance), self._peak.astype(float))
        mean, deviation, peak = map(np.nan_to_num, maps)
        exposure_us, gain_db, temperature_c = (self._conditions / self.frames).tolist()
        return Capture(
            name, self.frames, mean, deviation, peak, full_scale, exposure_us, gain_db, temperature_c, wavelengths_nm
        )


def read_captures(path: Path, exposure_us: float = math.nan) -> list[Capture]:
    """One capture of a cube, or one for each exposure of a flight folder, the one with most frames first."""
    flight = Flight(path) if path.is_dir() else None
    cube = flight.cube if flight else open_cube(path)
    cube.require_lines()
    by_exposure: dict[float, Accumulator] = defaultdict(Accumulator)
    for lines in cube.block_ranges():
        conditions = [(exposure_us, math.nan, math.nan)] * len(lines)
        if flight:
            conditions = flight.stamps(lines)[CONDITIONS].tolist()
        for frame, condition in zip(cube.read(lines.start, lines.stop), conditions, strict=True):
            key = condition[0] if math.isfinite(condition[0]) else 0.0
            if key in by_exposure or len(by_exposure) < MAX_EXPOSURES:
                by_exposure[key].add(frame, *condition)
    captures = (each.capture(str(path), cube.wavelengths_nm) for each in by_exposure.values())
    return sorted(captures, key=lambda capture: -capture.frames)
