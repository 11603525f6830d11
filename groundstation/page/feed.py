"""What the page needs to catch up with the store. Alerts and tracks go as bare rows, since there can be many."""

import time
from typing import Any

from pydantic import TypeAdapter

from groundstation.page.health import DroneStatus, drone_status
from groundstation.store import Store
from wrackline.link.messages import Health

FORGET_DRONE_AFTER_S = 12 * 3600  # yesterday's drone is no alarm today
_HEALTH = TypeAdapter(Health)

# In the order in which static/alerts.js reads them.
_ALERTS = """
    SELECT key, result, id, merged_into NOTNULL, unix_s, polymer, colour, confidence,
        lat_deg, lon_deg, error_m, length_m, verdict, checked_polymer, collected, note, change
    FROM alerts WHERE change > ? AND +result IN (SELECT result FROM flights)
"""
_TRACK = "SELECT flight, time_s, lat_deg, lon_deg, yaw_deg, swath_m FROM track WHERE change > ?"


def changes(store: Store, epoch: int | None, since: int) -> dict[str, Any]:
    """All that changed after `since`; or everything, if the page's `epoch` is over."""
    change, current_epoch = store.counters()
    since = since if epoch == current_epoch and since <= change else -1
    return {
        "epoch": current_epoch,
        "change": change,
        "complete": since < 0,
        "alerts": store.query(_ALERTS, (since,)),
        "track": store.query(_TRACK, (since,)),
        "flights": store.flights(),
        "drones": drones(store),
    }


def drones(store: Store) -> list[DroneStatus]:
    now_s = time.time()
    rows = store.query("SELECT * FROM drones WHERE heard_unix_s > ? ORDER BY name", (now_s - FORGET_DRONE_AFTER_S,))
    return [
        drone_status(name, flight, _HEALTH.validate_json(health), now_s - heard_s)
        for name, flight, heard_s, health in rows
    ]
