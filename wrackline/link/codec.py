"""Messages as bytes. A change to `_LAYOUTS`, or to the names it lists, needs a new `packets.LINK_VERSION`."""

from dataclasses import dataclass
from io import BytesIO

from wrackline.classes import POLYMER_CODES
from wrackline.colours import COLOUR_NAMES
from wrackline.detection.alerts import Alert
from wrackline.lines import MAX_UNIX_S
from wrackline.link import packets
from wrackline.link.fields import (
    Blob,
    Box,
    Choice,
    Curve,
    Field,
    Flag,
    MalformedError,
    Number,
    Presence,
    Several,
    Text,
    read_exactly,
)
from wrackline.link.messages import Announcement, Findings, Health, Message, Spectrum, Thumbnail, TrackPoint

FLIGHT_ID_BYTES = 8
MAX_RECORD_BYTES = packets.MAX_BODY_BYTES - FLIGHT_ID_BYTES
PART_BYTES = MAX_RECORD_BYTES - 9  # what is left beside a part's kind, serial, index, count and length
REASON_PENDING = "The drone reports a problem; its description is on the way."
_NO_FLIGHT = bytes(FLIGHT_ID_BYTES)


@dataclass(frozen=True, slots=True)
class Part:
    """A piece of a message that is too long for one packet."""

    serial: int  # of the message, within one run of the sender
    index: int
    count: int
    data: bytes


_COUNT = Number(unknown=0)
_LATITUDE = Number(7, least=-90, most=90)  # to about a centimetre
_LONGITUDE = Number(7, least=-360, most=360)
_TIME = Number(3, least=0, most=MAX_UNIX_S)
_SENTENCES = Several(Text(240), max_count=8)
# Fields that are not listed stay behind: an alert's spectrum and health's sentences travel by themselves.
_LAYOUTS: dict[type[Message | Part], dict[str, Field]] = {
    Part: {"serial": _COUNT, "index": _COUNT, "count": _COUNT, "data": Blob()},
    Announcement: {"name": Text(64), "started_unix_s": _TIME, "simulated": Flag()},
    Alert: {
        "id": _COUNT,
        "revision": _COUNT,
        "ended": Flag(),
        "merged_into": Number(),
        "unix_s": _TIME,
        "polymer": Choice(tuple(POLYMER_CODES)),
        "confidence": Number(3, unknown=0),
        "lat_deg": _LATITUDE,
        "lon_deg": _LONGITUDE,
        "error_m": Number(3),
        "area_m2": Number(6),
        "length_m": Number(3),
        "ins_mode": Number(),
        "line": _COUNT,
        "sample": _COUNT,
        "box": Box(),
        "pixels": _COUNT,
        "colour": Choice((None, *COLOUR_NAMES)),
    },
    Health: {
        "recording": Flag(),
        "searching": Flag(),
        "has_fix": Flag(),
        "ins_mode": Number(),
        "line_rate_hz": Number(1, unknown=0),
        "dropped_lines": _COUNT,
        "saturated_share": Number(4, unknown=0),
        "disk_minutes": Number(),
        "alerts": _COUNT,
        "waiting_alerts": _COUNT,
        "problems": Presence((REASON_PENDING,)),
    },
    Findings: {"problems": _SENTENCES, "warnings": _SENTENCES},
    TrackPoint: {
        "time_s": Number(2, unknown=0),
        "lat_deg": _LATITUDE,
        "lon_deg": _LONGITUDE,
        "yaw_deg": Number(unknown=0),
        "swath_m": Number(2, unknown=0),
        "height_m": Number(1),
    },
    Spectrum: {"alert_id": _COUNT, "values": Curve()},
    Thumbnail: {"alert_id": _COUNT, "webp": Blob()},
}
_KINDS = list(_LAYOUTS)


def encode(message: Message | Part) -> bytes:
    """A record: one byte for the kind, then the fields."""
    fields = (field.pack(getattr(message, name)) for name, field in _LAYOUTS[type(message)].items())
    return bytes([_KINDS.index(type(message))]) + b"".join(fields)


def decode(records: bytes) -> list[Message | Part]:
    stream, messages = BytesIO(records), []
    while kind := stream.read(1):
        if kind[0] >= len(_KINDS):
            raise MalformedError("unknown kind of message")
        message_type = _KINDS[kind[0]]
        values = {name: field.unpack(stream) for name, field in _LAYOUTS[message_type].items()}
        if None in (values.get("lat_deg", 0), values.get("lon_deg", 0)):
            values |= {"lat_deg": None, "lon_deg": None}  # half a position is none
        messages.append(message_type(**values))
    return messages


def split(record: bytes, serial: int) -> list[bytes]:
    """Records that each fit a packet: `record` itself, or its parts."""
    if len(record) <= MAX_RECORD_BYTES:
        return [record]
    pieces = [record[start : start + PART_BYTES] for start in range(0, len(record), PART_BYTES)]
    return [encode(Part(serial, index, len(pieces), piece)) for index, piece in enumerate(pieces)]


def data_body(flight_id: str | None, records: list[bytes]) -> bytes:
    return (bytes.fromhex(flight_id) if flight_id else _NO_FLIGHT) + b"".join(records)


def read_data_body(body: bytes) -> tuple[str | None, list[Message | Part]]:
    flight_id = read_exactly(BytesIO(body), FLIGHT_ID_BYTES)
    return None if flight_id == _NO_FLIGHT else flight_id.hex(), decode(body[FLIGHT_ID_BYTES:])
