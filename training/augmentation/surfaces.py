"""The reflectance of one pixel outdoors. Plastic and the rest go through the same steps, so that only bands differ."""

from typing import NamedTuple

import numpy as np

from training.augmentation.draws import GRID_NM, RAMP, STEP_NM, Draws
from training.augmentation.materials import IN_BANDS, Materials
from training.augmentation.water import WATER_PER_MM
from wrackline.arrays import Codes, Floats
from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC, PP, PVC

PLASTIC_SHARE = 0.45
RARER = {PVC: 0.7, OTHER_PLASTIC: 0.5}  # in litter, than each of the other polymers
BAND_DEPTHS = (0.02, 2.5)  # in absorbance: from a carrier bag to a thick clear block
MAX_BROADENING_NM = 8.0  # a sigma
THICKEST_SHORT_DEPTH = 0.8  # aromatic polymers need their long band far past saturation to reach this near 1200 nm
# The C-H band that wax, resin and cork add to a plant: at most this share of its O-H band, and at most this deep.
MAX_RESIN_SHARE, MAX_RESIN_DEPTH = 0.7, 0.14
MIN_ORGANIC_DEPTH = 0.015  # of the C-H band near 1724 nm, which soils and water lack
STRANGE_SHARE = 0.08
ALIKE_SHARE = 0.4  # of pixels that are the same stuff as their surroundings, but for any polymer
SHEET_SHARE = 0.04  # of plastics
_SHORT, _LONG = IN_BANDS & (GRID_NM < 1600), IN_BANDS & (GRID_NM >= 1600)


class Surfaces(NamedTuple):
    reflectance: Floats  # (count, wavelengths)
    codes: Codes
    # The share of the pixel's light that the polymer still takes away, in its bands near 1200 nm and past 1600 nm.
    short_depth: Floats
    long_depth: Floats
    surroundings: Floats  # the mean reflectance of the ground nearby


def draw_surfaces(materials: Materials, draws: Draws) -> Surfaces:
    is_plastic = draws.sometimes(PLASTIC_SHARE)
    codes, absorbance = _polymers(materials, draws)
    is_bare = draws.sometimes(np.where(is_plastic, 0.8, 0.2))  # else a clear film over the ground, or the ground itself
    body, rest, ground = _light_in_pixel(materials, draws, is_bare)
    unabsorbed = body + rest
    absorbed = is_plastic * body * -np.expm1(-absorbance)
    short_depth, long_depth = ((absorbed[:, bands] / unabsorbed[:, bands]).max(axis=1) for bands in (_SHORT, _LONG))

    is_alike = draws.sometimes(ALIKE_SHARE * np.where(is_plastic * is_bare, 0.3, 1))
    surroundings = np.where(is_alike, _nearby(unabsorbed, draws), _mixed(ground, unabsorbed, draws))
    # Tarmac, a conveyor belt or a painted floor has faint C-H bands all over, and is not litter.
    binder = draws.sometimes(0.15) * is_alike * draws.log_uniform(0.003, 0.03) * _chains(materials, draws)
    trace = _trace(absorbance, draws)
    surroundings *= np.exp(-binder * np.exp(draws.normal(0.3)) - trace)
    # A wide sheet that was at first taken for ground is its own surroundings.
    is_sheet = is_plastic * draws.sometimes(SHEET_SHARE)
    surroundings = np.where(is_sheet, unabsorbed - absorbed * draws.uniform(0.3, 1), surroundings)

    codes = np.where(is_plastic[:, 0], codes, np.uint8(NO_PLASTIC))
    reflectance = (unabsorbed - absorbed) * np.exp(-binder)
    strange = np.flatnonzero(draws.sometimes(STRANGE_SHARE))
    deepest = np.where(is_plastic[:, 0], 0.25 * np.maximum(short_depth, 0.3 * long_depth), 1)[strange, None]
    reflectance[strange] *= np.exp(-_strange_bands(Draws(draws.rng, len(strange)), deepest))
    return Surfaces(reflectance, codes, short_depth, long_depth, surroundings)


