"""A fit that was kept is used again only for the very same job."""

from dataclasses import fields, replace

import numpy as np
import pytest

from tests.training.scenes import labelled_cubes
from training.recipes import jobs
from training.recipes.jobs import Job
from training.recipes.recipe import Recipe
from training.sampling.inputs import read_inputs
from training.sampling.samples import Samples
from wrackline.models import load_model


@pytest.fixture(scope="module")
def cubes(tmp_path_factory):
    return labelled_cubes(tmp_path_factory.mktemp("cubes"), 1)


def file_name(samples):
    return Job(samples, slice(None), Recipe()).file_name()


def test_inputs_that_are_read_again_give_the_same_name(cubes):
    assert file_name(read_inputs(cubes).samples()) == file_name(read_inputs(cubes).samples())


@pytest.mark.parametrize("column", [column.name for column in fields(Samples)])
def test_a_change_in_any_column_is_fitted_again(cubes, column):
    samples = read_inputs(cubes).samples()
    values = getattr(samples, column).copy()
    values[0] = "x" if values.dtype.kind == "U" else ~np.nan_to_num(values[0]).astype(bool)
    assert file_name(replace(samples, **{column: values})) != file_name(samples)


@pytest.mark.parametrize("changed", ["mlp", "svm"])
def test_a_change_in_a_starter_that_training_inherits_from_is_fitted_again(cubes, monkeypatch, changed):
    samples = read_inputs(cubes).samples()
    before = file_name(samples)
    monkeypatch.setattr(jobs, "load_model", lambda name: load_model("lda" if name == changed else name))
    assert file_name(samples) != before
