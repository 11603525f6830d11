"""An alert: what is reported of one item."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import ConfigDict, Field, with_config

from wrackline.classes import POLYMER_CODES
from wrackline.lines import MAX_UNIX_S

# These bounds are checked when an alert is read from a file.
Whole = Annotated[int, Field(gt=-(2**62), lt=2**62)]  # what SQLite holds
UnixTime = Annotated[float, Field(ge=0, le=MAX_UNIX_S)]


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True, slots=True, kw_only=True)
class Alert:
    """Keyed by flight and `id`; the highest `revision` wins. What needs a position is None without one."""

    id: Whole
    revision: Whole = 0
    ended: bool = True  # False while the camera is still over the item
    merged_into: Whole | None = None  # it proved to be part of that alert's item, and no longer counts
    unix_s: UnixTime | None = None
    polymer: Annotated[str, Field(pattern=f"^({'|'.join(POLYMER_CODES)})$")]
    confidence: Annotated[float, Field(ge=0, le=1)]
    lat_deg: Annotated[float, Field(ge=-90, le=90)] | None = None
    lon_deg: Annotated[float, Field(ge=-360, le=360)] | None = None
    error_m: float | None = None
    area_m2: float | None = None
    length_m: float | None = None
    ins_mode: Whole | None = None
    line: Whole  # the item's middle in the input
    sample: Whole
    box: tuple[Whole, Whole, Whole, Whole]  # first line, first sample, last line, last sample
    pixels: Whole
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
