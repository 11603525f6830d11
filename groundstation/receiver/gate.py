"""Lets authentic news into the store, and acknowledges it once it is there. It does no I/O but the store's."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from groundstation.receiver.sessions import Received, Session
from groundstation.store import Store
from wrackline.detection.alerts import Alert
from wrackline.errors import WracklineError
from wrackline.link.codec import read_data_body
from wrackline.link.fields import MalformedError
from wrackline.link.messages import Announcement, Health, Message, Spectrum, Thumbnail, TrackPoint
from wrackline.link.packets import LINK_VERSION, Kind, Packet, seal, unseal

MAX_SESSIONS = 256  # forgetting one is safe: its drone says hello again, and sends what was not acknowledged
MAX_UNFINISHED = 4096  # messages of one session that lack parts; four times what a drone's queue holds
WRONG_KEY_PACKETS = 5  # so many refused, with none accepted, is more than noise
UNANSWERED_HELLOS = 10  # even a bad link lets one answer in so many through


class Routed(NamedTuple):
    packet: bytes
    route: Any  # where it came from or goes to; only the caller looks inside


class Gate:
    def __init__(self, store: Store, keys: Sequence[bytes]) -> None:
        self.counts = {"received": 0, "forged": 0, "replayed": 0}
        self._store = store
        self._keys = keys
        self._sessions: dict[bytes, Session] = {}  # by ticket
        self._runs: dict[tuple[bytes, bytes], Session] = {}  # by key and run
        self._name_owners: dict[str, bytes] = {}
        self._hellos = 0
        self._store_problem: str | None = None
        self._version_problem: str | None = None

    @property
    def problems(self) -> list[str]:
        problems = [self._store_problem, self._version_problem]
        if self.counts["forged"] >= WRONG_KEY_PACKETS and not self._name_owners:
            problems.append(
                "Packets arrive, but none fits the link key: check the key, and a serial radio's baud rate."
            )
        if self._hellos >= UNANSWERED_HELLOS and not self.counts["received"]:
            problems.append("A drone calls, but does not hear the answer: the link must carry both directions.")
        return [problem for problem in problems if problem]

    def take(self, arrivals: Iterable[Routed], now_s: float) -> list[Routed]:
        """Returns the replies that are due. Call it also when nothing arrives."""
        replies, received = [], []
        for sealed, route in arrivals:
            key, packet = self._authenticate(sealed)
            if packet and packet.kind == Kind.HELLO:
                replies += self._welcome(key, packet, route)
            elif packet and packet.kind == Kind.DATA:
                received += self._read(key, packet, route, now_s)
        if received:
            self._keep(received)
        acks = ((session.acknowledgement(now_s), session.route) for session in self._sessions.values())
        return replies + [Routed(ack, route) for ack, route in acks if ack]

    def _authenticate(self, sealed: bytes) -> tuple[bytes, Packet | None]:
        for key in self._keys:
            if packet := unseal(sealed, key):
                if packet.version != LINK_VERSION:
                    self._version_problem = (
                        f"A drone speaks link version {packet.version} and this station {LINK_VERSION}: "
                        "install the same wrackline on both."
                    )
                    break
                if packet.kind not in (Kind.HELLO, Kind.DATA):
                    self.counts["replayed"] += 1  # the ground's own words, sent back
                return key, packet
        self.counts["forged"] += 1
        return b"", None

    def _welcome(self, key: bytes, hello: Packet, route: Any) -> list[Routed]:
        if not (session := self._runs.get((key, hello.session))):
            if len(self._sessions) >= MAX_SESSIONS:
                self._forget(min(self._sessions.values(), key=lambda each: each.heard_s))
            session = Session(self._distinct_name(hello.body.decode(errors="replace"), key), key, hello.session)
            self._sessions[session.ticket] = self._runs[key, session.run] = session
        if not self._admit(session, hello):
            return []
        self._hellos += 1
        return [Routed(seal(Packet(Kind.WELCOME, session.run, hello.counter, session.ticket), key), route)]

    def _distinct_name(self, drone: str, key: bytes) -> str:
        """Two drones that were both left with the default name must not share one health display."""
        return (
            drone if self._name_owners.setdefault(drone, key) == key else f"{drone} (key {self._keys.index(key) + 1})"
        )

    def _read(self, key: bytes, packet: Packet, route: Any, now_s: float) -> list[Received]:
        session = self._sessions.get(packet.session)
        if not session or session.key != key:
            self.counts["replayed"] += 1
            return []
        if not self._admit(session, packet):
            return []
        self.counts["received"] += 1
        session.route, session.heard_s = route, now_s
        try:
            received = session.take(packet.counter, *read_data_body(packet.body))
        except MalformedError:
            self.counts["forged"] += 1
            self._forget(session)
            return []
        if len(session.unfinished) > MAX_UNFINISHED:
            self._forget(session)
        return received

    def _admit(self, session: Session, packet: Packet) -> bool:
        is_new = session.window.admit(packet.counter)
        self.counts["replayed"] += not is_new
        return is_new

    def _forget(self, session: Session) -> None:
        del self._sessions[session.ticket], self._runs[session.key, session.run]

    def _keep(self, received: list[Received]) -> None:
        try:
            with self._store.transaction():
                for each in received:
                    self._put(*each)
            self._store_problem = None
        except (OSError, sqlite3.Error, WracklineError) as error:
            self._store_problem = f"Nothing can be stored, so the drones keep their alerts for now: {error}"
            self._sessions.clear()  # they have marked as seen what must not be acknowledged
            self._runs.clear()

    def _put(self, drone: str, flight_id: str | None, message: Message) -> None:
        store = self._store
        match flight_id, message:
            case _, Health() as health:
                store.put_health(drone, flight_id, health)
            case str(flight), Announcement(name, started_unix_s, simulated):
                store.put_flight(flight, drone=drone, name=name, started_unix_s=started_unix_s, simulated=simulated)
            case str(flight), Alert() as alert:
                store.put_alerts(flight, [alert])
            case str(flight), TrackPoint() as point:
                store.put_track(flight, [point])
            case str(flight), Spectrum(alert_id, values):
                store.put_spectrum(flight, alert_id, values)
            case str(flight), Thumbnail(alert_id, webp):
                store.put_thumbnail(flight, alert_id, webp)
