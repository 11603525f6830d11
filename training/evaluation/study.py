"""The experiments of Balsi, Moroni and Bouchelaghem (2025, section 3), on the analyst's own cubes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from training.evaluation.metrics import agreement_of, mean
from training.evaluation.scores import Study, Table
from training.evaluation.splits import Fold
from training.recipes.jobs import Job
from training.recipes.recipe import Recipe
from training.sampling.cubes import LabelledCube
from training.sampling.inputs import Inputs
from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC, POLYMER_NAMES
from wrackline.errors import UnsuitableInputError
from wrackline.models import Model
from wrackline.models.features import NORMALISATIONS

BAND_COUNTS = (10, 15, 20, 25, 30, 35, 40, 50, 60)
NORMALISATION_CUBES = 3
EVERY_ROW = slice(None)


class Cell(NamedTuple):
    job: Job
    cube: LabelledCube  # whose displaced test set scores it


@dataclass(frozen=True)
class Layout:
    title: str
    caption: str
    corner: str
    rows: Mapping[str, Mapping[str, Cell | None]]
    averaged: bool = True


class StudyPlan:
    """First gives the jobs to fit, and then makes the tables from their models."""

    def __init__(self, inputs: Inputs, folds: Sequence[Fold], recipe: Recipe) -> None:
        if not inputs.cubes:
            raise UnsuitableInputError(f"{inputs}: --study repeats experiments on cubes, and none is given.")
        self._cubes = inputs.cubes
        self._plain = Recipe(augment=False, starter=False, seed=recipe.seed, wavelengths_nm=recipe.wavelengths_nm)
        self._samples = Inputs(self._cubes, []).samples()
        named = [code for code in POLYMER_NAMES if code != OTHER_PLASTIC and code in self._samples.labels]
        # The paper shows PET and PE because most of its cubes have them.
        widespread = sorted(sorted(named, key=lambda code: -sum(code in cube.counts for cube in self._cubes))[:2])
        self._layouts = [
            self._band_counts(1, "lda", widespread),
            self._band_counts(2, "svm", widespread),
            self._normalisations(),
            self._left_out(folds, widespread),
            self._all_cubes(named),
        ]
        cells = (cell for layout in self._layouts for row in layout.rows.values() for cell in row.values())
        self.jobs = list(dict.fromkeys(cell.job for cell in cells if cell))

    def results(self, models: Mapping[Job, Model | None]) -> Study:
        last_row = next(iter(self._layouts[-1].rows.values()))
        fitted = {case: models[cell.job] for case, cell in last_row.items() if cell}
        return Study(
            tables=[_table(layout, models) for layout in self._layouts],
            ranked_bands_nm={case: model.provenance["ranked_bands_nm"] for case, model in fitted.items() if model},
        )

    def _recipe(self, **changes: Any) -> Recipe:
        return self._plain.model_copy(update=changes)

    def _cases(self, polymers: Iterable[int], **changes: Any) -> dict[str, Recipe]:
        cases = {"All": self._recipe(case="all", **changes)}
        for code in polymers:
            cases[POLYMER_NAMES[code]] = self._recipe(case="polymer", polymer=code, **changes)
            cases[f"{POLYMER_NAMES[code]} only"] = self._recipe(case="only", polymer=code, **changes)
        return cases

    def _band_counts(self, number: int, kind: str, polymers: list[int]) -> Layout:
        cube = max(self._cubes, key=lambda one: len(set(one.samples()[0].labels)))
        rows = {
            str(count): {
                case: Cell(Job(cube.samples()[0], EVERY_ROW, recipe), cube)
                for case, recipe in self._cases(polymers, kind=kind, bands=count).items()
            }
            for count in BAND_COUNTS
        }
        caption = f"Trained and tested on {cube.name}, the cube with the most classes."
        return Layout(f"Table {number}. {kind.upper()} by number of mRMR bands", caption, "Bands", rows, False)

    def _normalisations(self) -> Layout:
        with_white = [cube for cube in self._cubes if cube.has_white]
        cubes = (with_white or self._cubes)[:NORMALISATION_CUBES]
        recipes = {str(name): self._recipe(case="all", normalisation=name) for name in NORMALISATIONS}
        jobs = {
            name: Job(Inputs(cubes, []).samples(recipe.needs_white), EVERY_ROW, recipe)
            for name, recipe in recipes.items()
            if with_white or not recipe.needs_white
        }
        rows = {
            cube.name: {name: Cell(jobs[name], cube) if name in jobs else None for name in recipes} for cube in cubes
        }
        caption = "All plastics, trained on these cubes together and tested on each."
        caption += "" if with_white else " No cube has pixels labelled white."
        return Layout("Table 3. SVM by normalisation", caption, "Tested on", rows)

    def _left_out(self, folds: Sequence[Fold], polymers: list[int]) -> Layout:
        rows: dict[str, dict[str, Cell]] = {}
        for fold in folds:
            kept = ~fold.held_out(self._samples)
            jobs = {case: Job(self._samples, kept, one) for case, one in self._cases(polymers, kind="lda").items()}
            rows |= {cube.name: {case: Cell(job, cube) for case, job in jobs.items()} for cube in fold.cubes}
        return Layout("Table 4. LDA, leaving one out", "Trained on the other sites.", "Tested on", rows)

    def _all_cubes(self, polymers: list[int]) -> Layout:
        jobs = {case: Job(self._samples, EVERY_ROW, recipe) for case, recipe in self._cases(polymers).items()}
        rows = {cube.name: {case: Cell(job, cube) for case, job in jobs.items()} for cube in self._cubes}
        caption = "Trained on all cubes, so this says nothing of a new site."
        return Layout("Table 5. SVM on the cubes that it has seen", caption, "Tested on", rows)


def _table(layout: Layout, models: Mapping[Job, Model | None]) -> Table:
    rows = {
        name: [_kappa(cell, models[cell.job]) if cell else None for cell in row.values()]
        for name, row in layout.rows.items()
    }
    if layout.averaged:
        rows["mean"] = [mean(column) for column in zip(*rows.values(), strict=True)]
    columns = list(next(iter(layout.rows.values())))
    return Table(title=layout.title, caption=layout.caption, corner=layout.corner, columns=columns, rows=rows)


def _kappa(cell: Cell, model: Model | None) -> float | None:
    """Of the job's one classifier, without the pixels that it does not care about."""
    if model is None:
        return None
    test = cell.cube.samples(model.needs_white)[1]
    side = cell.job.recipe.sides(test.labels, model.codes)[:, 0]
    counted = np.flatnonzero(side)
    return agreement_of(side[counted] > 0, model.predict(test.spectra[counted]) != NO_PLASTIC).kappa
