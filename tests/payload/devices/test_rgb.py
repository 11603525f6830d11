import socket
import threading
import time
from contextlib import suppress

import cv2
import numpy as np
import pytest

from payload.devices.connect import rgb_camera
from payload.devices.rgb import OpenCvCamera
from payload.devices.settings import RgbSettings
from tests.payload.devices.contracts import RgbCameraContract, Rig, take
from wrackline.errors import DeviceError


class StreamingCamera(threading.Thread):
    """Sends red Motion JPEG over HTTP, as a network camera does. The blue level counts the pictures."""

    def __init__(self):
        super().__init__(daemon=True)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/"
        self.plugged = True
        self.sent = 0

    def run(self):
        with suppress(OSError):
            while True:
                with self.listener.accept()[0] as client, suppress(ConnectionError):
                    self.stream(client)

    def stream(self, client):
        client.recv(4096)
        if self.plugged:
            client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=next\r\n\r\n")
        while self.plugged:
            self.sent += 1
            jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), (min(self.sent, 255), 0, 220), np.uint8))[1].tobytes()
            client.sendall(
                b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
            )
            time.sleep(0.02)


class TestOpenCvCamera(RgbCameraContract):
    @pytest.fixture
    def peer(self, monkeypatch):
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        peer = StreamingCamera()
        peer.start()
        yield peer
        peer.plugged = False
        peer.listener.shutdown(socket.SHUT_RDWR)
        peer.listener.close()

    @pytest.fixture
    def rig(self, peer):
        return Rig(rgb_camera(RgbSettings(device=peer.url, rate_hz=10)), lambda on: setattr(peer, "plugged", on))

    def test_blue_comes_first_and_pictures_keep_to_the_rate(self, rig):
        rig.device.open()
        pictures = take(rig, 4)
        assert pictures[0].pixels[0, 0, 1:] == pytest.approx([0, 220], abs=6)
        assert pictures[-1].time_s - pictures[0].time_s >= 0.3

    def test_a_slow_reader_gets_a_fresh_picture_and_not_a_queue(self, rig):
        rig.device.open()
        take(rig, 1)
        time.sleep(1.5)
        asked_s = time.monotonic()
        assert take(rig, 2)[1].time_s > asked_s - 1


def test_an_absent_camera_is_named(tmp_path):
    with pytest.raises(DeviceError, match=r"no RGB camera at .*video9"):
        OpenCvCamera(RgbSettings(device=str(tmp_path / "video9"))).open()


def test_a_payload_may_have_no_rgb_camera():
    assert rgb_camera(RgbSettings(device="")) is None
