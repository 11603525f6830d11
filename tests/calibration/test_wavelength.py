import numpy as np
import pytest

from calibration.spectral.arc import solve_arc
from calibration.spectral.sun import solve_sun
from calibration.spectral.wavelength import calibrate_wavelength
from simulator.scenes.light import arc_lamp, halogen, sun
from simulator.scenes.sites import white_tile
from tests.calibration.bench import capture, flat_fielded, tile_with_plastics, wavelength_error_nm
from wrackline.errors import UnsuitableInputError
from wrackline.formats.cubes import open_cube


@pytest.mark.parametrize(
    ("seed", "scene", "source", "limit_nm"),
    [
        (0, white_tile(arc_lamp("argon", 0.7)), "argon lamp", 0.5),
        (1, white_tile(arc_lamp("neon", 0.5)), "neon lamp", 0.5),
        (0, white_tile(sun(air=0.6)), "sunlight", 2),
        (1, tile_with_plastics(), "sunlight with PET and PE", 2),
    ],
)
def test_every_pixel_gets_its_wavelength_in_either_direction(seed, scene, source, limit_nm):
    sensor, profile = flat_fielded(seed)
    outcome = calibrate_wavelength(capture(scene, sensor), profile)
    assert outcome.passed and outcome.figures["source"] == source
    assert wavelength_error_nm(outcome.profile, sensor) < limit_nm
    assert outcome.profile.fwhm_nm == pytest.approx(sensor.fwhm_nm, abs=0.5)


@pytest.mark.parametrize(
    ("light", "range_nm", "cause"),
    [
        (arc_lamp("mercury", 0.7), None, "not those of argon or neon"),
        (halogen(), None, "neither lines nor sunlight"),
        (arc_lamp("argon", 5), None, "saturates"),
        (arc_lamp("argon", 0.7), (1100, 1600), "not those of argon or neon"),
        (sun(), (1100, 1900), "spans 1100-1900 nm"),
    ],
)
def test_the_wrong_light_or_range_is_refused(light, range_nm, cause):
    sensor, profile = flat_fielded(0)
    with pytest.raises(UnsuitableInputError, match=cause):
        calibrate_wavelength(capture(white_tile(light), sensor, frames=4), profile, range_nm)


def test_a_real_arc(shared_data):
    table = np.fromfile(shared_data / "light" / "magellan_fire_long.fits", ">f8", 2 * 2040, offset=5760)
    published_angstroms, flux = table.reshape(-1, 2)[880:1590].astype(float).T
    published_nm, pixels = published_angstroms / 10, np.arange(len(flux))
    solution = solve_arc(flux, (1050, 1750))
    assert solution.source == "argon and neon lamp"

    def line_error_pixels(wavelengths_nm, line_nm):
        """From the line's listed wavelength to the midpoint of its flanks."""
        listed = np.interp(line_nm, wavelengths_nm, pixels)
        near = abs(pixels - listed) < 8
        above_half = ((flux[near] - flux[near].min()) / np.ptp(flux[near])).clip(0.25, 0.75) - 0.25
        return np.average(pixels[near], weights=above_half) - listed

    # Where a line stands alone, the flux itself tells which solution is right.
    errors = [line_error_pixels(solution.wavelengths_nm, line_nm) for line_nm in (1391.44, 1409.75, 1694.52)]
    assert np.abs(errors).max() < 0.5
    assert line_error_pixels(published_nm, 1409.75) > 1
    apart = ((solution.wavelengths_nm - published_nm) / np.gradient(published_nm))[abs(published_nm - 1400) < 300]
    assert np.sqrt(np.mean(apart**2)) < 1.3  # as documented; the goal of 0.5 is missed


def test_real_sunlight_on_a_hillside(shared_data):
    cube = open_cube(shared_data / "cubes" / "ang20160910t185702_2rdn_img.hdr")
    inside = (cube.wavelengths_nm > 890) & (cube.wavelengths_nm < 1710)
    solution = solve_sun(cube.mean_frame().mean(axis=1)[inside][::-1], (930, 1660))
    assert np.abs(solution.wavelengths_nm[::-1] - cube.wavelengths_nm[inside]).max() < 1
