"""Scores from a confusion matrix. One that is undefined, as for a class that a cube lacks, is None."""

import math
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from wrackline.arrays import Array, Codes
from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC, POLYMER_NAMES, UNLABELLED, UNUSABLE, is_plastic

CLASS_NAMES = {NO_PLASTIC: "no plastic", **POLYMER_NAMES}  # the rows and columns of a confusion matrix


class Agreement(BaseModel):
    kappa: float | None
    mcc: float | None
    precision: float | None
    recall: float | None


class PixelScores(Agreement):
    """The inherited scores are for all plastics against the rest."""

    overall_accuracy: float | None  # over `CLASS_NAMES`, so a misnamed polymer is wrong
    average_accuracy: float | None  # the mean recall of the classes present
    polymers: dict[str, Agreement]
    confusion: list[list[int]]  # labels down, predictions across


def confusion(labels: Codes, classes: Codes) -> Array:
    """Counts (7, 7) of the pixels that are labelled and usable."""
    counted = (labels != UNLABELLED) & (classes != UNUSABLE)
    truth = np.where(is_plastic(labels), labels, NO_PLASTIC)[counted]
    size = len(CLASS_NAMES)
    return np.bincount(truth * size + classes[counted], minlength=size * size).reshape(size, size)


def agreement(hits: int, misses: int, false_alarms: int, rejections: int) -> Agreement:
    """Kappa is equation 3 of Balsi, Moroni and Bouchelaghem (2025), rearranged."""
    positives, negatives = hits + misses, false_alarms + rejections
    flagged, cleared = hits + false_alarms, misses + rejections
    if not positives:
        return Agreement(kappa=None, mcc=None, precision=None, recall=None)
    excess = hits * rejections - misses * false_alarms
    spread = math.sqrt(positives * negatives * flagged * cleared)
    return Agreement(
        kappa=2 * excess / (flagged * negatives + positives * cleared) if negatives else None,
        mcc=(excess / spread if spread else 0.0) if negatives else None,
        precision=hits / flagged if flagged else None,
        recall=hits / positives,
    )


def agreement_of(truth: Array, said: Array) -> Agreement:
    """Of two rows of booleans."""
    return agreement(*(int(np.count_nonzero(one & other)) for other in (truth, ~truth) for one in (said, ~said)))


def pixel_scores(counts: Array) -> PixelScores:
    codes, totals = np.arange(len(counts)), counts.sum(axis=1)

    def against_rest(positive: Array, counted: Array) -> Agreement:
        sides = (positive, ~positive)
        return agreement(*(int(counts[truth & counted][:, said].sum()) for truth in sides for said in sides))

    return PixelScores(
        **dict(against_rest(codes != NO_PLASTIC, codes >= 0)),
        overall_accuracy=counts.trace() / counts.sum() if counts.any() else None,
        average_accuracy=mean((counts.diagonal()[totals > 0] / totals[totals > 0]).tolist()),
        # Other plastic includes unsorted heaps, so to name a polymer there is no mistake.
        polymers={
            name: against_rest(codes == code, (codes != OTHER_PLASTIC) | (codes == code))
            for code, name in POLYMER_NAMES.items()
        },
        confusion=counts.tolist(),
    )


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return sum(known) / len(known) if known else None
