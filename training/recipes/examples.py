"""The spectra that a model learns from: the samples, their variants, and the starters' knowledge."""

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np

from training.augmentation.materials import Materials
from training.augmentation.synthesis import synthesise
from training.recipes.recipe import Recipe
from training.recipes.variation import varied
from training.sampling.folds import deal
from training.sampling.samples import UNNAMED, Samples
from training.starters.memory import starter_memory
from wrackline.arrays import Array, Codes, Floats
from wrackline.classes import NO_PLASTIC, NON_PLASTIC
from wrackline.models import load_model
from wrackline.spectra.bands import LEVEL_BAND

TUNING_FOLDS = 3
SYNTHETIC_ROWS = 60_000
MAX_VARIANTS = 20_000
MAX_VARIANTS_PER_SAMPLE = 50  # enough for one reviewed false alarm to outweigh what the starters believed


@dataclass(frozen=True, eq=False)
class Examples:
    """In random order, so that the first rows are a fair sample."""

    spectra: Floats  # (rows, 60 bands)
    labels: Codes
    folds: Array  # for tuning; a variant is in the fold of its sample

    def __getitem__(self, rows: Array | slice) -> "Examples":
        return Examples(*(getattr(self, column.name)[rows] for column in fields(self)))


def examples(samples: Samples, recipe: Recipe) -> Examples:
    rng = np.random.default_rng(recipe.seed)
    groups = samples.groups if len(set(samples.groups)) > 1 else samples.objects
    folds = deal(groups, samples.labels, TUNING_FOLDS, recipe.seed)
    labels = _named_by_starter(samples) if recipe.starter else samples.labels
    parts = [(samples.spectra, labels, folds)]
    if recipe.augment:
        rows = np.resize(rng.permutation(len(samples)), min(MAX_VARIANTS, MAX_VARIANTS_PER_SAMPLE * len(samples)))
        parts.append((varied(samples, rows, rng), labels[rows], folds[rows]))
    if made := _synthetic(samples, recipe):
        spectra, codes = made
        levels = rng.choice(samples.spectra[:, LEVEL_BAND], (len(codes), 1))  # for models that do not normalise
        labels = np.where(codes == NO_PLASTIC, NON_PLASTIC, codes)
        parts.append((spectra * levels, labels, rng.integers(TUNING_FOLDS, size=len(codes))))
    joined = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    return joined[rng.permutation(len(joined.labels))]


def _named_by_starter(samples: Samples) -> Codes:
    """A confirmed alert says "plastic" and no more, so it must not teach that PET is other plastic."""
    labels, unnamed = samples.labels.copy(), samples.materials == UNNAMED
    if unnamed.any():
        starter = load_model()
        scores = starter.scorer(starter.features(samples.spectra[unnamed].T))
        labels[unnamed] = np.array(starter.codes)[scores.argmax(axis=0)]
    return labels


def _synthetic(samples: Samples, recipe: Recipe) -> tuple[Floats, Codes] | None:
    if not recipe.augment or samples.is_pixel.all():
        return _remembered(recipe.seed) if recipe.starter else None
    materials = Materials.of(samples.library())
    if recipe.starter:
        materials += starter_memory()
    if not len(materials.absorbance) or not len(materials.reflectance):
        return None
    return synthesise(materials, SYNTHETIC_ROWS, recipe.seed)


@lru_cache(maxsize=1)
def _remembered(seed: int) -> tuple[Floats, Codes]:
    return synthesise(starter_memory(), SYNTHETIC_ROWS, seed)
