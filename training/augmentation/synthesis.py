"""Training spectra made from materials: a surface, under a light, through a camera."""

import numpy as np

from training.augmentation.cameras import Spectrometer, response, ripples
from training.augmentation.draws import GRID_NM, RAMP, Draws
from training.augmentation.light import lamplight, leftover_light, sunlight
from training.augmentation.materials import Materials
from training.augmentation.surfaces import draw_surfaces
from wrackline.arrays import Codes, Floats
from wrackline.classes import NO_PLASTIC
from wrackline.spectra.bands import LEVEL_BAND
from wrackline.spectra.quality import usable_pixels

SPECTRA_PER_CAMERA = 500
MAX_SETTINGS = 20_000  # of light and calibration; they are the slowest part to make, so spectra share them
SUNLIT_SHARE = 0.65
# Plastic whose bands are fainter than these is left out, or a model would learn to guess.
MIN_BAND_DEPTH = 0.02
MIN_DEPTH_TO_NOISE = 1.5


def synthesise(materials: Materials, count: int, seed: int = 0) -> tuple[Floats, Codes]:
    """`count` usable spectra (count, 60 bands), 1 at 1030 nm, and their classes; about 40% are plastic."""
    rng = np.random.default_rng(seed)
    lights, divisors = _settings(Draws(rng, min(MAX_SETTINGS, count // 10 + 100)))
    draws = Draws(rng, min(SPECTRA_PER_CAMERA, count // 100 + 20))
    parts, made = [], 0
    while made < count:
        surfaces, setting = draw_surfaces(materials, draws), draws.rows(np.arange(len(lights)))
        spectra, signal_to_noise = Spectrometer.draw(rng).measure(
            lights[setting], surfaces.reflectance, divisors[setting], draws
        )
        visible = surfaces.band_depth >= np.maximum(MIN_BAND_DEPTH, MIN_DEPTH_TO_NOISE / signal_to_noise)
        kept = usable_pixels(spectra.T) & (visible | (surfaces.codes == NO_PLASTIC))
        parts.append((spectra[kept] / spectra[kept, LEVEL_BAND, None], surfaces.codes[kept]))
        made += kept.sum()
    return np.concatenate([part[0] for part in parts])[:count], np.concatenate([part[1] for part in parts])[:count]


def _settings(draws: Draws) -> tuple[Floats, Floats]:
    """What a camera records of a white surface, and the divisor that makes it counts, radiance or reflectance."""
    is_sunlit = draws.sometimes(SUNLIT_SHARE)
    light = np.where(is_sunlit, sunlight(draws), lamplight(draws))
    # A spectrometer that reaches 2500 nm has no edge at 1700 nm.
    camera = np.where(draws.sometimes(0.75), response(draws), np.exp(draws.normal(0.2) * RAMP))
    error = np.exp(ripples(draws, 0.006))
    reflectance = light * camera * error * np.where(is_sunlit, leftover_light(draws), 1)
    is_reflectance, is_radiance = draws.sometimes(np.where(is_sunlit, 0.2, 0.5)), draws.sometimes(0.3)
    divisor = np.where(is_reflectance, reflectance, np.where(is_radiance, camera * error, np.ones_like(GRID_NM)))
    return (light * camera).astype(np.float32), divisor.astype(np.float32)
