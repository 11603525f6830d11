"""Training spectra made from materials: a surface, under a light, through a camera."""

from dataclasses import dataclass

import numpy as np

from training.augmentation.cameras import Spectrometer, response, ripples
from training.augmentation.draws import GRID_NM, RAMP, STEP_NM, Draws
from training.augmentation.light import change_of_light, lamplight, leftover_light, sunlight
from training.augmentation.materials import Materials
from training.augmentation.surfaces import draw_surfaces
from training.columns import Columns
from wrackline.arrays import Codes, Floats
from wrackline.classes import NO_PLASTIC
from wrackline.spectra.bands import LEVEL_BAND
from wrackline.spectra.quality import usable_pixels

SPECTRA_PER_CAMERA = 250
MAX_SETTINGS = 20_000  # of light and calibration; they are the slowest part to make, so spectra share them
SUNLIT_SHARE = 0.65
SIGNAL_TO_NOISE = (8, 6000)  # in a standard band: from the dimmest usable pixel to the mean of a large item
SURROUNDINGS_SIGNAL_TO_NOISE = (100, 10_000)
# These have no surroundings. That is so on dark water, but above all where a scene is full of plastic.
ALONE_SHARE, ALONE_SHARE_OF_PLASTIC = 0.27, 0.45
MISFIT_SHARE = 0.08  # have surroundings from another light or calibration, as in a mosaic
# Plastic whose bands are fainter than these is left out, or a model would learn to guess.
MIN_BAND_DEPTH = 0.015
MIN_DEPTH_TO_NOISE = 1.5
# A slight droop past 1600 nm is also the end of many cameras' range, so it counts for less than a band near 1200 nm,
# and for less still if no surroundings show that range.
LONG_BAND_WORTH, LONG_BAND_WORTH_ALONE = 0.4, 0.25


@dataclass(frozen=True, eq=False)
class Synthetic(Columns):
    spectra: Floats  # (rows, 60 bands), 1 at 1030 nm
    codes: Codes
    surroundings: Floats  # like the spectra; NaN for a row that has none


def synthesise(materials: Materials, count: int, seed: int = 0) -> Synthetic:
    """`count` usable spectra; about 40% are plastic."""
    rng = np.random.default_rng(seed)
    settings = _settings(Draws(rng, min(MAX_SETTINGS, count // 10 + 100)))
    draws = Draws(rng, min(SPECTRA_PER_CAMERA, count // 100 + 20))
    parts, made = [], 0
    while made < count:
        parts.append(_through_one_camera(materials, *settings, draws))
        made += len(parts[-1])
    return Synthetic.joined(parts)[:count]


def _through_one_camera(
    materials: Materials, lights: Floats, divisors: Floats, changes: Floats, draws: Draws
) -> Synthetic:
    surfaces, camera = draw_surfaces(materials, draws), Spectrometer.draw(draws.rng)
    setting, faults = draws.rows(np.arange(len(lights))), camera.faults(draws)
    signal_to_noise = np.sqrt(draws.log_uniform(*SIGNAL_TO_NOISE) * draws.log_uniform(*SIGNAL_TO_NOISE))
    spectra = camera.measure(lights[setting] * surfaces.reflectance, divisors[setting], faults, signal_to_noise, draws)

    is_misfit = draws.sometimes(MISFIT_SHARE)[:, 0] > 0
    is_alone = draws.uniform(0, 1)[:, 0] < np.where(surfaces.codes == NO_PLASTIC, ALONE_SHARE, ALONE_SHARE_OF_PLASTIC)
    setting = np.where(is_misfit, np.roll(setting, 1), setting)
    seen = lights[setting] * draws.rows(changes) * surfaces.surroundings
    # Smile shifts the other columns' wavelengths.
    seen += np.gradient(seen, STEP_NM, axis=1) * draws.sometimes(0.5) * draws.normal(draws.log_uniform(0.1, 1.5))
    clarity = draws.log_uniform(*SURROUNDINGS_SIGNAL_TO_NOISE)
    around = camera.measure(seen, divisors[setting], faults.elsewhere(draws), clarity, draws)
    around[is_alone | ~usable_pixels(around.T)] = np.nan

    worth = np.where(is_alone | is_misfit, LONG_BAND_WORTH_ALONE, LONG_BAND_WORTH)
    depth = np.maximum(surfaces.short_depth, worth * surfaces.long_depth)
    visible = depth >= np.maximum(MIN_BAND_DEPTH, MIN_DEPTH_TO_NOISE / signal_to_noise[:, 0])
    kept = usable_pixels(spectra.T) & (visible | (surfaces.codes == NO_PLASTIC))
    spectra, around = (each[kept] / each[kept, LEVEL_BAND, None] for each in (spectra, around))
    return Synthetic(spectra, surfaces.codes[kept], around)


def _settings(draws: Draws) -> tuple[Floats, Floats, Floats]:
    """What a camera records of a white surface, the divisor that makes it counts, radiance or reflectance, and how
    the light may differ a little way off.
    """
    is_sunlit = draws.sometimes(SUNLIT_SHARE)
    light = np.where(is_sunlit, sunlight(draws), lamplight(draws))
    # A spectrometer that reaches 2500 nm has no edge at 1700 nm.
    camera = np.where(draws.sometimes(0.75), response(draws), np.exp(draws.normal(0.2) * RAMP))
    error = np.exp(ripples(draws, 0.006))
    reflectance = light * camera * error * np.where(is_sunlit, leftover_light(draws), 1)
    is_reflectance, is_radiance = draws.sometimes(np.where(is_sunlit, 0.2, 0.5)), draws.sometimes(0.3)
    divisor = np.where(is_reflectance, reflectance, np.where(is_radiance, camera * error, np.ones_like(GRID_NM)))
    return (light * camera).astype(np.float32), divisor.astype(np.float32), change_of_light(draws)
