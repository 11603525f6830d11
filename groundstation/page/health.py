"""What a drone's last report means to the operator, in one word and a row of gauges."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from wrackline.geometry.poses import INS_MODE_NAMES
from wrackline.link.messages import Health

SILENT_AFTER_S = 6.0  # three reports missed, even on a busy radio
LOW_DISK_MINUTES = 25  # about one battery
HIGH_SATURATION = 0.05
TRACKING = 2

Level = Literal["good", "warning", "bad"]


class Gauge(NamedTuple):
    name: str
    text: str
    worrying: bool = False


@dataclass(frozen=True)
class DroneStatus:
    name: str
    flight: str | None
    state: str
    level: Level
    silent: bool
    reasons: tuple[str, ...]
    gauges: tuple[Gauge, ...]


def drone_status(name: str, flight: str | None, health: Health, age_s: float) -> DroneStatus:
    reasons, silent = (*health.problems, *health.warnings), abs(age_s) > SILENT_AFTER_S
    level: Level = "bad" if silent or health.problems else "warning" if health.warnings else "good"
    if silent:
        state = "SILENT"
        reasons = (f"Nothing heard for {_duration(age_s)}. These values are old.", *reasons)
    elif health.problems:
        state = "FAULT" if health.recording else "NOT READY"
    else:
        state = "SEARCHING" if health.searching else "RECORDING" if health.recording else "READY"
    return DroneStatus(name, flight, state, level, silent, reasons, _gauges(health, age_s))


def _gauges(health: Health, age_s: float) -> tuple[Gauge, ...]:
    mode, disk_minutes = health.ins_mode, health.disk_minutes
    ins = "no fix" if not health.has_fix else "fix" if mode is None else INS_MODE_NAMES.get(mode, "fix")
    disk = "unknown" if disk_minutes is None else _duration(disk_minutes * 60)
    return (
        Gauge("Recording", "yes" if health.recording else "no"),
        Gauge("Link age", _duration(age_s), abs(age_s) > SILENT_AFTER_S / 2),
        Gauge("INS", ins, not health.has_fix or mode not in (None, TRACKING)),
        Gauge("Lines", f"{health.line_rate_hz:.1f}/s", not health.line_rate_hz),
        Gauge("Dropped", f"{health.dropped_lines:,}", health.dropped_lines > 0),
        Gauge("Saturated", f"{health.saturated_share:.0%}", health.saturated_share > HIGH_SATURATION),
        Gauge("Disk left", disk, disk_minutes is not None and disk_minutes < LOW_DISK_MINUTES),
        Gauge("Unsent", f"{health.waiting_alerts:,}"),
    )


def _duration(seconds: float) -> str:
    seconds = abs(seconds)
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.0f} h"
