import os
from dataclasses import replace

import pytest

from payload.upkeep import deploy, fitness
from wrackline.formats.archives import write_archive
from wrackline.models import load_model, model_path, save_model
from wrackline.spectra.profile import save_profile


@pytest.fixture(autouse=True)
def _fast_board(monkeypatch):
    monkeypatch.setattr(fitness, "measure_lines_per_s", lambda *_: 500)


@pytest.fixture
def run(wrackline, state):
    return lambda *arguments, fails=False: wrackline("deploy", *arguments, "--state", state.path, fails=fails)


def contents(state):
    return {path.name: path.read_bytes() for path in state.path.iterdir() if path.is_file()}


def test_models_are_installed_and_rolled_back_and_forth(run, state):
    assert "no earlier model" in run("--roll-back", "model", fails=True)
    assert "Installed the model" in run("lda")
    assert "default starter" in run("--roll-back", "model")
    assert not state.model.exists()
    assert "model lda" in run("--roll-back", "model")
    run(model_path("svm"))
    assert "already installed" in run("SVM")
    assert state.model.read_bytes() == model_path("svm").read_bytes()
    run("--roll-back", "model")
    assert state.model.read_bytes() == model_path("lda").read_bytes()


def test_a_profile_is_told_from_a_model_by_its_content(run, state, profile, profile_file, tmp_path):
    save_profile(profile.replace(fwhm_nm=9), tmp_path / "model.npz")
    with state.held():
        printed = run(tmp_path / "model.npz")
    assert "Installed the profile" in printed
    assert "systemctl restart wrackline" in printed
    assert state.load_profile().fwhm_nm == 9
    run("--roll-back", "profile")
    assert state.profile.read_bytes() == profile_file.read_bytes()


def test_the_first_profile_cannot_be_rolled_back_to_none(run, state, profile_file):
    state.profile.unlink()
    run("lda")
    run(profile_file)
    assert "no earlier profile" in run("--roll-back", "profile", fails=True)
    assert state.profile.exists()


def test_what_could_not_fly_is_refused_and_nothing_changes(run, state, profile, tmp_path, monkeypatch):
    run("lda")
    save_profile(profile.replace(white=None), state.profile)
    before, model = contents(state), load_model("lda")
    (tmp_path / "cut.npz").write_bytes(model_path().read_bytes()[:-100])
    (tmp_path / "empty.npz").touch()
    save_profile(profile.replace(mount=None), tmp_path / "unmounted.npz")
    save_model(replace(model, features=replace(model.features, normalisation="white")), tmp_path / "white.npz")
    write_archive(tmp_path / "future.npz", "profile", 99, {}, {})
    for name, words in {
        "cut.npz": "is damaged or is not a model or profile",
        "empty.npz": "is damaged",
        "absent.npz": "is neither a file nor a starter",
        "unmounted.npz": "is not installed. The sensor profile has no field of view",
        "white.npz": "is not installed. The model lda needs a white reference",
        "future.npz": "has format version 99",
    }.items():
        assert f"{tmp_path / name} {words}" in run(tmp_path / name, fails=True)
    monkeypatch.setattr(fitness, "measure_lines_per_s", lambda *_: 10)
    assert "0.8 times the line rate" in run("svm", fails=True)
    assert contents(state) == before


@pytest.mark.parametrize("renames_before_cut", [0, 1])
def test_a_power_cut_leaves_a_whole_model(run, state, monkeypatch, renames_before_cut):
    run("lda")
    real, allowed = os.replace, iter(range(renames_before_cut))

    def cut(source, target):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        real(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", cut)
        deploy.deploy(deploy.read_source("svm"), state, "svm")
    assert load_model(state.model).name == "lda"


def test_a_damaged_earlier_model_is_not_brought_back(run, state):
    state.model.write_bytes(b"damaged")
    run("lda")
    assert "damaged" in run("--roll-back", "model", fails=True)
    assert load_model(state.model).name == "lda"


@pytest.mark.usefixtures("ssh")
def test_over_ssh(run, state, tmp_path):
    state.profile.unlink()  # so that no speed is measured
    (source := tmp_path / "-my model; $(x).npz").write_bytes(model_path("lda").read_bytes())
    assert "Installed the model" in run(source, "--board", "pilot@board")
    assert state.model.read_bytes() == source.read_bytes()
    source.write_bytes(b"not a model")
    assert "board: -my model; $(x).npz is damaged" in run(source, "--board", "board", fails=True)
    assert "Could not resolve hostname" in run("lda", "--board", "elsewhere", fails=True)
    assert "not of the form USER@HOST" in run("lda", "--board=-oBatchMode", fails=True)
