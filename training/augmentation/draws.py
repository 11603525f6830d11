"""Random numbers in the shapes that augmentation needs: one value, or one curve, per spectrum."""

from functools import cache

import numpy as np

from training.library import LIBRARY_NM
from wrackline.arrays import Array, Floats

GRID_NM = LIBRARY_NM.astype(np.float32)
STEP_NM = float(GRID_NM[1] - GRID_NM[0])
RAMP = (GRID_NM - 1330) / 350  # -1 to 1 over the bands in use


class Draws:
    """Values are float32 columns (count, 1), which broadcast over spectra (count, wavelengths)."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.rng = rng
        self.count = count

    def uniform(self, low: float, high: float | Floats) -> Floats:
        return np.asarray(low + (high - low) * self.rng.random((self.count, 1)), np.float32)

    def log_uniform(self, low: float, high: float | Floats) -> Floats:
        return np.asarray(low * (high / low) ** self.uniform(0, 1), np.float32)

    def normal(self, sigma: float | Floats, width: int = 1) -> Floats:
        return sigma * self.rng.standard_normal((self.count, width), np.float32)

    def sometimes(self, chance: float | Floats) -> Floats:
        """1 with this chance, otherwise 0."""
        return (self.uniform(0, 1) < chance).astype(np.float32)

    def rows(self, table: Array, chances: Floats | None = None) -> Array:
        return np.asarray(table[self.rng.choice(len(table), self.count, p=chances)])

    def curves(self, width_nm: float, sigma: float | Floats) -> Floats:
        """Random curves (count, wavelengths) that wander by `sigma`, in bumps whose own sigma is `width_nm`."""
        bumps = _bumps(width_nm)
        return self.normal(sigma, len(bumps)) @ bumps

    def band(self, centre_nm: float | Floats, width_nm: float | Floats) -> Floats:
        return np.asarray(np.exp(-0.5 * np.minimum(np.square((GRID_NM - centre_nm) / width_nm), 50)))

    def edge(self, centre_nm: float | Floats, width_nm: float | Floats) -> Floats:
        """Rises from 0 to 1 around the centre, or falls if the width is negative."""
        return np.asarray(0.5 + 0.5 * np.tanh((GRID_NM - centre_nm) / (2 * width_nm)))


@cache
def _bumps(width_nm: float) -> Floats:
    centres_nm = np.arange(GRID_NM[0] - 2 * width_nm, GRID_NM[-1] + 2 * width_nm, width_nm)
    bumps = np.exp(-0.5 * np.minimum(np.square((GRID_NM - centres_nm[:, None]) / width_nm), 50))
    return np.asarray(bumps / np.linalg.norm(bumps, axis=0), np.float32)
