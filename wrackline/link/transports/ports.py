"""Sockets and serial ports behind one small interface. They open when built, and fail with `OSError`."""

import select
import socket
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import serial

from wrackline.link.settings import MAX_PORT

POLL_S = 0.05  # the longest that a read waits, and so the longest that an alert waits to be noticed
STALL_S = 2.0  # a port that takes longer to connect or to take a write is given up, and opened again
MAX_BATCH = 256  # datagrams at a time, so that a flood cannot keep the reader from its other work
_READ_BYTES = 65535
_SOCKET_BUFFER_BYTES = 2**20


class Arrival(NamedTuple):
    data: bytes
    peer: Any = None  # where a reply goes, on a port that has more than one other end


class Port(Protocol):
    def read(self) -> list[Arrival]:
        """What has arrived, waiting up to `POLL_S` for the first of it."""

    def write(self, data: bytes, peer: Any = None) -> int:
        """Returns what it cost, in bytes on the link."""

    def close(self) -> None: ...


class UdpPort:
    _HEADER_BYTES = 28  # IP and UDP

    def __init__(self, host_and_port: str, listen: bool) -> None:
        address = _resolve(host_and_port)
        self._remote = None if listen else address
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.setblocking(False)
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BUFFER_BYTES)
            self._socket.bind(address if listen else (_facing(address), 0))
        except OSError:
            self._socket.close()
            raise
        self.address = "{}:{}".format(*self._socket.getsockname())

    def read(self) -> list[Arrival]:
        arrivals: list[Arrival] = []
        if select.select([self._socket], [], [], POLL_S)[0]:
            with suppress(BlockingIOError, ConnectionResetError):  # the second is how Windows says nobody listens
                for _ in range(MAX_BATCH):
                    data, sender = self._socket.recvfrom(_READ_BYTES)
                    arrivals.append(Arrival(data, None if self._remote else sender))
        return arrivals

    def write(self, data: bytes, peer: Any = None) -> int:
        if self._remote:
            with suppress(BlockingIOError):
                self._socket.sendto(data, self._remote)
        elif peer:
            with suppress(OSError):  # one peer out of reach must not close the port to the others
                self._socket.sendto(data, peer)
        return len(data) + self._HEADER_BYTES

    def close(self) -> None:
        self._socket.close()


class TcpPort:
    def __init__(self, host_and_port: str) -> None:
        self._socket = socket.create_connection(_resolve(host_and_port), STALL_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def read(self) -> list[Arrival]:
        if not select.select([self._socket], [], [], POLL_S)[0]:
            return []
        if not (data := self._socket.recv(_READ_BYTES)):
            raise ConnectionResetError("the other end closed the connection")
        return [Arrival(data)]

    def write(self, data: bytes, peer: Any = None) -> int:
        self._socket.sendall(data)
        return len(data)

    def close(self) -> None:
        self._socket.close()


class SerialPort:
    def __init__(self, device: str, baud: int) -> None:
        try:
            self._serial = serial.Serial(device, baud, timeout=POLL_S, write_timeout=STALL_S, exclusive=True)
        except (ValueError, OverflowError) as error:
            raise OSError(f"it cannot run at {baud} baud") from error

    def read(self) -> list[Arrival]:
        first = self._serial.read(1)
        return [Arrival(first + self._serial.read(self._serial.in_waiting))] if first else []

    def write(self, data: bytes, peer: Any = None) -> int:
        self._serial.write(data)
        return len(data)

    def close(self) -> None:
        self._serial.close()


def _resolve(host_and_port: str) -> tuple[str, int]:
    host, _, number = host_and_port.rpartition(":")
    if not (number.isdecimal() and int(number) <= MAX_PORT):
        raise OSError("it does not end in HOST:PORT")
    try:
        return socket.gethostbyname(host), int(number)
    except UnicodeError as error:
        raise OSError(f"{host} is not a host name") from error


def _facing(remote: tuple[str, int]) -> str:
    """The local address to send from: loopback for loopback, else any, as the route may change in flight."""
    return "127.0.0.1" if remote[0].startswith("127.") else ""
