import numpy as np
import pytest

from wrackline.models import load_model
from wrackline.spectra.quality import MIN_SIGNAL_TO_NOISE, signal_to_noise, usable_pixels


def noisy(spectrum, ratio):
    return (spectrum[:, None] + np.random.default_rng(0).normal(0, spectrum.mean() / ratio, (60, 500))).astype("f")


@pytest.mark.parametrize("unit", [1e-6, 1, 65_000])
def test_the_gate_parts_clean_from_noisy_in_any_unit(unit):
    assert np.median(signal_to_noise(noisy(np.full(60, unit), 50))) == pytest.approx(50, rel=0.15)
    assert usable_pixels(noisy(np.full(60, unit), 3 * MIN_SIGNAL_TO_NOISE)).all()
    assert usable_pixels(noisy(np.full(60, unit), MIN_SIGNAL_TO_NOISE / 4)).mean() < 0.01


def test_deep_polymer_bands_are_not_taken_for_noise():
    assert usable_pixels(np.array(list(load_model().typical_spectra.values())).T ** 4).all()


@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
def test_blank_negative_and_missing_spectra_are_unusable(value):
    assert not usable_pixels(np.full((60, 2), value, np.float32)).any()
