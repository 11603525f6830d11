"""One thread for each link, all feeding one gate."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

from groundstation.receiver.gate import Gate, Routed
from groundstation.store import Store
from wrackline.link.settings import LinkSettings
from wrackline.link.transports.channel import channel
from wrackline.link.transports.ports import UdpPort
from wrackline.link.transports.reopening import ReopeningPort


class Receiver:
    def __init__(self, store: Store, links: Sequence[LinkSettings], keys: Sequence[bytes]) -> None:
        self._gate = Gate(store, keys)
        self._channels = [channel(link, on_board=False) for link in links if link.address != "none"]
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._running = ExitStack()

    @property
    def counts(self) -> dict[str, int]:
        """Packets: `received`, `forged` (or damaged) and `replayed` (or repeated by the link, or out of date)."""
        return dict(self._gate.counts)

    @property
    def problems(self) -> list[str]:
        return [problem for each in self._channels if (problem := each.problem)] + self._gate.problems

    @property
    def addresses(self) -> list[str]:
        """With the ports that were given to links that asked for port 0."""
        return [f"udp:{each.port.address}" if isinstance(each.port, UdpPort) else each.name for each in self._channels]

    def start(self) -> None:
        """Raises `DeviceError` if a link cannot be opened. One that fails later is opened again by itself."""
        with ExitStack() as stack:
            for each in self._channels:
                each.open()
                stack.callback(each.close)
            for each in self._channels:
                thread = threading.Thread(target=self._run, args=[each], name="receiver", daemon=True)
                thread.start()
                stack.callback(thread.join)
            self._running = stack.pop_all()

    def stop(self) -> None:
        self._stopping.set()
        self._running.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _run(self, link: ReopeningPort) -> None:
        while not self._stopping.is_set():
            arrivals = [Routed(data, (link, peer)) for data, peer in link.read()]
            with self._lock:
                replies = self._gate.take(arrivals, time.monotonic())
            for packet, (way_back, peer) in replies:
                way_back.write(packet, peer)
