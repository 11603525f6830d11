import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wrackline.lines import STAMP_DTYPE, Stamp
from wrackline.spectra.bands import GOOD_NM, STANDARD_NM, resampling_matrix
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.profile import SensorProfile, load_profile, save_profile

CAMERA_NM = np.linspace(1700, 930, 300)


def light(wavelengths_nm):
    return 5000 * (1 - 0.6 * np.exp(-0.5 * ((wavelengths_nm - 1210) / 12) ** 2))


def test_the_papers_bands():
    assert (len(STANDARD_NM), len(GOOD_NM)) == (81, 60)


@given(st.floats(1, 20), st.integers(0, 99))
def test_a_straight_line_survives_any_camera_in_any_order(step_nm, seed):
    source_nm = np.random.default_rng(seed).permutation(np.arange(900, 1750, step_nm))
    np.testing.assert_allclose(resampling_matrix(source_nm) @ (3 * source_nm + 7), 3 * GOOD_NM + 7)


def test_missing_ends_hold_the_last_value():
    source_nm = np.arange(1020.0, 1651, 5)
    np.testing.assert_allclose((resampling_matrix(source_nm) @ source_nm)[[0, -1]], [1020, 1650])


def test_a_profile_undoes_every_fault_of_the_sensor(tmp_path):
    rng = np.random.default_rng(0)
    shape = (300, 64)
    smile_nm = 2 * np.linspace(-1, 1, 64)[None] ** 2
    response, bad = rng.uniform(0.8, 1.2, shape), rng.random(shape) < 0.005
    dark, dark_per_us = rng.normal(11_500, 200, shape), rng.uniform(0.1, 0.2, shape)
    lit = np.abs(np.arange(64) - 31.5) < 22
    # 8 degrees doubles the dark current, and the margins show a further drift of 150.
    frame = light(CAMERA_NM[:, None] + smile_nm) * response * lit + dark + dark_per_us * 4000 * 2 + 150
    frame[bad] = 65535
    frame[200, 20], bad[200, 20] = 65535, False  # true saturation
    profile = SensorProfile(
        samples=64,
        wavelengths_nm=CAMERA_NM,
        lit_samples=(10, 54),
        saturation=65535,
        dark=dark,
        dark_per_us=dark_per_us,
        dark_temperature_c=10,
        bad_pixels=bad,
        flat=1 / response,
        smile_nm=smile_nm,
    )
    save_profile(profile, tmp_path / "profile.npz")
    stamps = np.array([Stamp(0, exposure_us=4000, temperature_c=18)], STAMP_DTYPE)
    (spectra,) = Corrector(load_profile(tmp_path / "profile.npz"))(frame[None].astype(np.uint16), stamps)
    usable = lit & (np.arange(64) != 20)
    assert np.isnan(spectra[:, ~usable]).all()
    for spectrum in spectra.T[usable]:
        assert spectrum == pytest.approx(resampling_matrix(CAMERA_NM) @ light(CAMERA_NM), rel=0.008)
