"""Where the link runs, and how much it may send."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from wrackline.errors import DeviceError, first_problem

DEFAULT_ADDRESS = "udp:127.0.0.1:14600"
RADIO_BYTES_PER_S = 500  # what a SiK radio has to spare beside an autopilot's telemetry
NETWORK_BYTES_PER_S = 20_000  # a small share of even a poor Wi-Fi or mobile link
MIN_BYTES_PER_S = 150  # heartbeat and health alone take most of this
MAX_PORT = 65535

_FORMS = "udp:HOST:PORT, serial:DEVICE, mavlink:DEVICE, mavlink:udpin|udpout|tcp:HOST:PORT or none"
_NETWORK = re.compile(r"(?:udp|mavlink:(?:udpin|udpout|tcp)):[\w.-]+:(\d{1,5})", re.ASCII)
_DEVICE = re.compile(r"(?:serial|mavlink):(?:/.+|COM\d+)", re.ASCII)


class LinkSettings(BaseModel):
    """The radio link to the ground station."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    address: str = Field(default=DEFAULT_ADDRESS, description=f"The way to the ground station: {_FORMS}.")
    baud: int = Field(default=57600, gt=0, description="Speed of a serial DEVICE.")
    bytes_per_s: float | None = Field(
        default=None,
        ge=MIN_BYTES_PER_S,
        examples=[RADIO_BYTES_PER_S],
        description=f"The most to send. Unset, it is {NETWORK_BYTES_PER_S} over udp and {RADIO_BYTES_PER_S} otherwise.",
    )
    status_text: bool = Field(default=False, description="Over mavlink, also show finds to the pilot as STATUSTEXT.")
    tunnel_type: int = Field(
        default=47_001, gt=32767, le=65535, description="MAVLink TUNNEL payload type; the same at both ends."
    )
    system_id: int | None = Field(
        default=None,
        ge=1,
        le=255,
        examples=[1],
        description="The autopilot's MAVLink system id. Unset, the first one heard.",
    )

    @field_validator("address")
    @classmethod
    def _known_form(cls, address: str) -> str:
        network = _NETWORK.fullmatch(address)
        if not (address == "none" or _DEVICE.fullmatch(address) or (network and int(network[1]) <= MAX_PORT)):
            raise ValueError(f"{address!r} is not one of {_FORMS}")
        return address

    @property
    def budget_bytes_per_s(self) -> float:
        return self.bytes_per_s or (NETWORK_BYTES_PER_S if self.address.startswith("udp:") else RADIO_BYTES_PER_S)


def link_settings(address: str, **fields: Any) -> LinkSettings:
    """Settings from a command line."""
    try:
        return LinkSettings(address=address, **fields)
    except ValidationError as error:
        raise DeviceError(f"The link cannot be used ({first_problem(error)}).") from error
