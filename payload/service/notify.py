"""Tells systemd that the service is ready, and still making progress. Outside systemd it does nothing."""

import math
import os
import socket
import time
from contextlib import suppress

FEED_EVERY_S = 1.0  # the unit's WatchdogSec is ten times this


class Watchdog:
    def __init__(self) -> None:
        self._fed_s = -math.inf

    def feed(self) -> None:
        if (now_s := time.monotonic()) - self._fed_s >= FEED_EVERY_S:
            notify("WATCHDOG=1" if math.isfinite(self._fed_s) else "READY=1\nWATCHDOG=1")
            self._fed_s = now_s


def notify(message: str) -> None:
    """One datagram of sd_notify(3). A manager too busy to take it must not hold up the loop."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
            channel.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
