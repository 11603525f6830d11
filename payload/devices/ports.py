"""A byte pipe to a device, and the serial port that is the real one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import EAGAIN
from os import strerror
from select import select
from typing import Protocol

import serial

from wrackline.errors import DeviceError

WRITE_TIMEOUT_S = 1.0
READ_BYTES = 2**16
BITS_PER_BYTE = 10  # with the start and stop bits


class Port(Protocol):
    """Each method but `close` raises `DeviceError` once the device is unplugged."""

    def receive(self, timeout_s: float, expected_bytes: int = 1) -> bytes:
        """Whatever has arrived, waiting up to `timeout_s` for the first byte, and for the rest to cross the wire."""

    def send(self, data: bytes) -> None: ...

    def set_baud(self, baud: int) -> None:
        """Also discards what has arrived."""

    def close(self) -> None: ...


class SerialPort:
    def __init__(self, name: str) -> None:
        self._name = name
        with self._reporting():
            # Exclusive, because two readers would each get half of the bytes.
            self._serial = serial.Serial(name, timeout=0, write_timeout=WRITE_TIMEOUT_S, exclusive=True)

    def receive(self, timeout_s: float, expected_bytes: int = 1) -> bytes:
        with self._reporting():
            if timeout_s > 0 and select([self._serial], [], [], timeout_s)[0]:
                # An adapter hands bytes over every millisecond; waking for each handful costs a tenth of a core.
                wire_s = (expected_bytes - self._serial.in_waiting) * BITS_PER_BYTE / self._serial.baudrate
                if wire_s > 0:
                    time.sleep(min(wire_s, timeout_s))
            return self._serial.read(READ_BYTES)

    def send(self, data: bytes) -> None:
        with self._reporting():
            self._serial.write(data)

    def set_baud(self, baud: int) -> None:
        with self._reporting():
            self._serial.baudrate = baud
            self._serial.reset_input_buffer()

    def close(self) -> None:
        with suppress(OSError):
            self._serial.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # pyserial lets those of termios through, which are no OSError
            number = getattr(error, "errno", None)
            if number == EAGAIN:
                raise DeviceError(f"{self._name} is in use by another program.") from error
            cause = strerror(number) if number else "it is unplugged, or not a serial port"
            raise DeviceError(f"{self._name} cannot be used: {cause}.") from error
