"""Minimum-redundancy maximum-relevance band selection (Peng, Long and Ding, IEEE TPAMI 27, 1226, 2005)."""

from typing import Literal

import numpy as np

from wrackline.arrays import Array, Floats

Criterion = Literal["MID", "MIQ"]  # relevance minus redundancy, or divided by it
MIQ_GUARD = 1e-4  # added to the redundancy, as in the authors' program
LEVELS = 8


def discretise(values: Floats, levels: int = LEVELS) -> Array:
    """Each column of `values` (rows, bands) as whole numbers from 0, in bins that hold equally many rows."""
    edges = np.quantile(values, np.arange(1, levels) / levels, axis=0)
    return np.asarray((values > edges[:, None, :]).sum(axis=0))


def mrmr(levels: Array, labels: Array, count: int, criterion: Criterion = "MID") -> list[int]:
    """The best `count` columns of `levels` (rows, bands), which holds small whole numbers, in the order chosen."""
    if levels.dtype.kind not in "iub":
        raise ValueError("mRMR needs whole numbers; discretise the values first.")
    states = levels - levels.min(axis=0).astype(int)
    # A row of counts is one matrix product away: (state, band) by row, times row by the other variable's state.
    one_hot = (np.arange(states.max() + 1)[:, None, None] == states.T).astype(np.float32, order="C")
    classes = (labels == np.unique(labels)[:, None]).astype(np.float32)
    relevance = _information(one_hot, classes)
    redundancy = np.zeros_like(relevance)
    chosen = [int(relevance.argmax())]
    while len(chosen) < min(count, len(relevance)):
        redundancy += _information(one_hot, one_hot[:, chosen[-1]])
        mean = redundancy / len(chosen)
        merit = relevance - mean if criterion == "MID" else relevance / (mean + MIQ_GUARD)
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
    return chosen


def _information(one_hot: Floats, other: Floats) -> Floats:
    """Mutual information in bits between each band of (states, bands, rows) and one variable (states, rows)."""
    states, bands, rows = one_hot.shape
    joint = (one_hot.reshape(-1, rows) @ other.T).reshape(states, bands, -1).astype(float) / rows
    independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    return np.asarray((joint * np.log2(ratio)).sum(axis=(0, 2)))
