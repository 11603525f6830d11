"""The search for an SVM's kernel size and box constraint, on folds that keep each site or object whole."""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from training.evaluation.metrics import agreement_of, mean
from wrackline.arrays import Array, Floats

GAMMAS = (0.05, 0.2, 0.8)  # divided by the number of features
BOX_CONSTRAINTS = (4.0, 30.0, 200.0)
MAX_ROWS = 2500  # for one classifier; more chose no better, and time grows with the square
MIN_ROWS = 1500  # however many classifiers share that time
EQUAL_KAPPA = 0.005  # a smaller difference is chance


class Trial(NamedTuple):
    gamma: float
    box_constraint: float
    kappa: float
    support_vectors: int


def tune(features: Floats, sides: Array, folds: Array) -> Trial:
    """Rows come in random order; `sides` is (rows, classifiers)."""
    rows = slice(max(MAX_ROWS // sides.shape[1], MIN_ROWS))
    some = (features[rows], sides[rows], folds[rows])
    weight = len(features) / len(some[0])  # each row stands for this many, which keeps the box constraint's meaning
    jobs = (delayed(_trials)(*some, gamma / features.shape[1], weight) for gamma in GAMMAS)
    return best([trial for trials in Parallel()(jobs) for trial in trials])


def best(trials: list[Trial]) -> Trial:
    """Of the trials that score equally, the one that will run fastest."""
    top = max(trial.kappa for trial in trials)
    return min((trial for trial in trials if trial.kappa >= top - EQUAL_KAPPA), key=lambda one: one.support_vectors)


def _trials(features: Floats, sides: Array, folds: Array, gamma: float, weight: float) -> list[Trial]:
    said = np.zeros((len(BOX_CONSTRAINTS), *sides.shape), bool)
    vectors = np.zeros(len(BOX_CONSTRAINTS), int)
    for fold in np.unique(folds):
        held_out = folds == fold
        if held_out.all():
            continue
        # One kernel matrix serves every classifier and box constraint; libsvm would work it out for each.
        kernel, to_held_out = (rbf_kernel(features[~held_out], features[rows], gamma) for rows in (~held_out, held_out))
        for column, side in enumerate(sides[~held_out].T):
            if len(set(side[rows := np.flatnonzero(side)])) < 2:
                continue
            seen = (kernel if side.all() else kernel[rows].take(rows, axis=1)).astype(float)
            for index, box_constraint in enumerate(BOX_CONSTRAINTS):
                with config_context(assume_finite=True, skip_parameter_validation=True):
                    machine = SVC(C=box_constraint * weight, kernel="precomputed").fit(seen, side[rows])
                scores = machine.dual_coef_[0] @ to_held_out[rows[machine.support_]] + machine.intercept_[0]
                said[index, held_out, column] = scores > 0
                vectors[index] += len(machine.support_)
    return [
        Trial(gamma, box_constraint, _mean_kappa(sides, some, folds), int(count))
        for box_constraint, some, count in zip(BOX_CONSTRAINTS, said, vectors, strict=True)
    ]


def _mean_kappa(sides: Array, said: Array, folds: Array) -> float:
    counted = [(folds == fold)[:, None] & (sides != 0) for fold in np.unique(folds)]
    return mean(agreement_of(sides[some] > 0, said[some]).kappa for some in counted) or 0.0
