"""What a drone tells the ground station, besides `wrackline.detection.alerts.Alert`."""

from dataclasses import dataclass
from typing import TypeAlias

from wrackline.detection.alerts import Alert


@dataclass(frozen=True, slots=True)
class Announcement:
    """A flight has begun."""

    name: str
    started_unix_s: float | None = None
    simulated: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Health:
    problems: tuple[str, ...] = ()  # why it is not ready, or what has failed: one sentence each
    warnings: tuple[str, ...] = ()  # worth knowing, but no reason to stay on the ground
    recording: bool = False
    searching: bool = False
    has_fix: bool = False
    ins_mode: int | None = None
    line_rate_hz: float = 0.0
    dropped_lines: int = 0
    saturated_share: float = 0.0  # 0-1, of recent pixels
    disk_minutes: float | None = None  # of recording left
    alerts: int = 0  # items found in this flight
    waiting_alerts: int = 0  # not yet acknowledged

    @property
    def ready(self) -> bool:
        return not self.problems


@dataclass(frozen=True, slots=True)
class Findings:
    """The sentences of `Health`, which are too long to repeat every second."""

    problems: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class TrackPoint:
    """The middle of the swath, which lies across the heading."""

    time_s: float  # on the clock of the flight's lines
    lat_deg: float
    lon_deg: float
    yaw_deg: float
    swath_m: float  # 0 while the ground is not searched
    height_m: float | None = None  # above the ground


@dataclass(frozen=True, slots=True)
class Spectrum:
    alert_id: int
    values: tuple[float, ...]  # as `Alert.spectrum`


@dataclass(frozen=True, slots=True)
class Thumbnail:
    alert_id: int
    webp: bytes


Message: TypeAlias = Alert | Announcement | Health | Findings | TrackPoint | Spectrum | Thumbnail
