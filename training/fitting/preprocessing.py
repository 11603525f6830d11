"""Fits a model's preprocessing: which bands it reads, and how it scales them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.models.features import Features, Normalisation, normalise
from wrackline.models.model import TILE_PIXELS
from wrackline.models.scorers import Network, Scorer
from wrackline.spectra.bands import GOOD_NM

MAX_WHITENING_ROWS = 100_000
LEAST_VARIANCE = 1e-6  # no camera is cleaner than this, so nothing finer is magnified
ROBUST_ROUNDS = 6
CHUNK_ROWS = 4096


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
    whitening, centre = _whitening(_logarithms(background, normalisation, bands))
    return _features(normalisation, True, whitening @ np.eye(len(GOOD_NM))[list(bands)], whitening @ centre)


def with_contrast(features: Features, background: Floats, surroundings: Floats) -> Features:
    """Add the ratio to the surroundings, whitened by how it varies where there is no plastic. Both are (rows, 60)."""
    known, bands = np.isfinite(surroundings[:, 0]), np.flatnonzero(features.weights.any(axis=0)).tolist()
    own, around = (_logarithms(each[known], features.normalisation, bands) for each in (background, surroundings))
    return replace(features, contrast=(_whitening(own - around)[0] @ np.eye(len(GOOD_NM))[bands]).astype(np.float32))


def _logarithms(spectra: Floats, normalisation: Normalisation, bands: Sequence[int]) -> Floats:
    return normalise(spectra[:MAX_WHITENING_ROWS].T, normalisation, logarithm=True)[list(bands)].astype(float)


def _whitening(values: Floats) -> tuple[Floats, Floats]:
    """The matrix and the centre, of values (bands, rows)."""
    shares = np.ones(values.shape[1])
    for _ in range(ROBUST_ROUNDS):  # Tyler's estimator: the noisiest spectra count no more than the cleanest
        centre = np.average(values, axis=1, weights=shares)
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(values, aweights=shares, ddof=0)))
        whitening = (directions / np.sqrt(variances + LEAST_VARIANCE)) @ directions.T
        shares = 1 / (np.square(whitening @ (values - centre[:, None])).mean(axis=0) + 0.1)
    return whitening, centre


def condensed(features: Features, network: Network, count: int) -> Features:
    """Only the `count` directions of each map of whitened `features` that a network fitted on them reads most.

    An RBF kernel weighs all directions alike, and most of them hold only noise.
    """
    read = network.weights[0] * np.linalg.norm(network.weights[1], axis=0)[:, None]
    maps = np.hsplit(read, [features.own_count])
    own, contrast = (np.linalg.svd(part[:, :-1], full_matrices=False)[2][:count] for part in maps)
    weights, offsets = own @ features.weights, own @ features.offsets
    return replace(features, weights=weights, offsets=offsets, contrast=contrast @ features.contrast)


def feature_rows(features: Features, spectra: Floats, surroundings: Floats | None = None) -> Floats:
    """Features (rows, features) of spectra (rows, 60 bands). A row's `surroundings` are NaN if it has none."""
    rows = np.empty((len(spectra), len(features)), np.float32)
    for start in range(0, len(spectra), CHUNK_ROWS):
        part = slice(start, start + CHUNK_ROWS)
        around = None if surroundings is None else surroundings[part].T
        rows[part] = features(spectra[part].astype(np.float32, copy=False).T, around).T
        if around is not None:
            rows[part][np.isnan(around[0]), features.own_count :] = 0
    return rows


def score_rows(scorer: Scorer, rows: Floats) -> Floats:
    """Scores (rows, polymers) of features (rows, features)."""
    parts = np.array_split(rows, len(rows) // TILE_PIXELS + 1)
    return np.concatenate([scorer(np.ascontiguousarray(part.T, np.float32)).T for part in parts])


def _features(normalisation: Normalisation, whiten: bool, weights: Array, centre: Array) -> Features:
    return Features(normalisation, whiten, weights.astype(np.float32), -centre.astype(np.float32), polar=whiten)
