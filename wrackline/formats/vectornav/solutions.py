"""What can be trusted in a packet or sentence. A cold device sets its fix bit at 0, 0, 0 and its date in 1980."""

import calendar
from collections.abc import Mapping
from typing import Any

from wrackline.formats.vectornav import fields


def ins_status(values: Mapping[str, Any]) -> int | None:
    status: int | None = values.get("ins.status", values.get("common.ins_status"))
    return status


def valid_position(values: Mapping[str, Any]) -> tuple[float, float, float] | None:
    """Latitude, longitude and ellipsoidal height. Mode 0 counts, since a slow survey may never leave it."""
    status = ins_status(values) or 0
    if not status & fields.GNSS_FIX or status & fields.MODE_MASK == fields.MODE_GNSS_LOST:
        return None
    lat_deg, lon_deg, height_m = values.get("ins.lat_lon_height", values.get("common.lat_lon_height", (0, 0, 0)))
    on_earth = abs(lat_deg) <= 90 and abs(lon_deg) <= 360 and abs(height_m) < 1e5
    return (lat_deg, lon_deg, height_m) if on_earth and (lat_deg or lon_deg) else None


def valid_unix_s(values: Mapping[str, Any]) -> float | None:
    if "time.utc" not in values or values.get("time.status", 0) & fields.TIME_VALID != fields.TIME_VALID:
        return None
    years, month, day, hour, minute, second, milliseconds = values["time.utc"]
    if years < 0 or not 1 <= month <= 12:
        return None
    return float(calendar.timegm((2000 + years, month, day, hour, minute, second)) + milliseconds / 1000)
