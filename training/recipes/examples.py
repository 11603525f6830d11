"""The spectra that a model learns from: the samples, their variants, and the starters' knowledge."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from sklearn.model_selection import GroupKFold

from training.augmentation.materials import Materials
from training.augmentation.synthesis import Synthetic, synthesise
from training.columns import Columns
from training.fitting.networks import chances
from training.fitting.preprocessing import feature_rows, score_rows
from training.recipes.recipe import Recipe
from training.recipes.variation import varied
from training.sampling.folds import deal
from training.sampling.samples import UNNAMED, Samples
from training.starters.memory import starter_memory
from wrackline.arrays import Array, Bools, Codes, Floats
from wrackline.classes import BACKGROUND, NO_PLASTIC, NON_PLASTIC, PET, is_plastic
from wrackline.models import load_model
from wrackline.spectra.bands import LEVEL_BAND

TUNING_FOLDS = 3
SYNTHETIC_ROWS = 60_000
CLEAR = 0.99  # the starter's chance of plastic, for a pixel whose bands can bear dilution
PLAINLY_PLASTIC = 0.999  # and for one that outweighs a background label
MAX_VARIANTS = 20_000
MAX_VARIANTS_PER_SAMPLE = 50  # enough for one reviewed false alarm to outweigh what the starters believed


@dataclass(frozen=True, eq=False)
class Examples(Columns):
    """In random order, so that the first rows are a fair sample."""

    spectra: Floats  # (rows, 60 bands)
    surroundings: Floats  # like the spectra; NaN for a row that has none
    labels: Codes
    folds: Array  # for tuning; a variant is in the fold of its sample
    made: Bools  # from materials, and not from a measured spectrum


def examples(samples: Samples, recipe: Recipe) -> Examples:
    rng = np.random.default_rng(recipe.seed)
    if recipe.starter:
        samples = samples[~_stray_plastic(samples)]
    folds = _tuning_folds(samples, recipe.seed)
    labels = _named_by_starter(samples) if recipe.starter else samples.labels
    parts = [(samples.spectra, samples.surroundings, labels, folds)]
    if recipe.augment:
        rows = np.resize(rng.permutation(len(samples)), min(MAX_VARIANTS, MAX_VARIANTS_PER_SAMPLE * len(samples)))
        # Plastic with hardly any bands, mixed with ground, would teach that the ground is plastic.
        faint = is_plastic(labels) & (starter_chances(samples.spectra).sum(axis=1) < CLEAR if recipe.starter else False)
        parts.append((*varied(samples, rows, faint, rng), labels[rows], folds[rows]))
    measured = sum(len(part[0]) for part in parts)
    if made := _synthetic(samples, recipe):
        levels = rng.choice(samples.spectra[:, LEVEL_BAND], (len(made), 1))  # for models that do not normalise
        labels = np.where(made.codes == NO_PLASTIC, NON_PLASTIC, made.codes)
        parts.append((made.spectra * levels, made.surroundings, labels, rng.integers(TUNING_FOLDS, size=len(made))))
    spectra, surroundings, labels, folds = map(np.concatenate, zip(*parts, strict=True))
    order = rng.permutation(len(labels))
    return Examples(spectra, surroundings, labels, folds, np.arange(len(labels)) >= measured)[order]


def starter_chances(spectra: Floats, surroundings: Floats | None = None) -> Floats:
    """(rows, 6 plastics), by the default starter, before it allows for plastic being rare."""
    starter = load_model()
    rows = feature_rows(starter.item_features, spectra, surroundings)
    return chances(score_rows(starter.examiner or starter.scorer, rows))


def _tuning_folds(samples: Samples, seed: int) -> Array:
    """Sites hold many classes and differ in size, so their folds are evened by size. Objects are dealt by class."""
    count = len(set(samples.groups))
    if count == 1 or not samples.is_pixel.all():
        return deal(samples.objects if count == 1 else samples.groups, samples.labels, TUNING_FOLDS, seed)
    folds = np.zeros(len(samples), int)
    for fold, (_, rows) in enumerate(GroupKFold(min(count, TUNING_FOLDS)).split(folds, groups=samples.groups)):
        folds[rows] = fold
    return folds


def _stray_plastic(samples: Samples) -> Bools:
    """Background is drawn roughly. A few pixels in it that plainly show a polymer labelled in that cube are slips."""
    stray = np.zeros(len(samples), bool)
    for source in dict.fromkeys(samples.sources[samples.is_pixel]):
        labels = samples.labels[here := samples.sources == source]
        if len(rows := np.flatnonzero(here)[labels == BACKGROUND]):
            believed = starter_chances(samples.spectra[rows])
            plain = (believed.sum(axis=1) > PLAINLY_PLASTIC) & np.isin(PET + believed.argmax(axis=1), labels)
            stray[rows] = plain & (plain.mean() < 0.5)  # if most of it looks so, the starter is what errs
    return stray


def _named_by_starter(samples: Samples) -> Codes:
    """A confirmed alert says "plastic" and no more, so it must not teach that PET is other plastic."""
    labels, unnamed = samples.labels.copy(), samples.materials == UNNAMED
    if unnamed.any():
        labels[unnamed] = PET + starter_chances(samples.spectra[unnamed]).argmax(axis=1)
    return labels


def _synthetic(samples: Samples, recipe: Recipe) -> Synthetic | None:
    if not recipe.augment or samples.is_pixel.all():
        return _remembered(SYNTHETIC_ROWS, recipe.seed) if recipe.starter else None
    materials = Materials.of(samples.library())
    if recipe.starter:
        materials += starter_memory()
    if not len(materials.absorbance) or not len(materials.reflectance):
        return None
    return synthesise(materials, SYNTHETIC_ROWS, recipe.seed)


@lru_cache(maxsize=1)
def _remembered(count: int, seed: int) -> Synthetic:
    return synthesise(starter_memory(), count, seed)
