"""A colour camera that OpenCV can open: a Video4Linux device, or a stream that FFmpeg reads."""

import math
import threading
import time
from collections import deque
from pathlib import Path

import cv2

from payload.devices.clocks import TimeSource
from payload.devices.interfaces import Picture
from payload.devices.settings import RgbSettings
from wrackline.errors import DeviceError

STREAM_TIMEOUT_MS = 5000
MAX_SILENCE_S = 4.0  # some cameras take seconds over their first picture
CLOSE_TIMEOUT_S = 2.0


class OpenCvCamera:
    def __init__(self, settings: RgbSettings, clock: TimeSource = time.monotonic) -> None:
        self._settings = settings
        self._clock = clock
        self._grabber: _Grabber | None = None

    def open(self) -> None:
        self.close()
        self._grabber = _Grabber(_capture(self._settings), self._settings, self._clock)
        self._grabber.start()

    def close(self) -> None:
        if self._grabber:
            self._grabber.stopped.set()
            self._grabber.join(CLOSE_TIMEOUT_S)  # a hung one frees the camera once its call returns
        self._grabber = None

    def read(self, timeout_s: float) -> Picture | None:
        if not (grabber := self._grabber):
            raise DeviceError(f"The RGB camera {self._settings.device} is not open.")
        with grabber.changed:
            grabber.changed.wait_for(lambda: grabber.newest or grabber.stopped.is_set(), timeout_s)
            if grabber.newest:
                return grabber.newest.pop()
        if grabber.stopped.is_set() or self._clock() - grabber.heard_s > MAX_SILENCE_S:
            raise DeviceError(f"The RGB camera {self._settings.device} has stopped sending pictures.")
        return None


class _Grabber(threading.Thread):
    """Takes every frame as it comes, or it would go stale in the kernel's queue, but decodes only those wanted."""

    def __init__(self, capture: cv2.VideoCapture, settings: RgbSettings, clock: TimeSource) -> None:
        super().__init__(name="RGB grabber", daemon=True)
        self.newest: deque[Picture] = deque(maxlen=1)
        self.changed = threading.Condition()
        self.stopped = threading.Event()
        self.heard_s = clock()
        self._capture = capture
        self._settings = settings
        self._clock = clock

    def run(self) -> None:
        taken_s = -math.inf
        try:
            while not self.stopped.is_set() and self._capture.grab():
                self.heard_s = self._clock()
                if self.heard_s - taken_s < 1 / self._settings.rate_hz:
                    continue
                decoded, pixels = self._capture.retrieve()
                if decoded:
                    taken_s = self.heard_s
                    with self.changed:
                        self.newest.append(Picture(pixels, taken_s - self._settings.latency_s))
                        self.changed.notify_all()
        finally:
            self._capture.release()
            with self.changed:
                self.stopped.set()
                self.changed.notify_all()


def _capture(settings: RgbSettings) -> cv2.VideoCapture:
    if "://" in settings.device:
        timeouts = [
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            STREAM_TIMEOUT_MS,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            STREAM_TIMEOUT_MS,
        ]
        capture = cv2.VideoCapture(settings.device, cv2.CAP_FFMPEG, timeouts)
    elif Path(settings.device).is_char_device():
        capture = cv2.VideoCapture(settings.device, cv2.CAP_V4L2)
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # uncompressed, USB 2 is too slow
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
    else:
        raise DeviceError(f"There is no RGB camera at {settings.device}.")
    if not capture.isOpened():
        raise DeviceError(f"The RGB camera {settings.device} is busy, forbidden, or not a camera that OpenCV reads.")
    return capture
