"""Files of bytes as they came from a VectorNav, such as a flight's `ins.bin`."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from wrackline.errors import FormatError
from wrackline.formats.vectornav.fields import MODE_MASK
from wrackline.formats.vectornav.packets import Packet, selected_fields
from wrackline.formats.vectornav.sentences import Sentence
from wrackline.formats.vectornav.solutions import ins_status, valid_position, valid_unix_s
from wrackline.formats.vectornav.stream import Parser
from wrackline.geometry.poses import INS_MODE_NAMES

CHUNK_BYTES = 2**16
MAX_LEADING_BYTES = 2**20  # a file with no message in so many is something else, perhaps a huge cube


def read_capture(path: Path) -> Iterator[Packet | Sentence]:
    parser = Parser()
    found = 0
    with path.open("rb") as file:
        while (found or parser.skipped_bytes < MAX_LEADING_BYTES) and (chunk := file.read(CHUNK_BYTES)):
            found += len(messages := parser.feed(chunk))
            yield from messages
    found += len(messages := parser.finish())
    yield from messages
    if not found:
        raise FormatError(f"{path} holds no VectorNav packets or sentences.")


def describe_capture(path: Path) -> dict[str, Any]:
    """`packets` counts the binary packets with a good CRC."""
    headers: Counter[bytes] = Counter()
    sentences: Counter[str] = Counter()
    modes: Counter[str] = Counter()
    seen: dict[str, Any] = {}
    used_bytes = positions = 0
    for message in read_capture(path):
        used_bytes += message.size
        if isinstance(message, Packet):
            headers[message.header] += 1
        else:
            sentences[message.kind] += 1
        values = message.values
        if (status := ins_status(values)) is not None:
            modes[INS_MODE_NAMES[status & MODE_MASK]] += 1
        angles = values.get("attitude.yaw_pitch_roll", values.get("common.yaw_pitch_roll"))
        if angles and all(map(math.isfinite, angles)):
            seen.setdefault("first_yaw_pitch_roll_deg", [round(angle, 5) for angle in angles])
        if position := valid_position(values):
            positions += 1
            seen["last_lat_lon_height"] = [round(position[0], 8), round(position[1], 8), round(position[2], 3)]
        if unix_s := valid_unix_s(values):
            seen["last_time"] = datetime.fromtimestamp(unix_s, UTC).isoformat(timespec="milliseconds")
    return {
        "packets": headers.total(),
        "packets_by_header": {header.hex(): count for header, count in headers.items()},
        "fields": sorted({field.name for header in headers for field in selected_fields(header)}),
        "sentences": dict(sentences),
        "skipped_bytes": max(path.stat().st_size - used_bytes, 0),
        "valid_positions": positions,
        "ins_modes": dict(modes),
        **seen,
    }
