"""Scores one model on one labelled cube, through the pipeline that flies, or on library spectra."""

import time
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from training.evaluation.metrics import confusion, pixel_scores
from training.evaluation.scores import ItemScores, Result
from training.evaluation.thumbnails import FalseColour, class_picture
from training.sampling.cubes import LabelledCube
from training.sampling.samples import Samples
from wrackline.arrays import Codes
from wrackline.classes import POLYMER_NAMES, UNLABELLED, UNUSABLE, is_plastic
from wrackline.detection.alerts import Alert, current_alerts
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.detection.clean_up import cleaned_up
from wrackline.models import Model
from wrackline.results.search import Search

LINE_PIXELS = 240  # the paper's camera
TIMING_ROUNDS = 7
BLOCK_LINES = 1024


class Scored(NamedTuple):
    result: Result
    prediction: Codes  # small RGB pictures
    scene: Codes


def score_cube(
    model: Model, cube: LabelledCube, labels: Codes, sensitivity: float = DEFAULT_SENSITIVITY, clean_up: bool = False
) -> Scored:
    classes, scene = np.empty_like(labels), FalseColour(labels.shape)
    revisions: list[Alert] = []
    for _, found in Search(cube.view(model.needs_white), model, sensitivity):
        classes[found.first_line : found.first_line + len(found.classes)] = found.classes
        scene.add(found.spectra)
        revisions += found.alerts
    if clean_up:
        classes = cleaned_up(classes)
    inner = without_borders(labels)
    blocks = [slice(start, start + BLOCK_LINES) for start in range(0, len(labels), BLOCK_LINES)]
    changes = {
        "pixels": pixel_scores(np.sum([confusion(labels[block], classes[block]) for block in blocks], axis=0)),
        "inner_pixels": pixel_scores(np.sum([confusion(inner[block], classes[block]) for block in blocks], axis=0)),
        "unusable_plastic_pixels": int(np.count_nonzero(is_plastic(labels) & (classes == UNUSABLE))),
        "items": item_scores(labels, classes, current_alerts(revisions)),
    }
    sampled = score_samples(model, cube.samples(model.needs_white)[1], cube.name, cube.site, sensitivity)
    return Scored(sampled.model_copy(update=changes), class_picture(classes), scene.picture())


def score_samples(
    model: Model, samples: Samples, name: str, site: str, sensitivity: float = DEFAULT_SENSITIVITY
) -> Result:
    """Each row as one pixel."""
    pixels = pixel_scores(confusion(samples.labels, model.predict(samples.spectra, sensitivity)))
    line_ms = _line_ms(model, samples) if len(samples) else None
    return Result(
        name=name, site=site, model_digest=model.digest, pixels=pixels, test_set_kappa=pixels.kappa, line_ms=line_ms
    )


def without_borders(labels: Codes) -> Codes:
    """Unlabels each pixel that touches another label, where a drawn outline is least to be trusted."""
    steps = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.where(steps == 0, labels, np.uint8(UNLABELLED))


def item_scores(labels: Codes, classes: Codes, alerts: list[Alert]) -> ItemScores:
    """An item is found if an alerted pixel lies on it. An alert is false if it lies on other labels alone."""
    marked, labelled, found = is_plastic(classes), 0, 0
    for code in POLYMER_NAMES:
        if (of_class := labels == code).any():
            patches, count = ndimage.label(of_class, np.ones((3, 3)))
            labelled += count
            found += len(np.unique(patches[marked & of_class]))
    false_alerts = unjudged = 0
    for alert in alerts:
        box = np.s_[alert.box[0] : alert.box[2] + 1, alert.box[1] : alert.box[3] + 1]
        beneath = labels[box][marked[box]]
        if (beneath == UNLABELLED).all():
            unjudged += 1
        elif not is_plastic(beneath).any():
            false_alerts += 1
    return ItemScores(labelled=labelled, found=found, false_alerts=false_alerts, unjudged_alerts=unjudged)


def _line_ms(model: Model, samples: Samples) -> float:
    """The best of several times, on a line made of the samples: about half plastic, which is the slow case."""
    rows = np.linspace(0, len(samples) - 1, LINE_PIXELS).astype(int)
    line, usable = np.ascontiguousarray(samples.spectra[rows].T)[None], np.ones((1, LINE_PIXELS), bool)
    surroundings = samples.spectra[samples.labels.argmax()]  # background, if there is any
    times_s = []
    for _ in range(TIMING_ROUNDS):
        start = time.perf_counter()
        model.classify(line, usable, surroundings=surroundings)
        times_s.append(time.perf_counter() - start)
    return 1000 * min(times_s)
