"""The simulator's forward geometry and the detector's share no code, so each checks the other."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulator.scenes.items import Item
from simulator.scenes.materials import material
from simulator.scenes.optics import Pinhole
from simulator.scenes.pictures import RgbView
from simulator.scenes.routes import Route, straight
from simulator.scenes.scene import Scene
from simulator.scenes.sensor import Sensor
from simulator.simulation import Simulation
from wrackline.geometry.earth import to_geodetic
from wrackline.geometry.footprints import footprints_from_poses, ground_points, swath_position

tilts = st.floats(-15, 15)


@given(st.floats(-80, 80), st.floats(-180, 180), tilts, tilts, st.floats(0, 360), st.tuples(tilts, tilts, tilts))
def test_both_put_a_pixel_in_the_same_place(lat_deg, lon_deg, roll_deg, pitch_deg, yaw_deg, boresight_deg):
    optics = Pinhole(25, boresight_deg, (0.2, -0.1, 0.3))
    route = replace(straight(heading_deg=30), attitude_log=np.array([[0, roll_deg, pitch_deg, yaw_deg]]))
    simulation = Simulation(Scene(lat_deg=lat_deg, lon_deg=lon_deg), route, Sensor(optics, delay_s=0.05))
    times_s, slit = np.array([7.0]), simulation.sensor.lit_samples
    footprints = footprints_from_poses(simulation.poses(times_s + 0.05), simulation.profile.mount)
    lat, lon, _ = to_geodetic(ground_points(footprints, swath_position(np.arange(*slit) + 0.5, slit)))
    assert (
        np.abs(np.subtract(simulation.scene.to_north_east(lat, lon), simulation.ground_places(times_s))).max() < 0.002
    )


def test_rolling_to_starboard_looks_to_port():
    route = Route(attitude_log=np.array([[0, 10, 0, 90]]))  # heading east, so port is north
    north_m, east_m = Simulation(Scene(), route).ground_places(np.zeros(1))
    assert north_m[0, 119:121].mean() == pytest.approx(10 * np.tan(np.radians(10)), abs=1e-3)
    assert north_m[0, 0] > north_m[0, -1] and np.abs(east_m).max() < 1e-9


def test_the_true_alignment_finds_an_item_in_the_picture():
    scene = Scene(items=(Item(material("PE").painted((0, 0, 255)), 0, 0.9, 0.1, 0.1),))
    simulation = Simulation(scene, Route(wobble_deg=0), rgb=RgbView(Pinhole(35, (2, -3, 70))))
    picture = simulation.picture(0)
    rows, columns = np.nonzero((picture[..., 0] > 200) & (picture[..., 2] < 100))
    expected = simulation.profile.rgb.locate(0.9 / (10 * simulation.sensor.optics.half_width), picture.shape)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(expected, abs=1.5)
