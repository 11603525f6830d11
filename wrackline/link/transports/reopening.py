"""A port that outlives a pulled cable."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from wrackline.errors import DeviceError
from wrackline.link.transports.ports import POLL_S, Arrival, Port

REOPEN_S = 1.0


class ReopeningPort:
    """Reads and writes never fail: `problem` says what is wrong, and reading opens the port again when it can."""

    def __init__(self, name: str, opener: Callable[[], Port]) -> None:
        self.name = name
        self.port: Port | None = None
        self.problem: str | None = None
        self._opener = opener
        self._retry_s = 0.0
        self._writing = threading.Lock()

    def open(self) -> None:
        try:
            self.port, self.problem = self._opener(), None
        except (OSError, DeviceError) as error:
            self._note(error)
            raise DeviceError(self.problem) from error

    def read(self) -> list[Arrival]:
        """Call this from one thread only."""
        if self.problem:
            self.close()
        if not self.port and time.monotonic() >= self._retry_s:
            with suppress(DeviceError):
                self.open()
        if self.port:
            try:
                return self.port.read()
            except (OSError, DeviceError) as error:
                self._note(error)
        time.sleep(POLL_S)
        return []

    def write(self, data: bytes, peer: Any = None) -> int:
        with self._writing:
            if self.port and not self.problem:
                try:
                    return self.port.write(data, peer)
                except OSError as error:
                    self._note(error)
        return len(data)

    def close(self) -> None:
        with self._writing:
            if self.port:
                with suppress(OSError):
                    self.port.close()
            self.port = None

    def _note(self, error: OSError | DeviceError) -> None:
        self._retry_s = time.monotonic() + REOPEN_S
        if isinstance(error, DeviceError):
            self.problem = str(error)
        else:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            self.problem = f"{self.name} cannot be used: {str(cause).rstrip('.')}."
