"""The reflectance of one pixel outdoors. Plastic and the rest go through the same steps, so that only bands differ."""

from typing import NamedTuple

import numpy as np

from training.augmentation.draws import GRID_NM, RAMP, Draws
from training.augmentation.materials import IN_BANDS, Materials
from training.augmentation.water import WATER_PER_MM
from wrackline.arrays import Codes, Floats
from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC, PE, PP, PS, PVC

PLASTIC_SHARE = 0.45
RARER = {PVC: 0.65, OTHER_PLASTIC: 0.4}  # in litter, than each of the other polymers
BAND_DEPTHS = (0.025, 2.5)  # in absorbance: from a carrier bag to a thick clear block
MAX_WAX = 0.15  # the C-H band that plants may add, as a share of their O-H band
# A slight droop past 1600 nm is also the end of many cameras' range, so it counts for less than a band near 1200 nm.
_WORTH = np.where(GRID_NM[IN_BANDS] < 1600, 1, 0.15)
STEP_NM = float(GRID_NM[1] - GRID_NM[0])


class Surfaces(NamedTuple):
    reflectance: Floats  # (count, wavelengths)
    codes: Codes
    band_depth: Floats  # the share of the pixel's light that the polymer's deepest band still takes away


def draw_surfaces(materials: Materials, draws: Draws) -> Surfaces:
    is_plastic = draws.sometimes(PLASTIC_SHARE)
    codes, absorbance = _polymers(materials, draws)
    # `body` is the light that passed through the object, and `rest` is all other light in the pixel.
    is_bare = draws.sometimes(np.where(is_plastic, 0.8, 0.2))  # else a clear film over the ground, or the ground itself
    body = np.where(is_bare, _pigment(draws), _ground(materials, draws)) * _weathering(draws)
    cover = draws.sometimes(0.55) * draws.uniform(0, 0.85) ** 1.5  # sand, algae, or the object's edge
    rest = cover * _ground(materials, draws)
    body *= 1 - cover

    film = np.exp(-_water_path_mm(draws) * WATER_PER_MM)
    body *= film
    rest *= np.where(draws.sometimes(0.5), film, 1)
    rest += _surface_light(draws) * body[:, :60].mean(axis=1, keepdims=True)

    absorbed = is_plastic * body * -np.expm1(-absorbance)
    band_depth = (absorbed[:, IN_BANDS] / (body + rest)[:, IN_BANDS] * _WORTH).max(axis=1)
    return Surfaces(body + rest - absorbed, np.where(is_plastic[:, 0], codes, np.uint8(NO_PLASTIC)), band_depth)


def _polymers(materials: Materials, draws: Draws) -> tuple[Codes, Floats]:
    codes = materials.polymers
    chances = materials.polymer_weights / np.bincount(codes, materials.polymer_weights)[codes]
    chances *= [RARER.get(code, 1) for code in codes.tolist()]
    rows = draws.rows(np.arange(len(codes)), chances / chances.sum())
    shape = materials.absorbance[rows]
    # Rubber toughens polystyrene, and any product may carry a label, a wax or a second layer.
    admixture = draws.sometimes(0.4) * draws.uniform(0, np.where(codes[rows, None] == PS, 0.15, 0.04))
    shape += admixture * _chains(materials, draws)
    shape += np.gradient(shape, STEP_NM, axis=1) * draws.normal(1.2)  # grades differ by a nm or two
    shape *= np.exp(draws.curves(60, 0.12) + draws.curves(18, 0.07))  # and in crystallinity and additives
    # The first overtone is so strong that a thick library sample flattens it beyond repair.
    shape *= draws.log_uniform(0.8, np.where(codes[rows, None] == PP, 3, 1.4)) ** draws.edge(1668, 6)
    shape = _saturated(shape, draws.log_uniform(0.75, 1.3))
    return codes[rows], np.maximum(shape * draws.log_uniform(*BAND_DEPTHS), -0.3)


