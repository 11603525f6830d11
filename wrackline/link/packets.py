"""Authenticated packets, and the record of those seen that tells a replay from news.

A drone says HELLO under a random name for its run. The ground's WELCOME gives it a random ticket, which then names
the session in DATA and ACK. A ticket dies with the run of either end, so no recording outlives a restart, and neither
end needs a clock or a saved counter.
"""

import hmac
import struct
from enum import IntEnum
from typing import NamedTuple

LINK_VERSION = 1
MAX_PACKET_BYTES = 128  # one MAVLink TUNNEL message
SESSION_BYTES = 6
TAG_BYTES = 8  # HMAC-SHA-256, cut short: a forger's chance is 1 in 2**64 a packet
WINDOW_PACKETS = 512  # one that is overtaken by more than this many is taken for a replay, and so sent again

_HEADER = struct.Struct(f"<B{SESSION_BYTES}sI")
_COUNTER = struct.Struct("<I")
_MIN_PACKET_BYTES = _HEADER.size + TAG_BYTES
MAX_BODY_BYTES = MAX_PACKET_BYTES - _MIN_PACKET_BYTES


class Kind(IntEnum):
    HELLO = 0  # body: the drone's name
    WELCOME = 1  # body: the ticket; the counter is the HELLO's
    DATA = 2  # body: a flight id and records
    ACK = 3  # body: `Window.summary`


class Packet(NamedTuple):
    kind: int
    session: bytes
    counter: int
    body: bytes
    version: int = LINK_VERSION


def seal(packet: Packet, key: bytes) -> bytes:
    signed = _HEADER.pack(packet.version << 4 | packet.kind, packet.session, packet.counter) + packet.body
    return signed + _tag(signed, key)


def unseal(sealed: bytes, key: bytes) -> Packet | None:
    """None unless it was sealed with `key`. Nothing in it is read before that is known."""
    if not _MIN_PACKET_BYTES <= len(sealed) <= MAX_PACKET_BYTES:
        return None
    signed = sealed[:-TAG_BYTES]
    if not hmac.compare_digest(sealed[-TAG_BYTES:], _tag(signed, key)):
        return None
    first, session, counter = _HEADER.unpack_from(signed)
    return Packet(first & 0xF, session, counter, signed[_HEADER.size :], first >> 4)


def _tag(signed: bytes, key: bytes) -> bytes:
    return hmac.digest(key, signed, "sha256")[:TAG_BYTES]


class Window:
    """Which of a session's latest counters have been seen."""

    def __init__(self) -> None:
        self.newest = -1
        self._seen = 0  # bit n stands for `newest - n`

    def admit(self, counter: int) -> bool:
        """Mark a counter as seen. False if it was already, or is too old to tell."""
        if counter > self.newest:
            self._seen = (self._seen << min(counter - self.newest, WINDOW_PACKETS)) % (1 << WINDOW_PACKETS)
            self.newest = counter
        age = self.newest - counter
        if age >= WINDOW_PACKETS or self._seen >> age & 1:
            return False
        self._seen |= 1 << age
        return True

    def summary(self, oldest: int) -> bytes:
        """The newest counter, and a bit for each one back to `oldest` or a little further."""
        size = min(self.newest - oldest, WINDOW_PACKETS - 1) // 8 + 1
        return _COUNTER.pack(self.newest) + (self._seen % (1 << 8 * size)).to_bytes(size, "little")


def counters_in(summary: bytes) -> list[int]:
    newest, seen = (int.from_bytes(part, "little") for part in (summary[: _COUNTER.size], summary[_COUNTER.size :]))
    return [newest - age for age in range(seen.bit_length()) if seen >> age & 1]
