"""The Bobcat driver against Aravis' fake camera. `test_bobcat.py` runs these, in a network namespace of their own."""

import math
import subprocess
import sys
import time
from itertools import pairwise

import numpy as np
import pytest

from payload.devices.bobcat import Bobcat
from payload.devices.settings import CameraSettings
from payload.service.fly import fly
from payload.settings import Settings
from payload.state import StateFolder
from simulator.devices.terminal import pseudo_terminal
from simulator.devices.vn200 import Truth, Vn200Peer
from simulator.simulation import Simulation
from tests.payload.devices import fake_gige
from tests.payload.devices.contracts import PATIENCE_S, LineCameraContract, Rig, take
from wrackline.errors import DeviceError
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import FRAMES, INS_BYTES
from wrackline.formats.vectornav import describe_capture
from wrackline.spectra.profile import save_profile

FRAMES_BEFORE_WRAP = 135


class FakeCamera:
    process = None

    def start(self, *options):
        self.stop()
        command = [sys.executable, "-m", fake_gige.__name__, *options]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        assert self.process.stdout.readline() == b"up\n"

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None


@pytest.fixture
def fake():
    fake_gige.require_own_namespace()
    fake = FakeCamera()
    yield fake
    fake.stop()


@pytest.fixture
def connect(fake):
    cameras = []

    def connect(**fields):
        settings = CameraSettings(**{"address": fake_gige.ADDRESS, "line_rate_hz": Rig.line_rate_hz} | fields)
        cameras.append(Bobcat(settings))
        return Rig(cameras[-1], lambda plugged: fake.start() if plugged else fake.stop())

    yield connect
    for camera in cameras:
        camera.close()


def count(frame):
    return int(frame.pixels[0, 0])


class TestBobcat(LineCameraContract):
    @pytest.fixture
    def rig(self, fake, connect):
        fake.start()
        return connect()


def test_the_simulators_pixels_arrive_exactly_and_numbers_pass_the_wrap(fake, connect):
    fake.start()
    rig = connect(line_rate_hz=100)
    rig.device.open()
    frames = take(rig, FRAMES_BEFORE_WRAP + 30)
    for frame in frames:
        assert np.array_equal(frame.pixels, fake_gige.pixels(count(frame), 5000))
        assert frame.number == count(frame) - count(frames[0])
    assert np.diff([frame.time_s for frame in frames]).min() < 0.015
    assert math.isnan(frames[0].temperature_c)


def test_damaged_frames_are_withheld_and_counted(fake, connect):
    fake.start("--lost-ratio", "0.003")
    rig = connect(line_rate_hz=50)
    rig.device.open()
    frames = take(rig, 40)
    assert all(np.array_equal(frame.pixels, fake_gige.pixels(count(frame), 5000)) for frame in frames)
    assert [frame.number for frame in frames] == [count(frame) - count(frames[0]) for frame in frames]
    assert rig.device.lost_frames >= frames[-1].number + 1 - len(frames) > 0


def test_frames_that_wait_keep_the_time_at_which_they_were_taken(fake, connect):
    fake.start()
    rig = connect()
    rig.device.open()
    time.sleep(1)
    asked_s = time.monotonic()
    first, second = take(rig, 2)
    assert first.time_s < second.time_s < asked_s - 0.1


def test_a_camera_with_xenics_names_takes_its_settings(fake, connect):
    fake.start("--xenics")
    rig = connect(line_rate_hz=12.5, exposure_us=3000.4, gain_db=6)
    rig.device.open()
    frames = take(rig, 8)
    assert {(each.exposure_us, each.gain_db, each.temperature_c) for each in frames} == {(3000, 6, 17)}
    assert frames[0].pixels[0, 1] == 3000
    assert frames[-1].time_s - frames[0].time_s > 5 * 0.08  # left alone, it runs twice as fast
    rig.device.set_exposure(10**6)
    _, frame = take(rig, 2, lambda frame: frame.exposure_us != 3000)
    assert frame.exposure_us == frame.pixels[0, 1] == 30000


