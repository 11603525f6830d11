"""Everything that the report and survey.json say about one survey."""

from collections import Counter
from dataclasses import dataclass

import shapely

from groundstation.surveys.shoreline import ShoreTally, shore_tally, shoreline_on_plane
from groundstation.surveys.survey import Survey
from groundstation.surveys.tallies import (
    SIZE_CLASSES,
    SIZE_LIMITS_CM,
    Change,
    Tally,
    by_polymer,
    change_between,
    size_class,
    tally,
    tally_by,
)

TOLERABLE_MARGIN_SHARE = 0.15  # about the error of the counting itself


@dataclass(frozen=True)
class SurveyResults:
    site: str
    survey: str
    flights: list[str]
    simulated: bool
    swept_m2: float
    swept_margin_share: float | None  # two standard deviations; every density per hectare shares it
    searched_m2_by_size_cm: dict[str, float]
    total: Tally
    repeat_sightings: int
    confirmed: int
    collected: int
    by_polymer: dict[str, Tally]
    by_size: dict[str, Tally]
    by_class: dict[str, Tally]  # colour and polymer
    by_polymer_and_size: dict[str, dict[str, int]]
    shoreline: ShoreTally | None
    change: Change | None
    notes: list[str]


def survey_results(survey: Survey, previous: Survey | None, shoreline: shapely.Geometry | None) -> SurveyResults:
    """`previous` is the survey of the same site before this one. `shoreline` is in degrees."""
    items, coverage = survey.items, survey.coverage
    swept_m2 = coverage.swept_m2
    polymers, sizes = by_polymer(items, swept_m2), tally_by(items, swept_m2, size_class, SIZE_CLASSES)
    pairs = Counter((item.polymer, size_class(item)) for item in items)
    shore = None if shoreline is None else shore_tally(survey, shoreline_on_plane(shoreline, survey))
    change = change_between(previous, survey) if previous else None

    notes = [
        f"{flight.name} has not been imported with its lines, so its ground is known from the radio at best."
        for flight in survey.flights
        if not any(result.imported for result in flight.results)
    ]
    if left_out := sum(not item.weight for item in items):
        notes.append(f"Counted, but in no density, because their place or swept ground is unknown: {left_out} items.")
    if (margin_share := coverage.margin_share or 0) > TOLERABLE_MARGIN_SHARE:
        notes.append(
            f"The height above the ground is uncertain, so the area and items per hectare may be"
            f" {margin_share:.0%} off. Counts and items per 100 m hardly depend on it. A rangefinder helps."
        )
    if shoreline is not None and not shore:
        notes.append("No swept ground lies beside the given shoreline.")
    if previous and not change:
        notes.append(f"This survey shares no ground with {previous.name}, so they are not compared.")
    if previous and change and _models(previous) != _models(survey):
        notes.append(f"{previous.name} used another model or sensitivity, which can itself cause a change.")
    return SurveyResults(
        site=survey.site,
        survey=survey.name,
        flights=[flight.id for flight in survey.flights],
        simulated=any(flight.simulated for flight in survey.flights),
        swept_m2=round(swept_m2, 1),
        swept_margin_share=coverage.margin_share,
        searched_m2_by_size_cm={f"{size:g}": round(coverage.searched_m2(size / 100), 1) for size in SIZE_LIMITS_CM},
        total=tally(items, swept_m2),
        repeat_sightings=sum(len(item.sightings) - 1 for item in items),
        confirmed=sum(item.review.verdict == "confirmed" for item in items),
        collected=sum(item.review.collected for item in items),
        by_polymer=polymers,
        by_size=sizes,
        by_class=tally_by(items, swept_m2, lambda item: item.kind),
        by_polymer_and_size={polymer: {size: pairs[polymer, size] for size in sizes} for polymer in polymers},
        shoreline=shore,
        change=change,
        notes=notes,
    )


def _models(survey: Survey) -> set[str | None]:
    return {flight.result.model for flight in survey.flights}
