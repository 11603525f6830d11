"""Captures from the live line camera."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from calibration.captures import CONDITIONS, Accumulator, Capture
from payload.devices import connect
from payload.devices.interfaces import LineCamera
from payload.devices.settings import CameraSettings
from payload.state import StateFolder
from wrackline.arrays import Array, Records
from wrackline.errors import DeviceError
from wrackline.lines import STAMP_DTYPE, Stamp
from wrackline.spectra.profile import SensorProfile

NAME = "The camera's view"
FRAMES = 48  # about 4 s at the paper's line rate; their mean has a seventh of one frame's noise
DARK_EXPOSURES = (0.2, 1.0, 2.5)  # times the flight's
TIMEOUT_S = 5.0
MAX_STALE_FRAMES = 64  # queued before a change of exposure
SETTLING_FRAMES = 2
MIN_EXPOSURE_US = 10.0
MAX_DUTY = 0.8  # of the line period
BEST_LEVEL = 0.65  # of the range above the dark level
MAX_METERINGS = 8


@dataclass(frozen=True)
class LiveCamera:
    camera: LineCamera
    settings: CameraSettings

    def frames(self, exposure_us: float, count: int = FRAMES) -> tuple[Array, Records]:
        """As the camera sends them, and their stamps."""
        exposure_us = float(np.clip(exposure_us, MIN_EXPOSURE_US, MAX_DUTY * 1e6 / self.settings.line_rate_hz))
        self.camera.set_exposure(exposure_us)
        for _ in range(MAX_STALE_FRAMES):
            if self.camera.read(0) is None:
                break
        pixels, stamps = [], []
        for _ in range(SETTLING_FRAMES + count):
            if (frame := self.camera.read(TIMEOUT_S)) is None:
                raise DeviceError("The line camera sends no frames; if it waits for a trigger, start the trigger.")
            pixels.append(frame.pixels)
            stamps.append(Stamp(frame.time_s, np.nan, frame.exposure_us, frame.gain_db, frame.temperature_c))
        return np.array(pixels[SETTLING_FRAMES:]), np.array(stamps[SETTLING_FRAMES:], STAMP_DTYPE)

    def capture(self, exposure_us: float, count: int = FRAMES) -> Capture:
        accumulator = Accumulator()
        for frame, stamp in zip(*self.frames(exposure_us, count), strict=True):
            accumulator.add(frame, *stamp[CONDITIONS].tolist())
        return accumulator.capture(NAME)

    def darks(self, exposures_us: Sequence[float] = ()) -> list[Capture]:
        usual_us = [self.settings.exposure_us * factor for factor in DARK_EXPOSURES]
        return [self.capture(exposure_us) for exposure_us in exposures_us or usual_us]

    def best_exposure_us(self, profile: SensorProfile | None) -> float:
        """At which the brightest part of the view is well lit, but not clipped."""
        exposure_us = self.settings.exposure_us
        for _ in range(MAX_METERINGS):
            capture = self.capture(exposure_us, 1)
            brightness = median_filter(capture.mean, 3)  # hot pixels are no highlights
            dark, top = np.quantile(brightness, [0.01, 1])
            ceiling = min(capture.ceiling, profile.saturation or np.inf) if profile else capture.ceiling
            level = (top - dark) / max(ceiling - dark, 1) if top < 0.99 * ceiling else 2.5
            exposure_us = capture.exposure_us * min(BEST_LEVEL / max(level, 1e-3), 10)
            if 0.3 < level < 0.95:
                break
        return float(round(exposure_us))


@contextmanager
def live_camera(state: StateFolder) -> Iterator[LiveCamera]:
    """Free-running, since the INS that triggers it in flight is not set up here."""
    settings = state.load_settings().camera.model_copy(update={"trigger": False})
    if state.in_use():
        raise DeviceError(f"`wrackline fly` is using the camera of {state.path}; stop it first.")
    camera = connect.line_camera(settings)
    camera.open()
    try:
        yield LiveCamera(camera, settings)
    finally:
        camera.close()
