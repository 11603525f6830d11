"""One survey: the flights over a site that belong together, with each item counted once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from groundstation.plane import Plane
from groundstation.store import Store
from groundstation.store.values import Sighting, StoredFlight
from groundstation.surveys.coverage import Coverage
from groundstation.surveys.items import Item
from groundstation.surveys.linking.passes import Pass, split_passes
from groundstation.surveys.linking.twins import link_passes
from groundstation.surveys.strips import STRIP_DTYPE, footprints_from_track, strips_from_footprints
from wrackline.arrays import Floats, Records
from wrackline.lines import NOMINAL_LINE_RATE_HZ

NOMINAL_SAMPLES = 240  # the paper's; the radio does not say
# Both were fitted to random cuts through ovals and rectangles of 4 to 50 cm.
REACH_PER_CHORD = 1.2
OWN_CHORD_SHARE = 0.75


@dataclass(frozen=True)
class Survey:
    site: str
    name: str
    flights: Sequence[StoredFlight]
    plane: Plane
    coverage: Coverage
    items: Sequence[Item]
    points_m: Floats  # (items, 2), where `coverage` has them; NaN without a position

    @property
    def title(self) -> str:
        return f"{self.site}, {self.name}"

    def weights(self) -> Floats:
        return np.array([item.weight for item in self.items])

    def keeping(self, wanted: Sequence[bool]) -> "Survey":
        return replace(self, items=list(compress(self.items, wanted)), points_m=self.points_m[np.array(wanted, bool)])


def group_surveys(flights: Sequence[StoredFlight]) -> list[list[StoredFlight]]:
    """By site and then by survey, each in the order of its first flight. Names match whatever their case."""
    sites: dict[str, dict[str, list[StoredFlight]]] = defaultdict(lambda: defaultdict(list))
    for flight in flights:
        sites[flight.site.casefold()][flight.survey.casefold()].append(flight)
    return [survey for surveys in sites.values() for survey in surveys.values()]


def load_survey(store: Store, flights: Sequence[StoredFlight]) -> Survey:
    """All items of these flights, rejected ones too."""
    contents = [(store.sightings(flight.result.key), _strips(store, flight)) for flight in flights]
    sightings = [sighting for each, _ in contents for sighting in each]
    plane = Plane(*next(_places(contents), (0, 0)))
    linked = link_passes(_passes(contents, plane))
    coverage = Coverage(linked.strips)

    groups = defaultdict(list)
    for number, sighting in enumerate(sightings):
        groups[linked.twins.get(number, number)].append(sighting)
    points_m, weights = np.full((len(sightings), 2), np.nan), np.zeros(len(sightings))
    firsts = linked.marks["sighting"]
    sizes_m = _reach_along_track_m([groups[first] for first in firsts.tolist()])
    points_m[firsts] = linked.marks["point_m"]
    weights[firsts] = coverage.weights(points_m[firsts], sizes_m)
    weights *= np.repeat([len(strips) > 0 for _, strips in contents], [len(each) for each, _ in contents])
    items = [Item.seen_as(group, float(weights[first])) for first, group in groups.items()]
    return Survey(flights[0].site, flights[0].survey, flights, plane, coverage, items, points_m[list(groups)])


def _reach_along_track_m(items: Sequence[Sequence[Sighting]]) -> Floats:
    """One line measures only a chord of an item, and a chord near its edge says little. See docs/surveys.md."""
    longest = [max((each.alert for each in item), key=lambda alert: alert.length_m or 0) for item in items]
    sizes_m = np.array([alert.length_m or 0.0 for alert in longest])
    chords = np.array([alert.box[0] == alert.box[2] for alert in longest], bool)
    if chords.any():
        typical_m = np.median(sizes_m[chords])
        sizes_m[chords] = REACH_PER_CHORD * (OWN_CHORD_SHARE * sizes_m[chords] + (1 - OWN_CHORD_SHARE) * typical_m)
    return sizes_m


def _strips(store: Store, flight: StoredFlight) -> Records:
    """Those of the version shown, or of any other, or failing that an estimate from the radio's track."""
    if found := store.query(
        "SELECT strips FROM results WHERE flight = ? AND strips NOTNULL ORDER BY key != ? LIMIT 1",
        (flight.id, flight.result.key),
    ):
        return np.frombuffer(found[0][0], STRIP_DTYPE)
    [(line_rate_hz,)] = store.query("SELECT line_rate_hz FROM flights WHERE id = ?", (flight.id,))
    footprints = footprints_from_track(store.track(flight.id), line_rate_hz or NOMINAL_LINE_RATE_HZ)
    return strips_from_footprints(footprints, NOMINAL_SAMPLES)


def _places(contents: Sequence[tuple[list[Sighting], Records]]) -> Iterator[tuple[float, float]]:
    for sightings, strips in contents:
        if len(strips):
            yield tuple(strips["corners"][len(strips) // 2, 0].round(4).tolist())
        yield from filter(None, (Item.seen_as([each]).lon_lat for each in sightings))


def _passes(contents: Sequence[tuple[list[Sighting], Records]], plane: Plane) -> Iterator[Iterator[Pass]]:
    first = 0
    for flight, (sightings, strips) in enumerate(contents):
        yield split_passes(sightings, first, flight, strips, plane)
        first += len(sightings)
