import json
import shutil
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from payload.onboard.clocks import SimulatedClock
from payload.onboard.navigation.phases import Phase
from payload.onboard.setup import Devices
from payload.onboard.status import Counts, Status
from payload.settings import settings_text
from payload.upkeep import doctor, fitness, probes
from payload.upkeep.checks import DAY_S, MAX_CHECK_AGE_DAYS, Level, check_profile, ready
from simulator.devices.rig import Rig
from simulator.simulation import Simulation
from wrackline.link.messages import Health
from wrackline.link.settings import LinkSettings
from wrackline.models import load_model
from wrackline.spectra.profile import save_profile

NOW_S = 1_800_000_000


@pytest.fixture(autouse=True)
def _a_roomy_and_fast_board(monkeypatch):
    monkeypatch.setattr(probes, "WATCH_S", 0)
    monkeypatch.setattr(probes, "PATIENCE_S", 60)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100e9))
    monkeypatch.setattr(doctor, "check_speed", lambda *_: fitness.Finding("speed", Level.OK, "Fast."))


@pytest.fixture
def rigs():
    """One for each device, so that each thread has a simulated clock to itself."""
    clocks = [SimulatedClock(100) for _ in range(3)]
    return [Rig(Simulation(), clock.now, clock.sleep) for clock in clocks]


@pytest.fixture
def devices(rigs):
    return Devices(rigs[0].camera, rigs[1].navigation, rigs[2].rgb)


def troubles(state, devices=None):
    """By name. The board's clock is never the simulation's."""
    findings = [each for each in doctor.examine(state, devices) if each.level is not Level.OK and each.name != "clock"]
    assert all(each.fix or "`wrackline " in each.message for each in findings if each.name != "payload")
    return {each.name: (each.level, each.sentence) for each in findings}


def only_trouble(state, devices, name, level, words):
    found = troubles(state, devices)
    assert list(found) == [name]
    assert found[name][0] == level
    assert words in found[name][1]


def change_settings(state, **sections):
    state.settings.write_text(settings_text(state.load_settings().model_copy(update=sections)))


def test_a_healthy_payload_is_ready(state, devices):
    findings = doctor.examine(state, devices)
    assert ready(findings)
    assert [each.name for each in findings] == [
        *("settings", "line camera", "light", "RGB camera", "navigation", "fix", "clock"),
        *("link", "disk", "profile", "profile check", "model", "speed"),
    ]
    said = " ".join(each.sentence for each in findings)
    for words in ("12.5 lines a second", "50 poses a second", "40.70000, 8.50000", "2024-06-21 11:30 UTC", "sudo date"):
        assert words in said
    assert troubles(state, devices) == {}


def test_the_command_names_each_absent_device_and_fails(state, wrackline):
    printed = wrackline("doctor", "--state", state.path, fails=True)
    for words in ("set camera.address", "no-ins cannot be used", "no RGB camera at", "Fix: ", "NOT READY"):
        assert words in printed
    report = json.loads(wrackline("doctor", "--state", state.path, "--json", fails=True))
    failures = [each["name"] for each in report["findings"] if each["level"] == "failure"]
    assert (report["ready"], failures) == (False, ["line camera", "navigation"])


def test_a_new_board_is_told_what_to_do_first(tmp_path, wrackline):
    assert "`wrackline init`" in wrackline("doctor", "--state", tmp_path, fails=True)


def test_no_fix(state, devices, rigs):
    rigs[1].has_fix = False
    only_trouble(state, devices, "fix", "failure", "open sky")


def test_a_dead_rgb_camera_does_not_ground_the_aircraft(state, devices):
    devices.rgb.plugged = False
    only_trouble(state, devices, "RGB camera", "warning", "unplugged")


@pytest.mark.parametrize(
    ("change", "name", "level", "words"),
    [
        (lambda frame: replace(frame, number=2 * frame.number), "line camera", "warning", "frames were lost"),
        (lambda frame: replace(frame, time_s=2 * frame.time_s), "line camera", "warning", "a second, not 12.5"),
        (lambda frame: replace(frame, temperature_c=np.nan), "line camera", "warning", "temperature_feature"),
        (lambda frame: replace(frame, pixels=frame.pixels[:100]), "line camera", "failure", "100 x 320, but"),
        (lambda frame: replace(frame, pixels=np.full_like(frame.pixels, 11480)), "light", "failure", "lens cap"),
    ],
)
def test_faults_in_the_frames(state, devices, profile, change, name, level, words):
    flat_dark = np.full((1, 1), 11480, np.float32)
    if name == "light":
        save_profile(profile.replace(dark=flat_dark, dark_per_us=None), state.profile)
    read = devices.camera.read
    devices.camera.read = lambda timeout_s: (frame := read(timeout_s)) and change(frame)
    only_trouble(state, devices, name, level, words)


