"""Finds packets and sentences in a byte stream, however it is split and whatever lies between them."""

import re

from wrackline.formats.vectornav.packets import SYNC, Packet, decode_packet
from wrackline.formats.vectornav.sentences import Sentence, decode_sentence

_START = re.compile(re.escape(SYNC) + rb"|\$")


class Parser:
    def __init__(self) -> None:
        self.skipped_bytes = 0
        self._pending = b""

    @property
    def pending_bytes(self) -> int:
        """The length of a message that has begun and not ended."""
        return len(self._pending)

    def feed(self, received: bytes) -> list[Packet | Sentence]:
        return self._scan(self._pending + received, ended=False)

    def finish(self) -> list[Packet | Sentence]:
        """At the end of a stream: what a false start was holding back, and a last sentence that lacks its line end."""
        return self._scan(self._pending, ended=True)

    def _scan(self, data: bytes, ended: bool) -> list[Packet | Sentence]:
        messages: list[Packet | Sentence] = []
        text = data + b"\n" if ended else data
        position, waiting_from = 0, len(data)
        while found := _START.search(data, position):
            start = found.start()
            position = start + 1  # after a false start, a real one may lie anywhere inside it
            try:
                message = decode_packet(data, start) if found[0] == SYNC else decode_sentence(text, start)
            except ValueError:
                continue
            if message:
                messages.append(message)
                position = start + message.size
            elif not ended:
                waiting_from = start
                break
        self.skipped_bytes += max(waiting_from - sum(message.size for message in messages), 0)
        self._pending = data[waiting_from:]
        return messages
