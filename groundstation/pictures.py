"""`detect` makes no crops or colours, so a flight's later versions get theirs when they are imported."""

from dataclasses import replace

from groundstation.store import Store
from groundstation.store.inheritance import find_heirs
from groundstation.store.values import FLOWN
from wrackline.crops.recorded import recorded_crops
from wrackline.formats.flights import Flight


def borrow_pictures(store: Store, flight_id: str) -> None:
    """Take those of the same items as flown, which needs no flight folder."""
    results = store.versions(flight_id)
    if (flown := results.pop(FLOWN, None)) is None or not results:
        return
    originals = [each.alert for each in store.sightings(flown)]
    with store.transaction() as connection:
        for result in results.values():
            heirs = find_heirs([each.alert for each in store.sightings(result)], originals)
            rows = [(result, alert_id, flown, heir.id) for alert_id, heir in heirs.items()]
            connection.executemany(
                """REPLACE INTO attachments SELECT ?1, ?2, kind, exact, content FROM attachments
                WHERE result = ?3 AND id = ?4 AND kind = 'picture'""",
                rows,
            )
            connection.executemany(
                """UPDATE alerts SET colour = (SELECT colour FROM alerts WHERE result = ?3 AND id = ?4)
                WHERE result = ?1 AND id = ?2 AND colour ISNULL""",
                rows,
            )


def cut_missing_pictures(store: Store, flight: Flight) -> None:
    """For the items that the drone itself did not find."""
    for version, result in store.versions(flight.manifest.id).items():
        if version != FLOWN:
            pictured = store.pictured(result)
            crops = list(
                recorded_crops(flight, [one.alert for one in store.sightings(result) if one.key not in pictured])
            )
            with store.transaction():
                coloured = [replace(alert, colour=crop.colour) for alert, crop in crops]
                store.put_alerts(flight.manifest.id, coloured, version, exact=True)
                store.attach(result, "picture", [(alert.id, crop.jpeg) for alert, crop in crops], exact=True)
