"""Fits one model: bands, scaling, tuning and classifiers, from the samples given and nothing else."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from training.fitting.mrmr import discretise, mrmr
from training.fitting.preprocessing import feature_rows, standardised, whitened
from training.recipes.examples import Examples, examples, starter_chances
from training.recipes.kinds import KINDS, Lesson
from training.recipes.recipe import Recipe
from training.sampling.samples import Samples
from wrackline.arrays import Array, Floats
from wrackline.classes import LABEL_NAMES, NO_PLASTIC, PET, is_plastic
from wrackline.errors import UnsuitableInputError
from wrackline.models import Model, load_model
from wrackline.models.features import normalise
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND

MAX_SELECTION_ROWS = 10_000
CONSTANT_SPREAD = 1e-5  # of its level: a band that normalising has fixed varies only by rounding
STARTER_SHARE = 0.8  # of the target of a synthetic spectrum
MIN_ROWS = 3  # LDA needs more rows than classes


def fit(samples: Samples, recipe: Recipe) -> Model:
    """The same samples and recipe give the same model."""
    if problem := why_unfit(samples, recipe):
        raise UnsuitableInputError(f"{', '.join(dict.fromkeys(samples.sources))}: {problem}.")
    with threadpool_limits(1, "blas"):  # with more, sums are rounded in another order
        lesson, ranked = _prepare(samples[samples.spectra[:, LEVEL_BAND] > 0], recipe)
        model = KINDS[recipe.kind].fit(lesson)
    provenance = {
        "recipe": recipe.model_dump(mode="json"),
        "trained_on": {str(name): samples[samples.sources == name].digest() for name in dict.fromkeys(samples.sources)},
        "samples": len(samples),
        "ranked_bands_nm": GOOD_NM[ranked].tolist(),
    }
    return replace(model, provenance=provenance | model.provenance, typical_spectra=load_model().typical_spectra)


def why_unfit(samples: Samples, recipe: Recipe) -> str | None:
    """What keeps this recipe from being fitted on these samples, if anything."""
    if recipe.kind not in KINDS:
        return f"there is no kind of model {recipe.kind!r}; choose from {', '.join(KINDS)}"
    if not len(samples):
        return "no labelled pixel is usable"
    if not len(_candidates(samples, recipe)):
        return "none of the wavelengths asked for is measured by every input"
    if recipe.starter:
        return None
    sides = recipe.sides(samples.labels, recipe.codes(samples.labels))
    if not sides.size or not ((sides > 0).any(axis=0) & (sides < 0).any(axis=0)).all():
        present = ", ".join(LABEL_NAMES[code] for code in np.unique(samples.labels))
        return f"the labels ({present}) make only one class, but training without the starter needs plastic and other"
    if np.count_nonzero(sides, axis=0).min() < MIN_ROWS:
        return "too few pixels are labelled to train without the starter"
    return None


def _prepare(samples: Samples, recipe: Recipe) -> tuple[Lesson, list[int]]:
    taught = examples(samples, recipe)
    codes = recipe.codes(taught.labels)
    taught = taught[np.flatnonzero(recipe.sides(taught.labels, codes).any(axis=1))]
    sides = recipe.sides(taught.labels, codes)
    some = taught[:MAX_SELECTION_ROWS]
    classes = np.where((sides > 0).any(axis=1), sides.argmax(axis=1) + 1, NO_PLASTIC)[:MAX_SELECTION_ROWS]
    candidates = _candidates(samples, recipe)
    ranked = _ranked_bands(some, classes, candidates, recipe)
    if recipe.augment:
        features = whitened(_ground(some), recipe.normalisation, sorted(ranked))
    else:
        features = standardised(taught.spectra, recipe.normalisation, sorted(ranked))
    targets = (sides > 0).astype(np.float32)
    if recipe.starter:
        targets = _softened(targets, taught, codes)
    rows = feature_rows(features, taught.spectra)
    return Lesson(recipe, features, taught, candidates, rows, codes, sides, targets), ranked


def _softened(targets: Floats, taught: Examples, codes: tuple[int, ...]) -> Floats:
    """The starter has seen far more synthetic spectra, and its odds teach more than their labels. Real labels stand."""
    believed = starter_chances(taught.spectra[taught.made])
    believed = believed.sum(axis=1, keepdims=True) if len(codes) == 1 else believed[:, np.array(codes) - PET]
    targets = targets.copy()
    targets[taught.made] += STARTER_SHARE * (believed - targets[taught.made])
    return targets


def _candidates(samples: Samples, recipe: Recipe) -> Array:
    """Only bands that every source has, or a model would learn to tell the sources apart by their gaps."""
    allowed = np.isin(GOOD_NM, GOOD_NM if recipe.wavelengths_nm is None else recipe.wavelengths_nm)
    return np.flatnonzero(samples.measured.all(axis=0) & allowed)


def _ranked_bands(some: Examples, classes: Array, candidates: Array, recipe: Recipe) -> list[int]:
    values = np.nan_to_num(normalise(some.spectra.T, recipe.normalisation)[candidates])
    varies = values.std(axis=1) > CONSTANT_SPREAD * np.abs(values).mean(axis=1)
    if varies.any():
        candidates, values = candidates[varies], values[varies]
    if recipe.augment:  # light and camera vary far more than polymers do, and would decide the choice
        values = whitened(_ground(some), recipe.normalisation, candidates.tolist())(some.spectra.T)[:-1]
    count = recipe.bands or KINDS[recipe.kind].bands
    return [int(band) for band in candidates[mrmr(discretise(values.T), classes, count)]]


def _ground(some: Examples) -> Array:
    others = ~is_plastic(some.labels)
    return some.spectra[others] if others.any() else some.spectra
