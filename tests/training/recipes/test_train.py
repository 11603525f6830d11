# ruff: noqa: F811 (imported fixtures)
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from tests.cubes import read_classes, write_envi
from tests.training.scenes import (  # noqa: F401
    BANDS,
    PATCHES,
    WAVELENGTHS_NM,
    labelled_cube,
    labelled_cubes,
    quick,
    save_labels,
    scene,
)
from training.recipes import tuning
from training.recipes.recipe import Recipe
from training.recipes.tuning import Trial, best, tune
from wrackline.classes import PET
from wrackline.models import load_model
from wrackline.models.features import NORMALISATIONS


@pytest.fixture(scope="module")
def cubes(tmp_path_factory):
    return labelled_cubes(tmp_path_factory.mktemp("cubes"), 2)


def found_rightly(wrackline, model, tmp_path, *options):
    values, labels = scene(seed=9)
    header = write_envi(tmp_path / "new.hdr", values, WAVELENGTHS_NM)
    wrackline("detect", header, "--model", model, "--out", tmp_path / "found", *options)
    return (read_classes(tmp_path / "found") == np.where(labels < 7, labels, 0)).mean()


def test_the_three_cases():
    labels = np.array([1, 2, 6, 7, 8, 9], np.uint8)
    expected = {"all": [1, 1, 1, -1, -1, -1], "polymer": [1, 0, 0, -1, -1, -1], "only": [1, -1, 0, -1, -1, -1]}
    for case, sides in expected.items():
        recipe = Recipe(case=case)
        assert recipe.sides(labels, recipe.codes(labels))[:, 0].tolist() == sides


def test_the_default_is_machines_on_30_bands_and_a_seed_repeats_it(wrackline, cubes, tmp_path, quick):
    for name, options in {"a": ["--jobs", 1], "b": ["--jobs", 2], "c": ["--seed", 1]}.items():
        wrackline("train", *cubes, "--out", tmp_path / name / "model", *options)
    about = load_model(tmp_path / "a" / "model").describe()
    assert (about["kind"], len(about["bands_nm"]), len(about["polymers"])) == ("svm", 30, 6)
    assert (tmp_path / "a" / "model").read_bytes() == (tmp_path / "b" / "model").read_bytes()
    assert load_model(tmp_path / "c" / "model").digest != about["digest"]


@pytest.mark.parametrize("kind", ["lda", "svm", "mlp"])
def test_each_plain_kind_finds_a_new_cubes_polymers(wrackline, cubes, tmp_path, quick, kind):
    wrackline("train", *cubes, "--plain", "--kind", kind, "--case", "only", "--out", tmp_path / "m.npz")
    assert load_model(tmp_path / "m.npz").describe()["polymers"] == ["PET", "PE"]
    assert found_rightly(wrackline, tmp_path / "m.npz", tmp_path) > 0.99


