"""Each fault is injected into the running loop, which must go on, say what is wrong, and recover by itself."""

import json
import os
import resource
import shutil
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from payload.onboard import recorder, running, searcher
from payload.onboard.clocks import SteadyClock
from simulator.scenes.light import DARKNESS, sun
from simulator.scenes.routes import sortie
from tests.payload.onboard.bench import STATED_GROUND, Bench, all_stamps, crates, within
from wrackline.formats.flights.layout import LOG
from wrackline.spectra.profile import SensorProfile

FRAME_BYTES = 320 * 256 * 2


def assert_lines_match(bench):
    """An alert's line number leads to the recorded line that saw its item."""
    stamps = all_stamps(bench.flight)
    last = bench.found[-1]
    assert stamps["time_s"][last.line] == pytest.approx(bench.north_m(last), abs=0.4)


def test_a_healthy_flight_is_ready_and_drops_nothing(tmp_path):
    bench = Bench(tmp_path, crates(5), rgb=True).fly()
    health = bench.health_at(4.5)
    assert (health.ready, health.warnings, health.recording, health.searching) == (True, (), True, True)
    assert health.line_rate_hz == pytest.approx(12.5, abs=1)
    assert bench.counts.lines == bench.flight.cube.lines > 55
    assert list(bench.flight.alerts()) == bench.radio.alerts
    assert [bench.north_m(alert) for alert in bench.found] == pytest.approx([1.5, 3.5], abs=0.1)
    assert bench.radio.track[-1].swath_m == pytest.approx(3.6, abs=0.05)
    assert bench.radio.manifests[-1] == bench.flight.manifest


def test_ins_unplugged_and_back(tmp_path):
    bench = Bench(tmp_path, crates(13))
    bench.fly([(2.5, bench.rig.ins, "plugged", False), (6, bench.rig.ins, "plugged", True)])
    assert not bench.health_at(5.9).ready
    assert bench.told_at(13) == ""
    assert [alert.lat_deg is not None for alert in bench.found[:3] + bench.found[-2:]] == [1, 0, 0, 1, 1]
    assert (len(bench.found), bench.counts.dropped_lines) == (6, 0)
    logged = [json.loads(line)["health"]["problems"] for line in (bench.flight.folder / LOG).read_text().splitlines()]
    assert any(logged) and not logged[-1]


def test_fix_lost_and_back(tmp_path):
    bench = Bench(tmp_path, crates(9))
    bench.fly([(2.5, bench.rig, "has_fix", False), (6.5, bench.rig, "has_fix", True)])
    assert "no GNSS fix" in bench.told_at(6)
    assert bench.told_at(9) == ""
    assert [alert.lat_deg is not None for alert in bench.found] == [True, False, False, True]


@pytest.mark.parametrize(("fault", "broken", "told"), [("silent", True, "no frames"), ("plugged", False, "unplugged")])
def test_camera_lost_and_back(tmp_path, fault, broken, told):
    bench = Bench(tmp_path, crates(19))
    bench.fly([(2.5, bench.rig.camera, fault, broken), (9.2, bench.rig.camera, fault, not broken)])
    assert told in bench.told_at(6)
    assert not bench.health_at(6).recording
    assert bench.told_at(19) == ""
    numbers = all_stamps(bench.flight)["frame_number"]
    assert bench.counts.lost_by_camera == numbers[-1] - numbers[0] + 1 - len(numbers) > 80
    assert [bench.north_m(alert) for alert in bench.found[-4:]] == pytest.approx([11.5, 13.5, 15.5, 17.5], abs=0.1)
    assert_lines_match(bench)


def test_rgb_camera_dead_and_back(tmp_path):
    bench = Bench(tmp_path, crates(11), rgb=True)
    bench.fly([(2.2, bench.rig.rgb, "plugged", False), (7.9, bench.rig.rgb, "plugged", True)])
    assert "RGB camera" in bench.told_at(7)
    assert bench.health_at(7).ready
    assert bench.told_at(11) == ""
    assert [alert.colour is not None for alert in bench.found] == [True, False, False, False, True]
    assert [bench.flight.crop(alert.id) is not None for alert in bench.found] == [True, False, False, False, True]


