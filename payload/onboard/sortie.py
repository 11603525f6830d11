"""One flight while it lasts. A line goes to the recorder at once, and to the search when its pose is known."""

import secrets
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from payload.onboard.navigation.track import Track
from payload.onboard.recorder import Priority, Recorder
from payload.onboard.searcher import FlightSearch, LiveLine, Searcher
from payload.onboard.setup import Reporter, Setup
from payload.onboard.status import Counts, Status
from payload.settings import settings_text
from wrackline.arrays import Array
from wrackline.crops.cropper import Snapshot
from wrackline.detection.alerts import Alert
from wrackline.formats.flights import Launch, Manifest
from wrackline.formats.flights.writer import FlightWriter
from wrackline.geometry.poses import POSE_DTYPE, Pose
from wrackline.lines import STAMP_DTYPE, Stamp

MAX_UNLOCATED_LINES = 1024  # more than any camera sends in the second that a line may wait for its pose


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
    """It records from the start, but searches and is announced only once `confirm`ed."""

    def __init__(self, services: Services, folder: Path, launch: Launch | None, unix_s: float | None) -> None:
        setup = services.setup
        self.folder = folder
        self.confirmed = False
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
        self._new_poses: list[Pose] = []
        self._new_bytes = bytearray()
        self._waiting: deque[LiveLine] = deque()
        self._time_offset_s = setup.profile.mount.time_offset_s if setup.profile.mount else 0.0
        self._search = FlightSearch(setup, self._track, self._found, lambda: services.recorder.end(self.folder))
        services.recorder.begin(
            self.folder,
            lambda: FlightWriter(
                self.folder, manifest, setup.profile, services.model_bytes, settings_text(setup.settings)
            ),
        )

    def confirm(self) -> None:
        self.confirmed = True
        self._announce()

    def add_line(self, frame: Array, stamp: Stamp) -> None:
        stamps = np.array([stamp], STAMP_DTYPE)
        if self._write(lambda writer: writer.append_lines(frame[None], stamps), frame.nbytes, Priority.BULK):
            self._recorded += 1
            self._counts.recorded += 1
        else:
            self._counts.not_recorded += 1
        if len(self._waiting) < MAX_UNLOCATED_LINES:
            self._waiting.append(LiveLine(frame, stamp, max(self._recorded - 1, 0)))
        else:
            self._counts.not_searched += 1

    def add_navigation(self, poses: Sequence[Pose], received: bytes) -> None:
        taken = self._track.extend(poses)
        self._counts.poses_out_of_order += len(poses) - len(taken)
        self._new_poses += taken
        self._new_bytes += received

    def record_navigation(self) -> None:
        """Several packets at a time, which costs far less than one by one."""
        poses, received = np.array(self._new_poses, POSE_DTYPE), bytes(self._new_bytes)
        self._new_poses, self._new_bytes = [], bytearray()
        if not self._write(lambda writer: writer.append_navigation(poses, received), poses.nbytes + len(received)):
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
        if "started_unix_s" in changes:
            self._announce()

    def release(self, now_s: float) -> None:
        """Hand on the lines whose poses are final."""
        while (
            self.confirmed
            and self._waiting
            and self._track.settle(self._waiting[0].stamp.time_s + self._time_offset_s, now_s)
        ):
            self._hand_on()

    def end(self, landed: bool) -> None:
        self.record_navigation()
        while self._waiting:
            self._hand_on()
        if landed:
            self.amend(landed=True)
        self._services.searcher.end(self._search)

    def discard(self) -> None:
        """It was never a flight: the aircraft stood on the ground all along."""
        self._counts.recorded -= self._recorded
        self._services.recorder.discard(self.folder)

    def _announce(self) -> None:
        if self.confirmed and self._services.reporter:
            self._services.reporter.announce(self.manifest)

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
        if crop and not self._write(lambda writer: writer.append_crop(alert.id, crop), len(crop)):
            self._counts.crops_not_recorded += 1

    def _write(self, call: Callable[[FlightWriter], object], size: int, priority: Priority = Priority.VITAL) -> bool:
        return self._services.recorder.write(self.folder, call, size, priority)
