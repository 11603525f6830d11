"""The search for an SVM's kernel size and box constraint, on folds that keep each site or object whole."""

from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from training.evaluation.metrics import agreement_of
from wrackline.arrays import Array, Floats

GAMMAS = (0.05, 0.2, 0.8)  # divided by the number of features
BOX_CONSTRAINTS = (4.0, 30.0, 200.0)
MAX_ROWS = 2000  # the best setting hardly moves with more, and the time grows with the square
EQUAL_KAPPA = 0.005  # a smaller difference is chance


class Trial(NamedTuple):
    gamma: float
    box_constraint: float
    kappa: float
    support_vectors: int


def tune(features: Floats, sides: Array, folds: Array) -> Trial:
    """Rows come in random order; `sides` is (rows, classifiers)."""
    some = (features[:MAX_ROWS], sides[:MAX_ROWS], folds[:MAX_ROWS])
    jobs = (delayed(_trials)(*some, gamma / features.shape[1]) for gamma in GAMMAS)
    return best([trial for trials in Parallel()(jobs) for trial in trials])


def best(trials: list[Trial]) -> Trial:
    """Of the trials that score equally, the one that will run fastest."""
    top = max(trial.kappa for trial in trials)
    return min((trial for trial in trials if trial.kappa >= top - EQUAL_KAPPA), key=lambda one: one.support_vectors)


def _trials(features: Floats, sides: Array, folds: Array, gamma: float) -> list[Trial]:
    # One kernel matrix serves every fold, classifier and box constraint; libsvm would work it out for each.
    kernel = rbf_kernel(features.astype(float), gamma=gamma)
    said = np.zeros((len(BOX_CONSTRAINTS), *sides.shape), bool)
    vectors = np.zeros(len(BOX_CONSTRAINTS), int)
    for fold in np.unique(folds):
        held_out = np.flatnonzero(folds == fold)
        for column, side in enumerate(sides.T):
            rows = np.flatnonzero((folds != fold) & (side != 0))
            if len(set(side[rows])) < 2:
                continue
            seen = kernel[rows].take(rows, axis=1)
            for index, box_constraint in enumerate(BOX_CONSTRAINTS):
                with config_context(assume_finite=True, skip_parameter_validation=True):
                    machine = SVC(C=box_constraint, kernel="precomputed").fit(seen, side[rows])
                scores = machine.dual_coef_[0] @ kernel[rows[machine.support_]] + machine.intercept_[0]
                said[index, held_out, column] = scores[held_out] > 0
                vectors[index] += len(machine.support_)
    return [
        Trial(gamma, box_constraint, agreement_of(sides[sides != 0] > 0, some[sides != 0]).kappa or 0.0, int(count))
        for box_constraint, some, count in zip(BOX_CONSTRAINTS, said, vectors, strict=True)
    ]
