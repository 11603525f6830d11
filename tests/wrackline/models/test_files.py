import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.archives import read_archive, write_archive
from wrackline.models import DEFAULT_STARTER, STARTERS, load_model, model_path, save_model
from wrackline.models.decisions import Decision
from wrackline.models.files import MODEL_VERSION


def rewritten(path, starter, metadata=(), arrays=()):
    """A starter's file with some entries replaced, or removed by None."""
    old_metadata, old_arrays = read_archive(model_path(starter), "model", MODEL_VERSION)
    kept = {name: array for name, array in (old_arrays | dict(arrays)).items() if array is not None}
    write_archive(path, "model", MODEL_VERSION, old_metadata | dict(metadata), kept)
    return path


@pytest.mark.parametrize("name", STARTERS)
def test_a_saved_model_is_the_same_model(name, tmp_path):
    model = load_model(name)
    save_model(model, tmp_path / "copy.npz")
    assert json.loads(json.dumps(load_model(tmp_path / "copy.npz").describe())) == model.describe()
    assert model.describe()["kind"] == name


def test_the_digest_follows_what_the_model_computes():
    model = load_model()
    assert model.name == DEFAULT_STARTER
    assert replace(model, name="mine").digest == model.digest != replace(model, decision=Decision()).digest


def test_an_unknown_name_lists_the_starters():
    with pytest.raises(UnsuitableInputError, match=r"smv is neither .*lda, svm, mlp"):
        load_model("smv")


@pytest.mark.parametrize(
    ("starter", "metadata", "arrays", "cause"),
    [
        ("mlp", {"kind": "forest"}, {}, "its kind is 'forest'"),
        ("mlp", {"kind": "svm"}, {}, "lacks the array 'vectors'"),
        ("mlp", {"polymers": ["PET", "PE"]}, {}, "do not fit its features and polymers"),
        ("mlp", {"polymers": ["wood"]}, {}, "'wood' is not a known polymer"),
        ("mlp", {"normalisation": "z"}, {}, "normalisation"),
        ("mlp", {"decision": {"gain": 0}}, {}, "decision.gain"),
        ("mlp", {"wavelengths_nm": [500.0]}, {}, "standard bands"),
        ("mlp", {}, {"scorer.biases0": np.full(128, np.nan)}, "scorer.biases0 holds a value that is not a finite"),
        ("mlp", {}, {"scorer.biases0": np.zeros(1)}, "weights and biases do not match"),
        ("mlp", {}, {"examiner.weights1": None}, "lacks the array 'weights1'"),
        ("lda", {}, {"features.weights": np.zeros((60, 59))}, "do not fit the 60 bands"),
        ("lda", {}, {"features.contrast": np.zeros((60, 59))}, "contrast does not fit the 60 bands"),
        ("svm", {}, {"scorer.vectors": np.zeros((3, 3))}, "support vectors and coefficients do not match"),
    ],
)
def test_damage_gets_one_sentence(starter, metadata, arrays, cause, tmp_path):
    with pytest.raises(FormatError, match=rf"^\S+hurt.npz is a damaged model \(.*{cause}.*\)\.$"):
        load_model(rewritten(tmp_path / "hurt.npz", starter, metadata, arrays))


@given(st.sampled_from(STARTERS), st.integers(0, 99), st.lists(st.integers(0, 7), max_size=3), st.sampled_from("fi?"))
def test_any_wrong_array_is_refused_or_still_runs(tmp_path_factory, starter, which, shape, dtype):
    names = list(load_model(starter).arrays())
    path = tmp_path_factory.getbasetemp() / "odd.npz"
    rewritten(path, starter, arrays={names[which % len(names)]: np.ones(shape, dtype)})
    with suppress(FormatError):
        assert load_model(path).predict(np.ones((3, 60))).shape == (3,)
