"""The light on a scene: the sun through more or less air, shade, cloud, a lamp, or none left in reflectance."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d

from training.augmentation.draws import GRID_NM, Draws
from training.augmentation.water import WATER_PER_MM
from wrackline.arrays import Floats

FINE_NM = np.arange(GRID_NM[0] - 20, GRID_NM[-1] + 21, dtype=np.float32)  # gases' lines saturate, so work at 1 nm
CLEAR_AIR_NM = (880, 1040, 1240, 1555, 1622, 1682)  # no gas absorbs much here
DRY_GASES_NM = ((1245, 1290), (1562, 1620), (1628, 1678))  # oxygen, carbon dioxide, methane; the rest is water vapour
SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7


@cache
def reference_sunlight() -> tuple[Floats, Floats]:
    """ASTM G173-03 on `FINE_NM`, in W/m2/nm: above the air, and on the ground."""
    from pvlib.spectrum import get_reference_spectra

    spectra = get_reference_spectra(wavelengths=FINE_NM.astype(float))
    return spectra["extraterrestrial"].to_numpy(np.float32), spectra["global"].to_numpy(np.float32)


def sunlight(draws: Draws) -> Floats:
    """From a dry mountain noon to a humid evening seen from high above, in sun, shade or under cloud."""
    light = _through_air(draws, draws.log_uniform(0.15, 4))
    skylight = draws.sometimes(0.3) * draws.uniform(0, 3)
    cloud_mm = draws.sometimes(0.25) * draws.log_uniform(0.02, 0.5)
    return np.asarray(light * (GRID_NM / 1000) ** -skylight * np.exp(-cloud_mm * WATER_PER_MM))


def lamplight(draws: Draws) -> Floats:
    """A halogen lamp, through up to a few metres of air."""
    planck = (GRID_NM / 1000) ** -5 / np.expm1(SECOND_RADIATION_CONSTANT_NM_K / GRID_NM / draws.uniform(2300, 3400))
    return planck * np.exp(_to_grid(-draws.log_uniform(0.003, 0.08) * _optical_depths()[0]))


def leftover_light(draws: Draws) -> Floats:
    """What stays in reflectance when the air, or the wavelengths, were not quite as the correction assumed."""
    air = np.log(_through_air(draws, draws.log_uniform(0.3, 2)) / _to_grid(reference_sunlight()[0][None]))
    other_air = np.log(_through_air(draws, draws.log_uniform(0.3, 2)) / _to_grid(reference_sunlight()[0][None]))
    slip = np.gradient(air, GRID_NM, axis=1) * draws.normal(1.5)
    error = draws.log_uniform(0.03, 1) * (air * draws.normal(0.1) + (air - other_air) * draws.normal(0.1) + slip)
    return np.asarray(np.exp(error.clip(-0.7, 0.7)), np.float32)


def change_of_light(draws: Draws) -> Floats:
    """From a pixel to its surroundings: one of them may lie in shade or under a cloud, or be seen through more air."""
    skylight = draws.sometimes(0.3) * draws.normal(1)
    cloud_mm = draws.sometimes(0.15) * draws.normal(0.15)
    air = np.where(draws.sometimes(0.25), leftover_light(draws), 1)
    return np.asarray(air * (GRID_NM / 1000) ** skylight * np.exp(cloud_mm * WATER_PER_MM), np.float32)


def _through_air(draws: Draws, vapour: Floats) -> Floats:
    """`vapour` is in multiples of the reference's 1.4 cm at air mass 1.5."""
    wet, *dry = _optical_depths()
    depth = vapour * wet ** draws.uniform(0.85, 1.1)
    air_mass = draws.log_uniform(0.6, 2.8)
    for gas in dry:
        depth += air_mass * draws.log_uniform(0.75, 1.35) * gas
    return _to_grid(reference_sunlight()[0] * np.exp(-depth)) + np.float32(1e-5)


@cache
def _optical_depths() -> Floats:
    """Rows of water vapour and then each dry gas, on `FINE_NM`."""
    above, below = reference_sunlight()
    depth = -np.log(np.maximum(below / above, 1e-6))
    haze = np.interp(FINE_NM, CLEAR_AIR_NM, [depth[np.abs(FINE_NM - nm) <= 4].min() for nm in CLEAR_AIR_NM])
    dry = np.array([(low <= FINE_NM) & (high >= FINE_NM) for low, high in DRY_GASES_NM])
    return np.asarray(np.vstack([~dry.any(axis=0), dry]) * np.maximum(depth - haze, 0), np.float32)


def _to_grid(fine: Floats) -> Floats:
    return np.asarray(gaussian_filter1d(fine, 1.5, axis=1, truncate=3)[:, np.searchsorted(FINE_NM, GRID_NM)])
