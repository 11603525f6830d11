"""Messages that wait to be acknowledged, in one lane for each kind."""

import math
from collections import OrderedDict
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain, count
from typing import NamedTuple

from wrackline.link.codec import split

RETRY_S = 2.0  # well over the round trip of a radio, with the ground's pause between acknowledgements


class Lane(IntEnum):
    """In order of urgency."""

    FLIGHTS = 0
    ALERTS = 1
    FINDINGS = 2
    TRACK = 3
    SPECTRA = 4
    THUMBNAILS = 5


# Past these the oldest is dropped, so that flying without a ground station fills neither memory nor disk. Each is
# more than a radio carries in a flight, and the flight folder holds everything.
LANE_LIMITS = {
    Lane.FLIGHTS: 1000,
    Lane.ALERTS: 50_000,
    Lane.FINDINGS: 1,
    Lane.TRACK: 3600,
    Lane.SPECTRA: 5000,
    Lane.THUMBNAILS: 1000,
}
_SAVED_LANES = (Lane.FLIGHTS, Lane.ALERTS, Lane.SPECTRA, Lane.THUMBNAILS)
_SERIALS = 2**20  # far more than are ever under way, and short enough for `codec.PART_BYTES`


class Slot(NamedTuple):
    """A new message for a slot replaces the one that waits there."""

    lane: int
    flight_id: str | None
    number: int


@dataclass(eq=False, slots=True)
class Entry:
    slot: Slot
    parts: list[bytes]
    unacknowledged: list[int] = field(default_factory=list)
    to_send: list[int] = field(default_factory=list)  # in this round
    due_s: float = -math.inf

    def start_over(self) -> None:
        self.unacknowledged = list(range(len(self.parts)))
        self.to_send, self.due_s = self.unacknowledged.copy(), -math.inf


class _Queue:
    """One lane's entries. Each is in one of three lines."""

    def __init__(self) -> None:
        self.new: OrderedDict[Slot, Entry] = OrderedDict()
        self.tried: OrderedDict[Slot, Entry] = OrderedDict()  # in the order that they fall due
        self.left_over: OrderedDict[Slot, Entry] = OrderedDict()  # from an earlier run
        self.oldest_first = (self.left_over, self.tried, self.new)

    def __len__(self) -> int:
        return sum(map(len, self.oldest_first))

    def get(self, slot: Slot) -> Entry | None:
        return self.new.get(slot) or self.tried.get(slot) or self.left_over.get(slot)

    def pop(self, slot: Slot) -> Entry | None:
        return self.new.pop(slot, None) or self.tried.pop(slot, None) or self.left_over.pop(slot, None)


class Outbox:
    def __init__(self) -> None:
        self.dropped = 0
        self.changes: dict[Slot, bytes | None] = {}  # records to save and slots to clear, for the journal to take
        self._serials = count()
        self._queues: dict[int, _Queue] = {lane: _Queue() for lane in Lane}

    def waiting(self, *lanes: int) -> int:
        return sum(len(self._queues[lane]) for lane in lanes)

    def put(self, slot: Slot, record: bytes) -> None:
        queue = self._queues[slot.lane]
        queue.pop(slot)
        if len(queue) >= LANE_LIMITS[Lane(slot.lane)]:
            self._remove(next(chain(*queue.oldest_first)))
            self.dropped += slot.lane in _SAVED_LANES
        queue.new[slot] = self._entry(slot, record)
        if slot.lane in _SAVED_LANES:
            self.changes[slot] = record

    def restore(self, slot: Slot, record: bytes) -> None:
        self._queues[slot.lane].left_over[slot] = self._entry(slot, record)

    def next_entry(self, lane: int, now_s: float) -> Entry | None:
        """The one whose turn it is; its `to_send` is not empty.

        The newest goes first, so that a backlog never hides what the drone sees now. A picture is worthless until it
        is whole, so there what was begun is finished first.
        """
        queue = self._queues[lane]
        due = next(iter(queue.tried.values()), None)
        due = due if due and due.due_s <= now_s else None
        newest = next(reversed(queue.new.values()), None)
        first, second = (due, newest) if lane == Lane.THUMBNAILS else (newest, due)
        return first or second or next(reversed(queue.left_over.values()), None)

    def take_part(self, entry: Entry, now_s: float) -> int:
        index = entry.to_send.pop(0)
        self._requeue(entry, now_s)
        return index

    def acknowledge(self, entry: Entry, index: int, now_s: float) -> None:
        if entry is not self._queues[entry.slot.lane].get(entry.slot) or index not in entry.unacknowledged:
            return
        entry.unacknowledged.remove(index)
        if not entry.unacknowledged:
            self._remove(entry.slot)
        elif index in entry.to_send:
            entry.to_send.remove(index)
            if not entry.to_send:
                self._requeue(entry, now_s)

    def start_over(self) -> None:
        """A new session knows nothing of the parts that the last one acknowledged."""
        for queue in self._queues.values():
            for entry in queue.tried.values():
                entry.start_over()

    def _entry(self, slot: Slot, record: bytes) -> Entry:
        entry = Entry(slot, split(record, next(self._serials) % _SERIALS))
        entry.start_over()
        return entry

    def _requeue(self, entry: Entry, now_s: float) -> None:
        """To the front while its round lasts, and then to the back."""
        queue, round_is_over = self._queues[entry.slot.lane], not entry.to_send
        if round_is_over:
            entry.to_send, entry.due_s = entry.unacknowledged.copy(), now_s + RETRY_S
        queue.pop(entry.slot)
        queue.tried[entry.slot] = entry
        queue.tried.move_to_end(entry.slot, last=round_is_over)

    def _remove(self, slot: Slot) -> None:
        self._queues[slot.lane].pop(slot)
        if slot.lane in _SAVED_LANES:
            self.changes[slot] = None
