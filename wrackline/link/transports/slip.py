"""Packets over a byte stream, framed as in RFC 1055. Noise spoils only the packet that it hits."""

from typing import Any

from wrackline.link.packets import MAX_PACKET_BYTES
from wrackline.link.transports.ports import Arrival, Port

_END, _ESCAPE = b"\xc0", b"\xdb"
_ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"
_MAX_FRAME_BYTES = 2 * MAX_PACKET_BYTES


class SlipPort:
    def __init__(self, stream: Port) -> None:
        self._stream = stream
        self._unfinished = b""

    def read(self) -> list[Arrival]:
        *frames, rest = (self._unfinished + b"".join(data for data, _ in self._stream.read())).split(_END)
        self._unfinished = rest[: _MAX_FRAME_BYTES + 1]
        return [Arrival(each.replace(_ESCAPED_END, _END).replace(_ESCAPED_ESCAPE, _ESCAPE)) for each in frames if each]

    def write(self, data: bytes, peer: Any = None) -> int:
        return self._stream.write(_END + data.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_END, _ESCAPED_END) + _END)

    def close(self) -> None:
        self._stream.close()
