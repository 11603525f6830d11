"""Flies the loop in child processes, kills each at a random moment, and prints the seconds that each flight lost.

Run as `python -m tests.payload.onboard.killed_flights KILLS stepped|threaded`. It fails if a flight does not open.
"""

import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from payload.onboard.clocks import SteadyClock
from payload.state import StateFolder
from tests.payload.onboard.bench import Bench, all_stamps, crates
from wrackline.formats.flights import Flight
from wrackline.formats.recordings import Recording

LONGEST_FLIGHT_S = 2.0
FORK = multiprocessing.get_context("fork")  # a child starts at once, with everything imported


def fly(folder, simulation, threaded, first_s, last_s):
    bench = Bench(folder, simulation, clock=SteadyClock() if threaded else None, rgb=True)
    on_frame = bench.payload.on_frame

    def noting(frame):
        last_s.value = frame.time_s
        first_s.value = first_s.value or frame.time_s
        return on_frame(frame)

    bench.payload.on_frame = noting
    bench.fly_in_real_time(bench.rig.finished) if threaded else bench.fly()


def lost_s(folder, first_s, last_s):
    kept_s = first_s
    for flight in map(Flight, StateFolder(folder).flight_folders()):
        assert not flight.is_recording()
        assert sum(map(len, Recording(flight.folder).blocks())) == flight.cube.lines
        assert all(flight.pictures.image(index).size for index in range(len(flight.pictures)))
        stamps = all_stamps(flight)
        assert (np.diff(stamps["frame_number"]) > 0).all()
        kept_s = stamps["time_s"].max(initial=first_s)
    return last_s - kept_s


def main(kills, threaded):
    simulation, chance = crates(600), random.Random(0)
    simulation.frames(range(1))
    with tempfile.TemporaryDirectory() as root:
        for _ in range(kills):
            folder, first_s, last_s = Path(root) / "state", FORK.RawValue("d"), FORK.RawValue("d")
            child = FORK.Process(target=fly, args=(folder, simulation, threaded, first_s, last_s))
            child.start()
            flown_s = chance.uniform(0, LONGEST_FLIGHT_S)
            while not first_s.value or last_s.value - first_s.value < flown_s:
                assert child.is_alive()
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.02))
            child.kill()
            child.join()
            print(lost_s(folder, first_s.value, last_s.value), flush=True)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "threaded")
