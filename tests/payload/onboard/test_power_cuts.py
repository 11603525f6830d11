import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from payload.onboard import recorder
from tests.payload.onboard.bench import Bench, all_stamps, crates
from wrackline.formats.flights import layout

ROOT = Path(__file__).parents[3]


def losses_s(kills, mode):
    command = [sys.executable, "-m", "tests.payload.onboard.killed_flights", str(kills), mode]
    return [float(line) for line in subprocess.check_output(command, cwd=ROOT).split()]


@pytest.mark.system
def test_sigkill_at_50_random_moments_loses_at_most_a_second():
    """On the simulated clock, which a busy machine cannot upset. `benchmarks/loop.py` measures it in real time."""
    lost_s = losses_s(50, "stepped")
    print(f"The worst kill lost {max(lost_s):.2f} s")
    assert len(lost_s) == 50
    assert max(lost_s) <= 1


@pytest.mark.system
def test_sigkill_on_threads_leaves_flights_that_open():
    assert len(losses_s(10, "threaded")) == 10


def test_every_growing_file_is_synced_at_least_once_a_second(tmp_path, monkeypatch):
    bench, synced_s = Bench(tmp_path, crates(5), rgb=True), {}
    monkeypatch.setattr(recorder, "time", SimpleNamespace(monotonic=lambda: 1e9 + bench.now()))
    monkeypatch.setattr(os, "fsync", lambda file: synced_s.setdefault(os.fstat(file).st_ino, []).append(bench.now()))
    folder = bench.fly().flight.folder
    for name in (layout.FRAMES, layout.STAMPS, layout.POSES, layout.INS_BYTES):
        assert np.diff([0, *synced_s[(folder / name).stat().st_ino], 5]).max() < 1
    first_alert_s = all_stamps(bench.flight)["time_s"][bench.found[0].box[2]]
    for name in (layout.ALERTS, layout.CROPS, layout.CROPS_INDEX):
        assert any(0 < each - first_alert_s < 1 for each in synced_s[(folder / name).stat().st_ino])


FULL_DISK = """
import pathlib, sys
from payload.settings import RecordingSettings
from tests.payload.onboard.bench import STATED_GROUND, Bench, crates

class Ballast:
    def __setattr__(self, name, size):
        with open(f"{sys.argv[1]}/ballast", "wb", buffering=0) as file:
            file.write(bytes(size))

settings = STATED_GROUND.model_copy(update={"recording": RecordingSettings(reserve_mb=0)})
bench = Bench(pathlib.Path(sys.argv[1]), crates(15), settings, rgb=True)
bench.fly([(int(sys.argv[2]), Ballast(), "size", 50_000_000), (7, Ballast(), "size", 0)])
assert "disk" in bench.told_at(6), bench.told_at(6)
assert bench.health_at(15).ready and bench.health_at(15).recording
assert list(bench.flight.alerts()) == bench.radio.alerts and len(bench.found) == 7
assert bench.flight.cube.lines == bench.counts.recorded == bench.counts.lines - bench.counts.not_recorded
"""


@pytest.mark.system
@pytest.mark.parametrize("full_from_s", [0, 2])
def test_a_disk_that_is_really_full(tmp_path, full_from_s):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace of its own")
    script = 'mount -t tmpfs -o size=40m none "$1" && exec "$0" -c "$2" "$1" "$3"'
    command = ["unshare", "-rm", "sh", "-c", script, sys.executable, tmp_path, FULL_DISK, str(full_from_s)]
    assert subprocess.run(command, cwd=ROOT).returncode == 0
