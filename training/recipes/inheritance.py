"""The starters' examiner and screen, taught further with a user's labels, so that they keep what they knew."""

from dataclasses import replace

import numpy as np

from training.fitting.networks import lifted, refit_network
from training.fitting.preprocessing import feature_rows
from training.recipes.examples import Examples, starter_chances
from training.recipes.recipe import Recipe
from wrackline.arrays import Array, Floats
from wrackline.models import load_model
from wrackline.models.features import Features
from wrackline.models.scorers import Network
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.frontend import MAX_MISSING_BANDS

STEPS = 800
LEARNING_RATE = 3e-4  # enough to learn one reviewed false alarm away; more would wear away the rest
SCREEN_LEARNING_RATE = 1e-3
SCREEN_LOG_ODDS = -1.0  # a pixel passes with less than even odds, since its item is judged again


def can_inherit(recipe: Recipe, codes: tuple[int, ...], bands: Array) -> bool:
    """A recipe that limits the bands, or asks for other classes or another normalisation, needs its own examiner."""
    starter = load_model()
    is_alike = recipe.normalisation == starter.features.normalisation and codes == starter.codes
    return recipe.starter and is_alike and recipe.bands is None and len(bands) >= len(GOOD_NM) - MAX_MISSING_BANDS


def inherited_networks(taught: Examples, bands: Array, seed: int) -> tuple[Features, Network, Network]:
    """The examiner and the screen, with the features that they share. They read only these `bands`."""
    starter = load_model("svm")  # all starters have one examiner, and this one has a screen too
    assert starter.examiner and starter.screen
    features = _bridged(starter.item_features, bands)
    targets = (taught.labels[:, None] == starter.codes).astype(np.float32)
    made = taught[taught.made]
    targets[taught.made] = starter_chances(made.spectra, made.surroundings)
    rows = feature_rows(features, taught.spectra, taught.surroundings)
    examiner = refit_network(starter.examiner, rows, targets, STEPS, seed, LEARNING_RATE)
    screen = refit_network(starter.screen, rows, targets, STEPS, seed, SCREEN_LEARNING_RATE)
    return features, examiner, lifted(screen, -SCREEN_LOG_ODDS)


def _bridged(features: Features, bands: Array) -> Features:
    """As the front end treats a camera's gaps, which the starter has learnt to expect."""
    assert features.contrast is not None
    bridge: Floats = np.zeros((len(GOOD_NM),) * 2, np.float32)
    bridge[:, bands] = np.transpose([np.interp(GOOD_NM, GOOD_NM[bands], one) for one in np.eye(len(bands))])
    return replace(features, weights=features.weights @ bridge, contrast=features.contrast @ bridge)
