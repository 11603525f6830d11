"""The store's reviews in the form that training reads."""

from collections.abc import Iterator

from groundstation.store import Store
from groundstation.store.inheritance import find_heirs
from groundstation.store.values import Sighting, StoredFlight
from wrackline.formats.reviews import Review


def flight_reviews(store: Store, flight: StoredFlight) -> Iterator[Review]:
    """Those of the version shown, and of items that only other versions found: a miss is worth learning from."""
    if not store.query("SELECT 1 FROM results JOIN edits ON result = key WHERE flight = ? LIMIT 1", (flight.id,)):
        return
    sightings = store.sightings(flight.result.key)
    for result in flight.results[::-1]:
        if result != flight.result:
            others = [each for each in store.sightings(result.key) if _is_judged(each)]
            heirs = find_heirs([each.alert for each in others], [each.alert for each in sightings])
            sightings += [each for each in others if each.alert.id not in heirs]
    for _, _, alert, review in filter(_is_judged, sightings):
        yield Review(
            flight=flight.id,
            line=alert.line,
            sample=alert.sample,
            box=alert.box,
            verdict="rejected" if review.rejected else "confirmed",
            reason=None if review.verdict == "confirmed" else review.verdict,
            polymer=None if review.verdict == "not plastic" else review.checked_polymer,
            detected_polymer=alert.polymer,
            note=review.note,
        )


def _is_judged(sighting: Sighting) -> bool:
    return bool(sighting.review.verdict or sighting.review.checked_polymer)
