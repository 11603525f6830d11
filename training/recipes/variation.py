"""Measured pixels as they might look on another day. They already hold a light and a camera, so only changes apply."""

import numpy as np

from training.augmentation.draws import GRID_NM, RAMP, Draws
from training.augmentation.light import leftover_light
from training.augmentation.synthesis import ALONE_SHARE
from training.sampling.samples import Samples
from wrackline.arrays import Array, Bools, Floats
from wrackline.classes import BACKGROUND, is_plastic
from wrackline.spectra.bands import GOOD_NM, resampling_matrix

LIGHTS = 500  # they are slow to make, so spectra share them
MAX_GROUND_SHARE = 0.5
MAX_EXAGGERATION = 3.0
MAX_RATIO = 2.0  # between two shapes; beyond it, one of them is too dark in that band to trust
SHIFT_NM = 1.5  # sigma: what the front end leaves uncorrected
SIGNAL_TO_NOISE = (30, 1000)
# An item is judged by its mean spectrum, which is far cleaner than any pixel. So some variants are made from means.
MEAN_SHARE, MEAN_CLARITY = 0.3, 5.0


def varied(samples: Samples, rows: Array, faint: Bools, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """One variant (rows, 60 bands) of each of the `rows`, and its surroundings. `faint` samples get no ground."""
    draws, plastic = Draws(rng, len(rows)), is_plastic(samples.labels)
    levels = samples.spectra.mean(axis=1, keepdims=True)
    shapes = samples.spectra / levels
    is_mean = draws.sometimes(MEAN_SHARE) * samples.is_pixel[rows, None] > 0
    means = _object_means(shapes, samples.objects)

    def shapes_of(chosen: Array) -> Floats:
        return np.where(is_mean, means[chosen], shapes[chosen])

    spectra = shapes_of(rows)
    # The next site's ground has the same bands, but deeper. In a ratio within one cube, light and camera cancel.
    others = np.maximum(shapes_of(_partners(samples, ~plastic, rows, rng)), np.float32(1e-3))
    power = draws.sometimes(0.6) * draws.uniform(0, MAX_EXAGGERATION) * ~plastic[rows, None]
    spectra *= (spectra / others).clip(1 / MAX_RATIO, MAX_RATIO) ** power

    share = draws.sometimes(0.5) * draws.uniform(0, MAX_GROUND_SHARE) * ~faint[rows, None]
    spectra += share * (shapes_of(_partners(samples, samples.labels == BACKGROUND, rows, rng)) - spectra)
    surroundings = np.where(draws.sometimes(ALONE_SHARE), np.float32(np.nan), samples.surroundings[rows])
    shift_nm, light = draws.normal(SHIFT_NM), draws.rows(_changes_of_light(Draws(rng, LIGHTS)))
    for each in (spectra, surroundings):
        each += np.gradient(each, GOOD_NM.astype(np.float32), axis=1) * shift_nm
        each *= light
    spectra += draws.normal(1 / (draws.log_uniform(*SIGNAL_TO_NOISE) * MEAN_CLARITY**is_mean), len(GOOD_NM))
    return np.asarray(spectra * levels[rows] * draws.log_uniform(0.5, 2), np.float32), surroundings


def _object_means(shapes: Floats, objects: Array) -> Floats:
    """For each row, the mean of its object's rows."""
    _, numbers, counts = np.unique(objects, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), shapes.shape[1]), np.float32)
    np.add.at(sums, numbers, shapes / counts[numbers, None])
    return sums[numbers]


def _partners(samples: Samples, eligible: Bools, rows: Array, rng: np.random.Generator) -> Array:
    """For each row an eligible one of its own cube, and so in its own light; failing that, the row itself."""
    partners = rows.copy()
    for source in dict.fromkeys(samples.sources):
        here = samples.sources == source
        if len(choices := np.flatnonzero(here & eligible)):
            partners[here[rows]] = rng.choice(choices, here[rows].sum())
    return partners


def _changes_of_light(draws: Draws) -> Floats:
    change = leftover_light(draws) * np.exp(draws.normal(0.1) * RAMP + draws.curves(150, draws.uniform(0, 0.06)))
    return np.asarray(change @ resampling_matrix(GRID_NM).T, np.float32)
