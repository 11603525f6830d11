"""The conditions of CFBS and HFBS: no noisy filter, and only the least noisy of redundant neighbours."""

import numpy as np
from scipy.stats import kendalltau

from wrackline.arrays import Array, Floats

REDUNDANT_KENDALL_TAU = 0.95
MAX_RANKED_ROWS = 2000


def signal_to_noise(responses: Floats, objects: Array) -> Floats:
    """Each filter's mean over its spread within one object; the median over the objects measured more than once."""
    _, members, counts = np.unique(objects, return_inverse=True, return_counts=True)
    repeats = [responses[members == index] for index in np.flatnonzero(counts > 1)]
    ratios = [rows.mean(axis=0) / (rows.std(axis=0, ddof=1) + 1e-12) for rows in repeats]
    return np.median(ratios, axis=0) if ratios else np.full(responses.shape[1], np.inf)


def quiet_and_distinct(responses: Floats, ratios: Floats, min_ratio: float) -> list[int]:
    """The filters that pass, given in order of wavelength with their signal-to-noise `ratios`."""
    responses = responses[:: len(responses) // MAX_RANKED_ROWS + 1]
    groups: list[list[int]] = []
    for index in np.flatnonzero(ratios >= min_ratio).tolist():
        if groups and kendalltau(responses[:, groups[-1][0]], responses[:, index]).statistic >= REDUNDANT_KENDALL_TAU:
            groups[-1].append(index)
        else:
            groups.append([index])
    return [max(group, key=ratios.__getitem__) for group in groups]
