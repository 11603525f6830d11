"""One flight while it lasts. A line goes to the recorder at once, and to the search when its pose is known."""

import secrets
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from payload.onboard.imaging.crops import Snapshot
from payload.onboard.navigation.track import Track
from payload.onboard.recorder import Priority, Recorder
from payload.onboard.searcher import MAX_WAITING_LINES, FlightSearch, LiveLine, Searcher
from payload.onboard.setup import Reporter, Setup
from payload.onboard.status import Counts, Status
from payload.settings import settings_text
from wrackline.arrays import Array
from wrackline.detection.alerts import Alert
from wrackline.formats.flight_writer import FlightWriter
from wrackline.formats.flights import Launch, Manifest
from wrackline.geometry.poses import POSE_DTYPE, Pose
from wrackline.lines import STAMP_DTYPE, Stamp


@dataclass(frozen=True)
class Services:
    """What outlives a flight."""

    setup: Setup
    model_bytes: bytes  # read once, since `wrackline deploy` may replace the file while this model flies
    recorder: Recorder
    searcher: Searcher
    reporter: Reporter | None
    counts: Counts


class Sortie:
    def __init__(self, services: Services, launch: Launch | None, unix_s: float | None) -> None:
        setup = services.setup
        self.folder = setup.new_folder()
        self.manifest = manifest = Manifest(
            id=secrets.token_hex(8),
            name=self.folder.name,
            drone=setup.settings.drone,
            started_unix_s=unix_s,
            sensitivity=setup.settings.detection.sensitivity,
            simulated=setup.simulated,
            launch=launch,
        )
        self.items = 0
        self._services, self._counts = services, services.counts
        self._recorded = 0
        self._track = Track()
        self._waiting: deque[LiveLine] = deque()
        self._time_offset_s = setup.profile.mount.time_offset_s if setup.profile.mount else 0.0
        self._search = FlightSearch(setup, self._track, self._found, lambda: services.recorder.end(self.folder))
        services.recorder.begin(
            self.folder,
            lambda: FlightWriter(
                self.folder, manifest, setup.profile, services.model_bytes, settings_text(setup.settings)
            ),
        )
        if services.reporter:
            services.reporter.announce(manifest)

    def add_line(self, frame: Array, stamp: Stamp) -> None:
        stamps = np.array([stamp], STAMP_DTYPE)
        if self._write(lambda writer: writer.append_lines(frame[None], stamps), frame.nbytes, Priority.BULK):
            self._recorded += 1
            self._counts.recorded += 1
        else:
            self._counts.not_recorded += 1
        if len(self._waiting) < 4 * MAX_WAITING_LINES:
            self._waiting.append(LiveLine(frame, stamp, max(self._recorded - 1, 0)))
        else:
            self._counts.not_searched += 1

    def add_navigation(self, poses: Sequence[Pose], received: bytes) -> None:
        taken = np.array(self._track.extend(poses), POSE_DTYPE)
        self._counts.poses_out_of_order += len(poses) - len(taken)
        if not self._write(lambda writer: writer.append_navigation(taken, received), taken.nbytes + len(received)):
            self._counts.navigation_not_recorded += 1

    def add_picture(self, snapshot: Snapshot) -> None:
        self._search.cropper.add(snapshot)
        size = len(snapshot.jpeg)
        if not self._write(lambda writer: writer.append_picture(snapshot.time_s, snapshot.jpeg), size, Priority.BULK):
            self._counts.pictures_not_recorded += 1

    def log(self, status: Status) -> None:
        self._write(lambda writer: writer.append_log(status.model_dump_json()), 0)

    def amend(self, **changes: Any) -> None:
        self.manifest = manifest = self.manifest.model_copy(update=changes)
        self._write(lambda writer: writer.replace_manifest(manifest), 0, Priority.ALWAYS)
        if self._services.reporter and "started_unix_s" in changes:
            self._services.reporter.announce(manifest)

    def release(self, now_s: float) -> None:
        """Hand on the lines whose poses are final."""
        while self._waiting and self._track.settle(self._waiting[0].stamp.time_s + self._time_offset_s, now_s):
            self._hand_on()

    def end(self, landed: bool) -> None:
        while self._waiting:
            self._hand_on()
        if landed:
            self.amend(landed=True)
        self._services.searcher.end(self._search)

    def _hand_on(self) -> None:
        if not self._services.searcher.offer(self._search, self._waiting.popleft()):
            self._counts.not_searched += 1

    def _found(self, alert: Alert, crop: bytes | None) -> None:
        """Called from the searcher's thread."""
        self.items += (alert.revision == 0) - (alert.merged_into is not None)
        if self._services.reporter:
            self._services.reporter.send_alert(self.manifest.id, alert, crop)
        if not self._write(lambda writer: writer.append_alert(alert), 0):
            self._counts.alerts_not_recorded += 1
        if crop:
            self._write(lambda writer: writer.append_crop(alert.id, crop), len(crop))

    def _write(self, call: Callable[[FlightWriter], object], size: int, priority: Priority = Priority.VITAL) -> bool:
        return self._services.recorder.write(self.folder, call, size, priority)
