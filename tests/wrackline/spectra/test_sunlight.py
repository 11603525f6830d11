import numpy as np
import pytest

from tests.cubes import real_frames
from wrackline.formats.cubes import open_cube
from wrackline.lines import nominal_stamps
from wrackline.spectra.frontend import Frontend
from wrackline.spectra.profile import SensorProfile
from wrackline.spectra.sunlight import estimate_shift, sunlit_dark_level


@pytest.fixture(scope="module")
def hillside(shared_data):
    cube = open_cube(shared_data / "cubes" / "ang20160910t185702_2rdn_img")
    return cube.wavelengths_nm, cube.read(0, cube.lines)


@pytest.mark.parametrize("shift_nm", [-15, -6.3, 0, 2.5, 15])
def test_a_shift_in_real_radiance_is_recovered(hillside, shift_nm):
    true_nm, frames = hillside
    assert estimate_shift(true_nm - shift_nm, frames.mean(axis=(0, 2))).nm == pytest.approx(shift_nm, abs=0.5)


def test_lamp_light_and_reflectance_give_no_shift(shared_data):
    frames, wavelengths_nm = real_frames(shared_data)
    assert [estimate_shift(wavelengths_nm, frame.mean(axis=1) - 3400) for frame in frames] == [None] * 6
    reflectance = open_cube(shared_data / "cubes" / "emit20250324t221005_jpl_unmix_ex")
    # Its blanked water bands are left in: they look like the air's.
    assert estimate_shift(reflectance.wavelengths_nm, reflectance.mean_frame().mean(axis=1)) is None


def test_sunlit_counts_show_their_dark_level(hillside):
    wavelengths_nm, frames = hillside
    signal = np.hstack(frames) * 2000
    one_percent = float(signal[np.searchsorted(wavelengths_nm, 1030)].mean()) / 100
    assert sunlit_dark_level(wavelengths_nm + 9, signal + 11_500) == pytest.approx(11_500, abs=one_percent)


def test_the_correction_is_the_same_for_any_block_size(hillside):
    true_nm, frames = hillside
    frames = np.concatenate([np.zeros_like(frames[:3]), frames])
    stamps = nominal_stamps(range(len(frames)))
    whole, by_line, right = (Frontend(SensorProfile(samples=30, wavelengths_nm=true_nm + off)) for off in (12, 12, 0))
    spectra = whole(frames, stamps)
    lines = [by_line(frames[line : line + 1], stamps[line : line + 1]) for line in range(len(frames))]
    np.testing.assert_array_equal(np.concatenate(lines), spectra)
    np.testing.assert_allclose(spectra[4:], right(frames, stamps)[4:], rtol=0.05)
    assert whole.applied_shift_nm == pytest.approx(-12, abs=0.5) and right.applied_shift_nm == 0
