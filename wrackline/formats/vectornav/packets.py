"""Binary packets: a sync byte, a header that selects fields, the fields, and a big-endian CRC. No length is sent."""

import struct
from binascii import crc_hqx
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from wrackline.formats.vectornav.fields import FIELDS_BY_BIT, FIELDS_BY_NAME, Field

SYNC = b"\xfa"
CRC_BYTES = 2
EXTENDED = 0x8000  # another field word for the same group follows


@dataclass(frozen=True)
class Packet:
    header: bytes  # from the sync byte to the last field word
    values: dict[str, Any]  # by field name: a number, a tuple, or a tuple that ends in a list of rows
    size: int


def decode_packet(data: bytes, start: int) -> Packet | None:
    """The packet whose sync byte is at `start`, or None if more must arrive. A ValueError means it is no packet."""
    try:
        header = data[start : _header_end(data, start)]
        fields = selected_fields(header)
        offsets = [start + len(header)]
        for field in fields:
            end = offsets[-1] + field.fixed.size
            offsets.append(end + data[end - 2] * field.repeated.size if field.repeated else end)
    except IndexError:
        return None
    end = offsets[-1] + CRC_BYTES
    if end > len(data):
        return None
    if crc_hqx(data[start + 1 : end], 0):
        raise ValueError("bad CRC")
    values = {field.name: _unpack(field, data, offset) for field, offset in zip(fields, offsets, strict=False)}
    return Packet(header, values, end - start)


def encode_packet(values: Mapping[str, Any]) -> bytes:
    groups, *words = selection(values)
    header = SYNC + struct.pack(f"<B{len(words)}H", groups, *words)
    packet = header + b"".join(_pack(field, values[field.name]) for field in selected_fields(header))
    return packet + crc_hqx(packet[1:], 0).to_bytes(CRC_BYTES, "big")


def selection(names: Iterable[str]) -> list[int]:
    """The group byte and the field words that select these fields, in a header or an output register."""
    bits: dict[int, int] = {}
    for name in names:
        field = FIELDS_BY_NAME[name]
        bits[field.group] = bits.get(field.group, 0) | 1 << field.bit
    words = [sum(1 << group for group in bits)]
    for _, mask in sorted(bits.items()):
        words += [mask & 0xFFFF | EXTENDED, mask >> 16] if mask >> 16 else [mask]
    return words


@lru_cache(maxsize=64)
def selected_fields(header: bytes) -> tuple[Field, ...]:
    words = (word for (word,) in struct.iter_unpack("<H", header[2:]))
    keys = []
    for group in range(7):
        if header[1] >> group & 1:
            mask = next(words)
            if mask & EXTENDED:
                mask = mask ^ EXTENDED | next(words) << 16
            keys += [(group, bit) for bit in range(mask.bit_length()) if mask >> bit & 1]
    if not keys or any(key not in FIELDS_BY_BIT for key in keys):
        raise ValueError("unknown field")
    return tuple(FIELDS_BY_BIT[key] for key in keys)


def _header_end(data: bytes, start: int) -> int:
    groups, end = data[start + 1], start + 2
    if groups & 0x80:
        raise ValueError("unknown group")
    for _ in range(groups.bit_count()):
        end += 4 if data[end + 1] << 8 & EXTENDED else 2
    if end > len(data):
        raise IndexError
    return end


def _unpack(field: Field, data: bytes, offset: int) -> Any:
    values = field.fixed.unpack_from(data, offset)
    if field.repeated:
        offset += field.fixed.size
        return *values, list(field.repeated.iter_unpack(data[offset : offset + values[-2] * field.repeated.size]))
    return values if len(values) > 1 else values[0]


def _pack(field: Field, value: Any) -> bytes:
    if field.repeated:
        *fixed, rows = value
        return field.fixed.pack(*fixed) + b"".join(field.repeated.pack(*row) for row in rows)
    return field.fixed.pack(*value) if isinstance(value, tuple) else field.fixed.pack(value)
