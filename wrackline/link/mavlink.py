"""The one MAVLink connection, shared by the link and the navigation source.

It can send HEARTBEAT, TUNNEL, STATUSTEXT and requests for message rates, and has no way to send anything else.
"""

import threading
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from pymavlink.dialects.v20 import common

from wrackline.errors import DeviceError
from wrackline.link.packets import MAX_PACKET_BYTES
from wrackline.link.settings import LinkSettings
from wrackline.link.transports.ports import POLL_S, Arrival, Port, SerialPort, TcpPort, UdpPort
from wrackline.link.transports.reopening import ReopeningPort

PAYLOAD_COMPONENT = common.MAV_COMP_ID_ONBOARD_COMPUTER
# Not 255, and not of type GCS: an autopilot must never take it for the pilot's station and withhold its failsafe.
GROUND_ID = (250, common.MAV_COMP_ID_USER1)
FIRST_SYSTEM = 1  # assumed until the autopilot is heard
HEARTBEAT_S = 1.0
MAX_UNREAD = 4096  # messages that a subscriber may fall behind by; then new ones are dropped
MAX_PEERS = 8
STATUS_TEXT_BYTES = 50
# Some of these name an autopilot in their heartbeat, though they should not.
_NOT_VEHICLES = (common.MAV_TYPE_GCS, common.MAV_TYPE_GIMBAL, common.MAV_TYPE_ADSB, common.MAV_TYPE_ONBOARD_CONTROLLER)


class Heard(NamedTuple):
    time_s: float  # `time.monotonic` on arrival
    message: Any


class Feed:
    """One subscriber's messages."""

    def __init__(self, connection: "Connection", names: Collection[str]) -> None:
        self.names = names
        self.queue: Queue[Heard] = Queue(MAX_UNREAD)
        self._connection = connection

    def read(self, timeout_s: float) -> list[Heard]:
        """Whatever has arrived, waiting up to `timeout_s` for the first of it."""
        try:
            first = self.queue.get(timeout=timeout_s)
        except Empty:
            if problem := self._connection.problem:
                raise DeviceError(problem) from None
            return []
        return [first, *(self.queue.get() for _ in range(self.queue.qsize()))]

    def close(self) -> None:
        self._connection.unsubscribe(self)


