"""Trains a dense network with Adam and a cosine schedule.

scikit-learn's MLP has neither that schedule nor soft targets, which distillation needs, and is several times slower.
"""

from itertools import pairwise

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.models.scorers import Network

BATCH = 512
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.04
MOMENTUM, SQUARES_MOMENTUM = 0.9, 0.99
WARM_UP_SHARE = 0.03


def fit_network(
    features: Floats, targets: Array, hidden: tuple[int, ...], steps: int, seed: int = 0, rate: float = LEARNING_RATE
) -> Network:
    """`features` is (rows, features). `targets` (rows, polymers) holds each polymer's chance; the rest is no plastic.

    The network's scores are the log-odds of each polymer against no plastic.
    """
    rng, sizes = np.random.default_rng([seed, 1]), [features.shape[1], *hidden, targets.shape[1]]
    weights = tuple(rng.normal(0, inputs**-0.5, (outputs, inputs)) for inputs, outputs in pairwise(sizes))
    return refit_network(Network(weights, tuple(map(np.zeros, sizes[1:]))), features, targets, steps, seed, rate)


def refit_network(start: Network, features: Floats, targets: Array, steps: int, seed: int, peak_rate: float) -> Network:
    """Go on from a network's present weights."""
    rng, sizes = np.random.default_rng(seed), [features.shape[1], *map(len, start.biases)]
    features, targets = map(np.ascontiguousarray, (features, targets))  # or `take` would copy them at every step
    # One flat vector holds all layers, so that a step of Adam is a few large operations.
    values, gradient, mean, squares = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), np.float32)
    layers, slopes = _as_layers(values, sizes), _as_layers(gradient, sizes)
    for layer, weights, biases in zip(layers, start.weights, start.biases, strict=True):
        layer[:-1], layer[-1] = weights.T, biases
    for step in range(1, steps + 1):
        rows = rng.integers(len(features), size=BATCH)
        _backpropagate(layers, slopes, features.take(rows, axis=0).astype(np.float32), targets.take(rows, axis=0))
        done = step / steps
        rate = peak_rate * min(done / WARM_UP_SHARE, 1) * float(1 + np.cos(np.pi * done)) / 2
        gradient += 1e-12  # a dead unit's averages would otherwise decay into slow denormal numbers
        mean += (1 - MOMENTUM) * (gradient - mean)
        squares += (1 - SQUARES_MOMENTUM) * (gradient * gradient - squares)
        values *= 1 - rate * WEIGHT_DECAY
        values -= rate * (1 - SQUARES_MOMENTUM**step) ** 0.5 * mean / (np.sqrt(squares) + 1e-8)
    return Network(tuple(layer[:-1].T.copy() for layer in layers), tuple(layer[-1].copy() for layer in layers))


def lifted(network: Network, by: float) -> Network:
    """With this added to every score."""
    return Network(network.weights, (*network.biases[:-1], network.biases[-1] + by))


def chances(scores: Floats) -> Floats:
    """Each polymer's chance, from log-odds (rows, polymers) against no plastic."""
    top = scores.max(axis=1, keepdims=True, initial=0)
    odds = np.exp(np.maximum(scores - top, -25))
    return np.asarray(odds / (odds.sum(axis=1, keepdims=True) + np.exp(-np.minimum(top, 25))))


def _as_layers(flat: Floats, sizes: list[int]) -> list[Floats]:
    """Views (inputs + 1, outputs), whose last row is the bias."""
    ends = np.cumsum([(inputs + 1) * outputs for inputs, outputs in pairwise(sizes)])
    return [part.reshape(-1, outputs) for part, outputs in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)]


def _backpropagate(layers: list[Floats], slopes: list[Floats], features: Floats, targets: Array) -> None:
    """Fill `slopes` with the gradient of the batch's mean cross-entropy."""
    inputs = [features]
    for layer in layers:
        output = inputs[-1] @ layer[:-1]
        output += layer[-1]
        inputs.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    error = (chances(inputs.pop()) - targets) / len(features)
    for layer, slope, given in zip(layers[::-1], slopes[::-1], inputs[::-1], strict=True):
        np.matmul(given.T, error, out=slope[:-1])
        slope[-1] = np.ones(len(error), np.float32) @ error
        if layer is not layers[0]:
            error = error @ layer[:-1].T
            error *= given > 0
