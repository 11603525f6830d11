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
    one_hot = _bits(np.ascontiguousarray(states.T) == np.arange(states.max() + 1)[:, None, None])
    classes = _bits(labels == np.unique(labels)[:, None])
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


def _bits(flags: Array) -> Array:
    """The last axis packed 64 rows to a word, so that one AND and one bit count tally 64 rows."""
    padded = np.pad(flags, [(0, 0)] * (flags.ndim - 1) + [(0, -flags.shape[-1] % 64)])
    return np.packbits(padded, axis=-1).view(np.uint64)


def _information(one_hot: Array, other: Array) -> Floats:
    """Mutual information in bits between each band of (states, bands, words) and one variable (states, words)."""
    counts = np.stack([np.bitwise_count(one_hot & state).sum(axis=2, dtype=np.uint32) for state in other], axis=2)
    joint = counts / counts[:, 0].sum()
    independent = joint.sum(axis=0, keepdims=True) * joint.sum(axis=2, keepdims=True)
    ratio = np.divide(joint, independent, out=np.ones_like(joint), where=joint > 0)
    return np.asarray((joint * np.log2(ratio)).sum(axis=(0, 2)))