def _saturated(absorbance: Floats, power: Floats) -> Floats:
    """Where light scatters, its paths differ in length, so weak bands gain on strong ones; below 1, more so."""
    return np.asarray(np.sign(absorbance) * ((np.abs(absorbance) + 0.05) ** power - 0.05**power))


def _pigment(draws: Draws) -> Floats:
    """A smooth spectrum: fillers and scattering tilt it, and some dyes reach into its short end."""
    tilt = draws.normal(draws.log_uniform(0.03, 0.35)) * RAMP + draws.curves(200, draws.log_uniform(0.005, 0.12))
    dye = draws.sometimes(0.15) * draws.uniform(0, 1) * draws.edge(draws.uniform(880, 1120), -draws.uniform(25, 70))
    return draws.log_uniform(0.1, 0.9) * np.exp(tilt - dye - _metal_ions(draws))


def _ground(materials: Materials, draws: Draws) -> Floats:
    """Anything but plastic: finer or coarser, thinner or thicker, than the library's own sample."""
    chances = materials.reflectance_weights / materials.reflectance_weights.sum()
    logarithm = np.log(draws.rows(materials.reflectance, chances))
    level = logarithm.max(axis=1, keepdims=True)
    shape = _saturated(logarithm - level, draws.log_uniform(0.55, 1.25)) * draws.log_uniform(0.5, 2.2)
    # Wood, bark and fibres show their O-H band in any state of dryness, and waxes or fats add C-H bands beside it.
    hydration = np.maximum(shape[:, GRID_NM == 1300] - shape[:, GRID_NM == 1480], 0)
    shape += draws.sometimes(0.3) * draws.uniform(0, 0.4) * hydration * WATER_PER_MM / WATER_PER_MM.max()
    shape -= draws.sometimes(0.25) * draws.uniform(0, MAX_WAX) * np.minimum(hydration, 0.5) * _chains(materials, draws)
    # Minerals have many more sharp bands of hydroxyl than any library.
    hydroxyl = draws.band(draws.uniform(1380, 1580), draws.log_uniform(6, 50)) * draws.log_uniform(0.01, 0.4)
    return np.asarray(np.exp(level + shape - _metal_ions(draws) - draws.sometimes(0.1) * hydroxyl))


def _metal_ions(draws: Draws) -> Floats:
    """The broad absorption of iron in minerals and glass, or of cobalt and copper in pigments."""
    band = draws.band(draws.uniform(850, 1450), draws.uniform(70, 200))
    return draws.sometimes(0.1) * draws.log_uniform(0.03, 0.8) * band


def _chains(materials: Materials, draws: Draws) -> Floats:
    """The absorbance of plain hydrocarbon chains, or none if the materials hold no PE or PP."""
    chains = materials.absorbance[np.isin(materials.polymers, (PE, PP))]
    return draws.rows(chains) if len(chains) else np.zeros_like(GRID_NM)


def _weathering(draws: Draws) -> Floats:
    """Yellowing and a rough face tilt a spectrum; oxidation, fillers and biofilm add a broad O-H band."""
    hydroxyl = draws.band(draws.uniform(1430, 1500), draws.uniform(30, 70)) * draws.log_uniform(0.01, 0.15)
    return np.asarray(np.exp(draws.normal(0.06) * RAMP - draws.sometimes(0.2) * hydroxyl))


def _water_path_mm(draws: Draws) -> Floats:
    """From damp to lying a few millimetres under water."""
    return draws.sometimes(0.3) * draws.log_uniform(0.02, 1) * np.where(draws.sometimes(0.3), np.float32(10), 1)


def _surface_light(draws: Draws) -> Floats:
    """Light that never entered the object, in units of that which did: gloss, sun glint and foam."""
    gloss = draws.log_uniform(0.01, 0.25)
    glint = draws.sometimes(0.1) * draws.log_uniform(0.1, 3)
    foam = draws.sometimes(0.06) * draws.log_uniform(0.1, 3) * np.exp(-draws.log_uniform(0.2, 4) * WATER_PER_MM)
    return np.asarray(gloss + glint + foam)
