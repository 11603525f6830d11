"""The settings of each driver. The descriptions become the comments of the settings file."""

from ipaddress import IPv4Address
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

VN200_BAUDS = (115200, 230400, 460800, 921600, 57600, 128000, 38400, 19200, 9600)  # the likeliest first
VN200_TICK_HZ = 800  # packets and trigger pulses come at whole fractions of this
VN200_PACKET_BITS = 1330  # 133 bytes, each with a start and a stop bit
MAX_SERIAL_LOAD = 0.8  # leaves room for replies and error sentences

Feature = bool | int | float | str


class DeviceSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Vn200Settings(DeviceSettings):
    port: str = Field(default="/dev/wrackline-ins", description="Serial port of the VN-200.")
    baud: int = Field(default=115200, description="Baud rate to run at. The VN-200 is found at any rate and switched.")
    rate_hz: int = Field(default=50, ge=10, description="Poses a second: a divisor of 800. 100 needs 230400 baud.")
    trigger_hz: float = Field(
        default=0,
        ge=0,
        le=400,
        description="Pulses a second on SyncOut, wired to the cameras and to SyncIn: 800 over a whole number. 0 is off.",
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
        for name, rate_hz in (("rate_hz", self.rate_hz), ("trigger_hz", self.trigger_hz)):
            if rate_hz and abs((ticks := VN200_TICK_HZ / rate_hz) - round(ticks)) > 1e-3 * ticks:
                raise ValueError(f"{name} must be 800 over a whole number, such as {VN200_TICK_HZ / round(ticks):.5g}")
        if self.rate_hz * VN200_PACKET_BITS > MAX_SERIAL_LOAD * self.baud:
            raise ValueError(f"{self.rate_hz} poses a second do not fit in {self.baud} baud")
        return self


class AutopilotSettings(DeviceSettings):
    rate_hz: float = Field(default=25, ge=4, le=100, description="Attitudes a second to ask the autopilot for.")
    geoid_m: float | None = Field(
        default=None,
        ge=-110,
        le=90,
        description="Height of sea level above the WGS 84 ellipsoid at the site. Unset, it comes from the autopilot.",
    )


class BobcatSettings(DeviceSettings):
    address: str = Field(default="", description="IPv4 address of the camera, as `arv-tool-0.8` lists it.")
    line_rate_hz: float = Field(default=12.5, gt=0, description="Lines a second, free-running or from the trigger.")
    exposure_us: float = Field(default=2000, gt=0, description="Exposure at the start, in microseconds.")
    gain_db: float | None = Field(default=None, description="Gain in dB. Unset, the camera keeps its own.")
    triggered: bool = Field(default=False, description="Take a line at each pulse on the camera's trigger input.")
    trigger_source: str = Field(default="Line0", description="The trigger input, if the camera has TriggerSource.")
    temperature_feature: str = Field(
        default="DeviceTemperature", description="GenICam feature that gives the sensor's temperature in Celsius."
    )
    features: dict[str, Feature] = Field(
        default={}, description="More GenICam features, set in order after all else, such as {FPNCorrection = false}."
    )

    @field_validator("address")
    @classmethod
    def _check_address(cls, address: str) -> str:
        return str(IPv4Address(address.strip())) if address.strip() else ""

    @model_validator(mode="after")
    def _check_exposure(self) -> Self:
        if self.exposure_us * self.line_rate_hz >= 1e6:
            raise ValueError(
                f"an exposure of {self.exposure_us:g} us does not fit {self.line_rate_hz:g} lines a second"
            )
        return self


class RgbSettings(DeviceSettings):
    device: str = Field(default="/dev/wrackline-rgb", description="Video device of the RGB camera.")
    width: int = Field(default=1280, gt=0, description="Picture width to ask for, in pixels.")
    height: int = Field(default=1024, gt=0, description="Picture height to ask for, in pixels.")
    latency_s: float = Field(default=0.05, ge=0, description="From the middle of an exposure to the picture's arrival.")
