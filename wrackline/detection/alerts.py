"""An alert: what is reported of one item."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    """Keyed by flight and `id`; the highest `revision` wins. What needs a position is None without one."""

    id: int
    revision: int = 0
    ended: bool = True  # False while the camera is still over the item
    merged_into: int | None = None  # it proved to be part of that alert's item, and no longer counts
    unix_s: float | None = None
    polymer: str  # one of `wrackline.classes.POLYMER_NAMES`
    confidence: float  # 0-1
    lat_deg: float | None = None
    lon_deg: float | None = None
    error_m: float | None = None
    area_m2: float | None = None
    length_m: float | None = None
    ins_mode: int | None = None
    line: int  # the item's middle in the input
    sample: int
    box: tuple[int, int, int, int]  # first line, first sample, last line, last sample
    pixels: int
    spectrum: tuple[float, ...] = ()  # the item's mean on the 60 good bands, divided by its 1030 nm level
    colour: str | None = None  # a plain colour name, from the RGB camera

    def to_feature(self) -> dict[str, Any]:
        """A GeoJSON feature."""
        point = {"type": "Point", "coordinates": [self.lon_deg, self.lat_deg]}
        properties = {"id": self.id, "time": iso_time(self.unix_s)}
        properties |= {name: getattr(self, name) for name in _FEATURE_FIELDS}
        return {
            "type": "Feature",
            "geometry": None if self.lat_deg is None else point,
            "properties": properties,
        }


_FEATURE_FIELDS = (
    *("polymer", "confidence", "area_m2", "length_m", "error_m", "line", "sample"),
    *("revision", "pixels", "ins_mode", "colour"),
)


def iso_time(unix_s: float | None) -> str | None:
    if unix_s is None:
        return None
    return datetime.fromtimestamp(unix_s, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def current_alerts(revisions: Iterable[Alert]) -> list[Alert]:
    """One alert per item of a flight: each at its highest revision, in order of id."""
    latest: dict[int, Alert] = {}
    for alert in revisions:
        if alert.id not in latest or alert.revision >= latest[alert.id].revision:
            latest[alert.id] = alert
    return [alert for _, alert in sorted(latest.items()) if alert.merged_into is None]
