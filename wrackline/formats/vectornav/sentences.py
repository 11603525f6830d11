"""ASCII sentences: `$`, words with commas between, `*`, and an XOR checksum or a CRC in hexadecimal."""

import re
from binascii import crc_hqx
from dataclasses import dataclass
from functools import reduce
from operator import xor
from typing import Any

from wrackline.formats.vectornav.fields import FIELDS_BY_NAME

MAX_SENTENCE_BYTES = 512  # twice the device's own buffer
_BODY = rb"[ -#%-)+-~]{0," + str(MAX_SENTENCE_BYTES).encode() + rb"}"
_WHOLE = re.compile(rb"\$(VN" + _BODY + rb")\*([0-9A-Fa-f]{4}|[0-9A-Fa-f]{2})(?:\r\n|\r(?=[^\n])|\n)")
_BEGUN = re.compile(rb"\$(?:V(?:N" + _BODY + rb"(?:\*[0-9A-Fa-f]{0,4}\r?)?)?)?\Z")

ERRORS = {
    0x01: "hard fault",
    0x02: "input overflow",
    0x03: "bad checksum",
    0x04: "unknown command",
    0x05: "too few values",
    0x06: "too many values",
    0x07: "bad value",
    0x08: "unknown register",
    0x09: "not allowed",
    0x0A: "watchdog reset",
    0x0B: "output overflow",
    0x0C: "baud rate too low",
    0xFF: "error buffer overflow",
}

# What the words of each output sentence hold, under the names of the binary fields.
_IMU = ("imu.magnetic", "imu.acceleration", "imu.turn_rate")
_OUTPUTS = {
    "VNYPR": ("attitude.yaw_pitch_roll",),
    "VNQTN": ("attitude.quaternion",),
    "VNYMR": ("attitude.yaw_pitch_roll", *_IMU),
    "VNQMR": ("attitude.quaternion", *_IMU),
    "VNMAR": _IMU,
    "VNINS": (
        *("time.time_of_week_ns", "time.week", "ins.status", "attitude.yaw_pitch_roll", "ins.lat_lon_height"),
        *("ins.velocity_ned", "attitude.sd", "ins.position_sd", "ins.velocity_sd"),
    ),
}


@dataclass(frozen=True)
class Sentence:
    kind: str  # such as "VNINS"
    words: tuple[str, ...]
    size: int

    @property
    def values(self) -> dict[str, Any]:
        """The measurements of an output sentence, named as in a packet; nothing for any other sentence."""
        values: dict[str, Any] = {}
        words = iter(self.words)
        try:
            for name in _OUTPUTS.get(self.kind, ()):
                length = FIELDS_BY_NAME[name].fixed.format[1:-1]
                values[name] = (
                    tuple([float(next(words)) for _ in range(int(length))]) if length else _number(name, next(words))
                )
        except (StopIteration, ValueError, OverflowError):
            return {}
        return values

    @property
    def error(self) -> str | None:
        """What a `VNERR` sentence complains of."""
        if self.kind != "VNERR":
            return None
        code = "".join(self.words[:1])
        return ERRORS.get(int(code, 16) if re.fullmatch("[0-9A-Fa-f]+", code) else 0, f"error {code}")


def decode_sentence(data: bytes, start: int) -> Sentence | None:
    """The sentence whose `$` is at `start`, or None if more must arrive. A ValueError means it is no sentence."""
    if not (match := _WHOLE.match(data, start)):
        if _BEGUN.match(data, start):
            return None
        raise ValueError("not a sentence")
    body, check = match.groups()
    if int(check, 16) != (crc_hqx(body, 0) if len(check) == 4 else reduce(xor, body)):
        raise ValueError("bad checksum")
    kind, *words = body.decode().split(",")
    return Sentence(kind, tuple(words), match.end() - start)


def encode_sentence(kind: str, *words: object) -> bytes:
    body = ",".join([kind, *map(str, words)]).encode()
    return b"$%s*%02X\r\n" % (body, reduce(xor, body))


def _number(name: str, word: str) -> float:
    if name == "ins.status":
        return int(word, 16)
    if name == "time.time_of_week_ns":
        return round(float(word) * 1e9)
    return int(word) if name == "time.week" else float(word)
