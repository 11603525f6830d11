"""Inference: the promises that the pipeline relies on."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC, PE, PET, POLYMER_CODES, PP, UNUSABLE
from wrackline.models import STARTERS, load_model
from wrackline.models.decisions import Decision
from wrackline.models.features import CONTINUUM_NM, NORMALISATIONS, normalise
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND


@pytest.fixture(scope="module", params=STARTERS)
def model(request):
    return load_model(request.param)


@pytest.fixture(scope="module")
def block():
    """Plastics from plain to invisible, so that many pixels lie near the threshold."""
    rng = np.random.default_rng(0)
    typical = np.array(list(load_model().typical_spectra.values()))
    spectra = typical[rng.integers(6, size=(11, 237))] ** (rng.random((11, 237, 1)) ** 3)
    return np.ascontiguousarray((spectra + rng.normal(0, 0.004, spectra.shape)).transpose(0, 2, 1), np.float32)


def everywhere(block):
    return np.ones_like(block[:, 0], bool)


def test_a_line_is_scored_alike_to_the_bit_in_any_block(model, block):
    whole = model.scorer(model.features(block))
    for line in (0, 5, 10):
        np.testing.assert_array_equal(model.scorer(model.features(block[line : line + 1]))[0], whole[line])
    lines = [model.classify(line[None], everywhere(line[None]))[0] for line in block]
    np.testing.assert_array_equal(lines, model.classify(block, everywhere(block)))


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_the_unit_changes_no_class(model, block, scale):
    classes = model.classify(block, everywhere(block))
    assert 0.2 < (classes != NO_PLASTIC).mean() < 0.9
    np.testing.assert_array_equal(model.classify(block * np.float32(scale), everywhere(block)), classes)


@pytest.mark.filterwarnings("error")
def test_spoilt_pixels_are_unusable_and_do_not_touch_their_neighbours(model, block):
    spoilt, usable = block.copy(), everywhere(block)
    spoilt[:, :, 3], spoilt[:, :, 9], spoilt[:, 7, 20], spoilt[4] = np.nan, 0, np.inf, np.nan
    usable[:, [3, 9, 20]] = usable[4] = False
    expected = np.where(usable, model.classify(block, everywhere(block)), UNUSABLE)
    np.testing.assert_array_equal(model.classify(spoilt, usable), expected)
    assert model.judge(np.full(60, np.nan), 10) == (NO_PLASTIC, 0)


def test_more_sensitivity_only_adds_pixels(model, block):
    low, middle, high = (model.classify(block, everywhere(block), level) != NO_PLASTIC for level in (0, 0.5, 1))
    assert (low <= middle).all() and (middle <= high).all() and low.sum() < middle.sum() < high.sum()


@pytest.mark.parametrize("polymer", ["PET", "PE", "PVC", "PP", "PS"])
def test_the_default_names_a_typical_item_and_rejects_a_grey_one(polymer):
    model = load_model()
    verdict = model.judge(model.typical_spectra[polymer], 50)
    assert verdict.code == POLYMER_CODES[polymer] and 0.9 < verdict.confidence <= 1
    assert model.judge(np.ones(60), 50).code == NO_PLASTIC


def test_a_small_item_needs_more_evidence_and_sensitivity_lowers_the_bar():
    decision, scores, codes = Decision(chance_log_odds=10), [2.0, -50.0], [PET, PE]
    assert decision.verdict(scores, codes, 10, 0.5) == (PET, pytest.approx(1 / (1 + np.exp(-1))))
    assert decision.verdict(scores, codes, 2, 0.5).code == NO_PLASTIC
    assert decision.verdict(scores, codes, 2, 1.0) == (PET, pytest.approx(1 / (1 + np.exp(3))))


def test_a_polymer_is_not_forced_on_a_plastic_that_fits_several():
    assert Decision().verdict([9.0, 9.1, 9.0], [PET, PE, PP], 100, 0.5).code == OTHER_PLASTIC


def test_the_five_normalisations(block):
    values = {name: normalise(block, name) for name in NORMALISATIONS}
    np.testing.assert_array_equal(values["raw"], block)
    np.testing.assert_array_equal(values["level"], block / block[:, [LEVEL_BAND]])
    np.testing.assert_allclose(values["continuum"][:, np.isin(GOOD_NM, CONTINUUM_NM)], 1, rtol=1e-6)
    model = load_model()
    needs_white = [replace(model, features=replace(model.features, normalisation=name)).needs_white for name in values]
    assert needs_white == [False, False, True, True, False]


def test_loading_a_model_imports_no_training_library():
    script = (
        "import sys, wrackline.models as m; m.load_model(); print({'sklearn', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_trace_of_a_bright_item_on_dark_ground_is_stray_light():
    model = load_model()
    bands = model.typical_spectra["PP"]
    bright, trace, shaded = 100 * bands, 2 * bands**0.2, 12 * bands

    def classes(*pixels):
        line = np.array(pixels, np.float32).T[None]
        return model.classify(line, np.ones((1, len(pixels)), bool))[0].tolist()

    assert classes(trace) == [PP]
    assert classes(bright, trace, shaded) == [PP, 0, PP]
    assert classes(bright, 20 * trace) == [PP, PP]  # as faint, but too bright for stray light to explain it
