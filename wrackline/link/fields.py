"""Compact forms of single values. Each field turns a value into bytes, and reads one back from a stream."""

import math
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Protocol

import numpy as np

MAX_VARINT_BYTES = 9
MAX_STEPS = 2**61  # a wilder number is clipped, so that it still fits
_LEVELS = 255


class MalformedError(ValueError):
    """Bytes that no sender of this version writes."""


class Field(Protocol):
    def pack(self, value: Any) -> bytes: ...

    def unpack(self, stream: BytesIO) -> Any: ...


def read_exactly(stream: BytesIO, count: int) -> bytes:
    if len(data := stream.read(count)) < count:
        raise MalformedError("cut short")
    return data


def pack_varint(number: int) -> bytes:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    packed = bytearray()
    while number > 0x7F:
        packed.append(number & 0x7F | 0x80)
        number >>= 7
    packed.append(number)
    return bytes(packed)


def read_varint(stream: BytesIO) -> int:
    number = 0
    for shift in range(0, 7 * MAX_VARINT_BYTES, 7):
        (byte,) = read_exactly(stream, 1)
        number |= (byte & 0x7F) << shift
        if byte <= 0x7F:
            return number
    raise MalformedError("endless number")


@dataclass(frozen=True)
class Number:
    """Rounded to so many decimals, and an `int` if there are none. None, NaN and nonsense come back as `unknown`."""

    decimals: int = 0
    unknown: float | None = None
    least: float = -math.inf
    most: float = math.inf

    def pack(self, value: float | None) -> bytes:
        if value is None or not math.isfinite(value):
            return b"\0"
        steps = round(max(min(float(value) * 10**self.decimals, MAX_STEPS), -MAX_STEPS))
        return pack_varint(2 * steps + 1 if steps >= 0 else -2 * steps)

    def unpack(self, stream: BytesIO) -> float | None:
        if not (code := read_varint(stream)):
            return self.unknown
        steps = code // 2 if code % 2 else -code // 2
        value = steps / 10.0**self.decimals if self.decimals else steps
        return value if self.least <= value <= self.most else self.unknown


class Flag:
    def pack(self, value: bool) -> bytes:
        return bytes([bool(value)])

    def unpack(self, stream: BytesIO) -> bool:
        return read_exactly(stream, 1) != b"\0"


@dataclass(frozen=True)
class Presence:
    """Only whether a tuple holds anything. One that did comes back as `stand_in`."""

    stand_in: tuple[Any, ...]

    def pack(self, values: tuple[Any, ...]) -> bytes:
        return Flag().pack(bool(values))

    def unpack(self, stream: BytesIO) -> tuple[Any, ...]:
        return self.stand_in if Flag().unpack(stream) else ()


class Blob:
    def pack(self, value: bytes) -> bytes:
        return pack_varint(len(value)) + value

    def unpack(self, stream: BytesIO) -> bytes:
        return read_exactly(stream, read_varint(stream))


@dataclass(frozen=True)
class Text:
    """UTF-8, cut to a length."""

    max_characters: int

    def pack(self, value: str) -> bytes:
        if len(value) > self.max_characters:
            value = value[: self.max_characters - 1] + "…"
        return Blob().pack(value.encode(errors="replace"))

    def unpack(self, stream: BytesIO) -> str:
        return Blob().unpack(stream).decode(errors="replace")


@dataclass(frozen=True)
class Choice:
    choices: tuple[str | None, ...]

    def pack(self, value: str | None) -> bytes:
        return bytes([self.choices.index(value)])

    def unpack(self, stream: BytesIO) -> str | None:
        (index,) = read_exactly(stream, 1)
        if index >= len(self.choices):
            raise MalformedError("unknown choice")
        return self.choices[index]


@dataclass(frozen=True)
class Several:
    field: Field
    max_count: int

    def pack(self, values: tuple[Any, ...]) -> bytes:
        kept = values[: self.max_count]
        return pack_varint(len(kept)) + b"".join(map(self.field.pack, kept))

    def unpack(self, stream: BytesIO) -> tuple[Any, ...]:
        return tuple(self.field.unpack(stream) for _ in range(read_varint(stream)))


class Box:
    """A corner and the extent from it, which is shorter than two corners."""

    _NUMBER = Number(unknown=0)

    def pack(self, box: tuple[int, int, int, int]) -> bytes:
        line, sample, last_line, last_sample = box
        return b"".join(map(self._NUMBER.pack, (line, sample, last_line - line, last_sample - sample)))

    def unpack(self, stream: BytesIO) -> tuple[int, int, int, int]:
        line, sample, lines, samples = (int(self._NUMBER.unpack(stream) or 0) for _ in range(4))
        return line, sample, line + lines, sample + samples


class Curve:
    """Finite values, each as one of 256 levels between the lowest and the highest."""

    _DECIMALS = 4
    _END = Number(_DECIMALS, unknown=0)

    def pack(self, values: tuple[float, ...]) -> bytes:
        low, high = min(values), max(values)
        levels = np.rint((np.array(values) - low) / (high - low or 1) * _LEVELS).astype(np.uint8)
        return self._END.pack(low) + self._END.pack(high) + Blob().pack(levels.tobytes())

    def unpack(self, stream: BytesIO) -> tuple[float, ...]:
        low, high = (self._END.unpack(stream) or 0 for _ in range(2))
        levels = np.frombuffer(Blob().unpack(stream), np.uint8)
        return tuple((low + levels / _LEVELS * (high - low)).round(self._DECIMALS).tolist())
