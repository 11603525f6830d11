"""Which flights and items go into an export."""

from pydantic import BaseModel, ConfigDict, Field

from groundstation.store import Store
from groundstation.store.values import StoredFlight
from groundstation.surveys.items import Item
from wrackline.errors import UnsuitableInputError
from wrackline.formats.reviews import Polymer


class Selection(BaseModel):
    """What is left empty selects all."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    site: str | None = None
    survey: str | None = None
    flights: tuple[str, ...] = ()  # names or ids
    polymers: tuple[Polymer, ...] = ()
    colours: tuple[str, ...] = ()
    min_confidence: float = Field(default=0, ge=0, le=1)
    confirmed_only: bool = False
    include_rejected: bool = False  # in lists of items; they never count in a survey's results

    def flights_in(self, store: Store) -> list[StoredFlight]:
        flights = store.flights()
        for field, name in (("site", self.site), ("survey", self.survey)):
            if name:
                known = dict.fromkeys(getattr(flight, field) for flight in flights)
                wanted = " ".join(name.split()).casefold()
                if not (flights := [each for each in flights if getattr(each, field).casefold() == wanted]):
                    raise UnsuitableInputError(
                        f"{store.path or 'The input'} has no {field} {name!r}; it has {', '.join(map(repr, known))}."
                    )
        if unknown := set(self.flights) - {name for flight in flights for name in (flight.id, flight.name)}:
            raise UnsuitableInputError(f"{store.path or 'The input'} has no flight {min(unknown)!r}.")
        return [each for each in flights if not self.flights or {each.id, each.name} & set(self.flights)]

    def wants(self, item: Item) -> bool:
        """A confirmed item passes any confidence: a person has outranked the model."""
        confirmed = item.review.verdict == "confirmed"
        return (
            (not self.polymers or item.polymer in self.polymers)
            and (not self.colours or item.colour in self.colours)
            and (confirmed or (item.alert.confidence >= self.min_confidence and not self.confirmed_only))
            and (self.include_rejected or not item.review.rejected)
        )

    def __str__(self) -> str:
        """How it narrows the items, in words; empty if it does not."""
        parts = [
            ", ".join(self.polymers),
            ", ".join(self.colours),
            self.min_confidence and f"confirmed, or with a confidence of {self.min_confidence:.0%} or more",
            self.confirmed_only and "confirmed",
        ]
        return "; ".join(part for part in parts if isinstance(part, str) and part)
