"""Splits that keep each group of rows whole."""

import numpy as np

from wrackline.arrays import Array, Codes


def deal(groups: Array, labels: Codes, folds: int, seed: int = 0) -> Array:
    """A fold number for each row. Groups are dealt out class by class, so that each fold gets its share of each."""
    _, first_rows, members = np.unique(groups, return_index=True, return_inverse=True)
    order = np.argsort(labels[first_rows] + np.random.default_rng(seed).random(len(first_rows)))
    return np.asarray(np.argsort(order)[members] % folds)