@pytest.mark.parametrize("step_s", [-3600, 3600])
@pytest.mark.parametrize("stepping", ["system", "gnss", "camera"])
def test_clock_step(tmp_path, monkeypatch, stepping, step_s):
    bench = Bench(tmp_path, crates(5))
    late = lambda: step_s * (bench.now() > 2.5)  # noqa: E731
    camera, navigation = bench.rig.camera.read, bench.rig.navigation.read

    def stepped_camera(timeout_s):
        return (frame := camera(timeout_s)) and replace(frame, time_s=frame.time_s + late())

    def stepped_navigation(timeout_s):
        data = navigation(timeout_s)
        return replace(data, samples=[replace(each, unix_s=each.unix_s + late()) for each in data.samples])

    owner, name, stepped = {
        "system": (time, "time", lambda: 1.7e9 + late()),
        "gnss": (bench.rig.navigation, "read", stepped_navigation),
        "camera": (bench.rig.camera, "read", stepped_camera),
    }[stepping]
    monkeypatch.setattr(owner, name, stepped)
    bench.fly()
    assert [bench.north_m(alert) for alert in bench.found] == pytest.approx([1.5, 3.5], abs=0.12)
    assert np.diff(all_stamps(bench.flight)["time_s"]) == pytest.approx(0.08, abs=0.05)
    assert ("clock has stepped" in bench.told_at(5)) == (stepping != "system")
    assert bench.found[1].unix_s - bench.found[0].unix_s == pytest.approx(2 + step_s * (stepping == "gnss"), abs=0.5)


def test_disk_stalled_and_back(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_BACKLOG_BYTES", 20 * FRAME_BYTES)
    bench = Bench(tmp_path, crates(15))
    disk = bench.payload.recorder
    bench.fly([(2.5, disk, "work", lambda: None), (7, disk, "work", disk.work)])
    assert "too slow" in bench.told_at(6.5)
    assert bench.told_at(15) == ""
    assert bench.counts.not_recorded == bench.counts.lines - bench.flight.cube.lines > 30
    assert [bench.north_m(alert) for alert in bench.found] == pytest.approx(np.arange(1.5, 14, 2), abs=0.1)
    assert list(bench.flight.alerts()) == bench.radio.alerts
    assert_lines_match(bench)


def test_disk_down_to_its_reserve_keeps_alerts_and_old_flights(tmp_path, monkeypatch):
    old = Bench(tmp_path, crates(1)).fly().flight.folder
    before = {path: path.read_bytes() for path in old.iterdir()}
    bench = Bench(tmp_path, crates(9))
    usage = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1e8 if 2.5 < bench.now() < 6 else 1e11))
    bench.fly()
    assert "disk is full" in bench.told_at(5)
    assert bench.radio.health[-1][1].disk_minutes == pytest.approx(615, abs=1)  # 2.05 MB/s of lines, 0.66 of pictures
    assert (bench.health_at(5).recording, bench.health_at(5).searching, bench.health_at(9).recording) == (0, 1, 1)
    assert len(bench.found) == 4
    assert list(bench.flights[1].alerts()) == bench.radio.alerts
    assert {path: path.read_bytes() for path in old.iterdir()} == before


def test_writes_that_fail_half_way_leave_every_record_aligned(tmp_path):
    """A limit on file size makes the kernel cut a write short and then refuse it, as a full disk does."""
    simulation = crates(13)
    bench, unlimited = Bench(tmp_path, simulation), resource.getrlimit(resource.RLIMIT_FSIZE)
    limited, work = (int(30.5 * FRAME_BYTES), unlimited[1]), bench.payload.recorder.work

    def limited_work():
        resource.setrlimit(resource.RLIMIT_FSIZE, limited if bench.now() < 6 else unlimited)
        try:
            return work()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)

    bench.fly([(0, bench.payload.recorder, "work", limited_work)])
    assert "cannot be written (File too large)" in bench.told_at(5)
    assert bench.told_at(13) == ""
    flight, stamps = bench.flight, all_stamps(bench.flight)
    assert bench.counts.not_recorded == bench.counts.lines - flight.cube.lines > 30
    for line in (29, 30, 31, len(stamps) - 1):
        expected = simulation.frames_at(stamps["frame_number"][[line]] / 12.5, float(stamps["exposure_us"][line]))
        assert np.array_equal(flight.cube.read(line, line + 1), expected)
    assert list(flight.alerts()) == bench.radio.alerts
    assert_lines_match(bench)


