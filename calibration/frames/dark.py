"""With the lens capped: the dark level against exposure, the noise, and hot, dead and flickering pixels."""

import math
from collections.abc import Sequence

import numpy as np

from calibration.captures import Capture
from calibration.frames.pixels import MAX_BAD_SHARE, OUTLIER_SDS, flickering, known_bad, robust_sd, without_stripes
from calibration.outcomes import Outcome
from calibration.plots import Chart, Picture, marked
from wrackline.arrays import Bools, Floats
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.profile import SensorProfile

MIN_FRAMES = 3
MIN_EXPOSURE_RATIO = 1.5  # closer exposures give no trustworthy slope
MAX_GAIN_STEP_DB = 0.1
BLOCK = 4  # pixels; light is smooth over this, and defects are not
# Offsets differ by a tenth or so across a sensor, and dark current by less than a factor of two. Light differs more.
MAX_LEVEL_SPREAD = 0.25
MAX_CURRENT_RATIO = 2.5
MAX_PATCH_SCATTERS = 2.5  # patches of a real dark frame stand out by about one pixel-to-pixel scatter
MIN_CURRENT_SHARE = 0.3  # of the usual dark current; a pixel with less collects no charge


def calibrate_dark(captures: Sequence[Capture], profile: SensorProfile | None = None) -> Outcome:
    """With one exposure only, the level is taken to hold for all."""
    profile = profile or captures[0].blank_profile()
    usable = [capture.fitted_to(profile) for capture in captures if capture.frames >= MIN_FRAMES]
    if not usable:
        raise UnsuitableInputError(f"{captures[0].name} has under {MIN_FRAMES} frames, too few to measure noise.")
    usable.sort(key=lambda capture: capture.exposure_us)
    longest = usable[-1]
    level, per_us = _fit(usable)
    growth = None if per_us is None else per_us * longest.exposure_us
    noise = np.sqrt(np.mean([capture.deviation**2 for capture in usable], axis=0))
    usual_noise = float(np.median(noise))
    _refuse_light(longest, growth, usual_noise)

    hot, dead = _level_defects(longest, growth, usual_noise)
    flicker = np.any([flickering(capture, float(np.median(capture.deviation))) for capture in usable], axis=0) & ~hot
    bad = hot | dead | flicker | known_bad(profile)
    kinds = {"hot": hot, "dead": dead & ~flicker, "flickering": flicker}
    counts = {name: int(mask.sum()) for name, mask in kinds.items()}
    findings = f"level {np.median(level):.0f}, noise {usual_noise:.3g}, "
    findings += ", ".join(f"{count} {name}" for name, count in counts.items()) + " pixels"
    if per_us is None:
        findings += "; one exposure only, so it holds for that exposure alone"
    exposures_ms = np.nan_to_num([capture.exposure_us / 1000 for capture in usable])
    levels = np.array([np.median(capture.mean) for capture in usable])
    fitted = (
        {} if per_us is None else {"fit": (exposures_ms, np.median(level) + np.median(per_us) * exposures_ms * 1e3)}
    )
    return Outcome(
        "dark",
        [f"{bad.mean():.1%} of the pixels are bad"] if bad.mean() > MAX_BAD_SHARE else [],
        findings,
        {"level": float(np.median(level)), "noise": usual_noise, **counts},
        [
            Chart("Dark level", "Exposure (ms)", "Counts", fitted, {"measured": (exposures_ms, levels)}),
            Picture("Bad pixels", longest.mean, {name: marked(mask) for name, mask in kinds.items()}),
            Picture("Noise (counts)", np.where(bad, usual_noise, noise)),
        ],
        profile.replace(
            dark=level.astype(np.float32),
            dark_per_us=None if per_us is None else per_us.astype(np.float32),
            dark_gain_db=longest.gain_db if math.isfinite(longest.gain_db) else None,
            dark_temperature_c=longest.temperature_c if math.isfinite(longest.temperature_c) else None,
            noise=noise.astype(np.float32),
            bad_pixels=bad,
        ),
    )


def _fit(captures: Sequence[Capture]) -> tuple[Floats, Floats | None]:
    """Each pixel's level at no exposure, and its growth per microsecond."""
    exposures_us = np.array([capture.exposure_us for capture in captures])
    means = np.array([capture.mean for capture in captures])
    if len(captures) > 1 and np.isnan(exposures_us).any():
        raise UnsuitableInputError(f"{captures[0].name}: several darks need --exposure-us, once for each.")
    if np.ptp([capture.gain_db for capture in captures]) > MAX_GAIN_STEP_DB:
        raise UnsuitableInputError(f"{captures[0].name}: the darks were taken at different gains; use one.")
    if not exposures_us[-1] >= MIN_EXPOSURE_RATIO * exposures_us[0]:
        return means.mean(axis=0), None
    per_us, level = np.polyfit(exposures_us, means.reshape(len(means), -1), 1).reshape(2, *means.shape[1:])
    return level, per_us


def _refuse_light(longest: Capture, growth: Floats | None, noise: float) -> None:
    blocks = _block_medians(longest.mean)
    low, high = np.quantile(blocks, [0.01, 0.99])
    lit = high - low > MAX_LEVEL_SPREAD * abs(low) + OUTLIER_SDS * noise
    lit |= noise == 0 and low >= longest.ceiling > 0  # saturated throughout
    if growth is not None:
        low, high = np.quantile(_block_medians(growth), [0.01, 0.99])
        lit |= high > MAX_CURRENT_RATIO * max(low, 0) + OUTLIER_SDS * noise
    else:
        pattern = without_stripes(longest.mean)
        scatter = robust_sd(np.diff(pattern)) / math.sqrt(2)
        lit |= np.quantile(np.abs(_block_medians(pattern)), 0.99) > MAX_PATCH_SCATTERS * max(scatter, noise)
    if lit:
        raise UnsuitableInputError(f"{longest.name} shows light on the sensor; put the lens cap on.")


def _block_medians(values: Floats) -> Floats:
    rows, columns = (max(size // BLOCK, 1) for size in values.shape)
    height, width = (min(size, BLOCK) for size in values.shape)
    blocks = values[: rows * height, : columns * width].reshape(rows, height, columns, width)
    return np.asarray(np.median(blocks, axis=(1, 3)))


def _level_defects(longest: Capture, growth: Floats | None, noise: float) -> tuple[Bools, Bools]:
    """Hot pixels, and dead ones."""
    pattern = without_stripes(longest.mean)
    limit = OUTLIER_SDS * max(robust_sd(pattern), noise)
    hot, dead = pattern > limit, pattern < -limit
    if noise > 2:  # below that, rounding alone can hold a good pixel still
        dead |= (longest.deviation == 0) & ~hot
    if growth is not None:
        usual, spread = float(np.median(growth)), OUTLIER_SDS * robust_sd(growth)
        hot |= growth > usual + max(spread, abs(usual), noise)
        dead |= (growth < min(MIN_CURRENT_SHARE * usual, usual - noise)) & ~hot & (usual > spread / 2)
    return hot, dead