def _light_in_pixel(materials: Materials, draws: Draws, is_bare: Floats) -> tuple[Floats, Floats, Floats]:
    """The light that passed through the object, before any polymer absorbs; all other light; and the ground below."""
    body = np.where(is_bare, _pigment(draws), _ground(materials, draws)) * _weathering(draws)
    ground = _ground(materials, draws)
    cover = draws.sometimes(0.55) * draws.uniform(0, 0.85) ** 1.5  # sand, algae, or the object's edge
    rest = cover * ground
    body *= 1 - cover

    film = np.exp(-_water_path_mm(draws) * WATER_PER_MM)
    body *= film
    rest *= np.where(draws.sometimes(0.5), film, 1)
    rest += _surface_light(draws) * body[:, :60].mean(axis=1, keepdims=True)
    return body, rest, ground


def _trace(absorbance: Floats, draws: Draws) -> Floats:
    """Stray light, and plastic too faint to be told from ground, leave a trace of bands in the surroundings."""
    trace = np.where(draws.sometimes(0.5), absorbance, np.roll(absorbance, 1, axis=0))
    trace *= draws.sometimes(0.2) * draws.log_uniform(0.003, 0.08) / trace[:, IN_BANDS].max(axis=1, keepdims=True)
    return trace


def _strange_bands(draws: Draws, deepest: Floats) -> Floats:
    """Narrow bands anywhere, as of rare earths or of damaged data. One that falls by a polymer's must not be enough."""
    depth, width_nm = np.minimum(draws.log_uniform(0.01, 0.7), deepest), draws.log_uniform(5, 25)
    bands = [
        draws.sometimes(0.7) * draws.uniform(-0.3, 1) * draws.band(draws.uniform(950, 1700), width_nm) for _ in range(8)
    ]
    return np.asarray(depth * np.sum(bands, axis=0))


def _nearby(reflectance: Floats, draws: Draws) -> Floats:
    """The same stuff, a little finer or coarser, wetter or drier."""
    spread = draws.log_uniform(0.02, 0.5)
    shape = np.log(np.maximum(reflectance, 1e-4)) * np.exp(draws.normal(spread))
    return np.asarray(np.exp(shape + spread * (draws.curves(150, 0.1) + draws.normal(0.15) * WATER_PER_MM)))


def _mixed(ground: Floats, others: Floats, draws: Draws) -> Floats:
    """The ground that the pixel lies on, with a share of what other rows hold."""
    first, second = draws.sometimes(0.6) * draws.uniform(0, 1), draws.sometimes(0.4) * draws.uniform(0, 1)
    return (1 - first) * ground + first * np.roll(others, 1, axis=0) + second * np.roll(ground, 2, axis=0)


