"""A drone and a ground station on a simulated clock, with bad air between them."""

import heapq
import math
import random
import time
from dataclasses import replace

from groundstation.receiver.gate import Gate, Routed
from groundstation.store import Store
from payload.uplink.journal import Journal
from payload.uplink.sender import Sender
from wrackline.classes import POLYMER_CODES
from wrackline.detection.alerts import Alert
from wrackline.link.messages import Health, TrackPoint

KEY = bytes(range(32))
FLIGHT = "00c0dbfd00ff1234"  # holds the bytes that serial framing and MAVLink treat specially
STEP_S = 0.05
UDP_HEADER_BYTES = 28  # the dearest transport


def make_alert(number, revision=0, **changes):
    """Typical values, at the precision that the link keeps."""
    rng = random.Random(number * 10 + revision)
    line = 9000 + number * 7
    alert = Alert(
        id=number,
        revision=revision,
        unix_s=round(1_800_000_000 + number * 0.56, 3),
        polymer=rng.choice(list(POLYMER_CODES)),
        confidence=round(rng.uniform(0.5, 1), 3),
        lat_deg=round(40.7 + rng.random() / 1000, 7),
        lon_deg=round(-122.5 + rng.random() / 1000, 7),
        error_m=round(rng.uniform(2, 5), 3),
        area_m2=round(rng.uniform(0.005, 0.2), 6),
        length_m=round(rng.uniform(0.1, 0.6), 3),
        ins_mode=2,
        line=line,
        sample=120,
        box=(line - 1, 110, line + 1, 130),
        pixels=rng.randrange(5, 200),
        colour="blue",
    )
    return replace(alert, **changes)


def wait_for(condition, timeout_s=60):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.01)
    return value


class Air:
    """One direction. It loses, repeats, delays and corrupts packets, and remembers all that it was given."""

    def __init__(self, seed, loss=0.0, duplicates=0.0, corruption=0.0, delay_s=0.0):
        self.loss, self.duplicates, self.corruption, self.delay_s = loss, duplicates, corruption, delay_s
        self.overheard = []
        self._rng = random.Random(seed)
        self._flying = []

    def put(self, packet, now_s):
        self.overheard.append(packet)
        rng = self._rng
        if rng.random() < self.loss:
            return
        for _ in range(1 + (rng.random() < self.duplicates)):
            copy = bytearray(packet)
            if rng.random() < self.corruption:
                copy[rng.randrange(len(copy))] ^= rng.randrange(1, 256)
            heapq.heappush(self._flying, (now_s + rng.random() * self.delay_s, len(self.overheard), bytes(copy)))

    def take(self, now_s):
        while self._flying and self._flying[0][0] <= now_s:
            yield heapq.heappop(self._flying)[2]


class Field:
    def __init__(self, folder, bytes_per_s=500, seed=0, **air):
        self.now_s = 0.0
        self.health = Health(recording=True, searching=True, has_fix=True, ins_mode=2, line_rate_hz=12.5)
        self.down, self.up = Air(seed, **air), Air(seed + 1, **air)
        self.store = self.journal = None
        self._folder, self._bytes_per_s, self._steps = folder, bytes_per_s, 0
        self.restart_drone()
        self.restart_ground()

    def restart_drone(self):
        """As after a kill: only what reached the disk is left."""
        if self.journal:
            self.journal.close()
        self.sender, self.journal = Sender(KEY, "gull", self._bytes_per_s), Journal(self._folder)
        for slot, record in self.journal.load():
            self.sender.outbox.restore(slot, record)

    def restart_ground(self):
        if self.store:
            self.store.close()
        self.store = Store(self._folder / "store.sqlite")
        self.store.query("PRAGMA synchronous = OFF")  # the simulated kill spares the disk's cache
        self.gate = Gate(self.store, [KEY])

    def save(self):
        outbox = self.sender.outbox
        assert self.journal.save(outbox.changes)
        outbox.changes = {}

    def run(self, seconds, until=lambda: False):
        for _ in range(math.ceil(seconds / STEP_S)):
            self._step()
            if until():
                return True
        return False

    def _step(self):
        sender, now_s = self.sender, self._steps * STEP_S
        if self.health and self._steps % round(1 / STEP_S) == 0:
            sender.add_track(FLIGHT, TrackPoint(now_s, 40.7 + now_s / 1e5, -122.5, 90, 3.6, 10))
            sender.set_health(FLIGHT, self.health)
        for packet in self.up.take(now_s):
            sender.hear(packet, now_s)
        while packet := sender.next_packet(now_s):
            self.down.put(packet, now_s)
            sender.spend(len(packet) + UDP_HEADER_BYTES, now_s)
        for reply, _ in self.gate.take([Routed(packet, None) for packet in self.down.take(now_s)], now_s):
            self.up.put(reply, now_s)
        self._steps, self.now_s = self._steps + 1, now_s
