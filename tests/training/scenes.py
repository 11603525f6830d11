"""Small labelled cubes for the workbench's tests, made without the code under test."""

import numpy as np
import pytest
from PIL import Image

from tests.cubes import write_envi
from training.recipes import examples, kinds, tuning
from wrackline.classes import BACKGROUND, NON_PLASTIC, PE, PET, WHITE

WAVELENGTHS_NM = np.arange(950.0, 1701.0, 10.0)
LINES, SAMPLES = 40, 48
# Lines and samples of each patch; all else is background.
PATCHES = {
    PET: np.s_[4:12, 4:16],
    PE: np.s_[20:28, 8:20],
    NON_PLASTIC: np.s_[6:14, 28:40],
    WHITE: np.s_[30:36, 30:40],
}
BANDS = {  # centre and width in nm, and depth
    PET: [(1130, 14, 0.12), (1170, 14, 0.05), (1660, 12, 0.5)],
    PE: [(1212, 16, 0.45), (1170, 20, 0.12), (1420, 30, 0.3), (1540, 14, 0.06), (1730, 30, 0.9)],
    NON_PLASTIC: [(1480, 60, 0.5)],
    BACKGROUND: [(1440, 50, 0.15)],
    WHITE: [],
}


def reflectance(code):
    depth = sum(depth * np.exp(-0.5 * ((WAVELENGTHS_NM - nm) / width) ** 2) for nm, width, depth in BANDS[code])
    return (0.9 if code == WHITE else 0.4) * np.exp(-depth) * np.ones_like(WAVELENGTHS_NM)


def scene(seed=0, classes=tuple(PATCHES)):
    """Values (lines, bands, samples) under a light that the seed tilts, and their labels."""
    rng = np.random.default_rng(seed)
    labels = np.full((LINES, SAMPLES), BACKGROUND, np.uint8)
    for code in classes:
        labels[PATCHES[code]] = code
    light = rng.uniform(0.5, 2) * np.exp(rng.normal(0, 0.1) * (WAVELENGTHS_NM - 1300) / 350)
    spectra = np.array([reflectance(code if code in BANDS else BACKGROUND) for code in range(10)])[labels] * light
    spectra *= rng.uniform(0.8, 1.2, (LINES, SAMPLES, 1)) + rng.normal(0, 0.003, spectra.shape)
    return spectra.transpose(0, 2, 1).astype("<f4"), labels


def save_labels(header, labels):
    Image.fromarray(labels).save(header.with_suffix(".labels.png"))


def labelled_cube(header, seed=0, classes=tuple(PATCHES), **fields):
    values, labels = scene(seed, classes)
    write_envi(header, values, WAVELENGTHS_NM, **fields)
    save_labels(header, labels)
    return header


def labelled_cubes(folder, count=3):
    folder.mkdir(exist_ok=True)
    return [labelled_cube(folder / f"cube{seed}.hdr", seed) for seed in range(count)]


@pytest.fixture
def quick(monkeypatch):
    """The default recipe with all its steps, on fewer spectra."""
    monkeypatch.setattr(examples, "SYNTHETIC_ROWS", 2000)
    monkeypatch.setattr(examples, "MAX_VARIANTS", 1000)
    monkeypatch.setattr(kinds, "STEPS", 150)
    monkeypatch.setattr(kinds, "MAX_EDITED_ROWS", 600)
    monkeypatch.setattr(tuning, "GAMMAS", (0.2,))
    monkeypatch.setattr(tuning, "BOX_CONSTRAINTS", (4.0, 30.0))
