"""One run of one drone, as the ground knows it."""

import math
import secrets
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wrackline.link.codec import Part, decode
from wrackline.link.fields import MalformedError
from wrackline.link.messages import Findings, Health, Message
from wrackline.link.packets import SESSION_BYTES, Kind, Packet, Window, seal

ACK_S = 0.5  # a radio shares its air time between the two directions, so acknowledgements are pooled
ACK_PACKETS = 64  # but a fast link gets one for every so many packets
ACK_OVERLAP_PACKETS = 8  # each also repeats the two before it and this much more, in case they were lost
MAX_PARTS = 256  # of one message; the longest findings take 170


class Received(NamedTuple):
    drone: str
    flight_id: str | None
    message: Message


@dataclass(eq=False)
class Session:
    drone: str
    key: bytes = field(repr=False)
    run: bytes  # the drone's name for it
    ticket: bytes = field(default_factory=lambda: secrets.token_bytes(SESSION_BYTES))
    window: Window = field(default_factory=Window)
    route: Any = None  # the way back to the drone
    heard_s: float = -math.inf  # of its last data; a hello may be a recording
    unfinished: dict[int, dict[int, bytes]] = field(default_factory=dict)  # parts, by serial and index

    _unacknowledged: list[int] = field(default_factory=list)
    _acks: int = 0
    _ack_s: float = -math.inf
    _newest: dict[type, int] = field(default_factory=dict)
    _findings: Findings = field(default_factory=Findings)

    def take(self, counter: int, flight_id: str | None, records: list[Message | Part]) -> list[Received]:
        """The whole messages that a packet holds or completes. Health that was overtaken is left out."""
        self._unacknowledged.append(counter)
        messages = []
        for message in (whole for record in records for whole in self._assemble(record)):
            if isinstance(message, Health | Findings):
                if counter < self._newest.get(type(message), 0):
                    continue
                self._newest[type(message)] = counter
            if isinstance(message, Findings):
                self._findings = message
            else:
                messages.append(message)
        return [Received(self.drone, flight_id, self._explain(message)) for message in messages]

    def acknowledgement(self, now_s: float) -> bytes | None:
        """Ask only when all that was taken is stored."""
        if not self._unacknowledged or (now_s - self._ack_s < ACK_S and len(self._unacknowledged) < ACK_PACKETS):
            return None
        overlap = ACK_OVERLAP_PACKETS + 2 * len(self._unacknowledged)
        summary = self.window.summary(min(self._unacknowledged) - overlap)
        self._unacknowledged, self._ack_s, self._acks = [], now_s, self._acks + 1
        return seal(Packet(Kind.ACK, self.ticket, self._acks, summary), self.key)

    def _assemble(self, record: Message | Part) -> list[Message]:
        if not isinstance(record, Part):
            return [record]
        if not 0 <= record.index < record.count <= MAX_PARTS:
            raise MalformedError("too many parts")
        parts = self.unfinished.setdefault(record.serial, {})
        parts[record.index] = record.data
        if len(parts) < record.count:
            return []
        del self.unfinished[record.serial]
        return [
            each for each in decode(b"".join(parts[index] for index in sorted(parts))) if not isinstance(each, Part)
        ]

    def _explain(self, message: Message) -> Message:
        if not isinstance(message, Health):
            return message
        problems = message.problems and (self._findings.problems or message.problems)
        return replace(message, problems=problems, warnings=self._findings.warnings)
