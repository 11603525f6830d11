import random
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from groundstation.store import Store
from tests.link.field import FLIGHT, make_alert
from tests.link.wires import Radios


class BadRadios(Radios):
    rng = random.Random(0)

    def carry(self, side, data):
        for frame in filter(None, data.split(b"\xc0")):
            for _ in range(self.rng.choices([0, 1, 2], [30, 60, 10])[0]):
                spoilt = frame[:-1] + b"?" if self.rng.random() < 0.05 else frame
                self.write(1 - side, b"\xc0" + spoilt + b"\xc0")


@contextmanager
def killed_afterwards(*arguments):
    command = [sys.executable, "-m", "tests.link.ends", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


@pytest.mark.system
def test_sigkill_of_either_end_loses_and_doubles_nothing(tmp_path):
    rng, path = random.Random(0), tmp_path / "store.sqlite"
    with BadRadios(tmp_path) as radios:
        ground, drone = ("ground", path, f"serial:{radios.ground}"), ("drone", tmp_path, f"serial:{radios.drone}")
        for first in (1, 401):
            with killed_afterwards(*ground), killed_afterwards(*drone, first, first + 200):
                time.sleep(rng.uniform(0.1, 1))
            with killed_afterwards(*drone, first + 200, first + 400), killed_afterwards(*ground):
                time.sleep(rng.uniform(1, 2))
        with killed_afterwards(*drone, 801, 1001) as last:
            with killed_afterwards(*ground):
                time.sleep(1.5)
            with killed_afterwards(*ground):
                assert last.wait(600) == 0
    with Store(path) as store:
        assert store.alerts(FLIGHT) == [make_alert(number, 1) for number in range(1, 1001)]
