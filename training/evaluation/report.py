"""report.html."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2

from training.evaluation import plots
from training.evaluation.metrics import CLASS_NAMES
from training.evaluation.scores import Scores
from training.evaluation.scoring import LINE_PIXELS
from training.labels.codes import LABEL_COLOURS
from wrackline.arrays import Codes
from wrackline.classes import CLASS_COLOURS, LABEL_NAMES, NO_PLASTIC, UNLABELLED, UNUSABLE
from wrackline.web.reports import figure_uri, image_uri, render_report

MAX_ASPECT = 8.0  # a thinner strip is stretched, so that it can be seen
SIDE_BY_SIDE_ASPECT = 3.0
LEGEND = {
    **{name: LABEL_COLOURS[code] for code, name in LABEL_NAMES.items()},
    "unlabelled": LABEL_COLOURS[UNLABELLED],
    "no plastic found": CLASS_COLOURS[NO_PLASTIC],
    "unusable": CLASS_COLOURS[UNUSABLE],
}


@dataclass(frozen=True)
class Panel:
    """One cube's pictures as data URIs, by caption."""

    name: str
    shape: tuple[int, ...]
    aspect: float
    scene: str
    labels: str
    predictions: dict[str, str]

    @classmethod
    def of(
        cls, name: str, shape: tuple[int, ...], scene: Codes, labels: Codes, predictions: Mapping[str, Codes]
    ) -> Self:
        jpeg = cv2.imencode(".jpg", cv2.cvtColor(scene, cv2.COLOR_RGB2BGR))[1].tobytes()
        uris = {model: image_uri(picture) for model, picture in predictions.items()}
        return cls(name, shape, min(max(shape) / min(shape), MAX_ASPECT), image_uri(jpeg), image_uri(labels), uris)


def render(scores: Scores, panels: Sequence[Panel]) -> str:
    figures = {"by_cube": plots.kappa_by_cube(scores)}
    if scores.study:
        figures |= {"band_count": plots.kappa_by_band_count(scores.study), "bands": plots.chosen_bands(scores.study)}
    return render_report(
        Path(__file__).with_name("evaluation.html"),
        title="Evaluation",
        subtitle=scores.method,
        scores=scores,
        results={model.name: {result.name: result for result in model.results} for model in scores.models},
        panels=panels,
        figures={name: figure_uri(figure) for name, figure in figures.items()},
        class_names=list(CLASS_NAMES.values()),
        legend=LEGEND,
        line_pixels=LINE_PIXELS,
        side_by_side_aspect=SIDE_BY_SIDE_ASPECT,
    )
