"""Flies the threaded loop in child processes and kills each at a random moment. `test_power_cuts.py` runs it."""

import json
import multiprocessing
import random
import sys
import time
from pathlib import Path

from payload.onboard.clocks import SteadyClock
from tests.payload.onboard.bench import Bench, crates

AT_ONCE = 3
FORK = multiprocessing.get_context("fork")  # a child starts at once, with everything imported


def fly(folder, simulation, first_s, last_s):
    bench = Bench(folder, simulation, clock=SteadyClock(), rgb=True)
    on_frame = bench.payload.on_frame

    def noting(frame):
        first_s.value, last_s.value = first_s.value or frame.time_s, frame.time_s
        return on_frame(frame)

    bench.payload.on_frame = noting
    bench.fly_in_real_time(bench.rig.finished)


def main(root, kills):
    simulation, chance = crates(60), random.Random(0)
    simulation.frames(range(1))
    waiting, flying = [root / str(index) for index in range(kills)], []
    while waiting or flying:
        if waiting and len(flying) < AT_ONCE:
            folder, first_s, last_s = waiting.pop(), FORK.RawValue("d"), FORK.RawValue("d")
            child = FORK.Process(target=fly, args=(folder, simulation, first_s, last_s))
            child.start()
            flying.append((child, folder, chance.uniform(0, 2.5), first_s, last_s))
        for entry in list(flying):
            child, folder, lifetime_s, first_s, last_s = entry
            assert child.is_alive()
            if first_s.value and time.monotonic() > first_s.value + lifetime_s:
                child.kill()
                child.join()
                flying.remove(entry)
                print(json.dumps([str(folder), first_s.value, last_s.value]), flush=True)
        time.sleep(0.003)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
