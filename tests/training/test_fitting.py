"""Our inference and mRMR against the libraries that they replace, and the fitting that is our own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.svm import SVC

from training.augmentation.synthesis import synthesise
from training.fitting.calibration import calibrate
from training.fitting.machines import fit_discriminants, fit_machines
from training.fitting.mrmr import discretise, mrmr
from training.fitting.networks import chances, fit_network
from training.fitting.preprocessing import feature_rows, standardised
from training.fitting.reduced import fit_reduced_machines
from training.starters.memory import starter_memory
from wrackline.models import Model, load_model, save_model
from wrackline.spectra.bands import LEVEL_BAND

POLYMERS = (1, 2, 3, 4, 5)


@pytest.fixture(scope="module")
def spectra():
    made = synthesise(starter_memory(), 2000)
    return made.spectra, made.codes


@pytest.fixture(scope="module")
def rings():
    """Two nested rings in noise, which no straight line parts."""
    rows = np.random.default_rng(0).normal(size=(3000, 2)).astype(np.float32)
    radius = np.hypot(*rows.T)
    return rows, np.column_stack([radius < 0.7, (radius >= 0.7) & (radius < 1.4)])


def test_a_saved_svm_model_makes_scikit_learns_decisions(spectra, tmp_path):
    values, codes = spectra
    features = standardised(values, "level", range(1, 60, 2))  # these hold the constant band at 1030 nm
    rows, sides = feature_rows(features, values), np.where(codes[:700, None] == POLYMERS, 1, -1)
    save_model(Model("five", features, fit_machines(rows[:700], sides, 100, 0.2), POLYMERS), tmp_path / "five.npz")
    model = load_model(tmp_path / "five.npz")

    expected = np.array([SVC(C=100, gamma=0.2).fit(rows[:700], side).decision_function(rows) for side in sides.T])
    np.testing.assert_allclose(model.scorer(rows.T), expected, atol=5e-3)
    strongest = np.where(expected.max(axis=0) > 0, expected.argmax(axis=0) + 1, 0)
    clear = np.abs(expected).min(axis=0) > 5e-3
    assert clear.mean() > 0.98 and (strongest > 0).mean() > 0.1
    np.testing.assert_array_equal(model.predict(values)[clear], strongest[clear])


def test_discriminants_are_scikit_learns_and_skip_rows_that_do_not_count(spectra):
    values, codes = spectra
    rows = feature_rows(standardised(values, "level", range(1, 60, 2)), values)
    side = np.select([codes == 2, codes == 0], [1, -1])
    varying = np.delete(rows, LEVEL_BAND // 2, axis=1)
    expected = LinearDiscriminantAnalysis().fit(varying[side != 0], side[side != 0]).decision_function(varying)
    np.testing.assert_allclose(fit_discriminants(rows, side[:, None])(rows.T)[0], expected, atol=0.05, rtol=0.01)


@pytest.mark.parametrize("criterion", ["MID", "MIQ"])
@pytest.mark.parametrize("most_classes", [2, 7])
def test_mrmr_chooses_in_pymrmrs_order(spectra, criterion, most_classes):
    pymrmr = pytest.importorskip("pymrmr")
    levels, labels = discretise(spectra[0][:400, ::2]), spectra[1][:400].clip(max=most_classes - 1)
    table = pd.DataFrame({"class": labels.astype(int), **{str(band): column for band, column in enumerate(levels.T)}})
    assert mrmr(levels, labels, 15, criterion) == [int(band) for band in pymrmr.mRMR(table, criterion, 15)]


def test_mrmr_refuses_values_that_are_not_discrete(spectra):
    with pytest.raises(ValueError, match="discretise"):
        mrmr(*spectra, 5)


def test_a_network_learns_curved_borders_and_repeats_with_its_seed(rings):
    rows, targets = rings
    network, again = (fit_network(rows, targets, (32, 16), 500) for _ in range(2))
    assert ((chances(network(rows.T).T) > 0.5) == targets).mean() > 0.97
    np.testing.assert_array_equal(network.weights[0], again.weights[0])


def test_reduced_machines_learn_curved_borders_with_few_vectors(rings):
    rows, targets = rings
    machines = fit_reduced_machines(rows, targets, 10, 1.0, vectors=40)
    assert len(machines.vectors) == 40 and ((chances(50 * machines(rows.T).T) > 0.5) == targets).mean() > 0.98


def test_calibration_recovers_the_odds_and_holds_the_false_share():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-2, 3, (20_000, 2))
    cumulative = chances(log_odds).cumsum(axis=1)
    targets = (rng.random((len(log_odds), 1)) > cumulative).sum(axis=1)[:, None] == [0, 1]
    decision = calibrate(log_odds / 5, log_odds / 5, targets, 0.005, 0.01)
    assert decision.gain == pytest.approx(5, rel=0.05)
    passed = logsumexp(decision.gain * log_odds / 5 + decision.offset, axis=1) > decision.item_log_odds
    assert passed[~targets.any(axis=1)].mean() == pytest.approx(0.005, rel=0.1)
