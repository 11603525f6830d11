import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from payload.devices.settings import NavigationSettings, RgbSettings, Vn200Settings
from payload.onboard.navigation.phases import Phase
from payload.onboard.setup import Devices
from payload.onboard.status import Counts, Status
from payload.service.after_landing import AfterLanding
from payload.service.fly import fly
from payload.settings import Settings
from payload.state import StateFolder
from simulator.devices.rig import Rig
from tests.payload.onboard.bench import crates, within
from wrackline.formats.flights import Flight
from wrackline.link.messages import Health
from wrackline.link.settings import LinkSettings
from wrackline.spectra.profile import save_profile


@pytest.fixture
def ground_socket():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(60)
        yield listener


@pytest.fixture
def state(tmp_path, ground_socket):
    """A board with nothing plugged in."""
    state = StateFolder(tmp_path / "state")
    settings = Settings(
        navigation=NavigationSettings(vn200=Vn200Settings(port=str(tmp_path / "no-ins"))),
        rgb=RgbSettings(device=""),
        link=LinkSettings(address=f"udp:127.0.0.1:{ground_socket.getsockname()[1]}"),
    )
    state.initialise(settings=settings)
    save_profile(crates(1).profile, state.profile)
    return state


@pytest.mark.parametrize(
    ("missing", "advice"),
    [("settings", "wrackline init"), ("profile", "wrackline calibrate"), ("key", "wrackline init")],
)
def test_fly_says_which_command_makes_what_is_missing(wrackline, state, missing, advice):
    getattr(state, missing).unlink()
    printed = wrackline("fly", "--state", state.path, fails=True)
    assert advice in printed and str(getattr(state, missing)) in printed


def test_a_second_fly_is_refused(wrackline, state):
    with state.held():
        assert "in use" in wrackline("fly", "--state", state.path, fails=True)
    assert not state.in_use()


def test_fly_records_and_reports(state, ground_socket):
    rig = Rig(crates(60))

    def alerted():
        return state.status.exists() and Status.model_validate_json(state.status.read_text()).health.alerts > 0

    status = fly(state, within(50, alerted), Devices(rig.camera, rig.navigation, rig.rgb))
    flight = Flight(state.flights / "flight-0001")
    assert flight.cube.lines == status.counts.lines
    assert next(flight.alerts()).polymer == "PE"
    assert (flight.folder / "settings.toml").read_text() == state.settings.read_text()
    assert ground_socket.recv(2000)


@pytest.mark.parametrize("abstract", [False, pytest.param(True, marks=pytest.mark.system)])
def test_the_service_is_ready_without_devices_feeds_the_watchdog_and_stops_cleanly(state, tmp_path_factory, abstract):
    name = str(tmp_path_factory.mktemp("n") / "s")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" * abstract + name)
        manager.settimeout(60)
        command = [sys.executable, "-m", "wrackline", "fly", "--state", state.path]
        environment = os.environ | {"NOTIFY_SOCKET": "@" * abstract + name}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as service:
            try:
                heard = b""
                while heard.count(b"WATCHDOG=1") < 2 or b"no-ins" not in heard:
                    heard += manager.recv(4000)
            finally:
                service.send_signal(signal.SIGTERM)
            printed = service.communicate(timeout=60)[0].decode()
    assert heard.count(b"READY=1") == 1
    assert service.returncode == 0
    assert "NOT READY" in printed and "Traceback" not in printed
    assert not state.flight_folders()


FAKE_STITCH = """
import os, pathlib, sys, time
out = pathlib.Path(sys.argv[3])
(out / ".partial-x").mkdir(parents=True)
(out / "draft").write_text(f"{os.getpid()} {os.sched_getscheduler(0)}")
(out / "draft").rename(out / "started")
while not (out / "go").exists():
    time.sleep(0.01)
(out / "stitch.json").touch()
"""


def status(phase):
    return Status(time_s=0, unix_s=None, phase=phase, flight=None, health=Health(disk_minutes=99), counts=Counts())


def run_until(chore, condition):
    done = within(50, condition)
    while not done():
        chore(status(Phase.GROUND))
        time.sleep(0.02)
    assert condition()


def test_stitching_yields_to_a_take_off_and_resumes_after_landing(state):
    out = state.flights / "flight-0001" / "stitched"
    out.parent.mkdir()
    chore = AfterLanding(state, [sys.executable, "-S", "-c", FAKE_STITCH])
    try:
        run_until(chore, (out / "started").exists)
        pid, policy = map(int, (out / "started").read_text().split())
        assert policy == os.SCHED_IDLE
        chore(status(Phase.FLYING))
        assert not os.path.exists(f"/proc/{pid}") and not (out / ".partial-x").exists()  # noqa: PTH110
        (out / "go").touch()
        run_until(chore, (out / "stitch.json").exists)
    finally:
        chore.stop()


def test_a_flight_that_cannot_be_stitched_is_tried_once(state, caplog):
    (state.flights / "flight-0001").mkdir()
    chore = AfterLanding(state, ["false"])
    run_until(chore, lambda: "could not be stitched" in caplog.text)
    for _ in range(5):
        chore(status(Phase.GROUND))
        time.sleep(0.02)
    assert caplog.text.count("could not be stitched") == 1
