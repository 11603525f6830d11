"""A camera's wavelength error, read from the absorption bands that the air puts into sunlight.

The reference is the ASTM G173-03 spectrum. Water vapour at 940, 1130 and 1380 nm and oxygen at 1268 nm have edges
far sharper than the colour of any ground or the response of any sensor, which a stiff spline takes up.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Floats
from wrackline.spectra.bands import FWHM_PER_SIGMA, STANDARD_FWHM_NM, resampling_matrix

MAX_SHIFT_NM = 22
WATER_AMOUNTS = (0.2, 0.3, 0.45, 0.7, 1.0, 1.4, 2.0, 3.0)  # optical depth, relative to the reference's
FIT_RANGE_NM = (915.0, 1620.0)
MIN_STEP_NM = 4.0
MIN_FIT_BANDS = 25
CLEAR_AIR_NM = (1040.0, 1240.0, 1290.0, 1560.0)
OPAQUE_NM = (1362.0, 1385.0)  # no sunlight reaches the ground
FLOOR = 0.25  # added before the logarithm, so that noise in opaque bands carries no weight
KNOT_SPACING_NM = 30.0
# Weight by wavelength: polymers absorb near 1200 nm, and liquid water past 1400 nm.
TRUST = ((1135, 1.0), (1165, 0.3), (1235, 0.3), (1255, 1.0), (1370, 1.0), (1400, 0.3))
MIN_EXPLAINED = 0.75  # of the sharp structure
# Reflectance products often blank the 1380 nm band, which mimics sunlight; the bands below it must be there too.
WEAK_BANDS_BELOW_NM = 1280.0
MIN_WEAK_DEPTH = 0.4  # relative to the best reference
_GRID_NM = np.arange(850.0, 1701.0)


class Shift(NamedTuple):
    nm: float  # true minus stated wavelength
    explained: float  # the share of the spectrum's sharp structure that sunlight accounts for


def estimate_shift(wavelengths_nm: Floats, spectrum: Floats) -> Shift | None:
    """From a dark-free mean spectrum in any unit. None unless it is sunlit and within `MAX_SHIFT_NM`."""
    known = np.isfinite(wavelengths_nm) & np.isfinite(spectrum)
    centres_nm = fit_centres(wavelengths_nm[known])
    if len(centres_nm) < MIN_FIT_BANDS:
        return None
    return SunlightFit(centres_nm)(resampling_matrix(wavelengths_nm[known], centres_nm) @ spectrum[known])


def fit_centres(wavelengths_nm: Floats) -> Floats:
    """The camera's own band centres that the fit uses, thinned where they lie closer than it needs."""
    inside = wavelengths_nm[(wavelengths_nm >= FIT_RANGE_NM[0]) & (wavelengths_nm <= FIT_RANGE_NM[1])]
    ordered = np.sort(inside)
    return ordered[np.unique(ordered // MIN_STEP_NM, return_index=True)[1]]


def sunlight_at(wavelengths_nm: Floats) -> Floats:
    """Irradiance in bands of the standard width, for each of `WATER_AMOUNTS`."""
    return np.array([np.interp(wavelengths_nm, _GRID_NM, light) for light in _sunlight()])


class SunlightFit:
    """Compares spectra of standard width at `centres_nm` with sunlight of every shift and humidity."""

    def __init__(self, centres_nm: Floats) -> None:
        self._shifts_nm = np.arange(-MAX_SHIFT_NM, MAX_SHIFT_NM + 1.0)
        clear = np.exp(-0.5 * ((centres_nm - np.array(CLEAR_AIR_NM)[:, None]) / 15) ** 2) + 1e-12
        spread = np.array([np.interp(centres_nm, CLEAR_AIR_NM, row) for row in np.eye(len(clear))])
        self._envelope = (clear / clear.sum(axis=1, keepdims=True)).T @ spread
        self._sharpen = _sharpening_matrix(centres_nm)
        at_nm = centres_nm + self._shifts_nm[:, None]
        references = self._structure(sunlight_at(at_nm))
        self._references = references / np.linalg.norm(references, axis=-1, keepdims=True)  # (humidity, shift, band)
        weak = references * (centres_nm < WEAK_BANDS_BELOW_NM)
        self._weak_depth = weak / np.square(weak).sum(axis=-1, keepdims=True).clip(min=1e-12)

    def __call__(self, spectrum: Floats) -> Shift | None:
        with np.errstate(all="ignore"):
            structure = self._structure(spectrum)
            scores = self._references @ structure / np.linalg.norm(structure)
        if not np.isfinite(scores).all():
            return None
        water, best = np.unravel_index(scores.argmax(), scores.shape)
        explained, depth = scores[water, best] ** 2, self._weak_depth[water, best] @ structure
        if explained < MIN_EXPLAINED or depth < MIN_WEAK_DEPTH or best in (0, len(self._shifts_nm) - 1):
            return None
        before, peak, after = scores[water, best - 1 : best + 2]
        between = (before - after) / (2 * (before - 2 * peak + after))
        return Shift(float(self._shifts_nm[best] + between), float(explained))

    def _structure(self, spectra: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(spectra / (spectra @ self._envelope), 0) + FLOOR) @ self._sharpen)


def _sharpening_matrix(centres_nm: Floats) -> Floats:
    """Removes what is smooth, and discounts where the ground has bands of its own."""
    weights = np.interp(centres_nm, *np.array(TRUST).T)
    knots_nm = np.arange(FIT_RANGE_NM[0] - KNOT_SPACING_NM, FIT_RANGE_NM[1] + 2 * KNOT_SPACING_NM, KNOT_SPACING_NM)
    bumps = np.exp(-0.5 * ((centres_nm[:, None] - knots_nm) / KNOT_SPACING_NM) ** 2) * weights[:, None]
    return np.asarray(weights[:, None] * (np.eye(len(centres_nm)) - bumps @ np.linalg.pinv(bumps, 1e-4)))


def sunlit_dark_level(wavelengths_nm: Floats, pixels: Floats) -> float | None:
    """The level of spectra (bands, pixels) where no sunlight arrives. None unless they are sunlit."""
    mean = pixels.mean(axis=1)
    near = (wavelengths_nm >= OPAQUE_NM[0] - MAX_SHIFT_NM) & (wavelengths_nm <= OPAQUE_NM[1] + MAX_SHIFT_NM)
    if not near.any() or not (shift := estimate_shift(wavelengths_nm, mean - mean[near].min())):
        return None
    opaque = (wavelengths_nm + shift.nm >= OPAQUE_NM[0]) & (wavelengths_nm + shift.nm <= OPAQUE_NM[1])
    # Dry air lets a little light through, and least of it comes back from the darker pixels.
    return float(np.quantile(pixels[opaque].mean(axis=0), 0.2)) if opaque.any() else None


@cache
def reference_sunlight() -> tuple[Floats, Floats, Floats]:
    """Wavelengths 1 nm apart, and the irradiance at each above the air and on the ground."""
    package = find_spec("pvlib")  # importing it would take a second
    assert package and package.origin
    table = np.loadtxt(Path(package.origin).with_name("data") / "ASTMG173.csv", delimiter=",", skiprows=2)
    above_air, on_ground = (np.interp(_GRID_NM, table[:, 0], table[:, column]) for column in (1, 2))
    return _GRID_NM, above_air, on_ground


@cache
def _sunlight() -> Floats:
    """Irradiance (humidity, wavelength) on `_GRID_NM`, blurred to the standard width."""
    _, above_air, on_ground = reference_sunlight()
    blur = np.exp(-0.5 * (np.arange(-20, 21) * FWHM_PER_SIGMA / STANDARD_FWHM_NM) ** 2)
    lights = (above_air * (on_ground / above_air) ** amount for amount in WATER_AMOUNTS)
    return np.array([np.convolve(light, blur / blur.sum(), "same") for light in lights])
