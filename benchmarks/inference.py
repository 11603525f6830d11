"""The same five RBF SVMs on 240-pixel lines: wrackline against scikit-learn, ONNX Runtime and scikit-learn-intelex."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import onnxruntime
import sklearnex.svm
from skl2onnx import to_onnx
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, race
from training.augmentation.synthesis import synthesise
from training.fitting.machines import from_scikit_learn
from training.fitting.preprocessing import feature_rows, standardised
from training.starters.memory import starter_memory
from wrackline.models import STARTERS, load_model

SAMPLES, BLOCK_LINES = 240, 32
TRAINING_ROWS = 2600  # gives about 3,200 support vectors in all
POLYMERS = range(1, 6)
SETTINGS = {"C": 10.0, "gamma": 0.1}
GOALS = {"scikit-learn": (25, None), "ONNX Runtime": (10, None), "scikit-learn-intelex": (2, 2)}  # line, block


def onnx_runner(machine: SVC, example: np.ndarray) -> Callable[[np.ndarray], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(to_onnx(machine, example).SerializeToString(), options)
    return lambda rows: session.run(None, {"X": rows})


def run_peer(runners: list[Callable[[np.ndarray], object]], batches: np.ndarray) -> list[object]:
    return [run(batch) for batch in batches for run in runners]


def figures() -> Iterator[Figure]:
    made = synthesise(starter_memory(), TRAINING_ROWS + BLOCK_LINES * SAMPLES)
    spectra, codes = made.spectra, made.codes
    rows = feature_rows(standardised(spectra, "level", range(0, 60, 2)), spectra)
    known, pixels = rows[:TRAINING_ROWS], rows[TRAINING_ROWS:]
    sides = [codes[:TRAINING_ROWS] == code for code in POLYMERS]
    machines = [SVC(**SETTINGS).fit(known, side.astype(int)) for side in sides]
    peers = {
        "scikit-learn": [machine.decision_function for machine in machines],
        "ONNX Runtime": [onnx_runner(machine, known[:1]) for machine in machines],
        # It can only run what it has fitted itself, so it solves the same problems again.
        "scikit-learn-intelex": [
            sklearnex.svm.SVC(**SETTINGS, n_jobs=1).fit(known, side.astype(int)).decision_function for side in sides
        ],
    }
    ours = from_scikit_learn(machines)
    lines = pixels.reshape(BLOCK_LINES, SAMPLES, -1)
    block = np.ascontiguousarray(lines.transpose(0, 2, 1))  # each contestant gets the layout that it likes
    expected = np.array([machine.decision_function(pixels) > 0 for machine in machines])
    yield Figure("Support vectors in the five machines", ours.describe()["support_vectors"], "")
    yield Figure(
        "Decisions equal to scikit-learn's", 100 * ((np.hstack(ours(block)) > 0) == expected).mean(), "%", 99.99
    )

    cases = {
        "single lines": (lambda: [ours(line) for line in block], lines),
        f"{BLOCK_LINES}-line blocks": (lambda: ours(block), pixels[None]),
    }
    with threadpool_limits(1):
        for index, (case, (our_job, batches)) in enumerate(cases.items()):
            jobs = {name: partial(run_peer, runners, batches) for name, runners in peers.items()}
            seconds = race({"wrackline": our_job, **jobs}, rounds=3)
            yield Figure(f"Five SVMs, {case}", 1000 * seconds["wrackline"] / BLOCK_LINES, "ms/line")
            for name, goals in GOALS.items():
                yield Figure(
                    f"Five SVMs, {case}, against {name}", seconds[name] / seconds["wrackline"], "x", goals[index]
                )

        block = np.ascontiguousarray(spectra[TRAINING_ROWS:].reshape(BLOCK_LINES, SAMPLES, -1).transpose(0, 2, 1))
        usable = np.ones((BLOCK_LINES, SAMPLES), bool)
        around = np.nanmean(made.surroundings, axis=0)  # as in flight; a model does less work without any
        starters = {name: partial(load_model(name).classify, block, usable, surroundings=around) for name in STARTERS}
        for name, seconds in race(starters).items():
            yield Figure(f"Starter {name}, spectra to classes", 1000 * seconds / BLOCK_LINES, "ms/line")
