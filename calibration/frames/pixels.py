"""Telling bad pixels from their neighbours. Maps are (bands, samples)."""

import numpy as np
from scipy.ndimage import median_filter

from calibration.captures import SATURATION_MARGIN, Capture
from wrackline.arrays import Bools, Floats
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.profile import SensorProfile

SD_PER_MAD = 1.4826
OUTLIER_SDS = 6.0  # chance alone then marks no pixel of a sensor
NEIGHBOURS = 7  # along the slit, where the light is the same
MAX_RESPONSE_ERROR = 0.25  # a flat field corrects less than this; more is a defect
MIN_ODD_RESPONSE = 0.03  # less is harmless, however alike the other pixels are
ODD_SCATTERS = 8.0  # above OUTLIER_SDS, since the neighbours' median scatters too
MIN_FLICKER_RATIO = 3.0
MAX_BAD_SHARE = 0.05  # InGaAs sensors are sold with about 1%
MAX_SATURATED_SHARE = 0.0005
MIN_SIGNAL_TO_NOISE = 30.0  # of the brightest bands, in one frame


def robust_sd(values: Floats) -> float:
    return float(SD_PER_MAD * np.median(np.abs(values - np.median(values))))


def without_stripes(values: Floats) -> Floats:
    """Less each row's and each column's own level, which the read-out circuits add."""
    values = values - np.median(values, axis=0)
    return np.asarray(values - np.median(values, axis=1, keepdims=True))


def along_slit(values: Floats) -> Floats:
    """What each pixel's neighbours see."""
    return np.asarray(median_filter(values, (1, NEIGHBOURS), mode="mirror"))


def flickering(capture: Capture, usual: Floats | float) -> Bools:
    """Far noisier than `usual`. With few frames, a good pixel's noise is itself uncertain."""
    ratio = max(MIN_FLICKER_RATIO, 1 + OUTLIER_SDS / np.sqrt(max(capture.frames - 1, 1)))
    return np.asarray(capture.deviation > ratio * np.maximum(usual, 0.5))


def wrong_response(signal: Floats, noise: float) -> Bools:
    """Pixels that give far more or less than their neighbours under even light."""
    usual = along_slit(signal)
    return np.asarray(np.abs(signal - usual) > MAX_RESPONSE_ERROR * np.abs(usual) + OUTLIER_SDS * noise)


def odd_response(signal: Floats, noise: float) -> Bools:
    """As `wrong_response`, and on an even sensor also the pixels that lie far outside its own scatter of gains."""
    usual = along_slit(signal).clip(min=1e-9)
    bright = usual > max(MIN_SIGNAL_TO_NOISE * noise, 1e-9)
    scatter = robust_sd((np.diff(signal, 2) / usual[:, 1:-1])[bright[:, 1:-1]]) / np.sqrt(6)
    # Dust on the slit dims a whole sample, which the flat field corrects.
    ignored = np.where(bright.any(axis=0), np.nan, 1)
    usual = usual * np.nanmedian(np.where(bright, signal / usual, ignored), axis=0)
    limit = max(ODD_SCATTERS * scatter, MIN_ODD_RESPONSE) * usual + OUTLIER_SDS * noise
    return np.asarray(wrong_response(signal, noise) | (bright & (np.abs(signal - usual) > limit)))


def known_bad(profile: SensorProfile) -> Bools:
    return np.broadcast_to(False if profile.bad_pixels is None else profile.bad_pixels, profile.shape).astype(bool)


def dark_noise(profile: SensorProfile) -> float:
    return 0.0 if profile.noise is None else float(np.median(profile.noise))


def saturated(capture: Capture, profile: SensorProfile) -> Bools:
    ceiling = min(SATURATION_MARGIN * capture.ceiling, profile.saturation or np.inf)
    return np.asarray((capture.peak >= ceiling) & ~known_bad(profile))


def lit_signal(capture: Capture, profile: SensorProfile, subject: str) -> Floats:
    """The dark-free mean frame with bad pixels filled in, of a subject that is neither clipped nor too dim."""
    signal = capture.signal(profile)
    usual = along_slit(signal)
    if (share := saturated(capture, profile).mean()) > MAX_SATURATED_SHARE:
        raise UnsuitableInputError(
            f"{capture.name}: {subject} saturates {share:.1%} of the pixels; shorten the exposure or dim the light."
        )
    if np.quantile(usual, 0.995) <= MIN_SIGNAL_TO_NOISE * dark_noise(profile):
        raise UnsuitableInputError(f"{capture.name}: {subject} is too dim; take the lens cap off or add light.")
    return np.where(known_bad(profile), usual, signal)
