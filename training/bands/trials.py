"""Scores a choice of filters with a random forest, on objects or sites that the forest has not seen."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from training.sampling.folds import deal
from training.sampling.samples import Samples
from wrackline.arrays import Array, Bools, Floats
from wrackline.classes import is_plastic
from wrackline.errors import UnsuitableInputError

TREES = 40
OUTER_FOLDS = 4  # one of them is kept from the selection altogether
INNER_FOLDS = 3
DARKEST = 1e-3  # of a spectrum's mean


class Outcome(NamedTuple):
    accuracy: float  # over spectra
    wrong_objects: int  # those of which half the spectra or more are named wrongly
    objects: int


@dataclass(frozen=True, eq=False)
class Trials:
    """Two levels of label, and the split. Each fine class lies within one coarse class."""

    fine: Array
    coarse: Array
    objects: Array
    unseen: Bools
    folds: Array  # of the other rows
    seed: int

    @classmethod
    def of(cls, samples: Samples, by_material: bool, seed: int) -> Self:
        """Materials within classes where a library names them; otherwise classes within plastic and the rest."""
        materials = np.char.lower(samples.materials) if by_material else ""
        fine = np.unique(np.char.add(samples.labels.astype(str), materials), return_inverse=True)[1]
        coarse = samples.labels if fine.max() >= len(np.unique(samples.labels)) else is_plastic(samples.labels)
        objects = np.char.add(samples.sources, samples.objects)
        groups = samples.groups if len(np.unique(samples.groups)) >= OUTER_FOLDS else objects
        if len(np.unique(groups)) < OUTER_FOLDS:
            sources = ", ".join(dict.fromkeys(samples.sources))
            raise UnsuitableInputError(f"{sources}: choosing bands takes at least {OUTER_FOLDS} labelled objects.")
        unseen = deal(groups, samples.labels, OUTER_FOLDS, seed) == 0
        folds = np.full(len(samples), -1)
        folds[~unseen] = deal(groups[~unseen], samples.labels[~unseen], INNER_FOLDS, seed)
        return cls(fine, coarse, objects, unseen, folds, seed)

    def cross_validate(self, responses: Floats, fused: bool = False) -> float:
        """The share of the seen spectra named rightly, each by a forest fitted on the other folds."""
        tests = [self.folds == fold for fold in np.unique(self.folds[~self.unseen])]
        right = [self._named_rightly(responses, ~self.unseen & ~test, test, fused) for test in tests]
        return float(np.concatenate(right).mean())

    def on_unseen(self, responses: Floats, fused: bool = False) -> Outcome:
        right = self._named_rightly(responses, ~self.unseen, self.unseen, fused)
        members = np.unique(self.objects[self.unseen], return_inverse=True)[1]
        shares = np.bincount(members, right) / np.bincount(members)
        return Outcome(float(right.mean()), int((shares <= 0.5).sum()), len(shares))

    def _named_rightly(self, responses: Floats, train: Bools, test: Bools, fused: bool) -> Bools:
        features = _shape_features(responses)

        def forest(labels: Array) -> RandomForestClassifier:
            return RandomForestClassifier(TREES, random_state=self.seed).fit(features[train], labels[train])

        fine = forest(self.fine)
        chances = fine.predict_proba(features[test])
        if fused:  # the likeliest fine class within the coarse class that a second forest names
            parents = self.coarse[np.unique(self.fine, return_index=True)[1]][fine.classes_]
            chances += parents == forest(self.coarse).predict(features[test])[:, None]
        return np.asarray(fine.classes_[chances.argmax(axis=1)] == self.fine[test])


def _shape_features(responses: Floats) -> Floats:
    """Brightness tells nothing in the field, and a tree cannot form a ratio by itself."""
    logs = np.log(responses.clip(min=DARKEST))
    return np.hstack([logs - logs.mean(axis=1, keepdims=True), np.diff(logs, axis=1)])