@pytest.mark.parametrize(
    ("free_gb", "level", "words"), [(1.9, "warning", "10 minutes"), (0.1, "failure", " 0 minutes")]
)
def test_disk_minutes(state, devices, monkeypatch, free_gb, level, words):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_gb * 1e9))
    only_trouble(state, devices, "disk", level, words)


@pytest.mark.parametrize(("file", "name"), [("profile", "profile"), ("model", "model"), ("key", "link")])
def test_a_damaged_file_is_named_and_the_rest_is_still_checked(state, devices, file, name):
    getattr(state, file).write_bytes(b"PK cut short")
    only_trouble(state, devices, name, "failure", getattr(state, file).name)


def test_a_link_that_leads_nowhere(state, devices, tmp_path):
    change_settings(state, link=LinkSettings())
    only_trouble(state, devices, "link", "warning", "never leave the board")
    change_settings(state, link=LinkSettings(address=f"serial:{tmp_path}/radio"))
    only_trouble(state, devices, "link", "failure", "radio is absent")


def test_a_running_payload_is_asked_and_its_devices_are_left_alone(state):
    health = Health(problems=("There is no GNSS fix.",), line_rate_hz=12.5)
    status = Status(
        time_s=time.monotonic(), unix_s=None, phase=Phase.GROUND, flight=None, health=health, counts=Counts()
    )
    with state.held():
        state.status.write_text(status.model_dump_json())
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(doctor, "MAX_STATUS_AGE_S", 1000)
            only_trouble(state, None, "payload", "failure", "no GNSS fix")
        state.status.write_text(status.model_copy(update={"time_s": status.time_s - 60}).model_dump_json())
        only_trouble(state, None, "payload", "failure", "reports nothing")


@pytest.mark.parametrize(("lines_per_s", "level"), [(40, "ok"), (25, "warning"), (15, "failure")])
def test_the_speed_margin(profile, monkeypatch, lines_per_s, level):
    monkeypatch.setattr(fitness, "measure_lines_per_s", lambda *_: lines_per_s)
    assert fitness.check_speed(load_model(), profile, 12.5).level == level


def test_speed_is_measured_on_lines_full_of_plastic(profile):
    model = load_model()
    frames = fitness._busy_frame(model, profile)[None]
    lines = fitness.Lines(frames, fitness.nominal_stamps(range(1)), fitness.unlocated(1))
    spectra = fitness.Pipeline(profile, model).process(lines).spectra
    assert np.isin(model.classify(spectra, np.isfinite(spectra[:, 0])), model.codes).mean() > 0.5
    assert fitness.measure_lines_per_s(model, profile) > 0


def record(days_ago, passed=True):
    return {"unix_s": NOW_S - days_ago * DAY_S, "passed": passed, "summary": "wavelengths are 9 nm off."}


@pytest.mark.parametrize(
    ("calibrations", "level", "words"),
    [
        ({"check": record(2)}, "ok", "passed its last check 2 days ago"),
        ({"check": record(MAX_CHECK_AGE_DAYS + 1)}, "warning", "31 days ago. Run `wrackline calibrate check`"),
        ({}, "warning", "has not been checked"),
        ({"wavelength": record(1)}, "ok", "oldest part was measured 100 days ago"),
        ({"check": record(2, False)}, "failure", "failed its last check (wavelengths are 9 nm off)."),
        ({"check": record(2, False), "wavelength": record(1)}, "warning", "changed since its check failed"),
        ({"check": record(2), "dark": record(1, False)}, "failure", "dark calibration did not pass"),
        ({"check": record(-400)}, "ok", "at an unknown time"),
        ({"check": {"unix_s": "yesterday"}}, "warning", "at an unknown time"),
    ],
)
def test_the_profiles_age_and_last_check(profile, calibrations, level, words):
    made = dict.fromkeys(("dark", "flat", "wavelength"), record(100))
    findings = check_profile(profile.replace(calibrations=made | calibrations), NOW_S)
    assert max((each.level for each in findings), key=list(Level).index) == level
    assert words in " ".join(each.sentence for each in findings)


@pytest.mark.parametrize("lack", [{"dark": None}, {"mount": None}, {"wavelengths_nm": np.linspace(400, 1000, 320)}])
def test_a_profile_that_cannot_fly(profile, lack):
    assert not ready(check_profile(profile.replace(**lack), NOW_S))
