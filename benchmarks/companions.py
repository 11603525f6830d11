"""P1CH against the network distilled from it on 640 x 224 lines, and the fast binary search for filters."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import SHARED_DATA, Figure, race
from training.bands.filters import responses, virtual_filters
from training.bands.search import fast_binary_search, spectral_angles
from training.evaluation.metrics import confusion, pixel_scores
from training.fitting.distillation import distil
from training.library import LIBRARY_NM
from training.recipes.fit import fit
from training.recipes.recipe import Recipe
from training.sampling.folds import deal
from training.sampling.inputs import read_inputs
from training.sampling.samples import Samples
from wrackline.classes import BACKGROUND
from wrackline.detection.pipeline import Pipeline
from wrackline.geometry.footprints import unlocated
from wrackline.lines import Lines, nominal_stamps
from wrackline.models import Model
from wrackline.spectra.profile import SensorProfile

CAMERA_NM = np.linspace(900, 1700, 224)
SAMPLES, ITEM_PIXELS, ITEM_LINES = 640, 40, 64
ITEMS_ACROSS = 4  # a quarter of the belt is covered


def conveyor(samples: Samples, lines: int, belt: np.ndarray) -> Lines:
    """Raw frames of a belt of the given reflectance, on which the samples' objects pass as blocks."""
    random = np.random.default_rng(0)
    spectra = np.array([np.interp(CAMERA_NM, LIBRARY_NM, row) for row in samples.reflectance])
    frames = np.tile(800 * np.interp(CAMERA_NM, LIBRARY_NM, belt / belt.max())[:, None], (lines, 1, SAMPLES))
    for first_line in range(0, lines, ITEM_LINES):
        for start in range(20, SAMPLES, SAMPLES // ITEMS_ACROSS):
            spectrum = random.choice(spectra)
            block = np.s_[first_line : first_line + ITEM_LINES - 4, :, start : start + ITEM_PIXELS]
            frames[block] = 3500 * spectrum[:, None] / spectrum.max()
    frames += 4 * random.standard_normal(frames.shape, np.float32)
    return Lines(frames.clip(0).astype(np.uint16), nominal_stamps(range(lines)), unlocated(lines))


def run(model: Model, lines: Lines) -> None:
    pipeline = Pipeline(SensorProfile(samples=SAMPLES, wavelengths_nm=CAMERA_NM, saturation=4095), model)
    for start in range(0, len(lines), 16):
        pipeline.process(lines[start : start + 16])
    pipeline.finish()


def figures() -> Iterator[Figure]:
    samples = read_inputs(sorted((SHARED_DATA / "spectra").glob("*/*.csv"))).samples()
    held_out = deal(samples.groups, samples.labels, 4) == 0
    slow = fit(samples[~held_out], Recipe(kind="p1ch", augment=False, starter=False))
    fast = distil(slow, samples.spectra[~held_out])
    test = samples[held_out]
    slow_points, fast_points = (
        100 * pixel_scores(confusion(test.labels, model.predict(test.spectra))).overall_accuracy
        for model in (slow, fast)
    )
    yield Figure("P1CH, accuracy on held-out objects", slow_points, "%")
    yield Figure("distilled, points below P1CH", slow_points - fast_points, "points", at_most=1)

    # The models know ground. They take a flat grey belt for black plastic, and then follow a hundred specks a line.
    known = samples.reflectance[~held_out & (samples.labels == BACKGROUND)].mean(axis=0)
    lines, speckled = conveyor(test, 512, known), conveyor(test, 512, np.ones_like(known))
    jobs = {"slow": (slow, lines[:64]), "fast": (fast, lines), "speckled": (fast, speckled)}
    with threadpool_limits(1):
        seconds = race({name: partial(run, *job) for name, job in jobs.items()}, rounds=2)
    yield Figure("P1CH, raw 640 x 224 lines to alerts, one thread", 64 / seconds["slow"], "lines/s")
    yield Figure("distilled, the same", len(lines) / seconds["fast"], "lines/s", at_least=660)
    yield Figure("distilled, on a belt that it mistakes for plastic", len(speckled) / seconds["speckled"], "lines/s")

    measured = samples.measured.all(axis=0)
    values = responses(virtual_filters(measured, 150, 20), samples.spectra, measured)
    search = partial(fast_binary_search, spectral_angles(values / values.mean(axis=1, keepdims=True)), 9)
    yield Figure("FBS, 9 of 150 filters", race({"fbs": search})["fbs"], "s", at_most=10)
