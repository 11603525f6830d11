from dataclasses import replace

import numpy as np
import pytest

from calibration.captures import read_captures
from calibration.frames.dark import calibrate_dark
from calibration.frames.flat import calibrate_flat
from calibration.frames.focus import judge_focus
from calibration.frames.pixels import along_slit, dark_noise, odd_response
from simulator.scenes.items import Item
from simulator.scenes.light import halogen, sun
from simulator.scenes.materials import material
from simulator.scenes.sensor import Sensor
from simulator.scenes.sites import capped_lens, white_tile
from tests.calibration.bench import STRIPES, capture, darks, flat_fielded, still
from wrackline.errors import UnsuitableInputError
from wrackline.formats.cubes import open_cube
from wrackline.spectra.corrector import Corrector


@pytest.mark.parametrize("seed", [0, 1])
def test_the_slit_and_the_bad_pixels_are_found(seed):
    sensor, profile = flat_fielded(seed)
    assert (profile.shape, profile.transposed, profile.lit_samples) == ((320, 256), True, sensor.lit_samples)
    assert profile.bad_pixels[sensor.bad_pixels].mean() >= 0.99
    assert (profile.bad_pixels & ~sensor.bad_pixels).sum() <= 5


def test_the_dark_level_holds_at_another_exposure_and_temperature():
    sensor, profile = flat_fielded(0)
    warm = capture(capped_lens(), replace(sensor, temperature_c=21), 7000).fitted_to(profile)
    assert np.abs(warm.signal(profile)[~sensor.bad_pixels]).mean() < 0.03 * (warm.mean - profile.dark).mean()
    assert dark_noise(profile) == pytest.approx(sensor.read_noise_dn, rel=0.1)


@pytest.mark.parametrize("light", [sun(air=1.3), halogen()])
def test_the_flat_field_holds_nothing_of_the_light(light):
    sensor, profile = flat_fielded(0)
    flat = calibrate_flat(capture(white_tile(light), sensor), profile).profile.flat
    used = ((sensor.wavelengths_nm > 980) & (sensor.wavelengths_nm < 1330)) | (abs(sensor.wavelengths_nm - 1580) < 90)
    evened = np.where(sensor.bad_pixels, np.nan, flat * sensor.response)[used, slice(*sensor.lit_samples)]
    # With smile, dividing by each band's mean would leave errors of over 10% at the edges of the sun's bands.
    assert np.nanquantile(np.abs(evened / np.nanmedian(evened) - 1), 0.999) < 0.02


@pytest.mark.parametrize("scene", [white_tile(), white_tile(halogen(0.03)), white_tile(sun(30))])
@pytest.mark.parametrize("exposures_us", [(4000,), (1000, 10000)])
def test_a_lens_cap_left_off_is_refused(scene, exposures_us):
    with pytest.raises(UnsuitableInputError, match="put the lens cap on"):
        calibrate_dark([capture(scene, Sensor.faulty(), each, frames=4) for each in exposures_us])


def test_one_dark_exposure_says_so():
    outcome = calibrate_dark(darks(Sensor.faulty())[1:2])
    assert outcome.passed and outcome.profile.dark_per_us is None
    assert "one exposure only" in outcome.summary


def test_a_sensor_full_of_defects_fails():
    assert "of the pixels are bad" in calibrate_dark(darks(Sensor(bad_share=0.08))).problems[0]


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        (white_tile(sun(2)), "saturates"),
        (capped_lens(), "take the lens cap off"),
        (replace(white_tile(), items=(Item(material("sand"), 0, 1.5, 2, 1.5),)), "must fill the view"),
        (replace(white_tile(), items=(Item(material("black"), 0, 0, 2, 0.4),)), "no shadow"),
    ],
)
def test_a_poor_tile_is_refused(scene, cause):
    sensor, profile = flat_fielded(0)
    with pytest.raises(UnsuitableInputError, match=cause):
        calibrate_flat(capture(scene, sensor, frames=4), profile)


@pytest.mark.parametrize("calibrated", [False, True])
def test_focus_follows_the_blur(calibrated):
    sensor, profile = flat_fielded(0)
    outcomes = [
        judge_focus(capture(STRIPES, replace(sensor, defocus_samples=blur), frames=1), profile if calibrated else None)
        for blur in (0, 1.5, 3)
    ]
    assert [outcome.passed for outcome in outcomes] == [True, False, False]
    assert outcomes[2].figures["edge_samples"] == pytest.approx(3 * np.sqrt(2 * np.pi), rel=0.15)
    with pytest.raises(UnsuitableInputError, match="no edge"):
        judge_focus(capture(white_tile(), sensor, frames=1), profile if calibrated else None)


def test_real_frames_give_bad_pixels(shared_data):
    folder = shared_data / "raw-frames"
    (dark,), (lit,) = (read_captures(folder / f"emit20220305t00{time}_subset_raw") for time in (2444, 2601))
    profile = calibrate_dark([dark]).profile
    with pytest.raises(UnsuitableInputError, match="lens cap"):
        calibrate_dark([lit])
    signal = lit.signal(profile)
    found = (profile.bad_pixels | odd_response(signal, dark_noise(profile)))[1:]  # band 0 is not image data
    published = open_cube(folder / "EMIT_BadElements_20220307").read(0, 328)[1:, 0] < 0
    well_lit = along_slit(signal)[1:] > 30 * dark_noise(profile)
    for area, counts in ((True, (240, 1006, 154)), (well_lit, (127, 266, 98))):
        masks = (found, published, found & published)
        assert [(mask & area).sum() for mask in masks] == pytest.approx(counts, rel=0.05)


def test_an_even_sensor_shows_slight_defects_but_dust_is_none():
    signal = np.linspace(5000, 30_000, 100)[:, None] * np.random.default_rng(0).normal(1, 0.003, (100, 80))
    signal[:, 20] *= 0.85
    signal[[30, 60], [50, 20]] *= 0.92
    assert np.argwhere(odd_response(signal, 10)).tolist() == [[30, 50], [60, 20]]


def test_fourteen_bits_scaled_to_sixteen_are_seen_to_saturate():
    sensor, profile = flat_fielded(0)
    frames = still(white_tile(sun(2)), sensor).frames(range(1)) & 0xFFFC
    assert frames.max() == 65532
    assert np.isnan(Corrector(profile.replace(wavelengths_nm=sensor.wavelengths_nm))(frames)).all()
