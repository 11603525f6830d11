"""An item as a row of plain values: the same in every format, and in the station's API."""

from collections.abc import Iterable, Mapping
from typing import Any

from groundstation.store.values import StoredFlight
from groundstation.surveys.items import Item
from wrackline.detection.alerts import iso_time

Row = dict[str, Any]

COLUMN_TYPES = {
    "id": int,
    "time": str,
    "lat": float,
    "lon": float,
    "polymer": str,
    "colour": str,
    "class": str,
    "confidence": float,
    "area_m2": float,
    "length_m": float,
    "error_m": float,
    "line": int,
    "sample": int,
    "revision": int,
    "detected_polymer": str,
    "status": str,
    "reason": str,
    "collected": bool,
    "note": str,
    "sightings": int,
    "flight": str,
    "flight_id": str,
    "drone": str,
    "site": str,
    "survey": str,
    "simulated": bool,
}


def item_row(item: Item, flights: Mapping[str, StoredFlight]) -> Row:
    alert, review, flight = item.alert, item.review, flights[item.sightings[0].flight]
    lon_deg, lat_deg = item.lon_lat or (None, None)
    return {
        "id": alert.id,
        "time": iso_time(alert.unix_s),
        "lat": lat_deg,
        "lon": lon_deg,
        "polymer": item.polymer,
        "colour": item.colour,
        "class": item.kind,
        "confidence": alert.confidence,
        "area_m2": alert.area_m2,
        "length_m": alert.length_m,
        "error_m": alert.error_m,
        "line": alert.line,
        "sample": alert.sample,
        "revision": alert.revision,
        "detected_polymer": alert.polymer,
        "status": "rejected" if review.rejected else review.verdict or "unreviewed",
        "reason": review.verdict if review.rejected else None,
        "collected": review.collected,
        "note": review.note,
        "sightings": len(item.sightings),
        "flight": flight.name,
        "flight_id": flight.id,
        "drone": flight.drone,
        "site": flight.site,
        "survey": flight.survey,
        "simulated": flight.simulated,
    }


def feature_collection(rows: Iterable[Row]) -> dict[str, Any]:
    """Features are numbered afresh, because alerts of different flights share ids."""
    features = [
        {
            "type": "Feature",
            "id": number,
            "geometry": None if row["lat"] is None else {"type": "Point", "coordinates": (row["lon"], row["lat"])},
            "properties": row,
        }
        for number, row in enumerate(rows, 1)
    ]
    return {"type": "FeatureCollection", "features": features}
