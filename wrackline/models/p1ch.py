"""Runs the pixel-wise 1-D convolutional network (P1CH) with matrix products alone, so the board needs no PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from wrackline.arrays import Array, Floats

STEMS = ("stem1", "stem2")
BLOCKS = ("block1", "block2")
LAYERS = (*STEMS, *(f"{block}{part}" for block in BLOCKS for part in ("a", "b", "skip")), "dense1", "dense2")
TILE_PIXELS = 256  # bounds the memory of the widest layer


@dataclass(frozen=True, eq=False)
class P1ch:
    """Two convolutions with pooling, two residual blocks, two dense layers. Batch normalisation is folded in."""

    kind: ClassVar[str] = "p1ch"
    # By layer: (outputs, inputs + 1), the bias last. Inputs run by position along the spectrum, then by channel.
    layers: Mapping[str, Floats]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls({name: arrays[name] for name in LAYERS})

    def arrays(self) -> dict[str, Array]:
        return dict(self.layers)

    def describe(self) -> dict[str, Any]:
        return {"parameters": sum(layer.size for layer in self.layers.values())}

    def __call__(self, features: Floats) -> Floats:
        if features.ndim > 2:
            return np.stack([self(line) for line in features])
        starts = range(0, features.shape[1], TILE_PIXELS)
        return np.hstack([self._forward(features[:, None, start : start + TILE_PIXELS]) for start in starts])

    def _forward(self, values: Floats) -> Floats:
        """`values` is (positions, channels, pixels)."""
        for stem in STEMS:
            values = _relu(_pool(self._apply(stem, _windows(values))))
        for block in BLOCKS:
            inner = _relu(self._apply(f"{block}a", _windows(values)))
            values = _relu(self._apply(f"{block}b", _windows(inner)) + self._apply(f"{block}skip", values))
        return self._apply("dense2", _relu(self._apply("dense1", values.reshape(-1, values.shape[2]))))

    def _apply(self, name: str, values: Floats) -> Floats:
        layer = self.layers[name]
        result = layer[:, :-1] @ values
        result += layer[:, -1:]
        return result


def _windows(values: Floats) -> Floats:
    """Each position with its two neighbours, as a view: three positions' channels already lie end to end."""
    positions, channels, pixels = values.shape
    padded = np.zeros((positions + 2, channels, pixels), np.float32)
    padded[1:-1] = values
    return as_strided(padded, (positions, 3 * channels, pixels), padded.strides, writeable=False)


def _pool(values: Floats) -> Floats:
    pooled, partners = values[::2].copy(), values[1::2]
    np.maximum(pooled[: len(partners)], partners, out=pooled[: len(partners)])
    return pooled


def _relu(values: Floats) -> Floats:
    return np.maximum(values, 0, out=values)
