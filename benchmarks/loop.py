"""The whole onboard loop: serial navigation, exposure, recording, detection, RGB crops and the radio link.

The cameras replay a tape, so that rendering costs nothing. The INS and the ground station run in another process.
`python -m benchmarks.loop 0.1` runs a tenth of each length.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from benchmarks.harness import Figure, scratch_folder
from groundstation.receiver import Receiver
from groundstation.store import Store
from payload.devices.settings import CameraSettings, Vn200Settings
from payload.devices.vn200 import Vn200
from payload.onboard.clocks import SimulatedClock
from payload.onboard.loop import Payload
from payload.onboard.running import run_stepped
from payload.onboard.setup import Devices, Setup
from payload.service.fly import fly
from payload.settings import GroundSettings, Settings
from payload.state import StateFolder
from simulator.devices.rig import Rig
from simulator.devices.terminal import pseudo_terminal
from simulator.scenes.routes import straight
from simulator.simulation import Simulation
from wrackline.detection.alerts import Alert
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import FRAMES
from wrackline.link.settings import LinkSettings
from wrackline.models import load_model, model_path
from wrackline.spectra.profile import save_profile

PAPER_HZ, FAST_HZ = 12.5, 330.0
TAPE_LINES = 250  # 20 m of a beach with about one item a metre
PICTURE_PIXELS = (1280, 1024)
WARM_UP_S = 3.0


@cache
def tape() -> tuple[np.ndarray, np.ndarray]:
    beach = Simulation()
    return beach.frames(range(TAPE_LINES)), cv2.resize(beach.picture(1.0), PICTURE_PIXELS)


@dataclass(frozen=True)
class Taped(Simulation):
    def frames_at(self, times_s: np.ndarray, exposure_us: float) -> np.ndarray:
        return tape()[0][round(times_s[0] * self.line_rate_hz) % TAPE_LINES][None]

    def picture(self, time_s: float) -> np.ndarray:
        return tape()[1]


def taped(rate_hz: float) -> tuple[Simulation, Settings]:
    """Flown faster at a faster rate, so that lines lie as far apart, and items come as often per line."""
    simulation = Taped(route=straight(1000, rate_hz / PAPER_HZ), line_rate_hz=rate_hz)
    camera, ground = CameraSettings(line_rate_hz=rate_hz), GroundSettings(surface_m=simulation.scene.ground_m)
    return simulation, Settings(camera=camera, ground=ground)


def surroundings(rate_hz: float, folder: Path, key: bytes, parent: Connection) -> None:
    """The INS on a serial port, and a ground station that notes when each alert is stored."""
    stored: list[tuple[float, Alert]] = []

    class TimingStore(Store):
        def put_alerts(self, flight: Any, alerts: Iterable[Alert], *more: Any, **named: Any) -> Any:
            alerts = list(alerts)
            stored.extend((time.monotonic(), alert) for alert in alerts)
            return super().put_alerts(flight, alerts, *more, **named)

    rig = Rig(taped(rate_hz)[0])
    with (
        TimingStore(folder / "ground.sqlite") as store,
        Receiver(store, [LinkSettings(address="udp:127.0.0.1:0")], [key]) as receiver,
        pseudo_terminal(rig.ins, folder / "ins"),
    ):
        parent.send(receiver.addresses[0])
        parent.recv()
    parent.send(stored)


def real_time(rate_hz: float, seconds: float) -> dict[str, float]:
    simulation, settings = taped(rate_hz)
    with scratch_folder(rate_hz * seconds * tape()[0][0].nbytes / 1e9) as folder:
        state, context = StateFolder(folder / "state"), multiprocessing.get_context("spawn")
        state.initialise()
        save_profile(simulation.profile, state.profile)
        pipe, far_end = context.Pipe()
        child = context.Process(target=surroundings, args=(rate_hz, folder, state.load_key(), far_end), daemon=True)
        child.start()
        state.initialise(True, settings.model_copy(update={"link": LinkSettings(address=pipe.recv())}))
        rig, costs = Rig(simulation), []

        def until() -> bool:
            if time.monotonic() > rig.start_s + WARM_UP_S:
                costs.append((time.monotonic(), time.process_time()))
            return bool(costs) and costs[-1][0] - costs[0][0] >= seconds

        counts = fly(state, until, Devices(rig.camera, Vn200(Vn200Settings(port=str(folder / "ins"))), rig.rgb)).counts
        pipe.send("stop")
        stored = pipe.recv()
        child.join()
        flight = Flight(state.flight_folders()[0])
        times_s = flight.stamps(range(flight.cube.lines))["time_s"]
    (first_s, first_cpu_s), (last_s, last_cpu_s) = costs[0], costs[-1]
    ends_s = [(at_s, times_s[alert.box[2]]) for at_s, alert in stored]
    return {
        "lines_per_s": (len(times_s) - 1 - counts.not_searched) / np.ptp(times_s),
        "dropped": counts.dropped_lines,
        "cpu_percent": 100 * (last_cpu_s - first_cpu_s) / (last_s - first_s),
        "delay_s": max(at_s - end_s for at_s, end_s in ends_s if first_s < end_s < last_s),
    }


def endurance(lines: int) -> tuple[float, float, float]:
    """Memory after a tenth of the lines and after all, and lines per second of processor time.

    The lines are recorded in memory and emptied as they come: they would fill 25 GB.
    """
    (simulation, settings), clock, process = taped(FAST_HZ), SimulatedClock(), psutil.Process()
    rig, megabytes = Rig(simulation, clock.now, clock.sleep), {}
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        folder = Path(scratch) / "flight"
        payload = Payload(Setup(settings, simulation.profile, load_model(), model_path(), lambda: folder), clock)

        def until() -> bool:
            tenths = int(10 * clock.now() * FAST_HZ / lines)
            if tenths not in megabytes:
                megabytes[tenths] = process.memory_info().rss / 1e6
            if folder.exists():
                os.truncate(folder / FRAMES, 0)
            return tenths >= 10

        start_s = time.process_time()
        run_stepped(payload, Devices(rig.camera, rig.navigation, rig.rgb), until)
        assert payload.status().counts.recorded >= 0.99 * lines
    return megabytes[1], megabytes[10], lines / (time.process_time() - start_s)


def figures(scale: float = 1.0) -> Iterator[Figure]:
    slow = real_time(PAPER_HZ, max(20 * scale, 8))
    yield Figure("At 12.5 lines/s: share of one core", slow["cpu_percent"], "%", at_most=10)
    yield Figure("At 12.5 lines/s: item's last line to ground station, worst", slow["delay_s"], "s", at_most=0.5)
    fast = real_time(FAST_HZ, 60 * scale)
    yield Figure(
        f"For {60 * scale:g} s: lines recorded and searched", round(fast["lines_per_s"]), "lines/s", at_least=330
    )
    yield Figure("At 330 lines/s: lines dropped", fast["dropped"], "lines", at_most=0)
    yield Figure("At 330 lines/s: share of one core", fast["cpu_percent"], "%")
    yield Figure("At 330 lines/s: item's last line to ground station, worst", fast["delay_s"], "s", at_most=0.5)
    kills = max(round(20 * scale), 1)
    command = [sys.executable, "-m", "tests.payload.onboard.killed_flights", str(kills), "threaded"]
    lost_s = max(map(float, subprocess.check_output(command).split()))
    yield Figure(f"SIGKILL at {kills} random moments: most lost", lost_s, "s", at_most=1)
    lines = round(150_000 * scale)
    early_mb, late_mb, lines_per_s = endurance(lines)
    yield Figure(f"Memory growth from {lines // 10:,} to {lines:,} lines", late_mb - early_mb, "MB", at_most=10)
    yield Figure("The loop flat out on one core, recording in memory", lines_per_s, "lines/s")


if __name__ == "__main__":
    for figure in figures(*map(float, sys.argv[1:])):
        print(figure, flush=True)