class Connection:
    """Open while it has subscribers. A thread of its own reads, sends the heartbeat and reconnects."""

    def __init__(self, address: str, baud: int, on_board: bool = True) -> None:
        self.vehicle: tuple[int, int] | None = None  # the autopilot's system and component
        self.system_id: int | None = None  # if set, other systems' autopilots are ignored
        self._on_board = on_board
        self._port = ReopeningPort(address, lambda: _open_port(address, baud))
        self._encoder = common.MAVLink(None)
        self._peers: deque[Any] = deque([None], MAX_PEERS)
        self._feeds: tuple[Feed, ...] = ()
        self._reader: threading.Thread | None = None
        self._subscribing = threading.Lock()
        self._sending = threading.Lock()

    @property
    def problem(self) -> str | None:
        return self._port.problem

    @property
    def identity(self) -> tuple[int, int]:
        """On board it speaks as a component of the vehicle, so that the autopilot routes replies back."""
        if not self._on_board:
            return GROUND_ID
        return self.system_id or (self.vehicle[0] if self.vehicle else FIRST_SYSTEM), PAYLOAD_COMPONENT

    def subscribe(self, names: Collection[str]) -> Feed:
        with self._subscribing:
            if not self._reader:
                self._port.open()
            feed = Feed(self, names)
            self._feeds += (feed,)
            if not self._reader:
                self._reader = threading.Thread(target=self._run, name="mavlink", daemon=True)
                self._reader.start()
            return feed

    def unsubscribe(self, feed: Feed) -> None:
        with self._subscribing:
            self._feeds = tuple(each for each in self._feeds if each is not feed)
            if self._reader and not self._feeds:
                self._reader.join()
                self._port.close()
                self._reader = None

    def request_rate(self, message_id: int, rate_hz: float) -> None:
        """Ask the autopilot to stream a message on this port. Does nothing until it has been heard."""
        if self.vehicle:
            request = (common.MAV_CMD_SET_MESSAGE_INTERVAL, 0, message_id, 1e6 / rate_hz, 0, 0, 0, 0, 0)
            self._send(common.MAVLink_command_long_message(*self.vehicle, *request))

    def send_tunnel(self, target: tuple[int, int], payload_type: int, data: bytes) -> int:
        padded = data.ljust(MAX_PACKET_BYTES, b"\0")
        return self._send(common.MAVLink_tunnel_message(*target, payload_type, len(data), padded))

    def send_status(self, text: str) -> int:
        encoded = text.encode("ascii", "replace")[:STATUS_TEXT_BYTES]
        return self._send(common.MAVLink_statustext_message(common.MAV_SEVERITY_INFO, encoded))

    def _send(self, message: Any) -> int:
        """Returns the size of the frame."""
        with self._sending:
            self._encoder.srcSystem, self._encoder.srcComponent = self.identity
            frame = message.pack(self._encoder)
            self._encoder.seq = (self._encoder.seq + 1) % 256
            for peer in tuple(self._peers):
                self._port.write(frame, peer)
        return len(frame)

    def _run(self) -> None:
        parser = common.MAVLink(None)
        parser.robust_parsing = True
        kind = (common.MAV_TYPE_ONBOARD_CONTROLLER, common.MAV_AUTOPILOT_INVALID)
        beat_s = 0.0
        while self._feeds:
            if time.monotonic() >= beat_s:
                self._send(common.MAVLink_heartbeat_message(*kind, 0, 0, common.MAV_STATE_ACTIVE, 3))
                beat_s = time.monotonic() + HEARTBEAT_S
            for data, peer in self._port.read():
                time_s = time.monotonic()
                for message in parser.parse_buffer(data) or ():
                    if message.get_msgId() >= 0:  # noise and other dialects' messages have none
                        self._take(Heard(time_s, message), peer)

    def _take(self, heard: Heard, peer: Any) -> None:
        message = heard.message
        name, source = message.get_type(), (message.get_srcSystem(), message.get_srcComponent())
        if peer not in self._peers:
            self._peers.append(peer)
        if name == "HEARTBEAT" and _is_autopilot(message) and self._may_be_ours(source[0]):
            self.vehicle = source
        if name == "TUNNEL" or source == self.vehicle:
            for feed in self._feeds:
                if name in feed.names:
                    with suppress(Full):
                        feed.queue.put_nowait(heard)

    def _may_be_ours(self, system: int) -> bool:
        return system == self.system_id if self.system_id else self.vehicle is None


def _is_autopilot(heartbeat: Any) -> bool:
    is_accessory = heartbeat.type in _NOT_VEHICLES or heartbeat.get_srcComponent() == common.MAV_COMP_ID_GIMBAL
    return heartbeat.autopilot != common.MAV_AUTOPILOT_INVALID and not is_accessory


class TunnelPort:
    """The link's packets as TUNNEL messages. A peer is a system and a component."""

    def __init__(self, address: str, settings: LinkSettings, on_board: bool) -> None:
        self.connection = (
            shared_connection(address, settings.baud) if on_board else Connection(address, settings.baud, on_board)
        )
        self.connection.system_id = settings.system_id
        self._payload_type = settings.tunnel_type
        self._feed = self.connection.subscribe({"TUNNEL"})

    def read(self) -> list[Arrival]:
        return [
            Arrival(bytes(each.payload[: each.payload_length]), (each.get_srcSystem(), each.get_srcComponent()))
            for _, each in self._feed.read(POLL_S)
            if each.payload_type == self._payload_type
            and (each.target_system, each.target_component) == self.connection.identity
        ]

    def write(self, data: bytes, peer: Any = None) -> int:
        return self.connection.send_tunnel(peer or GROUND_ID, self._payload_type, data)

    def close(self) -> None:
        self._feed.close()


_shared: WeakValueDictionary[str, Connection] = WeakValueDictionary()
_sharing = threading.Lock()


def shared_connection(address: str, baud: int) -> Connection:
    """The payload's connection to DEVICE, udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT; one per address."""
    with _sharing:
        return _shared.setdefault(address, Connection(address, baud))


def _open_port(address: str, baud: int) -> Port:
    scheme, _, host_and_port = address.partition(":")
    if scheme in ("udpin", "udpout"):
        return UdpPort(host_and_port, listen=scheme == "udpin")
    return TcpPort(host_and_port) if scheme == "tcp" else SerialPort(address, baud)
