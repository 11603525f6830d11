import json
import shutil

import numpy as np
import pytest

from calibration.pointing.boresight import calibrate_boresight
from simulator.recorder import write_flight
from simulator.scenes.navigation import EXACT, RTK, VN200
from simulator.scenes.optics import Pinhole
from simulator.scenes.pictures import RgbView
from simulator.scenes.routes import Route, Waypoint, crossing_passes, straight
from simulator.scenes.sensor import Sensor
from simulator.simulation import Simulation
from tests.calibration.bench import guide_flight, target_field
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.geometry.mount import Mount
from wrackline.spectra.profile import load_profile, save_profile


@pytest.fixture
def fly(tmp_path):
    """Records a flight whose profile knows only the lens's nominal field of view."""

    def fly(simulation, **options):
        profile = simulation.profile.replace(mount=Mount(fov_deg=20.4), rgb=None)
        save_profile(profile, tmp_path / "profile.npz")
        return write_flight(tmp_path / "flight", simulation, profile=profile, truth=False, **options)

    yield fly
    shutil.rmtree(tmp_path / "flight")


def errors(mount, sensor):
    angles_deg = (np.subtract(mount.boresight_deg, sensor.optics.boresight_deg) + 180) % 360 - 180
    return angles_deg, mount.fov_deg - sensor.optics.fov_deg, mount.time_offset_s - sensor.delay_s


def test_a_camera_fitted_backwards_with_surveyed_targets(wrackline, fly, tmp_path):
    sensor = Sensor(optics=Pinhole(21.3, (1.5, -1.0, 178.5), (0.2, -0.1, 0.15)), delay_s=0.04)
    rgb = RgbView(Pinhole(33, (1, -2, 93), (0.2, -0.1, 0.15)))
    simulation = Simulation(target_field(), crossing_passes(2.5, (1.5, 3)), sensor, EXACT, rgb=rgb)
    flight, file = fly(simulation, picture_rate_hz=2), tmp_path / "profile.npz"
    north_m, east_m = np.array([(item.north_m, item.east_m) for item in simulation.scene.items[:4]]).T
    rows = [
        f"T{index};{lat};{lon}" for index, (lat, lon) in enumerate(np.c_[simulation.scene.to_lat_lon(north_m, east_m)])
    ]
    (targets := tmp_path / "targets.csv").write_text("\n".join(["Name;Latitude;Longitude", *rows]).replace(".", ","))

    options = ["--profile", file, "--targets", targets, "--lever-arm-m", 0.2, -0.1, 0.15, "--json"]
    report = json.loads(wrackline("calibrate", "boresight", flight, *options))
    assert "9 targets (4 surveyed)" in report["summary"]
    profile, true = load_profile(file), simulation.profile.rgb
    angles_deg, fov_deg, offset_s = errors(profile.mount, sensor)
    assert np.abs([*angles_deg[:2], fov_deg]).max() < 0.1 and abs(angles_deg[2]) < 0.3 and abs(offset_s) < 0.005
    assert 0 < profile.mount.boresight_sd_deg < 0.1 and 0 < profile.mount.time_offset_sd_s < 0.005
    assert profile.rgb.port + profile.rgb.starboard == pytest.approx(true.port + true.starboard, abs=0.015)


def passes(*legs):
    route = Route((Waypoint(north_m=-2.5),))
    for north_m, east_m, speed_m_s in legs:
        route = route.fly_to(north_m, east_m, speed_m_s)
    return route


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (passes((2.5, 0, 3)), "all head in one direction"),
        (passes((2.5, 0, 3), (-2.5, 0, 1.5)), "no crossing"),
        (passes((2.5, 0, 3), (0, -4, 9), (0, 2.5, 3)), "no opposite"),
        (crossing_passes(2.5, (3,)), "one speed"),
        (straight(1, heading_deg=45), "usable sightings"),
    ],
)
def test_too_few_kinds_of_pass_are_refused(fly, route, cause):
    with pytest.raises(UnsuitableInputError, match=cause):
        calibrate_boresight(Recording(fly(Simulation(target_field(), route))))


@pytest.mark.system
def test_the_guides_flight_with_good_navigation(fly):
    sensor = Sensor.faulty()
    outcome = calibrate_boresight(Recording(fly(guide_flight(sensor, RTK))))
    angles_deg, fov_deg, offset_s = errors(outcome.profile.mount, sensor)
    assert outcome.passed and np.abs([*angles_deg, fov_deg]).max() < 0.1 and abs(offset_s) < 0.005


@pytest.mark.system
def test_plain_gnss_gives_a_rougher_mount_and_says_so(fly):
    sensor = Sensor.faulty(4)
    flight = Recording(fly(guide_flight(sensor, VN200, 4)))
    outcome = calibrate_boresight(flight)
    assert outcome.profile.mount.fov_deg == flight.profile.mount.fov_deg
    assert outcome.passed and "of 9 targets" in outcome.summary
    mount = outcome.profile.mount
    angles_deg, _, offset_s = errors(mount, sensor)
    assert np.abs(angles_deg[:2]).max() < 2 * mount.boresight_sd_deg < 2
    assert abs(offset_s) < 3 * mount.time_offset_sd_s
    assert mount.boresight_sd_deg > 0.1
