"""What the onboard loop relies on from each kind of device, real or simulated.

A device joins by subclassing its kind's contract and giving a `rig` fixture.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pytest

from wrackline.errors import DeviceError

PATIENCE_S = 60
TIMEOUT_S = 0.05


@dataclass
class Rig:
    device: object
    plug: Callable[[bool], None]
    clock: Callable[[], float] = time.monotonic
    # What the peer has been told to show.
    lat_lon_height: tuple = (40.7, 8.5, 60.0)
    roll_pitch_yaw: tuple = (3.0, -5.0, 120.0)
    set_fix: Callable[[bool], None] | None = None
    line_rate_hz: float = 25.0


def readings(rig):
    """Frames, pictures or navigation samples, until patience runs out."""
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s:
        result = rig.device.read(TIMEOUT_S)
        yield from getattr(result, "samples", [result] if result else [])
    raise TimeoutError


def take(rig, count, where=lambda reading: True):
    found = filter(where, readings(rig))
    return [next(found) for _ in range(count)]


def connect(rig):
    """Open it, trying again as the loop does, since a peer on a loaded machine can miss its turn."""
    for _ in range(3):
        with suppress(DeviceError):
            return rig.device.open()
    return rig.device.open()


def reopen(rig):
    """As the loop does it."""
    deadline_s = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline_s:
        rig.device.close()
        with suppress(DeviceError):
            rig.device.open()
            return take(rig, 3)
        time.sleep(TIMEOUT_S)
    raise TimeoutError


def time_s(reading):
    return getattr(reading, "pose", reading).time_s


class DeviceContract:
    @pytest.fixture(autouse=True)
    def _closed_afterwards(self, rig):
        yield
        rig.device.close()

    def test_closing_is_always_safe_and_opening_works_again(self, rig):
        rig.device.close()
        for _ in range(2):
            connect(rig)
            assert take(rig, 1)
            rig.device.close()
            rig.device.close()
            with pytest.raises(DeviceError):
                rig.device.read(0)

    def test_times_rise_on_the_loops_clock(self, rig):
        before_s = rig.clock()
        connect(rig)
        times_s = [time_s(reading) for reading in take(rig, 6)]
        assert all(earlier < later for earlier, later in pairwise(times_s))
        assert before_s - 0.5 < times_s[0] < times_s[-1] < rig.clock() + 1e-6

    def test_a_read_with_nothing_waiting_returns_empty(self, rig):
        connect(rig)
        take(rig, 1)
        results = (rig.device.read(0) for _ in range(1000))
        assert any(not getattr(result, "samples", result) for result in results)

    def test_loss_is_reported_and_the_device_comes_back(self, rig):
        connect(rig)
        before = take(rig, 2)
        rig.plug(False)
        with pytest.raises(DeviceError):
            take(rig, 10**6)
        rig.device.close()
        with pytest.raises(DeviceError):
            rig.device.open()
            take(rig, 1)
        rig.plug(True)
        after = reopen(rig)
        assert time_s(before[-1]) < time_s(after[0]) < rig.clock() + 1e-6
        self.check_across_loss(rig, before[-1], after[0])

    def check_across_loss(self, rig, before, after):
        """For a kind that promises more."""


class NavigationContract(DeviceContract):
    def test_poses_are_in_degrees_and_above_the_ellipsoid(self, rig):
        rig.set_fix(True)
        connect(rig)
        [sample] = take(rig, 1, lambda sample: math.isfinite(sample.pose.lat_deg) and sample.unix_s)
        pose = sample.pose
        assert (pose.lat_deg, pose.lon_deg) == pytest.approx(rig.lat_lon_height[:2], abs=2e-7)
        assert pose.height_m == pytest.approx(rig.lat_lon_height[2], abs=0.01)
        assert (pose.roll_deg, pose.pitch_deg, pose.yaw_deg) == pytest.approx(rig.roll_pitch_yaw, abs=1e-4)
        assert min(pose.position_sd_m, pose.height_sd_m, pose.tilt_sd_deg, pose.heading_sd_deg) > 0
        assert sample.unix_s > 1.7e9

    def test_without_a_fix_there_is_an_attitude_and_no_position(self, rig):
        rig.set_fix(False)
        connect(rig)
        assert all(math.isnan(sample.pose.lat_deg) and sample.unix_s is None for sample in take(rig, 8))
        rig.set_fix(True)
        take(rig, 1, lambda sample: math.isfinite(sample.pose.lat_deg))
        rig.set_fix(False)
        [sample] = take(rig, 1, lambda sample: math.isnan(sample.pose.lat_deg))
        assert math.isnan(sample.pose.lon_deg)
        assert sample.pose.yaw_deg == pytest.approx(rig.roll_pitch_yaw[2], abs=1e-4)

    def test_the_bytes_are_passed_on_for_the_recorder(self, rig):
        connect(rig)
        take(rig, 1)
        assert any(data.samples and data.received for data in (rig.device.read(1) for _ in range(100)))


class LineCameraContract(DeviceContract):
    def test_frames_are_sixteen_bit_numbered_and_our_own(self, rig):
        connect(rig)
        [first] = take(rig, 1)
        kept = first.pixels.copy()
        frames = [first, *take(rig, 40)]
        assert {(frame.pixels.shape, frame.pixels.dtype) for frame in frames} == {((256, 320), np.dtype("<u2"))}
        assert all(earlier.number < later.number for earlier, later in pairwise(frames))
        assert np.array_equal(first.pixels, kept)

    def test_a_new_exposure_reaches_the_pixels_and_the_frame_says_so(self, rig):
        connect(rig)
        [before] = take(rig, 1)
        rig.device.set_exposure(before.exposure_us / 4)
        _, after = take(rig, 2, lambda frame: frame.exposure_us == before.exposure_us / 4)
        assert after.pixels.mean() < before.pixels.mean() - 100

    def check_across_loss(self, rig, before, after):
        assert after.number - before.number == pytest.approx((after.time_s - before.time_s) * rig.line_rate_hz, rel=0.3)


class RgbCameraContract(DeviceContract):
    def test_pictures_are_colour_bytes(self, rig):
        connect(rig)
        [picture] = take(rig, 1)
        assert (picture.pixels.ndim, picture.pixels.shape[2], picture.pixels.dtype) == (3, 3, np.uint8)
