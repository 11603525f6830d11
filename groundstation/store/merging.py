"""Merges one store into another, such as an operator's into an analyst's."""

from groundstation.store.store import Store
from groundstation.store.values import FLOWN, Result, StoredFlight


def merge_store(store: Store, other: Store) -> list[str]:
    """Returns the ids of the other store's flights. Of two edits to one field, the later wins."""
    flights = other.flights()
    if not (store.path and other.path and store.path.samefile(other.path)):
        for flight in flights:
            with store.transaction():
                _merge_flight(store, other, flight)
    return [flight.id for flight in flights]


def _merge_flight(store: Store, other: Store, flight: StoredFlight) -> None:
    [(name, drone, started_unix_s, simulated, line_rate_hz, *place)] = other.query(
        """SELECT name, drone, started_unix_s, simulated, line_rate_hz, site, survey, placed_unix_s
        FROM flights WHERE id = ?""",
        (flight.id,),
    )
    known = dict(store.query("SELECT version, strips NOTNULL FROM results WHERE flight = ?", (flight.id,)))
    store.put_flight(flight.id, name=name, drone=drone, started_unix_s=started_unix_s, simulated=simulated)
    keys = {result.version: _merge_result(store, other, flight.id, result) for result in flight.results}
    with store.transaction() as connection:
        connection.execute(
            "UPDATE flights SET line_rate_hz = coalesce(line_rate_hz, ?) WHERE id = ?", (line_rate_hz, flight.id)
        )
        connection.execute(
            """UPDATE flights SET site = coalesce(?1, site), survey = coalesce(?2, survey), placed_unix_s = ?3
            WHERE id = ?4 AND ?3 NOTNULL AND (?5 OR ?3 > coalesce(placed_unix_s, 0))""",
            (*place, flight.id, not known),
        )
    if not any(known.values()):  # else the track here came from the flight's own files
        imported = any(result.imported for result in flight.results)
        (store.replace_track if imported else store.put_track)(flight.id, other.track(flight.id))
    for result in store.versions(flight.id).values():
        store.settle_reviews(flight.id, result)
    # The version that an analyst chose here stays, unless the other store brings a new one.
    if (shown := flight.result.version) not in known and not (known and shown == FLOWN):
        store.show_result(keys[shown])
    store.begin_epoch()


def _merge_result(store: Store, other: Store, flight_id: str, result: Result) -> int:
    key = store.result_key(flight_id, result.version)
    alerts = [each.alert for each in other.sightings(result.key, merged=True)]
    store.put_alerts(flight_id, alerts, result.version, exact=result.model is not None)
    [(strips,)] = other.query("SELECT strips FROM results WHERE key = ?", (result.key,))
    store.describe_result(key, result.model, strips, result.made_unix_s)
    with store.transaction() as connection:
        connection.executemany(
            """INSERT INTO attachments VALUES (?1, ?2, ?3, ?4, ?5)
            ON CONFLICT DO UPDATE SET exact = ?4, content = ?5 WHERE ?4 > exact""",
            other.query("SELECT ?, id, kind, exact, content FROM attachments WHERE result = ?", (key, result.key)),
        )
        connection.executemany(
            "INSERT OR IGNORE INTO edits VALUES (?, ?, ?, ?, ?, ?)",
            other.query("SELECT ?, id, field, unix_s, value, previous FROM edits WHERE result = ?", (key, result.key)),
        )
    return key
