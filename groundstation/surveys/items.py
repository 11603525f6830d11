"""An item on the ground, and every sighting of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from groundstation.store.values import ReviewState, Sighting
from wrackline.detection.alerts import Alert

# A confirmation on any pass stands. "Duplicate" says only that another sighting is the one to count.
_VERDICT_ORDER = ("confirmed", "not plastic", "not litter", None, "duplicate")


@dataclass(frozen=True, slots=True)
class Item:
    sightings: Sequence[Sighting]  # the best view first
    review: ReviewState
    lon_lat: tuple[float, float] | None
    # What it adds to a density: itself, and those like it that lay between the lines. 0 if its ground is not known.
    weight: float = 1.0

    @classmethod
    def seen_as(cls, sightings: Sequence[Sighting], weight: float = 1.0) -> "Item":
        review, alert = sightings[0].review, sightings[0].alert
        lon_lat = None if alert.lon_deg is None or alert.lat_deg is None else (alert.lon_deg, alert.lat_deg)
        if len(sightings) > 1:
            sightings = sorted(sightings, key=_quality, reverse=True)
            review, lon_lat = _joint_review([each.review for each in sightings]), _mean_place(sightings)
        return cls(sightings, review, lon_lat, weight)

    @property
    def alert(self) -> Alert:
        return self.sightings[0].alert

    @property
    def polymer(self) -> str:
        return self.review.checked_polymer or self.alert.polymer

    @property
    def colour(self) -> str | None:
        return next((each.alert.colour for each in self.sightings if each.alert.colour), None)

    @property
    def kind(self) -> str:
        return kind_name(self.colour, self.polymer)


def kind_name(colour: str | None, polymer: str) -> str:
    """The class by which recyclers sort, such as "blue PET"."""
    return f"{colour} {polymer}" if colour else polymer


def _quality(sighting: Sighting) -> tuple[bool, float]:
    return sighting.review.verdict == "confirmed", sighting.alert.length_m or 0


def _joint_review(reviews: Sequence[ReviewState]) -> ReviewState:
    return ReviewState(
        min((each.verdict for each in reviews), key=_VERDICT_ORDER.index),
        next((each.checked_polymer for each in reviews if each.checked_polymer), None),
        any(each.collected for each in reviews),
        "\n".join(dict.fromkeys(each.note for each in reviews if each.note)),
    )


def _mean_place(sightings: Sequence[Sighting]) -> tuple[float, float]:
    alerts = [each.alert for each in sightings]
    weights = [max(alert.error_m or 0, 0.01) ** -2 for alert in alerts]
    first_deg = alerts[0].lon_deg or 0
    east_deg = fmean([((alert.lon_deg or 0) - first_deg + 180) % 360 - 180 for alert in alerts], weights)
    return round(first_deg + east_deg, 9), round(fmean([alert.lat_deg or 0 for alert in alerts], weights), 9)
