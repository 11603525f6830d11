"""RBF machines for more rows than libsvm can take: the reduced SVM of Lee and Mangasarian (SDM 2001).

Every row counts in the loss, but only a fixed few vectors carry the kernel, shared by all the polymers. Noisy rows
would otherwise become support vectors by the ten thousand, and the model too slow to fly.
"""

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import MiniBatchKMeans

from wrackline.arrays import Bools, Floats
from wrackline.models.scorers import SupportVectorMachines

STEPS = 60
MAX_CLUSTERING_ROWS = 30_000
CHUNK_ROWS = 4096


def fit_reduced_machines(
    features: Floats, targets: Bools, box_constraint: float, gamma: float, vectors: int, seed: int = 0
) -> SupportVectorMachines:
    """`targets` (rows, polymers) is True for a row's polymer, if any. It takes 4 bytes per row and vector.

    The machines are fitted together (Weston and Watkins, ESANN 1999): a row's own class must beat each other one by
    the margin, and no plastic scores 0. Fitted apart, both of two similar polymers would disown what lies between.
    """
    some = np.random.default_rng(seed).permutation(features)[:MAX_CLUSTERING_ROWS]
    clusters = MiniBatchKMeans(min(vectors, len(some)), init="random", n_init=1, max_iter=3, random_state=seed)
    centres = clusters.fit(some).cluster_centers_.astype(np.float32)
    kernel = _kernel_and_ones(features, centres, gamma)
    penalty = np.eye(len(centres) + 1) * 1e-2
    penalty[:-1, :-1] += _kernel_and_ones(centres, centres, gamma)[:, :-1]
    penalty /= box_constraint
    # Kernel columns are nearly alike, so the search runs in coordinates in which they are not.
    sample = _kernel_and_ones(some, centres, gamma).astype(float)
    basis = np.linalg.inv(np.linalg.cholesky(sample.T @ sample * len(kernel) / len(sample) + penalty)).T
    own = np.column_stack([~targets.any(axis=1), targets])

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = basis @ flat.reshape(len(basis), -1)
        scores = np.pad(kernel @ weights.astype(np.float32), ((0, 0), (1, 0)))
        shortfall = np.maximum(1 + scores - scores[own][:, None], 0) * ~own
        slope = (shortfall - own * shortfall.sum(axis=1, keepdims=True))[:, 1:]
        value = np.square(shortfall).sum(dtype=float) + (weights * (penalty @ weights)).sum()
        return float(value) / 2, (basis.T @ ((slope.T @ kernel).T + penalty @ weights)).ravel()

    best = minimize(
        loss, np.zeros(len(basis) * targets.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": STEPS}
    )
    weights = (basis @ best.x.reshape(len(basis), -1)).T.astype(np.float32)
    return SupportVectorMachines(centres, weights[:, :-1].copy(), weights[:, -1].copy(), float(np.float32(gamma)))


def _kernel_and_ones(features: Floats, centres: Floats, gamma: float) -> Floats:
    kernel = np.ones((len(features), len(centres) + 1), np.float32)
    for start in range(0, len(features), CHUNK_ROWS):
        some = features[start : start + CHUNK_ROWS]
        squares = np.square(some).sum(axis=1)[:, None] + np.square(centres).sum(axis=1) - 2 * some @ centres.T
        kernel[start : start + CHUNK_ROWS, :-1] = np.exp(-np.minimum(np.float32(gamma) * squares, 30))
    return kernel
