"""`detect` from raw 240 x 300 frames to alerts, against the paper's recipe in plain numpy and scikit-learn."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, race, run_command, scratch_folder
from simulator.recorder import write_cube
from simulator.simulation import survey
from simulator.truth import true_labels
from wrackline.formats.cubes import open_cube
from wrackline.formats.cubes.headers import bil_header
from wrackline.formats.recordings import ReadOptions
from wrackline.models import DEFAULT_STARTER, load_model
from wrackline.results.detect import detect
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND, resampling_matrix

LINES = 1500
BASELINE_LINES = 100  # it is slow enough to time on fewer, and has no fixed cost to spread
BANDS, SAMPLES = slice(20, 320), slice(8, 248)
DARK = 11_500
BASELINE_SUPPORT_VECTORS = 3200


class Baseline:
    """Resampling as one matrix product, division by the 1030 nm level, five SVMs on 30 bands, a median, labelling."""

    def __init__(self, frames: np.ndarray, labels: np.ndarray, wavelengths_nm: np.ndarray) -> None:
        self.weights = resampling_matrix(wavelengths_nm)
        features, labels = self.features(frames), labels.ravel()
        random = np.random.default_rng(0)
        rows = np.concatenate([random.choice(np.flatnonzero(labels == code), 500) for code in np.unique(labels)])
        # Simulated pixels separate too easily; wrong labels give the machines the size that field data does.
        for wrong_share in np.arange(0, 0.5, 0.01):
            noisy = np.where(random.random(len(rows)) < wrong_share, random.permutation(labels[rows]), labels[rows])
            self.machines = [SVC(C=10).fit(features[rows], noisy == code) for code in range(1, 6)]
            self.support_vectors = sum(len(machine.support_) for machine in self.machines)
            if self.support_vectors >= 0.95 * BASELINE_SUPPORT_VECTORS:
                break

    def features(self, frames: np.ndarray) -> np.ndarray:
        spectra = (self.weights @ (frames - float(DARK))).transpose(0, 2, 1).reshape(-1, len(GOOD_NM))
        return spectra[:, ::2] / spectra[:, [LEVEL_BAND]]

    def __call__(self, header: Path) -> list:
        frames = open_cube(header).read(0, BASELINE_LINES)
        features = self.features(frames)
        scores = np.array([machine.decision_function(features) for machine in self.machines])
        plastic = ndimage.median_filter((scores.max(axis=0) > 0).reshape(len(frames), -1), 3)
        items, count = ndimage.label(plastic)
        return ndimage.center_of_mass(plastic, items, range(1, count + 1))


def write_repeated(header: Path, frames: np.ndarray, wavelengths_nm: np.ndarray, nav: np.ndarray, times: int) -> Path:
    """The same strip flown again and again, further north each time."""
    header.write_text(bil_header(len(frames) * times, frames.shape[1:], frames.dtype, wavelengths_nm))
    with header.with_suffix(".bil").open("wb") as data, header.with_suffix(".csv").open("w") as table:
        table.write("time,lat,lon,height,roll,pitch,yaw\n")
        for turn in range(times):
            data.write(frames.data)
            np.savetxt(table, nav + turn * (nav[-1] - nav[0]) * [1, 1, 1, 0, 0, 0, 0], "%.9f", ",")
    return header


def bare_products(frames: np.ndarray, wavelengths_nm: np.ndarray) -> None:
    """Only the matrix products of the default model: dense resampling, features and layers, a line at a time."""
    arrays = load_model().arrays()
    matrices = ("features.weights", "features.contrast", "scorer.weights")
    layers = [array for name, array in arrays.items() if name.startswith(matrices)]
    layers.insert(0, resampling_matrix(wavelengths_nm).astype(np.float32))
    inputs = [np.ones((layer.shape[1], frames.shape[2]), np.float32) for layer in layers]
    for _ in frames:
        for layer, values in zip(layers, inputs, strict=True):
            layer @ values


def figures() -> Iterator[Figure]:
    simulation = survey("beach", seed=3, seconds=LINES / 12.5)
    wavelengths_nm = simulation.sensor.wavelengths_nm[BANDS]
    with scratch_folder(needed_gb=3) as folder:
        frames = open_cube(write_cube(folder / "whole.hdr", simulation)).read(0, LINES)[:, BANDS, SAMPLES].copy()
        nav = np.loadtxt(folder / "whole.nav.csv", delimiter=",", skiprows=1)
        header = write_repeated(folder / "short.hdr", frames, wavelengths_nm, nav, 1)
        baseline = Baseline(frames[:500], true_labels(simulation, range(500))[:, SAMPLES], wavelengths_nm)
        options = ReadOptions(dark=DARK, nav=header.with_suffix(".csv"), fov_deg=20.4, ground_m=48)
        ours = partial(detect, header, folder / "out", options=options, overwrite=True)
        models = ("svm", "mlp", "lda")
        with threadpool_limits(1):
            jobs = {name: partial(ours, model=name, threads=1) for name in models}
            jobs |= {"all cores": ours, "products": partial(bare_products, frames, wavelengths_nm)}
            seconds = race(jobs | {"baseline": partial(baseline, header)}, rounds=3)
        baseline_ms = 1000 * seconds["baseline"] / BASELINE_LINES
        yield Figure(f"baseline, {baseline.support_vectors} support vectors", baseline_ms, "ms/line")
        for name in models:
            line_ms = 1000 * seconds[name] / LINES
            goal = 50 if name == DEFAULT_STARTER else 25
            yield Figure(f"detect() with {name}, one thread, files included", line_ms, "ms/line")
            yield Figure("  against the baseline", baseline_ms / line_ms, "x", at_least=goal)
        yield Figure("detect() with the default, all cores", 1000 * seconds["all cores"] / LINES, "ms/line")
        limit = seconds[DEFAULT_STARTER] / seconds["products"]
        yield Figure("default, one thread, over its bare matrix products", limit, "x", at_most=2)

        for cube in (header, write_repeated(folder / "long.hdr", frames, wavelengths_nm, nav, 10)):
            place = ["--nav", cube.with_suffix(".csv"), "--fov-deg", 20.4, "--ground-m", 48]
            cost = run_command(["detect", cube, "--out", folder / cube.stem, "--model", "svm", "--dark", DARK, *place])
            what = f"wrackline detect --model svm, {open_cube(cube).lines} lines"
            yield Figure(what, cost.seconds, "s")
            yield Figure("  peak memory", cost.peak_mb, "MB", at_most=400)
