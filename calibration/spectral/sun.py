"""Wavelengths from sunlight on a white tile, with the help of a PET bottle and a PE cap if they lie on it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from calibration.spectral.smile import sharp_structure
from calibration.spectral.solutions import Solution, band_terms, residual_shift, trial_weights
from wrackline.arrays import Floats
from wrackline.spectra.bands import FWHM_PER_SIGMA
from wrackline.spectra.sunlight import reference_sunlight

DEGREE = 2
SEARCH_STEP_NM = 5.0
BENDS_NM = np.arange(-12.0, 13.0, 4.0)
SMOOTH_NM = 30.0
KNOT_SPACING_NM = 45.0  # the sensor's response is taken to be smooth over this
FIT_RANGE_NM = (925.0, 1630.0)  # outside it, the sensor's own cut-offs look like absorption
FLOOR = 0.1  # of the brightest band
MIN_EXPLAINED = 0.9  # of the sharp structure
DRY_GAS_NM = ((1245, 1290), (1555, 1700))  # oxygen, carbon dioxide and methane, which vary apart from water vapour
# Each window holds one absorption band or edge, and how well that fixes a wavelength in nm.
WINDOWS_NM = {
    (925, 995): 1.0,
    (1085, 1175): 0.5,
    (1245, 1290): 0.5,
    (1305, 1375): 0.7,
    (1415, 1520): 1.0,
    (1555, 1625): 1.0,
}
# The deepest point of each polymer's band, and how much that differs between objects.
PLASTIC_BANDS_NM = {"PET": (1660.0, 1.0), "PE": (1214.0, 1.5)}
MAX_PLASTIC_OFFSET_NM = 7.0  # further off, it is another polymer's band
PLASTIC_SHOULDER_NM = 65.0
MIN_PLASTIC_DEPTH = 0.15


def solve_sun(spectrum: Floats, range_nm: tuple[float, float], others: Floats | None = None) -> Solution | None:
    """`others` (bands, samples) are the spectra of whatever lies on the tile. None if the light is not the sun's."""
    spectrum = spectrum / spectrum.max()
    terms = band_terms(len(spectrum), DEGREE)
    weights = _first_match(spectrum, terms, range_nm)
    start_nm = terms @ weights
    used = (start_nm >= FIT_RANGE_NM[0]) & (start_nm <= FIT_RANGE_NM[1])
    knots_nm = np.arange(FIT_RANGE_NM[0] - KNOT_SPACING_NM, FIT_RANGE_NM[1] + 2 * KNOT_SPACING_NM, KNOT_SPACING_NM)
    bumps = np.exp(-0.5 * ((start_nm[used, None] - knots_nm) / KNOT_SPACING_NM) ** 2)
    seen = np.log(spectrum[used].clip(min=0) + FLOOR)

    def modelled(parameters: Floats) -> Floats:
        light = _sunlight(terms[used] @ (weights + parameters[3:]), *np.abs(parameters[:3]))
        responses = light[:, None] * bumps
        scale = spectrum[used].clip(min=0) + FLOOR
        return np.asarray(responses @ np.linalg.lstsq(responses / scale[:, None], spectrum[used] / scale)[0])

    start = np.r_[7.0, 1.0, 1.0, np.zeros(DEGREE + 1)]
    result = least_squares(lambda trial: np.log(modelled(trial).clip(min=0) + FLOOR) - seen, start, max_nfev=30)
    if not result.fun.var() < (1 - MIN_EXPLAINED) * np.var(seen - bumps @ np.linalg.lstsq(bumps, seen)[0]):
        return None
    model = np.full(len(spectrum), np.nan)
    model[used] = modelled(result.x)
    wavelengths_nm = terms @ (weights + result.x[3:])

    features = []  # where the fit puts it, how much further on it belongs, and how sure that is
    for (low_nm, high_nm), sd_nm in WINDOWS_NM.items():
        if (window := (wavelengths_nm[used] >= low_nm) & (wavelengths_nm[used] <= high_nm)).sum() > 5:
            shift_nm = residual_shift(spectrum[used], model[used], wavelengths_nm[used], window)
            features.append(((low_nm + high_nm) / 2, shift_nm, sd_nm))
    plastics = {} if others is None else _plastic_features(others / spectrum.clip(min=1e-3)[:, None], wavelengths_nm)
    if len(features) <= DEGREE + 1:
        return None
    source = " and ".join(["sunlight", *plastics]).replace(" and ", " with ", 1)
    solution = Solution(source, wavelengths_nm, float(abs(result.x[0])), spectrum, model, np.empty(0), np.empty(0))
    return _through_features(solution, *np.array([*features, *plastics.values()]).T)


