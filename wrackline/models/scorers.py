"""The kinds of model. Each turns features into one score per polymer, positive where it sees that polymer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.models.p1ch import P1ch

KERNEL_TILE_VALUES = 65_536  # a tile of kernel values stays in a core's own cache between its three passes
LEAST_EXPONENT = np.float32(-70)  # far smaller kernel values are denormal, and a hundred times slower


class Scorer(Protocol):
    """A new kind implements this and joins `KINDS`. Its constructor raises ValueError for arrays that do not fit."""

    kind: ClassVar[str]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self: ...

    def arrays(self) -> dict[str, Array]: ...

    def describe(self) -> dict[str, Any]: ...

    def __call__(self, features: Floats) -> Floats:
        """Scores (..., polymers, pixels) of float32 features (..., features, pixels), each line on its own."""


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers with ReLU between them."""

    kind: ClassVar[str] = "mlp"
    weights: tuple[Floats, ...]  # (outputs, inputs) for each layer
    biases: tuple[Floats, ...]

    def __post_init__(self) -> None:
        if not self.weights or any(w.shape[:-1] != b.shape for w, b in zip(self.weights, self.biases, strict=True)):
            raise ValueError("its layers' weights and biases do not match")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        layers = range((len(arrays) + 1) // 2)
        return cls(*(tuple(arrays[f"{name}{layer}"] for layer in layers) for name in ("weights", "biases")))

    def arrays(self) -> dict[str, Array]:
        named = {"weights": self.weights, "biases": self.biases}
        return {f"{name}{layer}": array for name, arrays in named.items() for layer, array in enumerate(arrays)}

    def describe(self) -> dict[str, Any]:
        return {"hidden_layers": [len(biases) for biases in self.biases[:-1]]}

    def __call__(self, features: Floats) -> Floats:
        *hidden, (last_weights, last_biases) = self._layers
        for weights, biases in hidden:
            features = weights @ features
            np.maximum(features, -biases, out=features)
        return last_weights @ features + last_biases

    @cached_property
    def _layers(self) -> list[tuple[Floats, Floats]]:
        """As relu(x + b) = max(x, -b) + b, each bias moves into the next layer, which saves a pass over memory."""
        layers, carried = [], np.zeros(self.weights[0].shape[1])
        for weights, biases in zip(self.weights, self.biases, strict=True):
            carried = weights @ carried + biases
            layers.append((weights, carried.astype(np.float32)[:, None]))
        return layers


class Discriminants(Network):
    """One linear discriminant per polymer: a network of one layer."""

    kind: ClassVar[str] = "lda"

    def describe(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, eq=False)
class SupportVectorMachines:
    """One RBF machine per polymer. They share a kernel, so a vector that several use is evaluated once."""

    kind: ClassVar[str] = "svm"
    vectors: Floats  # (vectors, features)
    coefficients: Floats  # (polymers, vectors), zero where a machine does not use the vector
    intercepts: Floats  # (polymers,)
    gamma: float

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or self.coefficients.shape != (*self.intercepts.shape, len(self.vectors)):
            raise ValueError("its support vectors and coefficients do not match")
        if self.gamma <= 0 or not len(self.vectors):
            raise ValueError("its kernel is empty")

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(arrays["vectors"], arrays["coefficients"], arrays["intercepts"], arrays["gamma"].item())

    def arrays(self) -> dict[str, Array]:
        return {
            "vectors": self.vectors,
            "coefficients": self.coefficients,
            "intercepts": self.intercepts,
            "gamma": np.array(self.gamma, np.float32),
        }

    def describe(self) -> dict[str, Any]:
        return {
            "support_vectors": int(np.count_nonzero(self.coefficients)),
            "distinct_support_vectors": len(self.vectors),
        }

    def __call__(self, features: Floats) -> Floats:
        import cv2  # slow to import, and only this kind needs it

        if features.ndim > 2:
            return np.stack([self(line) for line in features])
        pixels = features.shape[1]
        extended = np.ones((len(features) + 2, pixels), np.float32)
        extended[:-2] = features
        np.einsum("fp,fp->p", features, features, out=extended[-2])
        scores: Floats = self.intercepts[:, None] + 0 * extended[-2]  # keeps NaN, which OpenCV's exp need not
        step = max(64, KERNEL_TILE_VALUES // max(pixels, 1))
        for start in range(0, len(self.vectors), step):
            kernel = self._exponents[start : start + step] @ extended
            if not kernel.min() >= LEAST_EXPONENT:  # to look costs far less than to clip
                kernel.clip(LEAST_EXPONENT, 0, out=kernel)
            cv2.exp(kernel, kernel)  # without AVX-512, numpy's is six times slower
            scores += self.coefficients[:, start : start + step] @ kernel
        return scores

    @cached_property
    def _exponents(self) -> Floats:
        """Times (x, |x|^2, 1), these rows give -gamma |x - vector|^2, all in one matrix product."""
        vectors = self.vectors.astype(float)
        rows = np.column_stack([2 * vectors, -np.ones(len(vectors)), -np.square(vectors).sum(axis=1)])
        return (rows * self.gamma).astype(np.float32)


KINDS: dict[str, type[Scorer]] = {kind.kind: kind for kind in (Discriminants, SupportVectorMachines, Network, P1ch)}
