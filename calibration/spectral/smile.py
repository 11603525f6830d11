"""Smile: how a spectrum slides along the bands from one end of the slit to the other. Maps are (bands, samples)."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, map_coordinates

from wrackline.arrays import Bools, Floats

BLURS_BANDS = (4.0, 2.0, 1.0, 0.7, 0.7)  # from coarse to fine, so that a slide of several bands is caught
SMOOTH_BANDS = 10.0  # what is smoother than this may be the lens's colour, not a slide
FLOOR = 0.05  # of the brightest band; added before the logarithm, so that noise in dark bands carries no weight
TYPICAL_SHIFT_BANDS = 1.0
CORRELATED_PIXELS = 100  # how many pixels count as one against that expectation


def measure_smile(signal: Floats, alike: Bools | None = None) -> Floats:
    """Shifts in bands: a pixel sees what the middle of the slit sees that much further on.

    Only the samples in `alike`, which must see the same light, are compared.
    """
    along, place = np.meshgrid(*(np.linspace(-1, 1, size) for size in signal.shape), indexing="ij")
    terms = np.stack([place, place**2, place * along, place**2 * along], axis=-1)
    used = slice(None) if alike is None else alike
    centred = terms[:, used] - terms[:, used].mean(axis=1, keepdims=True)
    weights = np.zeros(terms.shape[-1])
    for blur in BLURS_BANDS:
        spectra = straightened(gaussian_filter1d(signal[:, used], blur, axis=0), terms[:, used] @ weights)
        structure = sharp_structure(spectra)
        mean = structure.mean(axis=1, keepdims=True)
        slopes = (np.gradient(mean, axis=0)[..., None] * centred).reshape(-1, len(weights))
        misfit = (structure - mean).ravel()
        damping = CORRELATED_PIXELS * misfit.var() / TYPICAL_SHIFT_BANDS**2 + 1e-12
        weights += np.linalg.solve(slopes.T @ slopes + damping * np.eye(len(weights)), slopes.T @ misfit)
    return np.asarray(terms @ weights)


def sharp_structure(spectra: Floats, smooth_bands: float = SMOOTH_BANDS) -> Floats:
    """Lines and absorption bands, whatever the brightness. The first axis is the bands."""
    logarithm = np.log(spectra.clip(min=0) / spectra.max(axis=0).clip(min=1e-12) + FLOOR)
    return np.asarray(logarithm - gaussian_filter1d(logarithm, smooth_bands, axis=0))


def shifted(spectra: Floats, shift: Floats) -> Floats:
    bands, samples = np.indices(spectra.shape)
    return np.asarray(map_coordinates(spectra, [bands + shift, samples], mode="nearest"))


def straightened(signal: Floats, shift: Floats) -> Floats:
    """Every sample on the wavelengths of the middle of the slit."""
    return shifted(signal, -shift)
