"""What to send next, within the byte budget. It does no I/O and is told the time."""

import math
import secrets
from dataclasses import replace

from payload.uplink.outbox import Entry, Lane, Outbox, Slot
from wrackline.detection.alerts import Alert
from wrackline.link.codec import MAX_RECORD_BYTES, data_body, encode
from wrackline.link.messages import Announcement, Findings, Health, Spectrum, Thumbnail, TrackPoint
from wrackline.link.packets import (
    LINK_VERSION,
    MAX_BODY_BYTES,
    SESSION_BYTES,
    WINDOW_PACKETS,
    Kind,
    Packet,
    Window,
    counters_in,
    seal,
    unseal,
)

SILENCE_S = 3.0  # unanswered for this long, the ground may have restarted, so the drone says hello again
HELLO_S = 1.0
HEALTH_OVERDUE_S = 2.0  # then health and track go ahead of alerts, so that a backlog never looks like silence
BURST_S = 0.25  # of budget that can be saved up; more would overflow a radio's buffer

_URGENT = (Lane.FLIGHTS, Lane.ALERTS)
_STATE = (Lane.FINDINGS, Lane.TRACK)
_DETAILS = (Lane.SPECTRA, Lane.THUMBNAILS)


class Sender:
    def __init__(self, key: bytes, drone: str, bytes_per_s: float) -> None:
        self.outbox = Outbox()
        self._key = key
        self._drone = drone.encode(errors="replace")[:MAX_BODY_BYTES]
        self._bytes_per_s = bytes_per_s
        self._run = secrets.token_bytes(SESSION_BYTES)
        self._ticket: bytes | None = None
        self._counter = 0
        self._welcomed = -1  # the counter of the last hello answered
        self._acks = Window()
        self._under_way: dict[int, list[tuple[Entry, int]]] = {}  # by the packet's counter
        self._standing: dict[int, tuple[Slot, bytes]] = {}  # what every new session must be told, by lane
        self._health: tuple[str | None, Health] | None = None
        self._findings = Findings()
        self._track_points = 0
        self._free_s = self._heard_s = self._hello_s = self._health_s = -math.inf

    def connected(self, now_s: float) -> bool:
        return now_s - self._heard_s < 2 * SILENCE_S

    def announce(self, flight_id: str, announcement: Announcement) -> None:
        self._put_standing(Slot(Lane.FLIGHTS, flight_id, 0), encode(announcement))

    def add_alert(self, flight_id: str, alert: Alert) -> None:
        self.outbox.put(Slot(Lane.ALERTS, flight_id, alert.id), encode(alert))
        if alert.spectrum and alert.merged_into is None and all(map(math.isfinite, alert.spectrum)):
            self.outbox.put(Slot(Lane.SPECTRA, flight_id, alert.id), encode(Spectrum(alert.id, alert.spectrum)))

    def add_thumbnail(self, flight_id: str, thumbnail: Thumbnail) -> None:
        self.outbox.put(Slot(Lane.THUMBNAILS, flight_id, thumbnail.alert_id), encode(thumbnail))

    def add_track(self, flight_id: str | None, point: TrackPoint) -> None:
        """Only a flight has a track."""
        if flight_id and math.isfinite(point.lat_deg) and math.isfinite(point.lon_deg):
            self._track_points += 1
            self.outbox.put(Slot(Lane.TRACK, flight_id, self._track_points), encode(point))

    def set_health(self, flight_id: str | None, health: Health) -> None:
        """It is sent once at most, so a loop that hangs shows as silence."""
        self._health = flight_id, health
        if (findings := Findings(health.problems, health.warnings)) != self._findings:
            self._findings = findings
            self._put_standing(Slot(Lane.FINDINGS, flight_id, 0), encode(findings))

    def may_send(self, now_s: float) -> bool:
        return now_s >= self._free_s

    def spend(self, size_bytes: int, now_s: float) -> None:
        """Charge the budget for something sent."""
        self._free_s = max(self._free_s, now_s - BURST_S) + size_bytes / self._bytes_per_s

    def next_packet(self, now_s: float) -> bytes | None:
        """The caller sends it, and then calls `spend`."""
        if not self.may_send(now_s):
            return None
        if now_s - self._heard_s >= SILENCE_S and now_s - self._hello_s >= HELLO_S:
            self._hello_s = now_s
            return self._seal(Kind.HELLO, self._run, self._drone)
        if not self._ticket or not (load := self._fill(now_s)).records:
            return None
        self._under_way[self._counter] = load.parts
        if len(self._under_way) > WINDOW_PACKETS:
            del self._under_way[next(iter(self._under_way))]
        return self._seal(Kind.DATA, self._ticket, data_body(load.flight_id, load.records))

    def hear(self, sealed: bytes, now_s: float) -> None:
        packet = unseal(sealed, self._key)
        if not packet or packet.version != LINK_VERSION:
            return
        if (packet.kind, packet.session) == (Kind.WELCOME, self._run) and packet.counter > self._welcomed:
            self._welcomed, self._heard_s = packet.counter, now_s
            if packet.body != self._ticket:
                self._begin_session(packet.body)
        elif (packet.kind, packet.session) == (Kind.ACK, self._ticket) and self._acks.admit(packet.counter):
            self._heard_s = now_s
            for counter in counters_in(packet.body):
                for entry, index in self._under_way.pop(counter, ()):
                    self.outbox.acknowledge(entry, index, now_s)

    def _begin_session(self, ticket: bytes) -> None:
        self._ticket, self._acks, self._under_way = ticket, Window(), {}
        self.outbox.start_over()
        for slot, record in self._standing.values():
            self.outbox.put(slot, record)

    def _put_standing(self, slot: Slot, record: bytes) -> None:
        self._standing[slot.lane] = slot, record
        self.outbox.put(slot, record)

    def _fill(self, now_s: float) -> "_Load":
        load = _Load(self.outbox, now_s)
        if not (self._health and now_s - self._health_s >= HEALTH_OVERDUE_S):
            load.take(_URGENT)
        if self._health:
            flight_id, health = self._health
            if load.add(flight_id, encode(replace(health, waiting_alerts=self.outbox.waiting(Lane.ALERTS)))):
                self._health, self._health_s = None, now_s
        load.take((*_STATE, *_URGENT, *_DETAILS))
        return load

    def _seal(self, kind: Kind, session: bytes, body: bytes) -> bytes:
        self._counter += 1
        return seal(Packet(kind, session, self._counter - 1, body), self._key)


class _Load:
    """The records of one packet, which all belong to one flight."""

    def __init__(self, outbox: Outbox, now_s: float) -> None:
        self.flight_id: str | None = None
        self.records: list[bytes] = []
        self.parts: list[tuple[Entry, int]] = []
        self._outbox = outbox
        self._now_s = now_s
        self._room = MAX_RECORD_BYTES

    def add(self, flight_id: str | None, record: bytes) -> bool:
        if len(record) > self._room or (self.records and flight_id != self.flight_id):
            return False
        self.flight_id = flight_id
        self.records.append(record)
        self._room -= len(record)
        return True

    def take(self, lanes: tuple[Lane, ...]) -> None:
        for lane in lanes:
            while entry := self._outbox.next_entry(lane, self._now_s):
                if not self.add(entry.slot.flight_id, entry.parts[entry.to_send[0]]):
                    break
                self.parts.append((entry, self._outbox.take_part(entry, self._now_s)))
