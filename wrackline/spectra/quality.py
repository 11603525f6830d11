"""Which pixels are bright and clean enough to classify, judged without knowing the data's unit."""

import numpy as np

from wrackline.arrays import Bools, Floats
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND

MIN_SIGNAL_TO_NOISE = 12.0
# Neither the air nor the polymers have narrow bands here, so roughness is noise.
SMOOTH_WINDOWS_NM = ((1000, 1090), (1280, 1320), (1520, 1630))
_THIRD_DIFFERENCE = np.array([1, -3, 3, -1]) / np.sqrt(20)  # scaled to pass white noise unchanged


def _roughness_matrix() -> Floats:
    starts = [
        start
        for low_nm, high_nm in SMOOTH_WINDOWS_NM
        for start in np.flatnonzero((low_nm <= GOOD_NM) & (high_nm >= GOOD_NM))[:-3]
    ]
    matrix = np.zeros((len(starts), len(GOOD_NM)), np.float32)
    for row, start in zip(matrix, starts, strict=True):
        row[start : start + 4] = _THIRD_DIFFERENCE
    return matrix


_ROUGHNESS = _roughness_matrix()
_MEAN = np.full((1, len(GOOD_NM)), 1 / len(GOOD_NM), np.float32)
_MEAN_AND_ROUGHNESS = np.vstack([_MEAN, _ROUGHNESS])


def signal_to_noise(spectra: Floats) -> Floats:
    """Mean level over noise for spectra (..., 60 bands, samples). NaN where blank or not finite."""
    with np.errstate(all="ignore"):
        measures = _MEAN_AND_ROUGHNESS @ spectra
        mean = measures[..., :1, :]
        relative_noise = np.sqrt(np.square(measures[..., 1:, :] / mean).mean(axis=-2))
        return np.asarray(np.sign(mean[..., 0, :]) / relative_noise)


def usable_pixels(spectra: Floats) -> Bools:
    """False for blank, noisy and non-finite spectra (..., 60 bands, samples). Saturated ones come as NaN."""
    return np.asarray((signal_to_noise(spectra) >= MIN_SIGNAL_TO_NOISE) & (spectra[..., LEVEL_BAND, :] > 0))
