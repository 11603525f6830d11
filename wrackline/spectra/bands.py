"""The standard bands (Balsi, Moroni and Bouchelaghem 2025, section 2.2), and resampling any camera to them."""

import numpy as np

from wrackline.arrays import Bools, Floats

STANDARD_NM: Floats = np.arange(900.0, 1701.0, 10.0)
# The rest are too dark in sunlight: the ends of the sensor's range, and water vapour around 1400 nm.
IS_GOOD: Bools = ((STANDARD_NM >= 980) & (STANDARD_NM <= 1340)) | ((STANDARD_NM >= 1460) & (STANDARD_NM <= 1680))
GOOD_NM: Floats = STANDARD_NM[IS_GOOD]
LEVEL_NM = 1030.0  # no polymer absorbs here, so it measures brightness
LEVEL_BAND = int(np.searchsorted(GOOD_NM, LEVEL_NM))

STANDARD_FWHM_NM = 12.0
FWHM_PER_SIGMA = 2.3548
MIN_BLUR_SIGMA_NM = 1.5  # a camera as coarse as the standard is only interpolated
MAX_BLUR_SIGMAS = 2.5
MAX_BAND_DISTANCE_NM = 11.0  # a band further than this from any of the camera's is missing


def covered_bands(source_nm: Floats, target_nm: Floats = GOOD_NM) -> Bools:
    """Which target bands a camera with these band centres really measures."""
    distance_nm = np.abs(target_nm[:, None] - source_nm[None, :]).min(axis=1, initial=np.inf)
    return np.asarray(distance_nm <= MAX_BAND_DISTANCE_NM)


def resampling_matrix(source_nm: Floats, target_nm: Floats = GOOD_NM, fwhm_nm: float | None = None) -> Floats:
    """Weights (target, source) that take a spectrum to bands `STANDARD_FWHM_NM` wide; each row sums to 1.

    The source's centres may come in any order. Its width `fwhm_nm` is taken as its spacing if not given.
    A gap in the source is bridged by a straight line, and past its ends the last value is held.
    """
    order = np.argsort(source_nm, kind="stable")
    sorted_nm = source_nm[order] + np.arange(len(order)) * 1e-9  # overlapping detectors may repeat a centre
    if fwhm_nm is None:
        fwhm_nm = float(np.median(np.diff(sorted_nm)))
    sigma_nm = max(
        np.sqrt(STANDARD_FWHM_NM**2 - min(fwhm_nm, STANDARD_FWHM_NM) ** 2) / FWHM_PER_SIGMA, MIN_BLUR_SIGMA_NM
    )
    offsets = np.linspace(-MAX_BLUR_SIGMAS, MAX_BLUR_SIGMAS, 61)
    blur = np.exp(-0.5 * offsets**2)
    blur /= blur.sum()
    position = np.interp(target_nm[:, None] + offsets * sigma_nm, sorted_nm, np.arange(len(order)))
    below = np.minimum(position.astype(int), len(order) - 2)
    rows = np.arange(len(target_nm))[:, None]
    matrix = np.zeros((len(target_nm), len(order)))
    np.add.at(matrix, (rows, order[below]), blur * (below + 1 - position))
    np.add.at(matrix, (rows, order[below + 1]), blur * (position - below))
    return matrix
