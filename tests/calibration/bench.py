"""Simulated subjects in front of a simulated camera."""

from dataclasses import replace
from functools import cache

import numpy as np

from calibration import procedures
from calibration.captures import Accumulator
from calibration.frames.dark import calibrate_dark
from calibration.frames.flat import calibrate_flat
from payload.onboard.clocks import SimulatedClock
from simulator.devices.cameras import SimulatedLineCamera
from simulator.scenes.grounds import Chequerboard
from simulator.scenes.items import Item
from simulator.scenes.light import arc_lamp, sun
from simulator.scenes.materials import material
from simulator.scenes.routes import Route, crossing_passes
from simulator.scenes.scene import Scene
from simulator.scenes.sensor import Sensor
from simulator.scenes.sites import capped_lens, make_scene, white_tile
from simulator.simulation import Simulation

STRIPES = Scene(Chequerboard((material("tile"), material("black")), 0.73))


def tile_with_plastics(light=None):
    items = (Item(material("PET"), 0, -0.9, 1, 0.4), Item(material("PE"), 0, 0.7, 1, 0.2))
    return replace(white_tile(light or sun(air=1.3)), items=items)


def still(scene, sensor, exposure_us=4000.0, seconds=2.0):
    return Simulation(scene, Route(wobble_deg=0).hover(seconds), sensor, exposure_us=exposure_us)


def capture(scene, sensor, exposure_us=4000.0, frames=24):
    """As the camera sends it: one row per sample."""
    accumulator = Accumulator()
    for frame in still(scene, sensor, exposure_us).frames(range(frames)):
        accumulator.add(frame.T, exposure_us, 0.0, sensor.temperature_c)
    return accumulator.capture("bench")


def darks(sensor):
    return [capture(capped_lens(), sensor, exposure_us) for exposure_us in (1000, 4000, 10000)]


@cache
def flat_fielded(seed):
    """A faulty sensor, and its profile after `dark` and `flat`."""
    sensor = Sensor.faulty(seed)
    return sensor, calibrate_flat(capture(white_tile(), sensor), calibrate_dark(darks(sensor)).profile).profile


def wavelength_error_nm(profile, sensor):
    """The worst of any lit pixel between 980 and 1680 nm."""
    true_nm = sensor.wavelengths_nm[:, None] + sensor.shift_nm
    error_nm = (profile.wavelengths_nm[:, None] + profile.smile_nm - true_nm)[:, slice(*sensor.lit_samples)]
    return np.abs(error_nm[(sensor.wavelengths_nm >= 980) & (sensor.wavelengths_nm <= 1680)]).max()


def target_field(seed=0, spacing_m=1.1, size_m=0.45):
    """Nine round plastic targets on grass, in three ragged rows."""
    places = np.array([(north, east) for north in (-1, 0, 1) for east in (-1, 0, 1)], float)
    places = spacing_m * (places + np.random.default_rng(seed).uniform(-0.1, 0.1, places.shape))
    lids = [material("PE"), material("PP"), material("PS")] * 3
    items = tuple(
        Item(lid, *place, size_m, size_m, oval=True) for lid, place in zip(lids, places.tolist(), strict=True)
    )
    return replace(make_scene("grass", seed), items=items, scatter=None)


def guide_flight(sensor, navigation, seed=0):
    """The boresight flight of docs/first-flight.md."""
    route = crossing_passes(7, (2, *[5] * 9), height_m=30, aside_m=4)
    return Simulation(target_field(seed, 4, 1), route, sensor, navigation, seed=seed)


class Workbench:
    """Stands in for the user and the live camera: each instruction puts its subject in front of the lens."""

    def __init__(self, sensor, monkeypatch):
        clock = SimulatedClock()
        self.sensor = sensor
        self.camera = SimulatedLineCamera(still(capped_lens(), sensor), clock.now, clock.sleep)
        self.subjects = {
            procedures.CAP_THE_LENS: capped_lens(),
            procedures.SHOW_THE_TILE: white_tile(),
            procedures.SHOW_STRIPES: STRIPES,
            procedures.SHOW_A_LAMP: white_tile(arc_lamp("argon", 0.2)),
            procedures.SHOW_SUNLIGHT: white_tile(sun(0.9, 1.2)),
        }
        monkeypatch.setattr("payload.devices.connect.line_camera", lambda settings: self.camera)
        monkeypatch.setattr("calibration.commands.calibrate._ask", self._obey)

    def _obey(self, instruction):
        self.camera.simulation = still(self.subjects[instruction], self.sensor)
