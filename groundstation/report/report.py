"""Fills the report's template."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from groundstation.backgrounds import Background
from groundstation.report.maps import density_map, items_map
from groundstation.store import Store
from groundstation.surveys.density import DensityGrid
from groundstation.surveys.items import Item
from groundstation.surveys.results import SurveyResults
from groundstation.surveys.shoreline import shoreline_on_plane
from groundstation.surveys.survey import Survey
from wrackline.classes import POLYMER_CODES, POLYMER_COLOURS
from wrackline.web.reports import figure_uri, image_uri, render_report

MAX_PICTURES = 36  # per survey, so that the file can be mailed
MAX_PICTURED_M = 2.0  # the crop of a longer item is a view of the beach, and of anyone on it


class Chapter(NamedTuple):
    survey: Survey
    results: SurveyResults
    grid: DensityGrid


def survey_report(
    store: Store,
    chapters: Sequence[Chapter],
    selection: str,
    shoreline: shapely.Geometry | None,
    mosaics: Sequence[Background],
) -> str:
    sites = {chapter.survey.site.casefold(): chapter.survey.site for chapter in chapters}
    return render_report(
        Path(__file__).with_name("survey.html"),
        title=f"Plastic litter survey: {', '.join(sites.values())}" if sites else "Plastic litter survey",
        subtitle=chapters[0].survey.name if len(chapters) == 1 else f"{len(chapters)} surveys",
        chapters=[_context(store, chapter, shoreline, mosaics) for chapter in chapters],
        selection=selection,
        colours={name: POLYMER_COLOURS[code] for name, code in POLYMER_CODES.items()},
        utc=lambda unix_s: "" if unix_s is None else f"{datetime.fromtimestamp(unix_s, UTC):%Y-%m-%d %H:%M}",
    )


def _context(
    store: Store, chapter: Chapter, shoreline: shapely.Geometry | None, mosaics: Sequence[Background]
) -> dict[str, Any]:
    survey, _, grid = chapter
    shoreline_m = None if shoreline is None else shoreline_on_plane(shoreline, survey)
    on_map = survey.coverage.swept_m2 or np.isfinite(survey.points_m).any()
    return chapter._asdict() | {
        "items_map": on_map and figure_uri(items_map(survey, shoreline_m, mosaics)),
        "density_map": np.isfinite(grid.per_hectare).any() and figure_uri(density_map(survey, grid)),
        "pictures": list(islice(_pictures(store, survey), MAX_PICTURES)),
    }


def _pictures(store: Store, survey: Survey) -> Iterator[tuple[Item, str]]:
    """Confirmed items first, then the largest. A crop without a colour is a wide guess, and may show people."""
    keys = {key for flight in survey.flights for key in store.pictured(flight.result.key)}
    small = [item for item in survey.items if 0 < (item.alert.length_m or 0) <= MAX_PICTURED_M]
    for item in sorted(small, key=lambda each: (each.review.verdict != "confirmed", -(each.alert.area_m2 or 0))):
        key = next((each.key for each in item.sightings if each.key in keys and each.alert.colour), None)
        if key and (picture := store.attachment(key, "picture")):
            yield item, image_uri(picture)
