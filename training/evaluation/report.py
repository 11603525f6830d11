"""report.html."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from training.evaluation import plots
from training.evaluation.metrics import CLASS_NAMES
from training.evaluation.scores import Scores
from training.evaluation.scoring import LINE_PIXELS
from training.labels.codes import LABEL_COLOURS
from training.sampling.cubes import LabelledCube
from training.sampling.proportions import stretch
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
    def of(cls, cube: LabelledCube, scene: Codes, labels: Codes, predictions: Mapping[str, Codes]) -> Self:
        lines, samples = cube.recording.lines, cube.recording.samples
        tallness = lines * stretch(cube.recording) / samples

        def uri(picture: Codes, suffix: str = ".png") -> str:
            lying = np.rot90(picture) if tallness > 1 else picture  # a page is wider than a flight's strip
            return image_uri(cv2.imencode(suffix, cv2.cvtColor(lying, cv2.COLOR_RGB2BGR))[1].tobytes())

        aspect = min(max(tallness, 1 / tallness), MAX_ASPECT)
        uris = {model: uri(picture) for model, picture in predictions.items()}
        return cls(cube.name, (lines, samples), aspect, uri(scene, ".jpg"), uri(labels), uris)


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
