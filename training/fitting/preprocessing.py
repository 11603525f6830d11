"""Fits a model's preprocessing: which bands it reads, and how it scales them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.models.features import Features, Normalisation, normalise
from wrackline.models.scorers import Network
from wrackline.spectra.bands import GOOD_NM

MAX_WHITENING_ROWS = 100_000
LEAST_VARIANCE = 1e-6  # no camera is cleaner than this, so nothing finer is magnified
ROBUST_ROUNDS = 6


def standardised(spectra: Floats, normalisation: Normalisation, bands: Sequence[int]) -> Features:
    """The chosen bands of spectra (rows, 60 bands), each with mean 0 and variance 1."""
    values = normalise(spectra.T, normalisation)[list(bands)].astype(float)
    spread = values.std(axis=1)
    weights = np.eye(len(GOOD_NM))[list(bands)] / np.where(spread > 0, spread, 1)[:, None]
    return _features(normalisation, False, weights, weights[:, list(bands)] @ values.mean(axis=1))


def whitened(background: Floats, normalisation: Normalisation, bands: Sequence[int]) -> Features:
    """The logarithm of the chosen bands, in which all that varies in `background` (rows, 60 bands) varies alike.

    Light, camera and ground multiply a spectrum, so the logarithm turns them into a few strong directions.
    Whitening shrinks those, and leaves a polymer's bands standing out.
    """
    values = normalise(background[:MAX_WHITENING_ROWS].T, normalisation, logarithm=True)[list(bands)].astype(float)
    shares = np.ones(values.shape[1])
    for _ in range(ROBUST_ROUNDS):  # Tyler's estimator: the noisiest spectra count no more than the cleanest
        centre = np.average(values, axis=1, weights=shares)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(values, aweights=shares, ddof=0)))
        whitening = (directions / np.sqrt(variances + LEAST_VARIANCE)) @ directions.T
        shares = 1 / (np.square(whitening @ (values - centre[:, None])).mean(axis=0) + 0.1)
    weights = whitening @ np.eye(len(GOOD_NM))[list(bands)]
    return _features(normalisation, True, weights, whitening @ centre)


def condensed(features: Features, network: Network, count: int) -> Features:
    """Only the `count` directions of whitened `features` that a network fitted on them reads most.

    An RBF kernel weighs all directions alike, and most of them hold only noise.
    """
    read = network.weights[0][:, : len(features.offsets)] * np.linalg.norm(network.weights[1], axis=0)[:, None]
    directions = np.linalg.svd(read, full_matrices=False)[2][:count]
    return replace(features, weights=directions @ features.weights, offsets=directions @ features.offsets)


def feature_rows(features: Features, spectra: Floats) -> Floats:
    """Features (rows, features) of spectra (rows, 60 bands)."""
    parts = np.array_split(spectra.astype(np.float32, copy=False), len(spectra) // 20_000 + 1)
    return np.concatenate([features(part.T).T for part in parts], out=np.empty((len(spectra), len(features)), "f"))


def _features(normalisation: Normalisation, whiten: bool, weights: Array, centre: Array) -> Features:
    return Features(normalisation, whiten, weights.astype(np.float32), -centre.astype(np.float32), polar=whiten)
