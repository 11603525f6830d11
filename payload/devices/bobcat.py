"""The Xenics Bobcat, or any GigE Vision camera that sends 16-bit frames."""

import math
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from payload.devices.clocks import DeviceClock, TimeSource
from payload.devices.interfaces import Frame
from payload.devices.settings import CameraSettings, Feature
from wrackline.errors import DeviceError

if TYPE_CHECKING:
    from payload.devices.gige import GigeConnection, Image

FRAME_IDS = 65535  # they run from 1, and wrap to 1
MIN_BUFFERS = 32
MAX_SILENCE_S = 2.0  # a dead camera raises nothing, and a restarted one stays silent until it is opened again
MAX_SILENT_LINES = 5
TEMPERATURE_PERIOD_S = 1.0
EXPOSURE_FEATURES = ("ExposureTime", "ExposureTimeAbs")
# Set where the camera has them. It must change nothing unasked; Xenics' own correction can also swallow triggers.
STEADY_FEATURES: dict[str, Feature] = {
    "AcquisitionMode": "Continuous",
    "ExposureAuto": "Off",
    "GainAuto": "Off",
    "AutoCorrectionEnabled": False,
}


class Bobcat:
    def __init__(self, settings: CameraSettings, clock: TimeSource = time.monotonic) -> None:
        self.lost_frames = 0  # damaged, overrun, or missed while the camera was away
        self._settings = settings
        self._clock = clock
        self._camera: GigeConnection | None = None
        self._camera_clock = DeviceClock()
        self._frames: deque[Frame] = deque()
        self._last: Frame | None = None
        self._last_id: int | None = None
        self._wanted_us = settings.exposure_us
        self._silent = False

    def open(self) -> None:
        if not self._settings.address:
            raise DeviceError("The line camera has no address; set camera.address in the settings.")
        from payload.devices.gige import GigeConnection  # Aravis is an extra

        self.close()
        self._camera = GigeConnection(self._settings.address)
        self._silent = False
        try:
            self._configure(self._camera)
            self._camera.start(max(MIN_BUFFERS, round(self._settings.line_rate_hz)))
        except DeviceError:
            self.close()
            raise
        self._camera_clock.reset()
        self._last_id = None
        self._heard_s = self._clock()

    def close(self) -> None:
        if self._camera:
            self._camera.close(stop=not self._silent)
        self._camera = None
        self._frames.clear()

    def set_exposure(self, exposure_us: float) -> None:
        """Returns at once. The camera is told just after a frame, so that it is clear which frames have it."""
        self._wanted_us = exposure_us

    def read(self, timeout_s: float) -> Frame | None:
        if not self._camera:
            raise DeviceError("The line camera is not open.")
        if not self._frames:
            if images := self._camera.receive(timeout_s):
                self._accept(images)
                self._tend(self._camera)
            else:
                self._check_silence(self._camera)
        return self._frames.popleft() if self._frames else None

    def _configure(self, camera: "GigeConnection") -> None:
        settings = self._settings
        with suppress(DeviceError):  # a killed program leaves it running, with its features locked
            camera.set("AcquisitionStop", True)
        camera.set("PixelFormat", settings.features.get("PixelFormat", "Mono16"))
        for name, value in STEADY_FEATURES.items():
            if camera.has(name):
                camera.set(name, value)
        self._exposure_feature = next(filter(camera.has, EXPOSURE_FEATURES), EXPOSURE_FEATURES[0])
        self._write_exposure(camera)
        if settings.gain_db is not None:
            camera.set("Gain", settings.gain_db)
        for name, value in [*self._timing_features(camera).items(), *settings.features.items()]:
            camera.set(name, value)
        self._exposures = deque([(-math.inf, camera.number(self._exposure_feature))])  # since when, and how long
        self._gain_db = camera.number("Gain") if camera.has("Gain") else 0.0
        self._temperature_c = math.nan
        self._temperature_due_s = math.inf
        if camera.has(settings.temperature_feature):
            self._read_temperature(camera)

    def _timing_features(self, camera: "GigeConnection") -> dict[str, Feature]:
        settings = self._settings
        if settings.trigger and not camera.has("TriggerMode") and not settings.features:
            raise DeviceError(
                f"The camera at {settings.address} has no TriggerMode; give its own trigger features, such as"
                " TriggerInEnable, in camera.features."
            )
        features: dict[str, Feature] = {"TriggerSelector": "FrameStart"}
        if settings.trigger:
            features |= {"TriggerMode": "On", "TriggerActivation": "RisingEdge"}
        else:
            features |= {
                "TriggerMode": "Off",
                "AcquisitionFrameRateEnable": True,
                "AcquisitionFrameRate": settings.line_rate_hz,
                "AcquisitionFrameRateAbs": settings.line_rate_hz,
                "MinimumFrameTime": round(1e6 / settings.line_rate_hz),
            }
        return {name: value for name, value in features.items() if camera.has(name)}

    def _accept(self, images: list["Image"]) -> None:
        """A camera stamps the start of each exposure. The newest image has waited least, so it sets the clock."""
        self._heard_s = self._clock()
        shortest_us = min(exposure_us for _, exposure_us in self._exposures)
        self._camera_clock.observe(images[-1].camera_s, self._heard_s - shortest_us / 1e6)
        for image in images:
            start_s = self._camera_clock.stamp_s(image.camera_s)
            while len(self._exposures) > 1 and self._exposures[1][0] <= start_s:
                self._exposures.popleft()
            _, exposure_us = self._exposures[0]
            time_s = start_s + exposure_us / 2e6
            number = self._number(image.frame_id, time_s)
            self._last = Frame(image.pixels, time_s, number, exposure_us, self._gain_db, self._temperature_c)
            self._frames.append(self._last)

    def _number(self, frame_id: int, time_s: float) -> int:
        step = 0 if self._last_id is None else (frame_id - self._last_id) % FRAME_IDS
        self._last_id = frame_id
        if not self._last:
            return 0
        if not 0 < step < FRAME_IDS // 2:  # the ids have started afresh, so only the time tells what was missed
            step = max(round((time_s - self._last.time_s) * self._settings.line_rate_hz), 1)
        self.lost_frames += step - 1
        return self._last.number + step

    def _tend(self, camera: "GigeConnection") -> None:
        if self._wanted_us != self._written_us:
            before_s = self._clock()
            self._write_exposure(camera)
            self._exposures.append(((before_s + self._clock()) / 2, camera.number(self._exposure_feature)))
        if self._clock() >= self._temperature_due_s:
            self._read_temperature(camera)

    def _write_exposure(self, camera: "GigeConnection") -> None:
        self._written_us = self._wanted_us
        shortest_us, longest_us = camera.limits(self._exposure_feature)
        camera.set(self._exposure_feature, min(max(round(self._written_us), shortest_us), longest_us))

    def _read_temperature(self, camera: "GigeConnection") -> None:
        self._temperature_c = camera.number(self._settings.temperature_feature)
        self._temperature_due_s = self._clock() + TEMPERATURE_PERIOD_S

    def _check_silence(self, camera: "GigeConnection") -> None:
        settings = self._settings
        if self._clock() - self._heard_s > max(MAX_SILENCE_S, MAX_SILENT_LINES / settings.line_rate_hz):
            self._silent = True
            hint = "; is its trigger wired and pulsing?" if settings.trigger else "."
            cause = ", only damaged ones." if camera.damaged_frames and self._last_id is None else hint
            raise DeviceError(f"The camera at {settings.address} sends no frames{cause}")
