"""The paper's two classifiers, fitted by scikit-learn, one per polymer, and turned into arrays."""

from collections.abc import Sequence

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from wrackline.arrays import Array, Bools, Floats
from wrackline.models.scorers import Discriminants, SupportVectorMachines

SHRINKAGE = 1e-6  # just enough for a band that normalising has made constant


def fit_discriminants(features: Floats, sides: Array) -> Discriminants:
    """`sides` (rows, polymers) is 1 for the polymer, -1 against it, and 0 for a row that does not count."""
    fitted = [
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE).fit(
            features[side != 0].astype(float), side[side != 0]
        )
        for side in sides.T
    ]
    weights, biases = np.vstack([one.coef_ for one in fitted]), np.hstack([one.intercept_ for one in fitted])
    return Discriminants((weights.astype(np.float32),), (biases.astype(np.float32),))


def fit_joint_discriminants(features: Floats, targets: Bools) -> Discriminants:
    """One analysis of all the polymers and no plastic together. `targets` (rows, polymers) is True for the polymer."""
    classes = np.column_stack([~targets.any(axis=1), targets]).argmax(axis=1)
    fitted = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=SHRINKAGE).fit(features.astype(float), classes)
    weights, biases = ((values[1:] - values[0]).astype(np.float32) for values in (fitted.coef_, fitted.intercept_))
    return Discriminants((weights,), (biases,))


def fit_machines(features: Floats, sides: Array, box_constraint: float, gamma: float) -> SupportVectorMachines:
    """`sides` is as for `fit_discriminants`."""
    return from_scikit_learn(
        [SVC(C=box_constraint, gamma=gamma).fit(features[side != 0], side[side != 0]) for side in sides.T]
    )


def from_scikit_learn(machines: Sequence[SVC]) -> SupportVectorMachines:
    """Join two-class RBF machines that have one numeric `gamma`, storing each support vector once."""
    (gamma,) = {machine.gamma for machine in machines}
    everyones = np.vstack([machine.support_vectors_ for machine in machines]).astype(np.float32)
    vectors, places = np.unique(everyones, axis=0, return_inverse=True)
    owners = np.repeat(np.arange(len(machines)), [len(machine.support_) for machine in machines])
    coefficients = np.zeros((len(machines), len(vectors)), np.float32)
    np.add.at(coefficients, (owners, places), np.hstack([machine.dual_coef_[0] for machine in machines]))
    intercepts = np.hstack([machine.intercept_ for machine in machines]).astype(np.float32)
    return SupportVectorMachines(vectors, coefficients, intercepts, float(np.float32(gamma)))
