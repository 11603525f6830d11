"""Exposure, crops and colours, in the running loop."""

from dataclasses import replace

import numpy as np
import pytest

from payload.onboard.imaging.exposure import AutoExposure, longest_exposure_us
from payload.onboard.imaging.metering import Reading
from payload.settings import ExposureSettings, Settings
from simulator.scenes.grounds import Ground
from simulator.scenes.items import Item
from simulator.scenes.light import sun
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from tests.payload.onboard.bench import STATED_GROUND, Bench, all_stamps, crates
from wrackline.colours import COLOUR_NAMES
from wrackline.crops.colours import colour_name, item_colour
from wrackline.formats.flights.jpegs import decode_jpeg

WATER = Ground(material("water"))
WHITE_PE = replace(material("PE"), reflectance=material("PE").reflectance * 0.95 / material("PE").reflectance.max())


def brightest(flight):
    return np.array([flight.cube.read(line, line + 1).max() for line in range(flight.cube.lines)])


def test_a_white_bottle_after_a_minute_of_water_does_not_saturate(tmp_path):
    scene = Scene(WATER, (Item(WHITE_PE, 12.1, 0.3, 0.4, 0.1),))
    simulation = Simulation(scene, straight(63, 0.2), line_rate_hz=4, exposure_us=500)
    bench = Bench(tmp_path, simulation).fly()
    assert all_stamps(bench.flight)["exposure_us"][3:].min() > 4000  # as long as is safe, for the water's sake
    assert 45000 < brightest(bench.flight).max() < 65535
    assert [alert.polymer for alert in bench.found] == ["PE"]


@pytest.mark.parametrize("longest_us", [None, 12000])
def test_crossing_from_water_to_sand(tmp_path, longest_us):
    """With a limit set three times too long, the sand itself must bring the exposure down."""
    sand = Item(material("sand"), 12, 0, 20, 20)
    scene = Scene(WATER, (sand, Item(WHITE_PE, 3, 0.3, 0.4, 0.1)))
    settings = STATED_GROUND.model_copy(update={"exposure": ExposureSettings(longest_us=longest_us)})
    bench = Bench(tmp_path, Simulation(scene, straight(4)), settings).fly()
    assert (brightest(bench.flight) == 65535).sum() <= (4 if longest_us else 0)
    assert [alert.polymer for alert in bench.found] == ["PE"]


def test_a_sun_brighter_than_at_calibration_shortens_the_exposure(tmp_path):
    scene = Scene(items=(Item(WHITE_PE, 1.5, 0.3, 0.4, 0.1),), light=sun(1.8))
    bench = Bench(tmp_path, Simulation(scene, straight(2))).fly()
    assert brightest(bench.flight)[3:].max() < 65535
    assert len(bench.found) == 1


def test_a_fixed_exposure_stays(tmp_path):
    settings = STATED_GROUND.model_copy(update={"exposure": ExposureSettings(automatic=False)})
    bench = Bench(tmp_path, crates(1, exposure_us=700), settings).fly()
    assert set(all_stamps(bench.flight)["exposure_us"]) == {700}


def test_a_glint_is_soon_forgotten():
    control, exposure_us = AutoExposure(4000), 4000
    for line in range(250):
        glint = 5 * exposure_us / 4000 if line < 10 else 0.02
        exposure_us = control.update(Reading(0.01, min(glint, 1), 0), exposure_us, line * 0.08)
        assert line != 9 or exposure_us < 4000 * 0.8 / 5
    assert exposure_us == 4000


def test_a_tile_under_a_lamp_sets_no_limit():
    profile = Simulation().profile
    assert longest_exposure_us(Settings(), profile) == pytest.approx(4400, rel=0.1)
    lamp_lit = profile.replace(white=np.full((1, 1), 2000.0))
    assert longest_exposure_us(Settings(), lamp_lit) == Settings().camera.exposure_us


PAINTS = {
    "clear or white": (235, 235, 230),
    "blue": (40, 90, 200),
    "red": (200, 30, 35),
    "green": (40, 150, 70),
    "yellow": (235, 210, 40),
    "orange": (240, 130, 25),
    "grey or black": (55, 55, 60),
    "purple": (120, 50, 170),
    "pink": (240, 140, 185),
    "brown": (110, 65, 30),
}


def test_every_colour_has_its_name():
    assert sorted(colour_name(np.array(rgb[::-1])) for rgb in PAINTS.values()) == sorted(COLOUR_NAMES)
    assert [colour_name(np.array(rgb[::-1])) for rgb in PAINTS.values()] == list(PAINTS)


@pytest.mark.parametrize("ground", ["sand", "grass", "water"])
def test_each_alert_gets_a_crop_and_a_colour_between_pictures(tmp_path, ground):
    """At 2 m/s the nearest picture is up to a metre from the line."""
    items = [
        Item(material("PE").painted(rgb), -0.9 * (index + 1), (-1) ** index, 0.35, 0.15, 20)
        for index, rgb in enumerate(PAINTS.values())
    ]
    simulation = Simulation(Scene(Ground(material(ground)), tuple(items)), straight(5, 2, heading_deg=180))
    bench = Bench(tmp_path, simulation, rgb=True).fly()
    assert [alert.colour for alert in bench.found] == list(PAINTS)
    flight = bench.flight
    assert np.diff(flight.pictures.index["time_s"]) == pytest.approx(0.5)
    assert flight.pictures.image(0).shape == simulation.picture(0).shape
    crop = decode_jpeg(flight.crop(bench.found[1].id))
    assert colour_name(crop[len(crop) // 2, crop.shape[1] // 2]) == "blue"


def test_a_tarpaulin_that_fills_the_picture_keeps_its_colour(tmp_path):
    scene = Scene(items=(Item(material("PE").painted(PAINTS["blue"]), 0, 0, 30, 30),))
    bench = Bench(tmp_path, Simulation(scene, straight(3)), rgb=True).fly()
    assert [(alert.ended, alert.colour) for alert in bench.radio.alerts] == [(False, "blue"), (True, "blue")]


@pytest.mark.parametrize("ground", ["sand", "grass", "water"])
def test_an_item_that_the_ground_shows_through_is_clear(ground):
    picture = Simulation(Scene(Ground(material(ground)), shadows=True)).picture(0)
    corners = [(row, column) for row in range(0, 200, 40) for column in range(0, 280, 40)]
    colours = [item_colour(picture[row : row + 40, column : column + 40], 0.15) for row, column in corners]
    assert colours.count("clear or white") >= 0.9 * len(colours)


def test_cameras_not_yet_aligned_give_a_wide_crop_and_no_colour(tmp_path):
    simulation = crates(3)
    bench = Bench(tmp_path, simulation, rgb=True, profile=simulation.profile.replace(rgb=None)).fly()
    assert bench.found[0].colour is None
    assert bench.flight.crop(bench.found[0].id)
