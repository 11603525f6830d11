"""Stand-ins for what lies between the two ends: a pair of serial radios, and an autopilot that routes MAVLink."""

import os
import pty
import select
import threading
import tty

from pymavlink.dialects.v20 import common


class Radios:
    """Two pseudo-terminals, joined, under names that outlive them as udev's do."""

    def __init__(self, folder):
        self.drone, self.ground = folder / "drone-radio", folder / "ground-radio"
        self.bytes_sent = [0, 0]

    def __enter__(self):
        self._pairs = [pty.openpty(), pty.openpty()]
        for name, (near, far) in zip((self.drone, self.ground), self._pairs, strict=True):
            tty.setraw(far)
            os.set_blocking(near, False)
            name.symlink_to(os.ttyname(far))
        self._running = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        for name, pair in zip((self.drone, self.ground), self._pairs, strict=True):
            name.unlink()
            for descriptor in pair:
                os.close(descriptor)

    def write(self, side, data):
        """To the drone (0) or the ground (1)."""
        if select.select([], [self._pairs[side][0]], [], 0)[1]:
            os.write(self._pairs[side][0], data)

    def carry(self, side, data):
        self.write(1 - side, data)

    def idle(self):
        pass

    def _run(self):
        ends = [near for near, _ in self._pairs]
        while self._running:
            self.idle()
            for end in select.select(ends, [], [], 0.02)[0]:
                data = os.read(end, 4096)
                self.bytes_sent[ends.index(end)] += len(data)
                self.carry(ends.index(end), data)


class Autopilot(Radios):
    """Forwards a targeted message only to a port on which it has heard the target, as ArduPilot does."""

    SYSTEM = 7

    def __init__(self, folder):
        super().__init__(folder)
        self.heard = [[], []]
        self._routes = {}
        self._parsers = [common.MAVLink(None), common.MAVLink(None)]
        self._self = common.MAVLink(None, self.SYSTEM, 1)

    def idle(self):
        beat = self._self.heartbeat_encode(common.MAV_TYPE_HEXAROTOR, common.MAV_AUTOPILOT_ARDUPILOTMEGA, 0, 0, 4)
        for side in (0, 1):
            self.write(side, b"\x00noise" + beat.pack(self._self))

    def carry(self, side, data):
        for message in self._parsers[side].parse_buffer(data) or ():
            self.heard[side].append(message)
            self._routes[message.get_srcSystem(), message.get_srcComponent()] = side
            target = (getattr(message, "target_system", 0), getattr(message, "target_component", 0))
            if target == (0, 0) or self._routes.get(target) == 1 - side:
                self.write(1 - side, message.get_msgbuf())