def test_each_frame_states_the_exposure_that_it_really_had(fake, connect):
    fake.start()
    rig = connect(line_rate_hz=12.5)
    rig.device.open()
    frames = []
    for index in range(18):
        frames += take(rig, 1)
        rig.device.set_exposure((500, 1000)[index // 3 % 2])
    assert sum(earlier.exposure_us != later.exposure_us for earlier, later in pairwise(frames)) >= 2
    # On a loaded machine a write can fall on the very start of a frame.
    assert sum(frame.exposure_us != frame.pixels[0, 1] for frame in frames) <= 2


@pytest.mark.parametrize(("options", "features"), [((), {}), (("--xenics",), {"TriggerInEnable": "On"})])
def test_a_triggered_camera_takes_one_frame_a_pulse(fake, connect, options, features):
    fake.start(*options)
    rig = connect(trigger=True, line_rate_hz=0.1, features={"TriggerSource": "Software", **features})
    rig.device.open()
    assert rig.device.read(0.5) is None
    frames, pulses = [], 0
    while len(frames) < 3:  # a loaded machine can damage one
        fake.process.stdin.write(b"\n")
        pulses += 1
        frames += filter(None, [rig.device.read(2), rig.device.read(0.1)])
    assert count(frames[-1]) < pulses
    assert [frame.number for frame in frames] == [count(frame) - count(frames[0]) for frame in frames]


def test_a_trigger_without_pulses_is_pointed_out(fake, connect):
    fake.start()
    rig = connect(trigger=True)
    rig.device.open()
    with pytest.raises(DeviceError, match="is its trigger wired"):
        take(rig, 1)


def test_refusals_name_the_feature_and_leave_the_camera_free(fake, connect):
    fake.start("--xenics")
    for fields, message in [
        ({"trigger": True}, "has no TriggerMode; give its own trigger features"),
        ({"features": {"Cooler": 1}}, "no feature named Cooler"),
        ({"features": {"TriggerSource": "Line9"}}, "refuses TriggerSource = Line9"),
        ({"features": {"GainRaw": 11}}, "refuses GainRaw = 11"),
        ({"features": {"GainRaw": "high"}}, "refuses GainRaw = high"),
        ({"features": {"PixelFormat": "Mono8"}}, "16-bit"),
    ]:
        with pytest.raises(DeviceError, match=message):
            connect(**fields).device.open()
    rig = connect(features={"TestBoolean": True})
    rig.device.open()
    assert take(rig, 1)[0].temperature_c == 321  # the two share a register
    with pytest.raises(DeviceError, match="in use by another program"):
        connect().device.open()


def test_doctor_and_fly_on_the_real_drivers(fake, wrackline, tmp_path):
    fake.start("--xenics")
    state, simulation = StateFolder(tmp_path / "state"), Simulation()
    northwards = Vn200Peer(lambda time_s: Truth(40.7 + time_s % 1000 * 1e-5, 8.5, 58, 0, 0, 0, (1.1, 0, 0)))
    with pseudo_terminal(northwards, tmp_path / "ins") as port:
        devices = {"camera": {"address": fake_gige.ADDRESS}, "navigation": {"vn200": {"port": port}}}
        state.initialise(settings=Settings(**devices, rgb={"device": ""}, link={"address": "none"}))
        save_profile(simulation.profile, state.profile)
        printed = wrackline("doctor", "--state", state.path)
        assert "There is enough light" in printed
        assert "The INS is aligning" in printed

        def recorded():
            return sum(path.stat().st_size for path in state.flights.glob(f"*/{FRAMES}")) > 30 * 2 * 256 * 320

        deadline_s = time.monotonic() + PATIENCE_S
        fly(state, until=lambda: recorded() or time.monotonic() > deadline_s)
    flight = Flight(*state.flight_folders())
    stamps, frames = flight.stamps(range(30)), flight.cube.read(0, 30)
    for stamp, frame in zip(stamps, frames, strict=True):
        assert np.array_equal(frame.T, fake_gige.pixels(int(frame[0, 0]), int(frame[1, 0])))
        assert stamp["temperature_c"] == fake_gige.TEMPERATURE_C
    assert np.isfinite(flight.poses_at(stamps["time_s"])["lat_deg"]).any()
    assert describe_capture(flight.folder / INS_BYTES)["packets"] > 20
