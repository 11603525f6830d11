"""Stitches finished flights while the aircraft stands on the ground, and gets out of the way of the next one."""

import logging
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from payload.onboard.health import MIN_DISK_MINUTES
from payload.onboard.navigation.phases import Phase
from payload.onboard.status import Status
from payload.state import StateFolder
from wrackline.formats.flights.layout import FRAMES
from wrackline.formats.locks import is_locked

STITCHED = "stitched"
FINISHED = "stitch.json"  # moved in last
# First to be killed when memory runs out, and given only the processor and disk time that nobody else wants.
YIELDING = ("choom", "-n", "1000", "--", "chrt", "--idle", "0", "ionice", "-c", "3")
STITCH = (sys.executable, "-m", "wrackline", "stitch")

log = logging.getLogger(__name__)


class AfterLanding:
    """A take-off ends the child, which frees its memory too; that flight is begun again after the next landing."""

    def __init__(self, state: StateFolder, command: Sequence[str] = STITCH) -> None:
        self._state = state
        self._command = command
        self._child: tuple[Path, subprocess.Popen[bytes]] | None = None
        self._failed: set[Path] = set()

    def __call__(self, status: Status) -> None:
        if status.phase is not Phase.GROUND or (status.health.disk_minutes or 0) < MIN_DISK_MINUTES:
            self.stop()
        elif self._child:
            self._reap(*self._child)
        elif folder := next(filter(self._wants_stitching, reversed(self._state.flight_folders())), None):
            self._start(folder)

    def stop(self) -> None:
        if self._child:
            folder, process = self._child
            process.kill()
            process.wait()
            self._child = None
            _clear_scratch(folder)

    def _wants_stitching(self, folder: Path) -> bool:
        return not (folder in self._failed or (folder / STITCHED / FINISHED).exists() or is_locked(folder / FRAMES))

    def _start(self, folder: Path) -> None:
        log.info("Stitching %s.", folder.name)
        _clear_scratch(folder)
        self._failed.add(folder)  # in case it cannot even start
        arguments = [*YIELDING, *self._command, str(folder), "--out", str(folder / STITCHED), "--overwrite"]
        self._child = folder, subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        self._failed.remove(folder)

    def _reap(self, folder: Path, process: subprocess.Popen[bytes]) -> None:
        if process.poll() is None:
            return
        self._child = None
        if (folder / STITCHED / FINISHED).exists():
            log.info("Stitched %s.", folder.name)
        else:
            log.warning("%s could not be stitched.", folder.name)
            self._failed.add(folder)


def _clear_scratch(folder: Path) -> None:
    for scratch in (folder / STITCHED).glob(".partial-*"):
        shutil.rmtree(scratch, ignore_errors=True)
