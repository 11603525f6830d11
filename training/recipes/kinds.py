"""The kinds of model that a recipe can name. A new kind is one function and one entry in `KINDS`."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from training.fitting.calibration import CHANCE_LOG_ODDS
from training.fitting.distillation import distil
from training.fitting.machines import fit_discriminants, fit_machines
from training.fitting.networks import fit_network
from training.recipes.examples import Examples
from training.recipes.inheritance import can_inherit, inherited_networks
from training.recipes.recipe import PAPER_BANDS, Recipe
from training.recipes.tuning import tune
from wrackline.arrays import Array, Floats
from wrackline.errors import UnsuitableInputError
from wrackline.models import Model
from wrackline.models.decisions import Decision
from wrackline.models.features import Features
from wrackline.models.scorers import Network, Scorer
from wrackline.spectra.bands import GOOD_NM

HIDDEN_LAYERS = (128, 64)
STEPS = 3000
MAX_EPOCHS = 200
MIN_STEPS = 300
MARGIN_LOG_ODDS = 4.0  # what an SVM's margin of 1 is worth
MAX_PLAIN_ROWS = 20_000  # libsvm's time grows with their square
MAX_EDITED_ROWS = 8000
# Plastic is nearly half of the augmented spectra but a small share of any ground, so an item needs long odds.
CAUTIOUS = Decision(offset=-4.0, pixel_log_odds=-4.0, chance_log_odds=CHANCE_LOG_ODDS)


@dataclass(frozen=True, eq=False)
class Lesson:
    """All that a kind is fitted on. Rows are in random order."""

    recipe: Recipe
    features: Features  # already fitted
    examples: Examples
    bands: Array  # all that it may read, of which the features hold the chosen ones
    rows: Floats  # (rows, features)
    codes: tuple[int, ...]  # the polymer of each classifier
    sides: Array  # (rows, classifiers): 1 positive, -1 negative, 0 don't care
    targets: Floats  # (rows, classifiers): the chance of each polymer, for networks; the rest is no plastic

    def model(self, scorer: Scorer, **found: Any) -> Model:
        """`found` goes into the provenance."""
        decision = CAUTIOUS if self.recipe.augment else Decision()
        return Model(self.recipe.title, self.features, scorer, self.codes, decision, provenance=found)


class Kind(NamedTuple):
    fit: Callable[[Lesson], Model]
    bands: int = len(GOOD_NM)  # unless the recipe says otherwise


def _lda(lesson: Lesson) -> Model:
    return replace(lesson.model(fit_discriminants(lesson.rows, lesson.sides)), decision=Decision())


def _mlp(lesson: Lesson) -> Model:
    return _with_starters_networks(lesson.model(_network(lesson)), lesson)


def _svm(lesson: Lesson) -> Model:
    examiner, rows = None, np.arange(min(len(lesson.rows), MAX_PLAIN_ROWS))
    if lesson.recipe.augment:
        # Machines can learn from only a part of so many rows. A network learns from all of them, and judges items.
        examiner = _network(lesson)
        rows = _learnable_rows(lesson, examiner)
    rows = _with_both_sides(rows, lesson.sides)
    trial = tune(lesson.rows[rows], lesson.sides[rows], lesson.examples.folds[rows])
    machines = fit_machines(lesson.rows[rows], lesson.sides[rows], trial.box_constraint, trial.gamma)
    model = lesson.model(machines, gamma=trial.gamma, box_constraint=trial.box_constraint)
    model = _with_starters_networks(replace(model, examiner=examiner), lesson)
    decision = model.decision.model_copy(update={"gain": MARGIN_LOG_ODDS})
    examiner, screen = (network and _in_margins(network) for network in (model.examiner, model.screen))
    return replace(model, decision=decision, examiner=examiner, screen=screen)


def _p1ch(lesson: Lesson) -> Model:
    if not find_spec("torch"):
        raise UnsuitableInputError("Training P1CH needs PyTorch: install wrackline with its extra `deep`.")
    from training.fitting.p1ch import fit_p1ch

    checked = (lesson.examples.folds == 0) & (lesson.examples.folds != 0).any()
    with tempfile.TemporaryFile() as file:
        rows = np.memmap(file, np.float32, "w+", shape=lesson.rows.shape)
        rows[:] = lesson.rows
        network, best_epoch = fit_p1ch(rows, lesson.targets, checked, lesson.recipe.seed)
    return lesson.model(network, best_epoch=best_epoch)


def _distilled(lesson: Lesson) -> Model:
    return replace(distil(_p1ch(lesson), lesson.examples.spectra, lesson.recipe.seed), name=lesson.recipe.title)


def _network(lesson: Lesson) -> Network:
    steps = int(np.clip(MAX_EPOCHS * len(lesson.rows) // 512, MIN_STEPS, STEPS))
    return fit_network(lesson.rows, lesson.targets, HIDDEN_LAYERS, steps, lesson.recipe.seed)


def _with_starters_networks(model: Model, lesson: Lesson) -> Model:
    if not can_inherit(lesson.recipe, lesson.codes, lesson.bands):
        return model
    features, examiner, screen = inherited_networks(lesson.examples, lesson.bands, lesson.recipe.seed)
    return replace(model, examiner=examiner, screen=screen, network_features=features)


def _learnable_rows(lesson: Lesson, network: Network) -> Array:
    """A row that the network cannot get right is lost in noise, and would only become one more support vector."""
    some = slice(3 * MAX_EDITED_ROWS)
    said_plastic = network(lesson.rows[some].T).max(axis=0) > 0
    return np.flatnonzero(said_plastic == (lesson.sides[some] > 0).any(axis=1))[:MAX_EDITED_ROWS]


def _with_both_sides(rows: Array, sides: Array) -> Array:
    """A rare class must not fall out of a subset."""
    return np.union1d(rows, [*sides.argmax(axis=0), *sides.argmin(axis=0)])


def _in_margins(network: Network) -> Network:
    """One gain turns a model's scores into log-odds, so its networks must speak in the machines' unit."""
    return Network(*((*layers[:-1], layers[-1] / MARGIN_LOG_ODDS) for layers in (network.weights, network.biases)))


KINDS: dict[str, Kind] = {
    "svm": Kind(_svm, PAPER_BANDS),
    "lda": Kind(_lda, PAPER_BANDS),
    "mlp": Kind(_mlp),
    "p1ch": Kind(_p1ch),
    "distilled": Kind(_distilled),
}
