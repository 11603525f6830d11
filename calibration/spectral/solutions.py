"""What the lamp's and the sun's solvers share."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.polynomial.legendre import legvander

from wrackline.arrays import Floats

RANGE_ERROR_NM = 60.0  # how wrong the stated range may be at either end


@dataclass(frozen=True)
class Solution:
    source: str  # the light that was recognised
    wavelengths_nm: Floats  # of each band
    fwhm_nm: float
    measured: Floats  # the spectrum, and the fit to it
    model: Floats
    features_nm: Floats  # the lines or absorption bands that fixed it
    residuals_nm: Floats  # where each is known to be, less where the polynomial puts it

    @property
    def rms_nm(self) -> float:
        return float(np.sqrt(np.mean(self.residuals_nm**2)))


def band_terms(bands: int, degree: int) -> Floats:
    """Legendre polynomials (bands, degree + 1): their weights are in nm, and hardly depend on each other."""
    return np.asarray(legvander(np.linspace(-1, 1, bands), degree))


def trial_weights(range_nm: tuple[float, float], step_nm: float, bends_nm: Floats) -> Floats:
    """Weights (trials, 3) of every parabola near the stated range, in both directions."""
    errors_nm = np.arange(-RANGE_ERROR_NM, RANGE_ERROR_NM + step_nm / 2, step_nm)
    low, high, bend = np.array(list(product(min(range_nm) + errors_nm, max(range_nm) + errors_nm, bends_nm))).T
    rising = np.column_stack([(low + high) / 2 - bend, (high - low) / 2, bend])
    return np.vstack([rising, rising * [1, -1, 1]])


def residual_shift(measured: Floats, model: Floats, wavelengths_nm: Floats, window: Floats) -> float:
    """How far the wavelengths under `window`, a weight for each band, must rise for the model to fit best."""
    terms = np.column_stack([np.gradient(model, wavelengths_nm), model, np.ones_like(model)])
    return float(np.linalg.lstsq(terms * window[:, None], (measured - model) * window)[0][0])
