"""Scores a model on library spectra that it never saw, each laid out as an item and sent through the pipeline."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import cohen_kappa_score

from training.augmentation.light import FINE_NM, reference_sunlight
from training.library import LIBRARY_NM, Library, read_libraries
from wrackline.arrays import Bools, Codes, Floats
from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC, POLYMER_CODES, POLYMER_NAMES, UNUSABLE
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.detection.pipeline import Pipeline
from wrackline.geometry.footprints import unlocated
from wrackline.lines import Lines, nominal_stamps
from wrackline.models import Model
from wrackline.spectra.bands import FWHM_PER_SIGMA
from wrackline.spectra.profile import SensorProfile

CAMERA_NM = np.arange(940.0, 1701.0, 10.0)
CAMERA_FWHM_NM = 12.0
SIGNAL_TO_NOISE = 200.0  # at the spectrum's mean level; the noise is the same in every band
PATCH_PIXELS = 8  # along each side: an item of 11 cm, from 10 m
PATCHES_PER_LINE = 24
GAP_PIXELS = 2


class Outcomes(NamedTuple):
    """For each spectrum: the class of most of its patch, and the most confident alert on it (or 0 and NaN)."""

    classes: Codes
    alerted: Codes
    confidence: Floats


def validation_library(data: Path) -> Library:
    return read_libraries(sorted((data / "spectra" / "validate").glob("*.csv")))


def sunlit(library: Library) -> Floats:
    """Counts (rows, `CAMERA_NM`) under the reference sun, from an InGaAs camera whose response ends near 1700 nm."""
    response = np.exp(-0.5 * ((FINE_NM - 1400) / 450) ** 2) / (1 + np.exp((FINE_NM - 1700) / 12))
    passbands = np.exp(-0.5 * np.square((FINE_NM[:, None] - CAMERA_NM) * FWHM_PER_SIGMA / CAMERA_FWHM_NM))
    reflectance = np.array([np.interp(FINE_NM, LIBRARY_NM, row) for row in library.reflectance])
    return np.asarray((reflectance * reference_sunlight()[1] * response) @ passbands, np.float32)


def search_patches(
    model: Model, counts: Floats, signal_to_noise: float = SIGNAL_TO_NOISE, sensitivity: float = DEFAULT_SENSITIVITY
) -> Outcomes:
    pitch, rng = PATCH_PIXELS + GAP_PIXELS, np.random.default_rng(0)
    pipeline = Pipeline(SensorProfile(samples=PATCHES_PER_LINE * pitch, wavelengths_nm=CAMERA_NM), model, sensitivity)
    results = []
    for row, start in enumerate(range(0, len(counts), PATCHES_PER_LINE)):
        some = counts[start : start + PATCHES_PER_LINE].T[:, :, None]
        frames = np.zeros((pitch, len(CAMERA_NM), PATCHES_PER_LINE, pitch), np.float32)
        patches = frames[:PATCH_PIXELS, :, : some.shape[1], :PATCH_PIXELS]
        patches += some + some.mean(axis=0) / signal_to_noise * rng.standard_normal(patches.shape, np.float32)
        stamps = nominal_stamps(range(row * pitch, (row + 1) * pitch))
        results.append(pipeline.process(Lines(frames.reshape(pitch, len(CAMERA_NM), -1), stamps, unlocated(pitch))))
    results.append(pipeline.finish())

    image = np.concatenate([result.classes for result in results]).reshape(-1, pitch, PATCHES_PER_LINE, pitch)
    pixels = image[:, :PATCH_PIXELS, :, :PATCH_PIXELS].transpose(0, 2, 1, 3).reshape(-1, PATCH_PIXELS**2)
    classes = np.array([_commonest(patch) for patch in pixels[: len(counts)]], np.uint8)
    alerted, confidence = np.zeros_like(classes), np.full(len(counts), np.nan)
    alerts = {alert.id: alert for result in results for alert in result.alerts}.values()
    for alert in sorted((alert for alert in alerts if not alert.merged_into), key=lambda alert: alert.confidence):
        patch = alert.line // pitch * PATCHES_PER_LINE + alert.sample // pitch
        alerted[patch], confidence[patch] = POLYMER_CODES[alert.polymer], alert.confidence
    return Outcomes(classes, alerted, confidence)


def summarise(labels: Codes, outcomes: Outcomes) -> dict[str, Any]:
    """A plastic is found when most of its patch is marked; a non-plastic is flagged by any alert at all."""
    is_plastic, found = labels <= OTHER_PLASTIC, outcomes.classes != NO_PLASTIC
    said_plastic = np.where(is_plastic, found, outcomes.alerted != NO_PLASTIC)

    def shares(rows: Bools) -> dict[str, float]:
        right = outcomes.classes[rows & found] == labels[rows & found]
        return {"found": round(float(found[rows].mean()), 3), "named": round(int(right.sum()) / max(len(right), 1), 3)}

    return {
        "kappa": round(float(cohen_kappa_score(is_plastic, said_plastic)), 3),
        "plastics": shares(is_plastic),
        "non_plastics_flagged": int(said_plastic[~is_plastic].sum()),
        **{name: shares(labels == code) for code, name in POLYMER_NAMES.items()},
    }


def _commonest(patch: Codes) -> int:
    plastic = patch[(patch != NO_PLASTIC) & (patch != UNUSABLE)]
    return int(np.bincount(plastic).argmax()) if 2 * len(plastic) > len(patch) else NO_PLASTIC
