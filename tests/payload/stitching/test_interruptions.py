"""Stitching as a real child process: killed, run twice at once, and on board between flights."""

import signal
import subprocess
import sys
import time

import pytest
import rasterio

from payload.onboard.navigation.phases import Phase
from payload.service import after_landing
from payload.state import StateFolder
from simulator.recorder import write_flight
from tests.payload.service.test_fly import status
from tests.payload.stitching.maps import short_pass, summary

pytestmark = pytest.mark.system


def wait_for(condition, meanwhile=lambda: None):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        meanwhile()
        time.sleep(0.005)


def is_under_way(out):
    return any(out.glob(".partial-*/coverage.tif"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_that_looks_complete(wrackline, tmp_path, ending):
    flight, out = write_flight(tmp_path / "flight", short_pass(), truth=False), tmp_path / "map"
    slow = [sys.executable, "-m", "wrackline", "stitch", flight, "--out", out, "--pixel-m", "0.001", "--threads", "2"]
    with subprocess.Popen(slow) as child:
        try:
            wait_for(lambda: any(each.stat().st_size > 10**6 for each in out.glob(".partial-*/cube.tif")))
            assert "another stitch" in wrackline("stitch", flight, "--out", out, fails=True)
        finally:
            child.send_signal(ending)
    assert child.returncode != 0
    assert [each.name[:9] for each in out.iterdir()] == ([".partial-"] if ending == signal.SIGKILL else [])
    for leftover in out.glob("*/*.tif"):
        with pytest.raises(rasterio.RasterioIOError):
            rasterio.open(leftover)
    wrackline("stitch", flight, "--out", out)
    assert sorted(each.name for each in out.iterdir()) == sorted([*summary(out)["files"], "stitch.json"])


def test_on_board_it_gives_way_to_a_take_off_and_finishes_after_the_next_landing(tmp_path, monkeypatch):
    monkeypatch.setattr(after_landing, "YIELDING", ())  # on a busy machine, an idle-class process never gets a turn
    state = StateFolder(tmp_path)
    flight = write_flight(state.flights / "flight-0001", short_pass(20), picture_rate_hz=2, truth=False)
    recorded = {each: each.stat().st_mtime_ns for each in flight.iterdir()}
    out, chore = flight / "stitched", after_landing.AfterLanding(state)
    try:
        wait_for(lambda: is_under_way(out), lambda: chore(status(Phase.GROUND)))
        chore(status(Phase.FLYING))
        assert not list(out.iterdir())
        wait_for((out / "stitch.json").exists, lambda: chore(status(Phase.GROUND)))
    finally:
        chore.stop()
    assert summary(out)["placed_lines"] == 250 and "rgb.tif" in summary(out)["files"]
    assert recorded == {each: each.stat().st_mtime_ns for each in recorded}
