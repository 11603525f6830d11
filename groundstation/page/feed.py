"""What the page needs to catch up with the store. Alerts and tracks go as columns, since there can be many."""

import time

from pydantic import TypeAdapter
from pydantic_core import to_json

from groundstation.page.health import DroneStatus, drone_status
from groundstation.store import Store
from wrackline.link.messages import Health

FORGET_DRONE_AFTER_S = 12 * 3600  # yesterday's drone is no alarm today
_HEALTH = TypeAdapter(Health)


def _columns(columns: str, rows: str) -> str:
    """SQLite writes the JSON itself, which leaves Python free for the radio meanwhile."""
    arrays = ", ".join(f"'{name}', json_group_array({name})" for name in columns.split())
    return f"SELECT json_object({arrays}) FROM {rows}"


_ALERTS = _columns(
    "key result id merged_into unix_s polymer colour confidence lat_deg lon_deg error_m length_m"
    " verdict checked_polymer collected note change",
    "alerts WHERE change > ? AND +result IN (SELECT result FROM flights)",
)
_TRACK = _columns("flight time_s lat_deg lon_deg yaw_deg swath_m", "track WHERE change > ?")


def changes(store: Store, epoch: int | None, since: int, **extras: object) -> bytes:
    """JSON of all that changed after `since`; or of everything, if the page's `epoch` is over."""
    change, current_epoch = store.counters()
    since = since if epoch == current_epoch and since <= change else -1
    [(alerts,)], [(track,)] = store.query(_ALERTS, (since,)), store.query(_TRACK, (since,))
    position = {"epoch": current_epoch, "change": change, "complete": since < 0}
    rest = to_json({**position, "flights": store.flights(), "drones": drones(store), **extras})
    return f'{{"alerts": {alerts}, "track": {track}, '.encode() + rest.removeprefix(b"{")


def drones(store: Store) -> list[DroneStatus]:
    now_s = time.time()
    rows = store.query("SELECT * FROM drones WHERE heard_unix_s > ? ORDER BY name", (now_s - FORGET_DRONE_AFTER_S,))
    return [
        drone_status(name, flight, _HEALTH.validate_json(health), now_s - heard_s)
        for name, flight, heard_s, health in rows
    ]
