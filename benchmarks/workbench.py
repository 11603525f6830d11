"""The analyst's workbench: the paper's protocol against pymrmr with GridSearchCV, training's memory, and the page."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pymrmr
from PIL import Image
from playwright.sync_api import sync_playwright
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.harness import SHARED_DATA, Figure, run_command, scratch_folder, silenced
from simulator.recorder import write_flight
from simulator.simulation import survey
from tests.browser import LAPTOP, OFFLINE
from tests.training.sites import COMMON_NM, seven_sites
from training.evaluation.evaluate import evaluate
from training.fitting.mrmr import discretise
from training.recipes.examples import TUNING_FOLDS
from training.recipes.jobs import Job, fit_all, workers
from training.recipes.recipe import PAPER_BANDS, Recipe
from training.recipes.tuning import BOX_CONSTRAINTS, GAMMAS
from training.sampling.inputs import read_inputs
from training.sampling.samples import Samples
from wrackline.classes import is_plastic
from wrackline.formats.flights.layout import FRAMES, STAMPS
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND

LONG_LINES = 15_000  # 2.5 GB
LARGE_CUBES = 10
PAPER_SVM = Recipe(case="all", augment=False, starter=False)


def figures() -> Iterator[Figure]:
    with scratch_folder(4) as folder:
        sites = seven_sites(SHARED_DATA, folder)
        yield from accuracy(sites, folder)
        yield from protocol(sites)
        flight = long_flight(folder / "long")
        yield from page(flight)
        yield from memory(flight, folder)


def accuracy(sites: list[Path], folder: Path) -> Iterator[Figure]:
    recipe = Recipe(wavelengths_nm=tuple(GOOD_NM[COMMON_NM[0][0] <= GOOD_NM].tolist()))
    for model in evaluate(sites, folder / "evaluation", [recipe]).models:
        goal = 0.88 if model.role == "new" else None
        yield Figure(f"Mean leave-one-out kappa on 7 sites, {model.name}", model.mean_kappa, "", goal)


def protocol(sites: list[Path]) -> Iterator[Figure]:
    """Leave one of seven sites out: mRMR 30, a tuned SVM for all plastics, and kappa on the displaced test set."""
    inputs = read_inputs(sites)
    samples, tests = inputs.samples(), [cube.samples()[1] for cube in inputs.cubes]
    folds = [samples.sources != cube.name for cube in inputs.cubes]
    seconds, kappas = {}, {}
    for name, run in (("wrackline", with_wrackline), ("pymrmr and GridSearchCV", with_peers)):
        start = time.perf_counter()
        said = run(samples, folds, tests)
        seconds[name] = time.perf_counter() - start
        kappas[name] = np.mean([cohen_kappa_score(is_plastic(t.labels), s) for t, s in zip(tests, said, strict=True)])
        yield Figure(f"The paper's protocol on 7 sites, {name}", seconds[name], "s")
    ours, theirs = seconds
    yield Figure(f"The paper's protocol against {theirs}", seconds[theirs] / seconds[ours], "x", 5)
    yield Figure(f"Its mean kappa, {theirs}", kappas[theirs], "")
    yield Figure(f"Its mean kappa, {ours}", kappas[ours], "", round(kappas[theirs], 4))


def with_wrackline(samples: Samples, folds: list[np.ndarray], tests: list[Samples]) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as store, workers():
        models = fit_all([Job(samples, rows, PAPER_SVM) for rows in folds], Path(store))
    return [model.predict(test.spectra) > 0 for model, test in zip(models, tests, strict=True)]


def with_peers(samples: Samples, folds: list[np.ndarray], tests: list[Samples]) -> list[np.ndarray]:
    """The same bins, grid and inner folds, on all cores where the libraries allow it."""
    grid = {"svc__gamma": [gamma / PAPER_BANDS for gamma in GAMMAS], "svc__C": list(BOX_CONSTRAINTS)}
    said = []
    for rows, test in zip(folds, tests, strict=True):
        values, plastic = levelled(samples[rows]), is_plastic(samples.labels[rows]).astype(int)
        table = pd.DataFrame({"class": plastic, **{str(band): row for band, row in enumerate(discretise(values).T)}})
        with silenced():
            bands = [int(band) for band in pymrmr.mRMR(table, "MID", PAPER_BANDS)]
        machine, kappa = make_pipeline(StandardScaler(), SVC()), make_scorer(cohen_kappa_score)
        search = GridSearchCV(machine, grid, scoring=kappa, cv=GroupKFold(TUNING_FOLDS), n_jobs=-1)
        search.fit(values[:, bands], plastic, groups=samples.groups[rows])
        said.append(search.predict(levelled(test)[:, bands]) > 0)
    return said


def levelled(samples: Samples) -> np.ndarray:
    return np.delete(samples.spectra / samples.spectra[:, [LEVEL_BAND]], LEVEL_BAND, axis=1)


def long_flight(folder: Path) -> Path:
    """A short labelled flight, repeated."""
    simulation = survey("beach", 1, seconds=40)
    write_flight(folder, simulation)
    repeats = LONG_LINES // simulation.lines
    for name in (FRAMES, STAMPS):
        content = (folder / name).read_bytes()
        with (folder / name).open("ab") as file:
            file.writelines([content] * (repeats - 1))
    labels = folder / "lines.labels.png"
    Image.fromarray(np.tile(Image.open(labels), (repeats, 1))).save(labels)
    return folder


def page(flight: Path) -> Iterator[Figure]:
    command = [Path(sys.executable).with_name("wrackline"), "label", flight, "--no-browser"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[OFFLINE])
        tab = browser.new_page(viewport=LAPTOP)
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                tab.goto(server.stdout.readline().split()[-1])
                tab.locator("#map .leaflet-tile-loaded").first.wait_for(state="attached")
                tab.locator("#map img:not(.leaflet-tile-loaded)").first.wait_for(state="detached")
                seconds = time.perf_counter() - start
            finally:
                server.terminate()
        browser.close()
    yield Figure(f"label, {LONG_LINES:,} lines: from the command to the drawn page", seconds, "s", at_most=3)


def memory(flight: Path, folder: Path) -> Iterator[Figure]:
    """The copies share their lines on disk, but `train` reads each as a flight of its own."""
    copies = [shutil.copytree(flight, folder / f"copy-{n}", copy_function=os.link) for n in range(LARGE_CUBES)]
    cost = run_command(["train", *copies, "--out", folder / "model.npz"])
    what = f"train on {LARGE_CUBES} flights of {(flight / FRAMES).stat().st_size / 1e9:.1f} GB"
    yield Figure(what, cost.seconds, "s")
    yield Figure(f"{what}, peak memory", cost.peak_mb, "MB", at_most=1000)