@pytest.mark.parametrize("normalisation", NORMALISATIONS)
def test_each_normalisation_separates_the_test_set(wrackline, cubes, tmp_path, normalisation):
    wrackline("train", *cubes, "--plain", "--kind", "lda", "--normalisation", normalisation, "--out", tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert model.features.normalisation == normalisation
    assert model.scores["kappa_on_cubes_seen"] > 0.95


def test_only_the_wavelengths_asked_for_are_used(wrackline, cubes, tmp_path):
    wrackline(
        "train", *cubes, "--plain", "--kind", "lda", "--wavelengths", "1200-1220, 1660 nm", "--out", tmp_path / "m"
    )
    assert load_model(tmp_path / "m").features.bands_nm.tolist() == [1200, 1210, 1220, 1660]


def test_the_starters_networks_are_kept_and_read_only_the_bands_allowed(wrackline, cubes, tmp_path, quick):
    wrackline("train", *cubes, "--kind", "mlp", "--wavelengths", "1020-1340,1460-1670", "--out", tmp_path / "m")
    model = load_model(tmp_path / "m")
    assert model.examiner.describe() == load_model().examiner.describe()
    assert model.screen.describe() == load_model("svm").screen.describe()
    assert model.item_features.bands_nm[[0, -1]].tolist() == [1020, 1670]
    assert not model.item_features.contrast[:, [0, 3, -1]].any()
    wrackline("train", *cubes, "--kind", "mlp", "--bands", 12, "--out", tmp_path / "few")
    assert len(load_model(tmp_path / "few").item_features.bands_nm) == 12


@pytest.mark.system
@pytest.mark.parametrize("bands", [[(1150, 90, 0.2)], [(1080, 15, 0.04)]])
def test_a_plastic_that_the_starter_takes_for_a_mineral_is_learnt(wrackline, tmp_path, monkeypatch, bands):
    monkeypatch.setitem(BANDS, PET, bands)
    wrackline("train", *labelled_cubes(tmp_path / "cubes"), "--out", tmp_path / "model.npz")
    assert found_rightly(wrackline, "mlp", tmp_path) < 0.96
    assert found_rightly(wrackline, tmp_path / "model.npz", tmp_path, "--overwrite") > 0.995


def test_the_search_scores_as_scikit_learns_cross_validation(monkeypatch):
    monkeypatch.setattr(tuning, "GAMMAS", (0.5,))
    monkeypatch.setattr(tuning, "BOX_CONSTRAINTS", (3.0,))
    rng = np.random.default_rng(0)
    features, folds = rng.normal(size=(300, 2)), rng.integers(3, size=300)
    side = np.where(np.hypot(*features.T) + rng.normal(0, 0.3, 300) > 1, 1, -1)
    kappas = cross_val_score(
        SVC(C=3, gamma=0.25), features, side, cv=PredefinedSplit(folds), scoring=make_scorer(cohen_kappa_score)
    )
    assert tune(features, side[:, None], folds).kappa == pytest.approx(kappas.mean())


def test_at_equal_score_fewer_support_vectors_win():
    trials = [Trial(1, 1, 0.900, 500), Trial(2, 1, 0.898, 200), Trial(3, 1, 0.85, 50)]
    assert best(trials) == trials[1]


def test_one_class_only_is_refused(wrackline, tmp_path):
    header = labelled_cube(tmp_path / "sand.hdr", classes=())
    said = wrackline("train", header, "--out", tmp_path / "m", fails=True)
    assert "sand.hdr: only one class (background)" in said
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("classes", "options", "cause"),
    [
        ((7, 8), ["--plain"], "beach: the labels (white, non-plastic, background) make only one class"),
        ((1,), ["--normalisation", "white"], "beach.hdr has no usable pixels labelled white"),
        ((1,), ["--kind", "forest"], "no kind of model 'forest'"),
        ((1,), ["--wavelengths", "400-700"], "give ranges in nm"),
    ],
)
def test_what_cannot_be_trained_says_why(wrackline, tmp_path, classes, options, cause):
    header = labelled_cube(tmp_path / "beach.hdr", classes=classes)
    assert cause in wrackline("train", header, *options, "--out", tmp_path / "m", fails=True)


def test_missing_and_empty_labels_are_named(wrackline, tmp_path):
    header = write_envi(tmp_path / "a.hdr", scene()[0], WAVELENGTHS_NM)
    assert "a.hdr has no labels (a.labels.png)" in wrackline("train", header, "--out", tmp_path / "m", fails=True)
    save_labels(header, scene()[1] * 0)
    assert "a.hdr has no labelled pixel" in wrackline("train", header, "--out", tmp_path / "m", fails=True)


def test_nothing_is_overwritten_unasked_and_an_input_never(wrackline, cubes, tmp_path):
    (tmp_path / "m").write_text("precious")
    assert "--overwrite" in wrackline("train", *cubes, "--out", tmp_path / "m", fails=True)
    assert "an input" in wrackline("train", *cubes, "--out", cubes[0], "--overwrite", fails=True)
    assert (tmp_path / "m").read_text() == "precious"


@pytest.mark.parametrize("options", [[], ["--plain"], ["--no-starter"], ["--kind", "lda", "--plain"]])
def test_a_cube_of_one_short_line_trains(wrackline, tmp_path, quick, options):
    values, labels = scene()
    save_labels(write_envi(tmp_path / "a.hdr", values[5:6, :, :8], WAVELENGTHS_NM), labels[5:6, :8])
    wrackline("train", tmp_path / "a.hdr", *options, "--out", tmp_path / "m")
    assert load_model(tmp_path / "m").scores["kappa_on_cubes_seen"] == 1


@pytest.mark.system
def test_plastic_left_in_a_roughly_drawn_background_is_not_unlearnt(wrackline, tmp_path):
    header = labelled_cube(tmp_path / "a.hdr")
    labels = scene()[1]
    labels[21:28, 8:20], labels[:20], labels[32:] = 9, 0, 0
    save_labels(header, labels)
    wrackline("train", header, "--kind", "mlp", "--out", tmp_path / "m.npz")
    assert found_rightly(wrackline, tmp_path / "m.npz", tmp_path) > 0.99


@pytest.mark.system
def test_a_polymer_absent_from_the_site_is_still_found(wrackline, tmp_path):
    wrackline("train", labelled_cube(tmp_path / "a.hdr", classes=(1, 8)), "--out", tmp_path / "m.npz")
    assert found_rightly(wrackline, tmp_path / "m.npz", tmp_path) > 0.99
    assert (read_classes(tmp_path / "found")[PATCHES[2]] == 2).all()