def _through_features(solution: Solution, features_nm: Floats, shifts_nm: Floats, sds_nm: Floats) -> Solution:
    correction = np.polynomial.Polynomial.fit(features_nm, shifts_nm, DEGREE, w=1 / sds_nm)
    return replace(
        solution,
        wavelengths_nm=solution.wavelengths_nm + correction(solution.wavelengths_nm),
        features_nm=features_nm,
        residuals_nm=shifts_nm - correction(features_nm),
    )


def _first_match(spectrum: Floats, terms: Floats, range_nm: tuple[float, float]) -> Floats:
    spacing_nm = abs(range_nm[1] - range_nm[0]) / len(spectrum)
    step = max(round(SEARCH_STEP_NM / spacing_nm), 1)
    seen = sharp_structure(gaussian_filter1d(spectrum, SEARCH_STEP_NM / spacing_nm), SMOOTH_NM / spacing_nm)[::step]
    grid_nm = reference_sunlight()[0]
    listed = sharp_structure(_sunlight(grid_nm, 14, 1, 1), SMOOTH_NM) * (grid_nm < FIT_RANGE_NM[1])
    trials = trial_weights(range_nm, SEARCH_STEP_NM, BENDS_NM)
    expected = np.interp(trials @ terms[::step].T, grid_nm, listed, 0, 0)
    return np.asarray(trials[np.argmax(expected @ seen / (np.linalg.norm(expected, axis=1) + 1e-9))])


def _sunlight(wavelengths_nm: Floats, fwhm_nm: float, water: float, dry_gas: float) -> Floats:
    """The reference, with so many times its depth of water vapour's bands and of the others."""
    grid_nm, above_air, on_ground = reference_sunlight()
    is_dry = np.any([(grid_nm >= low_nm) & (grid_nm <= high_nm) for low_nm, high_nm in DRY_GAS_NM], axis=0)
    depth = water + (dry_gas - water) * gaussian_filter1d(is_dry.astype(float), 4)
    light = above_air * (on_ground / above_air).clip(1e-9, 1) ** depth
    return np.asarray(np.interp(wavelengths_nm, grid_nm, gaussian_filter1d(light, max(fwhm_nm, 1) / FWHM_PER_SIGMA)))


def _plastic_features(reflectance: Floats, wavelengths_nm: Floats) -> dict[str, tuple[float, float, float]]:
    features = {}
    for polymer, (centre_nm, sd_nm) in PLASTIC_BANDS_NM.items():
        near = (wavelengths_nm > centre_nm - PLASTIC_SHOULDER_NM) & (wavelengths_nm < centre_nm + 25)
        if near.sum() < 5:
            continue
        near_nm, spectra = wavelengths_nm[near], gaussian_filter1d(reflectance, 1, axis=0)[near].clip(min=1e-9)
        deep = spectra.min(axis=0) < (1 - MIN_PLASTIC_DEPTH) * spectra[near_nm.argmin()]
        chosen = deep & (np.abs(near_nm[spectra.argmin(axis=0)] - centre_nm) <= MAX_PLASTIC_OFFSET_NM)
        if chosen.sum() >= 3:
            mean = np.log(spectra[:, chosen]).mean(axis=1)
            bottom = np.argsort(np.abs(near_nm - near_nm[mean.argmin()]))[:5]
            curve, slope, _ = np.polyfit(near_nm[bottom] - centre_nm, mean[bottom], 2)
            features[polymer] = (centre_nm, slope / (2 * curve), sd_nm)
    return features
