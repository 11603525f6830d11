"""`export`: choose flights and items, and write them in any of the formats."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import shapely
from pydantic_core import to_json

from groundstation.defaults import FORMAT_FILES
from groundstation.exports.labels import flight_reviews
from groundstation.exports.places import write_gpx, write_kml
from groundstation.exports.rows import COLUMN_TYPES, Row, feature_collection, item_row
from groundstation.exports.selection import Selection
from groundstation.exports.tables import write_csv, write_layer
from groundstation.importing import import_paths
from groundstation.store import Store
from groundstation.surveys.density import DensityGrid, density_grid
from groundstation.surveys.results import SurveyResults, survey_results
from groundstation.surveys.survey import Survey, group_surveys, load_survey
from wrackline.errors import UnsuitableInputError
from wrackline.formats.outputs import refuse_existing, staged
from wrackline.formats.reviews import write_reviews
from wrackline.formats.user_files.shapes import read_lines

SUMMARY_VERSION = 1
_SURVEY_COLUMNS = {"site": str, "survey": str, "swept_m2": float}
_CELL_COLUMNS = _SURVEY_COLUMNS | {"items": int, "estimated_items": float, "per_hectare": float}


@dataclass(frozen=True)
class Export:
    """The surveys of a store, worked out once for any number of files."""

    store: Store
    selection: Selection
    shoreline: shapely.Geometry | None = None  # in degrees
    cell_m: float | None = None
    mosaics: Sequence[Path] = ()  # drawn under the report's map

    @cached_property
    def surveys(self) -> list[Survey]:
        """What counts: the selected items that were not rejected."""
        return [survey.keeping([not item.review.rejected for item in survey.items]) for survey in self._selected]

    @cached_property
    def results(self) -> list[SurveyResults]:
        results = []
        for before, survey in zip([None, *self.surveys], self.surveys, strict=False):
            same_site = before and before.site.casefold() == survey.site.casefold()
            results.append(survey_results(survey, before if same_site else None, self.shoreline))
        return results

    def write(self, format_name: str, path: Path) -> None:
        match format_name:
            case "report":
                self._write_report(path)
            case "summary":
                content = {"version": SUMMARY_VERSION, "selection": str(self.selection), "surveys": self.results}
                path.write_bytes(to_json(content, indent=1))
            case "geojson":
                path.write_bytes(to_json(feature_collection(self._all_rows())))
            case "gpkg":
                self._write_geopackage(path)
            case "csv":
                write_csv(path, self._all_rows())
            case "kml":
                write_kml(path, self._rows)
            case "gpx":
                write_gpx(path, self._rows)
            case "density":
                features = [
                    {"type": "Feature", "geometry": square.__geo_interface__, "properties": row}
                    for square, row in self._cells()
                ]
                path.write_bytes(to_json({"type": "FeatureCollection", "features": features}))
            case "reviews":
                flights = (flight for survey in self._selected for flight in survey.flights)
                write_reviews(path, (review for flight in flights for review in flight_reviews(self.store, flight)))

    @cached_property
    def _selected(self) -> list[Survey]:
        groups = group_surveys(self.selection.flights_in(self.store))
        surveys = (load_survey(self.store, flights) for flights in groups)
        return [survey.keeping([self.selection.wants(item) for item in survey.items]) for survey in surveys]

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        rows: dict[str, list[Row]] = {}
        for survey in self._selected:
            flights = {flight.id: flight for flight in survey.flights}
            rows.setdefault(survey.title, []).extend(item_row(item, flights) for item in survey.items)
        return rows

    @cached_property
    def _grids(self) -> list[DensityGrid]:
        return [density_grid(survey, self.cell_m) for survey in self.surveys]

    def _all_rows(self) -> list[Row]:
        return [row for rows in self._rows.values() for row in rows]

    def _cells(self) -> Iterator[tuple[shapely.Geometry, Row]]:
        for survey, grid in zip(self.surveys, self._grids, strict=True):
            columns = (grid.swept_m2.round(2), grid.items, grid.estimated_items.round(2), grid.per_hectare.round(1))
            squares = survey.plane.areas_in_degrees(grid.squares_m)
            for square, *values in zip(squares, *(column.tolist() for column in columns), strict=True):
                cells: list[Any] = [survey.site, survey.name, *(None if math.isnan(each) else each for each in values)]
                yield square, dict(zip(_CELL_COLUMNS, cells, strict=True))

    def _write_geopackage(self, path: Path) -> None:
        rows, cells = self._all_rows(), list(self._cells())
        points = shapely.points([(row["lon"] or 0, row["lat"] or 0) for row in rows]) if rows else []
        located = [None if row["lat"] is None else point for point, row in zip(points, rows, strict=True)]
        squares = [square for square, _ in cells]
        swept = [each for each in self.surveys if each.coverage.swept_m2]
        outlines = [each.plane.areas_in_degrees([each.coverage.outline])[0] for each in swept]
        areas = [{"site": each.site, "survey": each.name, "swept_m2": each.coverage.swept_m2} for each in swept]
        with tempfile.TemporaryDirectory() as scratch:  # pyogrio would cut the user's path at a "!"
            draft = Path(scratch, path.name)
            write_layer(draft, "items", "Point", located, rows, COLUMN_TYPES)
            write_layer(draft, "density", "MultiPolygon", squares, [row for _, row in cells], _CELL_COLUMNS)
            write_layer(draft, "coverage", "MultiPolygon", outlines, areas, _SURVEY_COLUMNS)
            shutil.copyfile(draft, path)

    def _write_report(self, path: Path) -> None:
        # Matplotlib and GDAL take a second to load, and no other format needs them.
        from groundstation.backgrounds import Background
        from groundstation.report.report import Chapter, survey_report

        with ExitStack() as files:
            mosaics = [files.enter_context(closing(Background(each))) for each in self.mosaics]
            chapters = [Chapter(*each) for each in zip(self.surveys, self.results, self._grids, strict=True)]
            report = survey_report(self.store, chapters, str(self.selection), self.shoreline, mosaics)
        path.write_text(report, encoding="utf-8")


def export(
    inputs: Sequence[Path],
    out: Path,
    *,
    formats: Sequence[str] = tuple(FORMAT_FILES),
    selection: Selection | None = None,
    shoreline: Path | None = None,
    cell_m: float | None = None,
    mosaics: Sequence[Path] = (),
    overwrite: bool = False,
) -> list[SurveyResults]:
    """Write the files into the folder `out`, from stores, flight folders or `detect` results, which stay as they are.

    The selection's site and survey choose among a store's flights, and name those given as folders.
    """
    selection = selection or Selection()
    refuse_existing([out / FORMAT_FILES[name] for name in formats], overwrite)
    shore = read_lines(shoreline) if shoreline else None
    one_store = len(inputs) == 1 and inputs[0].is_file()
    with Store(inputs[0], read_only=True) if one_store else Store(None) as store:
        if not one_store:
            import_paths(store, [path for path in inputs if not path.is_dir()])
            import_paths(store, [path for path in inputs if path.is_dir()], selection.site, selection.survey)
        job = Export(store, selection, shore, cell_m, mosaics)
        if not job.surveys:
            raise UnsuitableInputError(f"{', '.join(map(str, inputs))} holds no flight.")
        with staged(out) as scratch:
            for name in dict.fromkeys(formats):
                job.write(name, scratch / FORMAT_FILES[name])
        return job.results
