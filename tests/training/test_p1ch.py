import subprocess
import sys

import numpy as np
import pytest
import torch

from training.augmentation.synthesis import synthesise
from training.fitting import distillation
from training.fitting.p1ch import Net, fit_p1ch, learning_rate
from training.fitting.preprocessing import feature_rows, score_rows
from training.library import read_library
from training.starters.memory import starter_memory
from wrackline.models import load_model


@pytest.mark.parametrize("features", [1, 30, 61])
def test_numpy_inference_equals_pytorch(features):
    net, rows = Net(features, 5, seed=0), torch.randn(300, features, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        net(3 * rows + 1)  # moves the batch statistics off their defaults
        logits = net.eval()(rows).numpy()
    np.testing.assert_allclose(net.exported()(rows.numpy().T).T, logits[:, 1:] - logits[:, :1], atol=1e-5)


def test_the_rate_warms_up_then_anneals():
    assert [learning_rate(epoch) for epoch in (1, 10, 30, 50)] == pytest.approx([1e-4, 1e-3, 5.5e-4, 1e-4])


def test_the_best_checkpoint_is_kept_and_the_seed_decides_all():
    rows = np.random.default_rng(0).normal(size=(200, 4)).astype(np.float32)
    checked = np.arange(200) < 50
    # The checked rows say the opposite of the rest, so learning only makes them worse.
    targets = ((rows[:, :1] > 0) != checked[:, None]).astype(np.float32)
    (first, epoch), (second, _) = (fit_p1ch(rows, targets, checked, epochs=15) for _ in range(2))
    assert epoch < 15 and ((first(rows.T).T > 0) == targets)[checked].mean() > 0.35
    np.testing.assert_array_equal(first(rows.T), second(rows.T))


@pytest.mark.system
def test_a_trained_p1ch_and_its_student_run_without_pytorch(shared_data, wrackline, tmp_path):
    library, slow, fast = shared_data / "spectra/train/usgs.csv", tmp_path / "slow.npz", tmp_path / "fast.npz"
    wrackline("train", library, "--kind", "p1ch", "--plain", "--out", slow)
    wrackline("train", library, "--distil", slow, "--plain", "--out", fast)
    rows = read_library(library)
    said = load_model(slow).predict(rows.on_bands())
    assert (said == np.where(rows.labels > 6, 0, rows.labels)).mean() > 0.92 and len(np.unique(said)) > 2
    assert (load_model(fast).predict(rows.on_bands()) == said).mean() > 0.98
    script = "import sys; sys.modules['torch'] = None; from wrackline.cli import main; main()"
    cube = shared_data / "cubes/plastic-frames.hdr"
    subprocess.run([sys.executable, "-c", script, "detect", cube, "--model", slow, "--out", tmp_path / "d"], check=True)


def test_any_model_can_be_distilled(shared_data, monkeypatch):
    monkeypatch.setattr(distillation, "STEPS", 600)
    monkeypatch.setattr(distillation, "BLENDED_ROWS", 5000)
    spectra = read_library(shared_data / "spectra/validate/plastic-scanner.csv").on_bands()
    teacher = load_model("svm")
    student = distillation.distil(teacher, spectra[::2])
    assert student.scorer.kind == "mlp" and student.features.contrast is None
    assert (student.predict(spectra[1::2]) == teacher.predict(spectra[1::2])).mean() > 0.9


def test_a_pupil_learns_its_teachers_use_of_surroundings(monkeypatch):
    monkeypatch.setattr(distillation, "STEPS", 1500)
    monkeypatch.setattr(distillation, "BLENDED_ROWS", 2000)
    made, teacher = synthesise(starter_memory(), 14_000), load_model()
    student = distillation.distil(teacher, made.spectra[2000:], surroundings=made.surroundings[2000:])
    rows = feature_rows(teacher.features, made.spectra[:2000], made.surroundings[:2000])
    taught, said = (
        score_rows(each.scorer, rows).max(axis=1) > each.decision.item_threshold for each in (teacher, student)
    )
    assert student.features.contrast is not None and (said == taught).mean() > 0.9
