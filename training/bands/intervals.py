"""Spectral intervals, split at the extremes of the smoothed class means (RHFF-SOLOv1, section 3.1)."""

import numpy as np
from scipy.signal import find_peaks, savgol_filter

from wrackline.arrays import Bools, Codes, Floats
from wrackline.classes import is_plastic
from wrackline.spectra.bands import GOOD_NM

SMOOTHING_BANDS, SMOOTHING_ORDER = 7, 2
MIN_PROMINENCE = 0.01  # of a spectrum's mean
MIN_WIDTH_NM = 60.0


def candidate_intervals(spectra: Floats, labels: Codes, measured: Bools) -> list[tuple[float, float]]:
    """From each split point to the next, and to the one after that. `spectra` each have a mean of 1."""
    classes = np.unique(labels[is_plastic(labels)] if is_plastic(labels).any() else labels)
    means = np.array([spectra[labels == code].mean(axis=0) for code in classes])
    bands = np.flatnonzero(measured)
    intervals: list[tuple[float, float]] = []
    for stretch in np.split(bands, np.flatnonzero(np.diff(GOOD_NM[bands]) > GOOD_NM[1] - GOOD_NM[0]) + 1):
        if len(stretch) >= SMOOTHING_BANDS:
            splits_nm = _split_points(GOOD_NM[stretch], means[:, stretch])
            intervals += [pair for step in (1, 2) for pair in zip(splits_nm, splits_nm[step:], strict=False)]
    return intervals


def _split_points(centres_nm: Floats, means: Floats) -> list[float]:
    """The two ends, then the most prominent extremes that leave every interval wide enough."""
    extremes: list[tuple[float, float]] = []
    for mean in savgol_filter(means, SMOOTHING_BANDS, SMOOTHING_ORDER):
        for curve in (mean, -mean):
            peaks, found = find_peaks(curve, prominence=MIN_PROMINENCE)
            extremes += zip(found["prominences"], centres_nm[peaks].tolist(), strict=True)
    splits_nm = centres_nm[[0, -1]].tolist()
    for _, extreme_nm in sorted(extremes, reverse=True):
        if all(abs(extreme_nm - split_nm) >= MIN_WIDTH_NM for split_nm in splits_nm):
            splits_nm.append(extreme_nm)
    return sorted(splits_nm)
