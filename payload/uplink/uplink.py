"""The threads that join the sender to the radio and the disk, so that neither holds up the caller or the other."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from payload.uplink.journal import Journal
from payload.uplink.outbox import Lane
from payload.uplink.pilot import PilotNotices
from payload.uplink.sender import Sender
from payload.uplink.thumbnails import shrink
from wrackline.detection.alerts import Alert
from wrackline.formats.flights import Manifest
from wrackline.link.messages import Announcement, Health, Thumbnail, TrackPoint
from wrackline.link.settings import LinkSettings
from wrackline.link.transports.channel import channel
from wrackline.link.transports.ports import POLL_S

SAVE_S = 0.1  # the longest that a new message waits to be written to disk
DRAIN_S = 2.0
HEARTBEAT_BYTES_PER_S = 21  # over MAVLink


@dataclass(frozen=True)
class UplinkStatus:
    connected: bool
    waiting_alerts: int
    waiting: int  # messages of every kind
    unsaved: int  # changes to the queue that are not on disk yet
    dropped: int  # from a full queue; the flight folder still has them
    problem: str | None


class Uplink:
    """Every method returns at once, from any thread. A dead radio or disk shows in `status`, and raises nothing."""

    def __init__(self, settings: LinkSettings, key: bytes, drone: str, folder: Path) -> None:
        over_mavlink = settings.address.startswith("mavlink:")
        self._enabled = settings.address != "none"
        self._sender = Sender(key, drone, settings.budget_bytes_per_s - over_mavlink * HEARTBEAT_BYTES_PER_S)
        self._notices = PilotNotices() if over_mavlink and settings.status_text else None
        self._channel = channel(settings, on_board=True)
        self._journal = Journal(folder)
        self._saving = 0
        self._lock = threading.Lock()  # never held while waiting
        self._stopping = threading.Event()
        jobs = {"uplink radio": self._run_radio, "uplink disk": self._run_disk} if self._enabled else {}
        self._threads = [threading.Thread(target=job, name=name, daemon=True) for name, job in jobs.items()]

    def __enter__(self) -> Self:
        for slot, record in self._journal.load() if self._enabled else ():
            self._sender.outbox.restore(slot, record)
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        deadline_s = time.monotonic() + DRAIN_S
        while (status := self.status).connected and status.waiting and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        self._save()
        self._journal.close()

    @property
    def status(self) -> UplinkStatus:
        with self._lock:
            outbox = self._sender.outbox
            return UplinkStatus(
                connected=self._sender.connected(time.monotonic()),
                waiting_alerts=outbox.waiting(Lane.ALERTS),
                waiting=outbox.waiting(*Lane),
                unsaved=len(outbox.changes) + self._saving,
                dropped=outbox.dropped,
                problem=" ".join(filter(None, (self._channel.problem, self._journal.problem))) or None,
            )

    def announce(self, manifest: Manifest) -> None:
        if self._enabled:
            announcement = Announcement(manifest.name, manifest.started_unix_s, manifest.simulated)
            with self._lock:
                self._sender.announce(manifest.id, announcement)

    def send_alert(self, flight_id: str, alert: Alert, crop: bytes | None = None) -> None:
        """Give it every revision, in order; one that still waits is replaced."""
        if self._enabled:
            with self._lock:
                self._sender.add_alert(flight_id, alert)
                if self._notices:
                    self._notices.add(alert)
        if crop:
            self.send_crop(flight_id, alert.id, crop)

    def send_crop(self, flight_id: str, alert_id: int, jpeg: bytes) -> None:
        if self._enabled and (webp := shrink(jpeg)):
            with self._lock:
                self._sender.add_thumbnail(flight_id, Thumbnail(alert_id, webp))

    def send_track(self, flight_id: str | None, point: TrackPoint) -> None:
        if self._enabled:
            with self._lock:
                self._sender.add_track(flight_id, point)

    def send_health(self, flight_id: str | None, health: Health) -> None:
        if self._enabled:
            with self._lock:
                self._sender.set_health(flight_id, health)

    def _run_radio(self) -> None:
        while not self._stopping.is_set():
            for sealed, _ in self._channel.read():
                with self._lock:
                    self._sender.hear(sealed, time.monotonic())
            now_s = time.monotonic()
            self._tell_pilot(now_s)
            while packet := self._next_packet(now_s):
                self._sender.spend(self._channel.write(packet), now_s)
        self._channel.close()

    def _next_packet(self, now_s: float) -> bytes | None:
        with self._lock:
            return self._sender.next_packet(now_s)

    def _tell_pilot(self, now_s: float) -> None:
        if self._notices and self._sender.may_send(now_s):
            from wrackline.link.mavlink import TunnelPort

            with self._lock:
                text = self._notices.take(now_s)
            if text and isinstance(port := self._channel.port, TunnelPort):
                self._sender.spend(port.connection.send_status(text), now_s)

    def _run_disk(self) -> None:
        while not self._stopping.wait(SAVE_S):
            self._save()

    def _save(self) -> None:
        outbox = self._sender.outbox
        with self._lock:
            changes, outbox.changes, self._saving = outbox.changes, {}, len(outbox.changes)
        saved = not changes or self._journal.save(changes)
        with self._lock:
            self._saving = 0
            if not saved:
                outbox.changes = changes | outbox.changes
