"""Teaches the small dense network to answer as a slow model does (Hinton, Vinyals and Dean, 2015)."""

from dataclasses import replace

import numpy as np

from training.fitting.networks import chances, fit_network
from training.fitting.preprocessing import feature_rows, score_rows
from wrackline.arrays import Floats
from wrackline.models import Model
from wrackline.spectra.bands import LEVEL_BAND

HIDDEN_LAYERS = (128, 64)
STEPS = 6000
MAX_GIVEN_ROWS = 60_000
BLENDED_ROWS = 30_000
BLEND_SHAPE = 0.3  # of a beta distribution: most blends lie close to one of their two spectra
MAX_NOISE = 0.004  # of the level


def distil(teacher: Model, spectra: Floats, seed: int = 0, surroundings: Floats | None = None) -> Model:
    """An MLP on the teacher's own features. `spectra` (rows, 60 bands) need no labels, and may have surroundings."""
    spectra, features = spectra[:MAX_GIVEN_ROWS], teacher.features
    given = feature_rows(features, spectra, None if surroundings is None else surroundings[:MAX_GIVEN_ROWS])
    rows = np.concatenate([given, feature_rows(features, _blends(spectra, seed))])
    rows = rows[np.isfinite(rows).all(axis=1)]
    targets = chances(teacher.decision.gain * score_rows(teacher.scorer, rows) + teacher.decision.offset)
    if surroundings is None or np.isnan(surroundings).all():  # it must not read what it was never taught
        features = replace(features, contrast=None)
    return Model(
        f"{teacher.name} distilled",
        features,
        fit_network(rows[:, : len(features)], targets, HIDDEN_LAYERS, STEPS, seed),
        teacher.codes,
        teacher.decision.model_copy(update={"gain": 1.0, "offset": 0.0}),
        typical_spectra=teacher.typical_spectra,
        provenance={"teacher": {"name": teacher.name, "kind": teacher.scorer.kind, "digest": teacher.digest}},
    )


def _blends(spectra: Floats, seed: int) -> Floats:
    """Noisy mixtures of two spectra, which show where between the examples the teacher draws its borders."""
    random = np.random.default_rng(seed)
    first, second = spectra[random.integers(len(spectra), size=(2, BLENDED_ROWS))]
    level = first[:, [LEVEL_BAND]]
    share = random.beta(BLEND_SHAPE, BLEND_SHAPE, level.shape)
    noise = level * random.uniform(0, MAX_NOISE, level.shape) * random.normal(size=first.shape)
    return np.asarray(share * first + (1 - share) * second * level / second[:, [LEVEL_BAND]] + noise, np.float32)
