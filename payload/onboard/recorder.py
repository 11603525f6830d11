"""The flight recorder: a queue of writes that nothing waits for. It never deletes anything to make room."""

import math
import shutil
import time
from collections.abc import Callable
from enum import Enum
from pathlib import Path

from payload.onboard.backlog import Backlog
from wrackline.formats.flights.writer import FlightWriter, discard_flight

SYNC_EVERY_S = 0.4  # well inside the second that a power cut may cost, since a sync takes time too
MAX_BACKLOG_BYTES = 160 * 2**20  # over a minute of lines at the paper's rate
JOB_BYTES = 1000  # what a queued write costs in memory besides its data


class Priority(Enum):
    """The share of the backlog that a kind of write may fill."""

    BULK = 0.8  # lines and pictures
    VITAL = 1.0  # navigation, alerts and crops: small, and the last to go
    ALWAYS = math.inf  # a flight's start and end


class Recorder:
    """What it has taken it writes in order, trying again after a failure, so a line keeps the number it was given."""

    def __init__(self, disk: Path | None, reserve_bytes: float) -> None:
        self.backlog: Backlog[Callable[[], object]] = Backlog()
        self.room_bytes: float | None = None  # above the reserve
        self.failure: str | None = None
        self._disk = disk
        self._reserve_bytes = reserve_bytes
        self._writers: dict[Path, FlightWriter] = {}
        self._synced_s = time.monotonic()  # the disk is real even when the clock is simulated

    @property
    def full(self) -> bool:
        return self.room_bytes is not None and self.room_bytes <= 0

    @property
    def behind(self) -> bool:
        return self.backlog.cost > MAX_BACKLOG_BYTES / 4

    def begin(self, folder: Path, create: Callable[[], FlightWriter]) -> None:
        def job() -> None:
            self._writers[folder] = create()
            self._disk = folder.parent

        self.backlog.offer(job, JOB_BYTES, math.inf)

    def write(self, folder: Path, call: Callable[[FlightWriter], object], size: int, priority: Priority) -> bool:
        """Whether the write was taken."""
        if priority is Priority.BULK and (self.full or self.failure):
            return False
        limit_bytes = priority.value * MAX_BACKLOG_BYTES
        return self.backlog.offer(lambda: call(self._writers[folder]), size + JOB_BYTES, limit_bytes)

    def end(self, folder: Path) -> None:
        def job() -> None:
            if folder in self._writers:  # a failed close is not tried again, as its files are shut
                self._writers[folder].sync()
                self._writers.pop(folder).close()

        self.backlog.offer(job, JOB_BYTES, math.inf)

    def discard(self, folder: Path) -> None:
        self.end(folder)
        self.backlog.offer(lambda: discard_flight(folder), JOB_BYTES, math.inf)

    def work(self) -> None:
        """Write what is waiting, as far as the disk allows."""
        try:
            for job in self.backlog.oldest(len(self.backlog)):
                job()
                self.backlog.done(1)
                self._sync_if_due()
            self._sync_if_due()
            if self._disk:
                self.room_bytes = shutil.disk_usage(self._disk).free - self._reserve_bytes
        except OSError as error:
            self.failure = error.strerror or str(error)
        else:
            self.failure = None

    def finish(self) -> None:
        """Also syncs a flight that was never ended, as after a crash of the search."""
        self.work()
        self._synced_s = -math.inf
        self.work()

    def _sync_if_due(self) -> None:
        if (now_s := time.monotonic()) - self._synced_s >= SYNC_EVERY_S:
            for writer in self._writers.values():
                writer.sync()
            self._synced_s = now_s