def _polymers(materials: Materials, draws: Draws) -> tuple[Codes, Floats]:
    codes = materials.polymers
    chances = materials.polymer_weights / np.bincount(codes, materials.polymer_weights)[codes]
    chances *= [RARER.get(code, 1) for code in codes.tolist()]
    rows = draws.rows(np.arange(len(codes)), chances / chances.sum())
    shape = materials.absorbance[rows]
    # Any product may carry a label, a wax or a second layer.
    shape += draws.sometimes(0.4) * draws.uniform(0, 0.04) * _chains(materials, draws)
    slope = np.gradient(shape, STEP_NM, axis=1)
    shape += slope * draws.normal(1.2)  # grades differ by a nm or two, and amorphous ones have broader bands
    shape += np.gradient(slope, STEP_NM, axis=1) * draws.sometimes(0.5) * draws.uniform(0, MAX_BROADENING_NM**2 / 2)
    shape *= np.exp(draws.curves(60, 0.12) + draws.curves(18, 0.07))  # and in crystallinity and additives
    # The first overtone is so strong that a thick library sample flattens it beyond repair.
    shape *= draws.log_uniform(0.8, np.where(codes[rows, None] == PP, 5, 1.4)) ** draws.edge(1668, 6)
    shape = _saturated(shape, draws.log_uniform(0.65, 1.3))
    thickest = np.maximum(BAND_DEPTHS[1], THICKEST_SHORT_DEPTH / shape[:, _SHORT].max(axis=1, keepdims=True).clip(0.08))
    return codes[rows], np.maximum(shape * draws.log_uniform(BAND_DEPTHS[0], thickest), -0.3)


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
    shape = logarithm - level
    # Light may pass through two things in turn: a leathery leaf is a green one with more dry matter in it.
    shape += draws.sometimes(0.3) * draws.uniform(0, 1) * np.roll(shape, 1, axis=0)
    shape = _saturated(shape, draws.log_uniform(0.55, 1.25)) * draws.log_uniform(0.5, 2.2)
    # Wood, bark and fibres show their O-H band in any state of dryness, and waxes or fats add C-H bands beside it.
    hydration = np.maximum(shape[:, GRID_NM == 1300] - shape[:, GRID_NM == 1480], 0)
    shape += draws.sometimes(0.3) * draws.uniform(0, 0.4) * hydration * WATER_PER_MM / WATER_PER_MM.max()
    is_organic = logarithm[:, GRID_NM == 1652] - logarithm[:, GRID_NM == 1724] > MIN_ORGANIC_DEPTH
    resin = draws.sometimes(0.45) * is_organic * draws.uniform(0, 1)
    resin *= np.minimum(MAX_RESIN_SHARE * hydration, MAX_RESIN_DEPTH)
    blend = draws.rng.dirichlet(np.full(len(materials.resins), 0.35), draws.count).astype(np.float32)
    shape -= resin * (blend @ materials.resins)
    # Tannins, humus and char brown it, with a tail that reaches these wavelengths.
    shape -= draws.sometimes(0.2) * draws.uniform(0, 0.6) * np.exp((GRID_NM[0] - GRID_NM) / draws.uniform(120, 400))
    # Minerals have many more sharp bands of hydroxyl than any library.
    hydroxyl = draws.band(draws.uniform(1380, 1580), draws.log_uniform(6, 50)) * draws.log_uniform(0.01, 0.4)
    return np.asarray(np.exp(level + shape - _metal_ions(draws) - draws.sometimes(0.1) * hydroxyl))


def _metal_ions(draws: Draws) -> Floats:
    """The broad absorption of iron in minerals and glass, or of cobalt and copper in pigments."""
    band = draws.band(draws.uniform(850, 1450), draws.uniform(50, 200))
    return draws.sometimes(0.1) * draws.log_uniform(0.03, 0.8) * band


def _chains(materials: Materials, draws: Draws) -> Floats:
    """The absorbance of plain hydrocarbon chains, or none if the materials hold no PE or PP."""
    return draws.rows(materials.chains) if len(materials.chains) else np.zeros_like(GRID_NM)


def _weathering(draws: Draws) -> Floats:
    """Yellowing and a rough face tilt a spectrum; oxidation, fillers and biofilm add a broad O-H band."""
    hydroxyl = draws.band(draws.uniform(1430, 1500), draws.uniform(30, 70)) * draws.log_uniform(0.01, 0.15)
    stains = draws.curves(60, draws.sometimes(0.12) * draws.log_uniform(0.01, 0.12))
    return np.asarray(np.exp(draws.normal(0.06) * RAMP + stains - draws.sometimes(0.2) * hydroxyl))


def _water_path_mm(draws: Draws) -> Floats:
    """From damp to lying a few millimetres under water."""
    return draws.sometimes(0.3) * draws.log_uniform(0.02, 1) * np.where(draws.sometimes(0.3), np.float32(10), 1)


def _surface_light(draws: Draws) -> Floats:
    """Light that never entered the object, in units of that which did: gloss, sun glint and foam."""
    gloss = draws.log_uniform(0.01, 0.25)
    glint = draws.sometimes(0.1) * draws.log_uniform(0.1, 3)
    foam = draws.sometimes(0.06) * draws.log_uniform(0.1, 3) * np.exp(-draws.log_uniform(0.2, 4) * WATER_PER_MM)
    return np.asarray(gloss + glint + foam)
