from dataclasses import replace

import numpy as np
import pytest
import rasterio

from payload.stitching.pictures import Pictures
from payload.stitching.placing.strips import place_by_pictures
from simulator.scenes.grounds import Ground, Shore
from simulator.scenes.materials import material
from simulator.scenes.routes import lawnmower, straight
from simulator.scenes.scene import Item, Scene
from simulator.scenes.sites import make_scene
from simulator.simulation import Simulation
from tests.payload.stitching.maps import read, summary, unnavigated_flight
from wrackline.classes import PE, PET
from wrackline.formats.flights.layout import PICTURES
from wrackline.formats.recordings import Recording
from wrackline.workers import Workers

SAND, WATER = Ground(material("sand")), Ground(material("water"), roughness=0)


def drift(folder, route, picture_rate_hz=2):
    """The worst error of a line's middle, as a share of the distance flown, once the start is laid on the truth."""
    simulation = Simulation(make_scene("beach", 1), route, line_rate_hz=2.5)
    recording = Recording(unnavigated_flight(folder, simulation, picture_rate_hz=picture_rate_hz))
    swaths = place_by_pictures(recording, Pictures(recording.flight, recording.profile.rgb), 10, Workers(2))
    assert len(swaths) >= simulation.lines - 2 and len(swaths.notes) == 1
    times_s = swaths.lines / 2.5
    (x, y), (north, east) = swaths.points(slice(None), np.linspace(-1, 1, 240)), simulation.ground_places(times_s)
    ours, true = (points - points[:3].mean() for points in (x + 1j * y, east + 1j * north))
    turn = np.exp(1j * np.angle((true[:3] * ours[:3].conj()).sum()))
    distance_m = np.linalg.norm(np.diff(route.at(times_s).position_m, axis=0), axis=1).sum()
    share = np.abs((ours * turn - true).mean(axis=1)).max() / distance_m
    print(f"drift of {share:.2%} over {distance_m:.0f} m")
    return share


def test_drift_with_turns_is_under_2_percent(tmp_path):
    assert drift(tmp_path / "flight", lawnmower(3, 15, 3, 2.0)) < 0.02


@pytest.mark.system
def test_a_camera_that_hangs_askew_does_not_bend_the_strip(tmp_path):
    route, times_s = straight(60, 2.0), np.arange(0, 61, 0.05)
    askew = np.column_stack([times_s, route.at(times_s).attitude_deg + np.array([-4, -6, 20])])
    assert drift(tmp_path / "flight", replace(route, attitude_log=askew)) < 0.02


@pytest.mark.system
def test_drift_with_a_real_attitude_log_is_under_2_percent(shared_data, tmp_path):
    log = np.loadtxt(shared_data / "navigation" / "quadcopter-attitude.csv", delimiter=",", skiprows=1)
    assert drift(tmp_path / "flight", replace(straight(40, 1.0), attitude_log=log), picture_rate_hz=8) < 0.02


def test_open_water_ends_a_strip_and_the_next_shore_starts_one(wrackline, tmp_path):
    items = Item(material("PET"), 2, -1, 0.6, 0.6), Item(material("PE"), 19, 1, 0.6, 0.6)
    scene = Scene(Shore(SAND, Shore(WATER, SAND, 16), 5), items)
    flight = unnavigated_flight(tmp_path / "flight", Simulation(scene, straight(11, 2.0)))
    printed = wrackline("stitch", flight, "--out", tmp_path)
    assert "could not be registered at lines" in printed and "local coordinates" in printed
    assert summary(tmp_path)["placed_by"] == "rgb" and 50 < summary(tmp_path)["placed_lines"] < 100
    for name in ("cube.tif", "rgb.tif"):
        with rasterio.open(tmp_path / name) as dataset:
            assert dataset.crs is None and dataset.res == (0.015, 0.015)
    classes = read(tmp_path / "classes.tif")
    used = np.flatnonzero(np.diff(read(tmp_path / "coverage.tif").any(axis=0), prepend=False, append=False))
    (first_left, _), (second_left, _) = used.reshape(-1, 2)
    assert (np.nonzero(classes == PET)[1].mean() - first_left) * 0.015 == pytest.approx(0.8, abs=0.4)  # to port
    assert (np.nonzero(classes == PE)[1].mean() - second_left) * 0.015 == pytest.approx(2.8, abs=0.4)
    assert "2 items" in wrackline("detect", tmp_path / "cube.tif", "--out", tmp_path / "found")


def test_nothing_but_water_is_refused(wrackline, tmp_path):
    flight = unnavigated_flight(tmp_path / "flight", Simulation(Scene(WATER), straight(2)))
    assert "no RGB pictures could be registered" in wrackline("stitch", flight, "--out", tmp_path / "map", fails=True)


def test_a_damaged_picture_costs_only_its_own_lines(wrackline, tmp_path):
    flight = unnavigated_flight(tmp_path / "flight", Simulation(Scene(SAND), straight(4)))
    with (flight / PICTURES).open("r+b") as file:
        file.write(bytes(2000))
    assert "at lines 0-6" in wrackline("stitch", flight, "--out", tmp_path, "--height-m", 20)
    assert summary(tmp_path)["pixel_m"] == 0.03 and read(tmp_path / "rgb.tif").any()
