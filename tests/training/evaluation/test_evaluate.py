# ruff: noqa: F811 (imported fixtures)
import json
import re

import numpy as np
import pytest

from tests.cubes import read_classes, write_envi
from tests.training.scenes import WAVELENGTHS_NM, labelled_cube, labelled_cubes, quick, reflectance, save_labels, scene  # noqa: F401
from tests.training.sites import COMMON_BANDS, seven_sites
from training.evaluation import evaluate as evaluation
from training.evaluation.evaluate import evaluate
from training.recipes import jobs
from training.recipes.recipe import Recipe
from training.recipes.train import train

PLAIN_LDA = Recipe(kind="lda", augment=False, starter=False)


@pytest.fixture(autouse=True)
def no_plots(request, monkeypatch):
    """Drawing is most of the time, and only some tests read the report."""
    if "report" not in request.node.name:
        monkeypatch.setattr(evaluation, "render", lambda scores, panels: "")


def digests(scores, model=0):
    return [result.model_digest for result in scores.models[model].results]


def test_the_report_and_scores_of_the_default(wrackline, tmp_path, quick):
    cubes = [labelled_cube(tmp_path / "<b>$a$.hdr", 1), labelled_cube(tmp_path / "b.hdr", 2, classes=(1, 8))]
    said = wrackline("evaluate", *cubes, "--out", tmp_path / "out")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["report.html", "scores.json"]
    scores = json.loads((tmp_path / "out" / "scores.json").read_text())
    assert [model["role"] for model in scores["models"]] == ["new", "starter", "baseline"]
    results = scores["models"][0]["results"]
    assert scores["mean_kappa"] == pytest.approx(np.mean([result["pixels"]["kappa"] for result in results]))
    assert scores["starter_mean_kappa"] == scores["models"][1]["mean_kappa"] > 0.95
    assert results[1]["pixels"]["polymers"]["PE"]["kappa"] is None
    assert scores["models"][1]["items"]["found"] == scores["models"][1]["items"]["labelled"] == 3
    assert results[0]["line_ms"] > 0
    assert all(name in said for name in ("new SVM", "starter", "paper's plain LDA"))
    report = (tmp_path / "out" / "report.html").read_text()
    assert "N/A" in report
    assert "&lt;b&gt;$a$" in report
    assert "<b>$a$" not in report
    assert re.findall(r'(?:src|href)="(\w+):', report) == ["data"] * (2 + 2 * 5)
    assert "--overwrite" in wrackline("evaluate", *cubes, "--out", tmp_path / "out", fails=True)


def test_nothing_of_the_held_out_cube_reaches_its_fold(tmp_path, quick):
    cubes = labelled_cubes(tmp_path)
    recipes = [Recipe(), Recipe(augment=False, starter=False)]
    before = evaluate(cubes, tmp_path / "before", recipes)
    values, labels = scene(seed=7, classes=(1, 8))
    write_envi(cubes[0], values[::-1] ** 2, WAVELENGTHS_NM)
    save_labels(cubes[0], np.where(labels == 1, 4, labels).astype(np.uint8))
    after = evaluate(cubes, tmp_path / "after", recipes)
    for model in (0, 1, 3):
        assert np.equal(digests(before, model), digests(after, model)).tolist() == [True, False, False]


def test_shuffled_labels_score_near_zero(tmp_path, quick):
    cubes = labelled_cubes(tmp_path)
    for seed, header in enumerate(cubes):
        labels = scene(seed)[1]
        save_labels(header, np.random.default_rng(seed).permutation(labels.ravel()).reshape(labels.shape))
    for model in evaluate(cubes, tmp_path / "out", [Recipe(), Recipe(augment=False, starter=False)]).models:
        assert abs(model.mean_kappa) < 0.05
        assert abs(model.mean_test_set_kappa) < 0.05


def test_a_folds_model_is_the_one_that_train_makes_and_is_scored_as_detect_finds(wrackline, tmp_path):
    cubes = labelled_cubes(tmp_path)
    result = evaluate(cubes, tmp_path / "out", [PLAIN_LDA]).models[0].results[0]
    model, _ = train(cubes[1:], tmp_path / "m.npz", PLAIN_LDA)
    assert result.model_digest == model.digest
    wrackline("detect", cubes[0], "--model", tmp_path / "m.npz", "--out", tmp_path / "found")
    found = np.bincount(read_classes(tmp_path / "found").ravel(), minlength=7)
    assert np.sum(result.pixels.confusion, axis=0).tolist() == found.tolist()


def test_cubes_of_one_site_are_held_out_together(tmp_path):
    cubes = [labelled_cube(tmp_path / f"{seed}.hdr", seed, site=site) for seed, site in enumerate("aab")]
    scores = evaluate(cubes, tmp_path / "out", [PLAIN_LDA])
    assert digests(scores)[0] == digests(scores)[1] == train(cubes[2:], tmp_path / "m", PLAIN_LDA)[0].digest
    assert scores.method == "Leave one site out"
    assert "All cubes show one site" in evaluate(cubes[:2], tmp_path / "one", [PLAIN_LDA]).notes[0]


def test_a_single_cube_cannot_be_left_out_but_scores_given_models(wrackline, tmp_path):
    cube = labelled_cube(tmp_path / "beach.hdr")
    assert "beach.hdr is a single cube" in wrackline("evaluate", cube, "--out", tmp_path / "out", fails=True)
    assert not (tmp_path / "out").exists()
    train([cube], tmp_path / "mine.npz", PLAIN_LDA)
    said = wrackline("evaluate", cube, "--model", tmp_path / "mine.npz", "--model", "lda", "--out", tmp_path / "out")
    scores = json.loads((tmp_path / "out" / "scores.json").read_text())
    assert [model["name"] for model in scores["models"]] == ["mine", "lda", "starter"]
    assert scores["mean_kappa"] == scores["models"][0]["mean_kappa"]
    assert "mine was trained on beach" in said