def test_detection_too_slow_still_records_every_line(tmp_path, monkeypatch):
    monkeypatch.setattr(searcher, "MAX_WAITING_LINES", 10)
    bench = Bench(tmp_path, crates(9))
    search = bench.payload.searcher
    bench.fly([(2.2, search, "drain", lambda: None), (6, search, "drain", search.drain)])
    assert "Detection is too slow" in bench.told_at(5.5)
    assert bench.flight.cube.lines == bench.counts.lines
    assert bench.counts.not_searched == pytest.approx(3.8 * 12.5 - 10, abs=2)
    assert_lines_match(bench)


def test_frames_that_do_not_fit_the_profile_are_reported(tmp_path):
    simulation = crates(3)
    bench = Bench(
        tmp_path, simulation, profile=SensorProfile(samples=240, wavelengths_nm=simulation.profile.wavelengths_nm)
    ).fly()
    assert "but the sensor profile is for 320 x 240" in bench.told_at(3)
    assert bench.counts.not_recorded == bench.counts.lines


@pytest.mark.parametrize(("light", "told"), [(sun(), ""), (sun(0.01), "too little light"), (DARKNESS, "lens cap")])
def test_readiness_on_the_launch_mat(tmp_path, light, told):
    simulation = crates(1, route=sortie(wait_s=10))
    bench = Bench(tmp_path, replace(simulation, scene=replace(simulation.scene, light=light))).fly(until_s=5.5)
    assert not bench.health_at(2).ready
    assert bench.health_at(5.5).ready == (not told)
    assert told in bench.told_at(5.5)
    assert not bench.flights


def test_a_failed_calibration_check_is_a_reason_not_to_fly(tmp_path):
    simulation = crates(2)
    profile = simulation.profile.replace(calibrations={"check": {"unix_s": 1.7e9, "passed": False}})
    assert "failed its last check" in Bench(tmp_path, simulation, profile=profile).fly().health_at(2).problems[0]


def test_a_trigger_that_the_ins_counts_gives_exact_times(tmp_path):
    settings = STATED_GROUND.model_copy(update={"camera": STATED_GROUND.camera.model_copy(update={"trigger": True})})
    bench, random = Bench(tmp_path, crates(4), settings), np.random.default_rng(0)
    read = bench.rig.camera.read
    bench.rig.camera.read = lambda wait_s: (
        (frame := read(wait_s)) and replace(frame, time_s=frame.time_s + random.uniform(0, 0.03))
    )
    stamps = all_stamps(bench.fly().flight)[5:]
    true_s = stamps["frame_number"] * 0.08 + stamps["exposure_us"] / 2e6
    assert np.ptp(stamps["time_s"] - true_s) < 0.003
    assert bench.told_at(4) == ""


def test_on_threads_a_hung_disk_holds_up_neither_lines_nor_alerts(tmp_path, monkeypatch):
    mended, fsync = threading.Event(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: mended.wait(60) and fsync(descriptor))
    bench, fed = Bench(tmp_path, crates(60), clock=SteadyClock()), []

    def alerted():
        if bench.radio.alerts:
            assert not bench.flights
            mended.set()
        return mended.is_set()

    bench.fly_in_real_time(within(50, alerted), progressing=lambda: fed.append(True))
    assert fed and bench.radio.alerts
    assert bench.flight.cube.lines == bench.counts.lines
    assert list(bench.flight.alerts()) == bench.radio.alerts


def test_on_threads_a_hung_camera_starves_the_watchdog(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "MAX_STALL_S", 0.5)
    bench, released, fed_s = Bench(tmp_path, crates(60), clock=SteadyClock()), threading.Event(), [0.0]
    bench.rig.camera.read = lambda _: released.wait(60) and None

    def starved():
        if bench.now() - fed_s[-1] > 1:
            released.set()
        return released.is_set()

    bench.fly_in_real_time(within(50, starved), progressing=lambda: fed_s.append(bench.now()))
    assert released.is_set()


def test_on_threads_a_crash_is_raised_after_the_lines_are_saved(tmp_path, monkeypatch):
    monkeypatch.setattr(searcher.FlightSearch, "process", lambda *_: 1 / 0)
    bench = Bench(tmp_path, crates(60), clock=SteadyClock())
    with pytest.raises(ZeroDivisionError):
        bench.fly_in_real_time(within(50, lambda: False))
    assert bench.flight.cube.lines == bench.counts.lines > 0
