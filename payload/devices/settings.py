"""The settings of each driver. The descriptions become the comments of the settings file."""

from ipaddress import IPv4Address
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from payload.devices.ports import BITS_PER_BYTE
from payload.section import Section

VN200_BAUDS = (115200, 230400, 460800, 921600, 57600, 128000, 38400, 19200, 9600)  # the likeliest first
VN200_TICK_HZ = 800  # packets and trigger pulses come at whole fractions of this
VN200_PACKET_BYTES = 133
MAX_SERIAL_LOAD = 0.8  # leaves room for replies and error sentences

Feature = bool | int | float | str


class Vn200Settings(Section):
    """The VectorNav VN-200."""

    port: str = Field(default="/dev/wrackline-ins", description="Serial port of the VN-200.")
    baud: int = Field(default=115200, description="Baud rate to run at. The VN-200 is found at any rate and switched.")
    rate_hz: int = Field(
        default=50, ge=10, le=400, description="Poses a second: a divisor of 800. 100 needs 230400 baud."
    )
    trigger_hz: float = Field(
        default=0,
        ge=0,
        le=400,
        description="Pulses a second on SyncOut, to trigger the camera: 800 over a whole number. 0 is off.",
    )
    antenna_offset_m: tuple[float, float, float] = Field(
        default=(0, 0, 0),
        description="From the VN-200 to its GNSS antenna: forward, starboard, down. Zeros keep what it has stored.",
    )
    unaligned_heading_sd_deg: float = Field(
        default=20,
        gt=0,
        description="Least heading error assumed until the VN-200 has aligned, which takes a run at over 5 m/s.",
    )

    @model_validator(mode="after")
    def _check_rates(self) -> Self:
        if self.baud not in VN200_BAUDS:
            raise ValueError(f"baud must be one of {', '.join(map(str, sorted(VN200_BAUDS)))}")
        if 0 < self.trigger_hz < 1:
            raise ValueError("trigger_hz must be 0, or at least 1")
        for name, rate_hz in (("rate_hz", self.rate_hz), ("trigger_hz", self.trigger_hz)):
            if rate_hz and abs((ticks := VN200_TICK_HZ / rate_hz) - round(ticks)) > 1e-3 * ticks:
                raise ValueError(f"{name} must be 800 over a whole number, such as {VN200_TICK_HZ / round(ticks):.5g}")
        if self.rate_hz * VN200_PACKET_BYTES * BITS_PER_BYTE > MAX_SERIAL_LOAD * self.baud:
            raise ValueError(f"{self.rate_hz} poses a second do not fit in {self.baud} baud")
        return self


class AutopilotSettings(Section):
    """A MAVLink autopilot, which is only listened to."""

    address: str | None = Field(
        default=None,
        pattern="^mavlink:.",
        examples=["mavlink:/dev/ttyACM0"],
        description="Only if the link has a radio of its own. If left out, it shares the link's connection.",
    )
    baud: int = Field(default=115200, gt=0, description="The speed of that address, if it is a serial port.")
    rate_hz: float = Field(default=25, ge=4, le=100, description="Attitudes a second to ask it for.")
    geoid_m: float | None = Field(
        default=None,
        ge=-110,
        le=90,
        examples=[47.8],
        description="Height of sea level above the WGS 84 ellipsoid at the site. If left out, it comes from the"
        " autopilot's GNSS receiver, or else from PROJ's EGM96 grid.",
    )


class NavigationSettings(Section):
    """Where position and attitude come from."""

    source: Literal["vn200", "autopilot"] = Field(default="vn200", description='"vn200" or "autopilot".')
    vn200: Vn200Settings = Vn200Settings()
    autopilot: AutopilotSettings = AutopilotSettings()


class CameraSettings(Section):
    """The short-wave-infrared line camera: a Xenics Bobcat, or another GigE Vision camera."""

    address: str | None = Field(
        default=None,
        examples=["192.168.10.2"],
        description="Its IPv4 address, as `arv-tool-0.8` lists it. This must be set.",
    )
    line_rate_hz: float = Field(default=12.5, gt=0, le=1000, description="Lines a second.")
    exposure_us: float = Field(default=5000, gt=0, description="The exposure that the camera starts with.")
    gain_db: float | None = Field(default=None, examples=[0.0], description="If left out, it keeps its own gain.")
    trigger: bool = Field(default=False, description="Pulses on a wire trigger the camera, and the INS counts them.")
    temperature_feature: str = Field(
        default="DeviceTemperature", description="The GenICam feature that gives the sensor's degrees Celsius."
    )
    features: dict[str, Feature] = Field(
        default={},
        description='More GenICam features, set in order after all else, such as {TriggerSource = "Line1"}.',
    )

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str | None) -> str | None:
        return str(IPv4Address(address.strip())) if address else None


class RgbSettings(Section):
    """The colour camera, which gives each alert a picture and a colour."""

    device: str = Field(default="/dev/wrackline-rgb", description='Its video device, or "" if there is none.')
    width: int = Field(default=1280, gt=0, description="The picture width to ask for, in pixels.")
    height: int = Field(default=1024, gt=0, description="The picture height to ask for, in pixels.")
    latency_s: float = Field(default=0.05, ge=0, description="From the middle of an exposure to the picture's arrival.")
    rate_hz: float = Field(default=2, gt=0, le=30, description="Pictures recorded a second.")
