"""Wires a simulated VN-200 to a pseudo-terminal, where it is a serial port like any other."""

import os
import termios
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select

from payload.devices.clocks import TimeSource
from simulator.devices.vn200 import Vn200Peer

POLL_S = 0.02
_BAUDS = {getattr(termios, name): int(name[1:]) for name in dir(termios) if name[0] == "B" and name[1:].isdigit()}


@contextmanager
def pseudo_terminal(peer: Vn200Peer, link: Path, clock: TimeSource = time.monotonic) -> Iterator[str]:
    """Serve `peer` on a serial port named `link`, which comes and goes with `peer.plugged` as udev's links do."""
    stopped, linked = threading.Event(), threading.Event()

    def serve() -> None:
        while not stopped.is_set():
            if not peer.plugged:
                linked.set()
                stopped.wait(POLL_S)
                continue
            with _linked_terminal(link) as device_end:
                linked.set()
                while peer.plugged and not stopped.is_set():
                    _exchange(peer, device_end, clock)

    thread = threading.Thread(target=serve, name="simulated VN-200", daemon=True)
    thread.start()
    linked.wait(10)
    try:
        yield str(link)
    finally:
        stopped.set()
        thread.join()


@contextmanager
def _linked_terminal(link: Path) -> Iterator[int]:
    device_end, host_end = os.openpty()
    try:
        tty.setraw(host_end)
        os.set_blocking(device_end, False)
        link.unlink(missing_ok=True)
        link.symlink_to(os.ttyname(host_end))
        yield device_end
    finally:
        link.unlink(missing_ok=True)
        os.close(device_end)
        os.close(host_end)


def _exchange(peer: Vn200Peer, device_end: int, clock: TimeSource) -> None:
    readable, _, _ = select([device_end], [], [], max(min(POLL_S, peer.next_due_s() - clock()), 0))
    baud = _BAUDS.get(termios.tcgetattr(device_end)[tty.OSPEED], 0)
    if readable:
        peer.hear(os.read(device_end, 4096), baud, clock())
    with suppress(BlockingIOError):  # nobody is reading, so the bytes are lost, as on a wire
        os.write(device_end, peer.speak(baud, clock()))
