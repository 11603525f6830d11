"""What every benchmark shares: timing, peak memory, scratch space and the table of results."""

import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        goal = ""
        if self.at_least is not None:
            goal = f"goal >= {self.at_least:g}: {'met' if self.value >= self.at_least else 'MISSED'}"
        if self.at_most is not None:
            goal = f"goal <= {self.at_most:g}: {'met' if self.value <= self.at_most else 'MISSED'}"
        return f"{self.what:<72} {self.value:>10.4g} {self.unit:<9} {goal}"


class CommandCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def race(jobs: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each job's best time in seconds. They take turns, so that a busy moment hurts all alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


# A child's peak memory starts at its parent's, so a small launcher stands between the two.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def run_command(arguments: Sequence[object], environment: Mapping[str, str] | None = None) -> CommandCost:
    """Run `wrackline` as a user would, start-up included."""
    command = [
        sys.executable,
        "-c",
        _LAUNCHER,
        str(Path(sys.executable).with_name("wrackline")),
        *map(str, arguments),
    ]
    printed = subprocess.check_output(command, env={**os.environ, **(environment or {})}, text=True)
    return CommandCost(*map(float, printed.split()))


@contextmanager
def silenced() -> Iterator[None]:
    """Hides what a peer's compiled code prints."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def scratch_folder(needed_gb: float) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wrackline-benchmark-") as folder:
        if (free_gb := shutil.disk_usage(folder).free / 1e9) < needed_gb + 1:
            sys.exit(f"This benchmark needs {needed_gb:g} GB in {folder}, but {free_gb:.1f} GB are free.")
        yield Path(folder)
