"""One connection to a GigE Vision camera, through Aravis. It goes straight to an address: nothing is broadcast."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from payload.devices.settings import Feature
from wrackline.arrays import Array
from wrackline.errors import DeviceError

try:
    import gi

    gi.require_version("Aravis", "0.8")
    from gi.repository import Aravis, Gio, GLib
except (ImportError, ValueError) as missing:
    raise DeviceError("The line camera needs Aravis 0.8 (gir1.2-aravis-0.8) and wrackline's gige extra.") from missing

CONTROL_PORT = 3956
PIXEL_BITS = 16
SOCKET_BUFFER_BYTES = 4 * 2**20  # with the default, a quarter of the frames arrive damaged


class Image(NamedTuple):
    pixels: Array
    camera_s: float
    frame_id: int


class GigeConnection:
    """Aravis lets go of a camera only when its objects are freed, so they are held here and nowhere else."""

    def __init__(self, address: str) -> None:
        self.damaged_frames = 0
        self._address = address
        self._stream: Any = None
        self._buffers = 0
        with self._reporting("does not answer"):
            ends = (Gio.InetAddress.new_from_string(each) for each in (_own_address(address), address))
            self._camera = Aravis.Camera.new_with_device(Aravis.GvDevice.new(*ends))
        self._camera.set_range_check_policy(Aravis.RangeCheckPolicy.ENABLE)
        if not self._camera.get_device().is_controller():
            self.close()
            raise DeviceError(f"The camera at {address} is in use by another program.")

    def has(self, name: str) -> bool:
        with self._reporting(f"cannot be asked for {name}"):
            return bool(self._camera.is_feature_available(name))

    def number(self, name: str) -> float:
        with self._reporting(f"cannot give {name}"):
            return float(self._feature(name).get_value_as_string())

    def limits(self, name: str) -> tuple[float, float]:
        with self._reporting(f"cannot give the limits of {name}"):
            return self._feature(name).get_min(), self._feature(name).get_max()

    def set(self, name: str, value: Feature) -> None:
        """Takes any kind of feature, as makers disagree on which kind each is. A command runs whatever the value."""
        text = str(value if isinstance(value, str) or value % 1 else int(value))
        with self._reporting(f"refuses {name} = {value}"):
            if isinstance(self._feature(name), Aravis.GcCommand):
                self._feature(name).execute()
            elif isinstance(self._feature(name), Aravis.GcBoolean):
                self._camera.set_boolean(name, value in (True, "true", "True", "On"))
            elif not self._holds(name, text):
                self._feature(name).set_value_from_string(text)

    def start(self, buffers: int) -> None:
        with self._reporting("will not send frames"):
            if self._camera.get_pixel_format() >> 16 & 0xFF != PIXEL_BITS:
                raise ValueError("its PixelFormat is not a 16-bit one")
            self._camera.gv_set_stream_options(Aravis.GvStreamOption.PACKET_SOCKET_DISABLED)  # that needs root
            self._stream = self._camera.create_stream(None, None)
            self._stream.set_property("socket-buffer-size", SOCKET_BUFFER_BYTES)
            self._buffers = buffers
            frame_bytes = self._camera.get_payload()
            for _ in range(buffers):
                self._stream.push_buffer(Aravis.Buffer.new_allocate(frame_bytes))
            self._camera.start_acquisition()

    def receive(self, timeout_s: float) -> list[Image]:
        """Every whole image that has arrived, waiting up to `timeout_s` for the first."""
        images = []
        timeout_us = max(round(timeout_s * 1e6), 0)
        for _ in range(self._buffers):
            if not (buffer := self._stream.timeout_pop_buffer(timeout_us)):
                break
            if buffer.get_status() == Aravis.BufferStatus.SUCCESS:
                shape = buffer.get_image_height(), buffer.get_image_width()
                pixels = np.ndarray(shape, "<u2", buffer.get_data())
                images.append(Image(pixels, buffer.get_timestamp() / 1e9, buffer.get_frame_id()))
            else:
                self.damaged_frames += 1
            self._stream.push_buffer(buffer)
            timeout_us = 0
        return images

    def close(self, stop: bool = True) -> None:
        """Stopping a dead camera only waits for seconds."""
        if self._stream and stop:
            with suppress(GLib.Error):
                self._camera.stop_acquisition()
        self._stream = self._camera = None

    def _holds(self, name: str, text: str) -> bool:
        """A feature with only one choice may be read-only."""
        is_choice = isinstance(self._feature(name), Aravis.GcEnumeration)
        return is_choice and self._feature(name).get_value_as_string() == text

    def _feature(self, name: str) -> Any:
        if not self._camera.get_device().get_feature(name):
            raise DeviceError(f"The camera at {self._address} has no feature named {name}.")
        return self._camera.get_device().get_feature(name)

    @contextmanager
    def _reporting(self, failure: str) -> Iterator[None]:
        try:
            yield
        except (GLib.Error, OSError, ValueError, AttributeError) as error:
            cause = getattr(error, "message", None) or getattr(error, "strerror", None) or error
            raise DeviceError(f"The camera at {self._address} {failure} ({cause}).") from None


def _own_address(camera_address: str) -> str:
    """Connecting a datagram socket only picks the route."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((camera_address, CONTROL_PORT))
        return str(probe.getsockname()[0])
