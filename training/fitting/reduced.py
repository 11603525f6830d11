"""RBF machines for more rows than libsvm can take: the reduced SVM of Lee and Mangasarian (SDM 2001).

Every row counts in the loss, but only a fixed few serve as support vectors, shared by all the polymers. Noisy rows
would otherwise become support vectors by the ten thousand, and the model too slow to fly.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.cluster import MiniBatchKMeans

from wrackline.arrays import Array, Floats
from wrackline.models.scorers import SupportVectorMachines

NEWTON_STEPS = 6
MAX_CLUSTERING_ROWS = 30_000
CHUNK_ROWS = 4096


def fit_reduced_machines(
    features: Floats, sides: Array, box_constraint: float, gamma: float, vectors: int = 768, seed: int = 0
) -> SupportVectorMachines:
    """`sides` is as for `fit_machines`. It needs 4 bytes of memory per row and vector."""
    some = np.random.default_rng(seed).permutation(features)[:MAX_CLUSTERING_ROWS]
    clusters = MiniBatchKMeans(min(vectors, len(some)), init="random", n_init=1, max_iter=3, random_state=seed)
    centres = clusters.fit(some).cluster_centers_.astype(np.float32)
    kernel = _kernel_and_ones(features, centres, gamma)
    penalty = np.eye(len(centres) + 1) * 1e-2
    penalty[:-1, :-1] += _kernel_and_ones(centres, centres, gamma)[:, :-1]
    everyone = _gram(kernel, np.arange(len(kernel)))
    solution = np.array([_solve(kernel, side, everyone, penalty / (2 * box_constraint)) for side in sides.T], "f")
    return SupportVectorMachines(centres, solution[:, :-1].copy(), solution[:, -1].copy(), float(np.float32(gamma)))


def _kernel_and_ones(features: Floats, centres: Floats, gamma: float) -> Floats:
    kernel = np.ones((len(features), len(centres) + 1), np.float32)
    for start in range(0, len(features), CHUNK_ROWS):
        some = features[start : start + CHUNK_ROWS]
        squares = np.square(some).sum(axis=1)[:, None] + np.square(centres).sum(axis=1) - 2 * some @ centres.T
        kernel[start : start + CHUNK_ROWS, :-1] = np.exp(-np.minimum(np.float32(gamma) * squares, 30))
    return kernel


def _gram(kernel: Floats, rows: Array) -> Floats:
    gram = np.zeros((kernel.shape[1], kernel.shape[1]))
    for start in range(0, len(rows), CHUNK_ROWS):
        some = kernel[rows[start : start + CHUNK_ROWS]].astype(float)
        gram += some.T @ some
    return gram


def _solve(kernel: Floats, side: Array, everyone: Floats, penalty: Floats) -> Floats:
    """Newton's method on the squared hinge loss: least squares, again and again, on the rows inside the margin."""
    inside, gram = np.ones(len(side), bool), everyone.copy()
    now = side != 0
    for _ in range(NEWTON_STEPS):
        gram += _gram(kernel, np.flatnonzero(now & ~inside)) - _gram(kernel, np.flatnonzero(inside & ~now))
        inside = now
        pull = sum(
            (side * inside)[start : start + CHUNK_ROWS].astype(float) @ kernel[start : start + CHUNK_ROWS]
            for start in range(0, len(side), CHUNK_ROWS)
        )
        solution = cho_solve(cho_factor(gram + penalty), pull)
        now = (side != 0) & (side * (kernel @ solution.astype(np.float32)) < 1)
    return np.asarray(solution)
