"""scores.json: what was held out, and how each model did on it."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, computed_field

from training.evaluation.metrics import PixelScores, mean, pixel_scores
from training.recipes.recipe import Recipe

SCORES_VERSION = 1
Role = Literal["new", "given", "starter", "baseline"]


class ItemScores(BaseModel):
    labelled: int  # connected patches of one plastic class
    found: int
    false_alerts: int  # on pixels labelled as anything but plastic
    unjudged_alerts: int  # on unlabelled pixels alone

    @computed_field  # type: ignore[prop-decorator]
    @property
    def recall(self) -> float | None:
        return self.found / self.labelled if self.labelled else None


class Result(BaseModel):
    """One model on one cube, or on one fold of library objects."""

    name: str
    site: str
    model_digest: str
    pixels: PixelScores
    inner_pixels: PixelScores | None = None  # without the pixels at the labels' borders; a library has none
    unusable_plastic_pixels: int = 0  # left out of `pixels`, though an item that has no others counts as missed
    test_set_kappa: float | None  # on the displaced samples alone, as in the paper
    items: ItemScores | None = None  # a library has none
    line_ms: float | None


class ModelScores(BaseModel):
    name: str
    role: Role
    recipe: Recipe | None
    mean_kappa: float | None
    mean_test_set_kappa: float | None
    pooled: PixelScores
    accuracy_without_borders: float | None
    items: ItemScores | None
    line_ms: float | None  # the model's own time on one core, for a line of `LINE_PIXELS` samples
    results: list[Result]

    @classmethod
    def of(cls, name: str, role: Role, recipe: Recipe | None, results: Sequence[Result]) -> Self:
        pooled = pixel_scores(np.sum([result.pixels.confusion for result in results], axis=0))
        inner = [result.inner_pixels.confusion for result in results if result.inner_pixels]
        items = [result.items for result in results if result.items]
        totals = {field: sum(getattr(one, field) for one in items) for field in ItemScores.model_fields}
        mean_kappa = mean(result.pixels.kappa for result in results)
        return cls(
            name=name,
            role=role,
            recipe=recipe,
            # Where no cube holds both plastic and other things, they only have a kappa together.
            mean_kappa=pooled.kappa if mean_kappa is None else mean_kappa,
            mean_test_set_kappa=mean(result.test_set_kappa for result in results),
            pooled=pooled,
            accuracy_without_borders=pixel_scores(np.sum(inner, axis=0)).overall_accuracy if inner else None,
            items=ItemScores(**totals) if items else None,
            line_ms=mean(result.line_ms for result in results),
            results=list(results),
        )


class Table(BaseModel):
    title: str
    caption: str
    corner: str
    columns: list[str]
    rows: dict[str, list[float | None]]


class Study(BaseModel):
    tables: list[Table]  # the counterparts of the paper's Tables 1-5
    ranked_bands_nm: dict[str, list[float]]  # by training case, for its Figure 9


class Scores(BaseModel):
    version: int = SCORES_VERSION
    mean_kappa: float | None  # all plastics against the rest, for the first of `models`
    starter_mean_kappa: float | None
    method: str
    notes: list[str]
    models: list[ModelScores]
    study: Study | None = None