def test_white_normalisation_names_the_cube_without_white(wrackline, tmp_path):
    cubes = labelled_cubes(tmp_path, 2)
    options = ["--plain", "--kind", "lda", "--normalisation", "white"]
    wrackline("evaluate", *cubes, *options, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out" / "scores.json").read_text())["mean_kappa"] > 0.95
    cubes.append(labelled_cube(tmp_path / "late.hdr", classes=(1,)))
    said = wrackline("evaluate", *cubes, *options, "--out", tmp_path / "more", fails=True)
    assert "late.hdr has no usable pixels labelled white" in said


def test_cubes_that_each_hold_one_side_get_a_kappa_together(tmp_path):
    cubes = labelled_cubes(tmp_path, 4)
    for seed, header in enumerate(cubes):
        labels = scene(seed)[1]
        save_labels(header, labels * ((labels < 7) == seed % 2))
    scores = evaluate(cubes, tmp_path / "out", [PLAIN_LDA])
    assert [result.pixels.kappa for result in scores.models[0].results] == [None] * 4
    assert scores.mean_kappa > 0.9


def test_a_library_is_split_by_object(tmp_path, monkeypatch):
    rng, names = np.random.default_rng(0), {1: "PET", 2: "PE", 9: "background"}
    lines = [",".join(["object,label", *map(str, WAVELENGTHS_NM)])]
    for number in np.tile(range(15), 3):
        code = list(names)[number % 3]
        values = reflectance(code) * rng.normal(1, 0.003, len(WAVELENGTHS_NM))
        lines.append(",".join([f"thing {number}", names[code], *map(str, values)]))
    (tmp_path / "library.csv").write_text("\n".join(lines))
    seen, fit = [], jobs.fit
    monkeypatch.setattr(jobs, "fit", lambda samples, recipe: seen.append(samples.objects) or fit(samples, recipe))
    scores = evaluate([tmp_path / "library.csv"], tmp_path / "out", [PLAIN_LDA])
    assert {(len(objects), len(set(objects))) for objects in seen} == {(36, 12)}
    assert np.sum(scores.models[0].pooled.confusion) == 45
    assert scores.mean_kappa > 0.9


def test_an_interrupted_run_resumes_without_fitting_anything_twice(tmp_path, monkeypatch):
    cubes, fitted, fit = labelled_cubes(tmp_path), [], jobs.fit
    whole = evaluate(cubes, tmp_path / "whole", [PLAIN_LDA])
    monkeypatch.setattr(jobs, "fit", lambda samples, recipe: fitted.append(recipe) or fit(samples, recipe))

    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(cubes, tmp_path / "out", [PLAIN_LDA], jobs=1, progress=interrupt)
    assert not (tmp_path / "out" / "scores.json").exists()
    assert digests(evaluate(cubes, tmp_path / "out", [PLAIN_LDA], jobs=1)) == digests(whole)
    assert len(fitted) == 6

    with pytest.raises(KeyboardInterrupt):
        evaluate(cubes, tmp_path / "stale", [PLAIN_LDA], jobs=1, progress=interrupt)
    labelled_cube(cubes[0], seed=5)
    resumed = evaluate(cubes, tmp_path / "stale", [PLAIN_LDA])
    assert np.equal(digests(resumed), digests(whole)).tolist() == [True, False, False]


def test_the_study_and_its_report(wrackline, tmp_path, quick):
    cubes = [*labelled_cubes(tmp_path, 2), labelled_cube(tmp_path / "greenhouse.hdr", 2, classes=(2,))]
    wrackline("evaluate", *cubes, "--study", "--plain", "--kind", "lda", "--pixels", 20, "--out", tmp_path / "out")
    study = json.loads((tmp_path / "out" / "scores.json").read_text())["study"]
    lda, svm, normalisations, left_out, seen = study["tables"]
    cases = ["All", "PET", "PET only", "PE", "PE only"]
    assert lda["columns"] == svm["columns"] == left_out["columns"] == seen["columns"] == cases
    assert list(svm["rows"]) == ["10", "15", "20", "25", "30", "35", "40", "50", "60"]
    assert normalisations["columns"] == ["raw", "level", "white", "white-level", "continuum"]
    assert list(normalisations["rows"]) == ["cube0", "cube1", "mean"]
    assert seen["rows"]["greenhouse"] == [1, None, None, 1, 1]
    assert min(left_out["rows"]["mean"]) > 0.9
    assert [len(bands) for bands in study["ranked_bands_nm"].values()] == [30] * 5
    report = (tmp_path / "out" / "report.html").read_text()
    assert all(title in report for title in [*(f"Table {n}." for n in range(1, 6)), "Figure 5.", "Figure 9."])


@pytest.mark.system
def test_seven_sites_with_real_spectra(wrackline, shared_data, tmp_path):
    wrackline("evaluate", *seven_sites(shared_data, tmp_path), "--wavelengths", COMMON_BANDS, "--out", tmp_path / "out")
    new, _, paper = json.loads((tmp_path / "out" / "scores.json").read_text())["models"]
    assert len(new["results"]) == 7
    assert new["mean_kappa"] >= 0.88
    assert new["mean_kappa"] > paper["mean_kappa"]
