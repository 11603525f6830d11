"""Measured pixels as they might look on another day. They already hold a light and a camera, so only changes apply."""

import numpy as np

from training.augmentation.draws import GRID_NM, RAMP, Draws
from training.augmentation.light import leftover_light
from training.sampling.samples import Samples
from wrackline.arrays import Array, Floats
from wrackline.classes import BACKGROUND
from wrackline.spectra.bands import GOOD_NM, resampling_matrix

LIGHTS = 500  # they are slow to make, so spectra share them
MAX_GROUND_SHARE = 0.5
SHIFT_NM = 1.5  # sigma: what the front end leaves uncorrected
SIGNAL_TO_NOISE = (30, 1000)


def varied(pixels: Samples, rows: Array, rng: np.random.Generator) -> Floats:
    """One variant (rows, 60 bands) of each of the `rows`."""
    draws, spectra = Draws(rng, len(rows)), pixels.spectra[rows]
    share = draws.sometimes(0.5) * draws.uniform(0, MAX_GROUND_SHARE)
    spectra = spectra * (1 - share) + _at_level_of(pixels.spectra[_grounds(pixels, rows, rng)], spectra) * share
    spectra += np.gradient(spectra, GOOD_NM.astype(np.float32), axis=1) * draws.normal(SHIFT_NM)
    spectra *= draws.rows(_changes_of_light(Draws(rng, LIGHTS)))
    spectra += draws.normal(spectra.mean(axis=1, keepdims=True) / draws.log_uniform(*SIGNAL_TO_NOISE), len(GOOD_NM))
    return np.asarray(spectra * draws.log_uniform(0.5, 2), np.float32)


def _grounds(pixels: Samples, rows: Array, rng: np.random.Generator) -> Array:
    """For each row a background pixel of its own cube, and so in its own light; failing that, the row itself."""
    partners = rows.copy()
    for source in dict.fromkeys(pixels.sources):
        here = pixels.sources == source
        if len(grounds := np.flatnonzero(here & (pixels.labels == BACKGROUND))):
            partners[here[rows]] = rng.choice(grounds, here[rows].sum())
    return partners


def _at_level_of(spectra: Floats, others: Floats) -> Floats:
    return np.asarray(spectra * (others.mean(axis=1, keepdims=True) / spectra.mean(axis=1, keepdims=True)))


def _changes_of_light(draws: Draws) -> Floats:
    change = leftover_light(draws) * np.exp(draws.normal(0.1) * RAMP + draws.curves(150, draws.uniform(0, 0.06)))
    return np.asarray(change @ resampling_matrix(GRID_NM).T, np.float32)
