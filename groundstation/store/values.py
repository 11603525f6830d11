"""What the store hands out."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from wrackline.detection.alerts import Alert
from wrackline.formats.reviews import Reason

FLOWN = "flown"  # the version of a flight's results that the drone itself raised

Verdict = Literal["confirmed"] | Reason


class ReviewState(NamedTuple):
    """What people have decided about one alert."""

    verdict: Verdict | None = None
    checked_polymer: str | None = None
    collected: bool = False
    note: str = ""

    @property
    def rejected(self) -> bool:
        return self.verdict not in (None, "confirmed")


class Edit(NamedTuple):
    result: int
    id: int
    field: str  # of `ReviewState`
    unix_s: float
    value: Any
    previous: Any


class Sighting(NamedTuple):
    """A stored alert, without its spectrum."""

    key: int  # within this store
    flight: str
    alert: Alert
    review: ReviewState

    @property
    def polymer(self) -> str:
        return self.review.checked_polymer or self.alert.polymer


@dataclass(frozen=True)
class Result:
    """One version of what was found on a flight."""

    key: int
    version: str
    model: str | None
    made_unix_s: float | None
    imported: bool  # False while it is known only from the radio


@dataclass(frozen=True)
class StoredFlight:
    id: str
    name: str
    drone: str | None
    started_unix_s: float | None
    simulated: bool
    site: str
    survey: str
    result: Result  # the one that is shown and exported
    results: tuple[Result, ...]
