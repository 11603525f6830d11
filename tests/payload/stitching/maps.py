"""Small surveys to stitch, and reading maps back in the simulator's own coordinates."""

import json
from dataclasses import replace

import numpy as np
import rasterio
from pyproj import Transformer

from simulator.recorder import write_flight
from simulator.scenes.routes import straight
from simulator.simulation import START_UNIX_S, Simulation
from tests.cubes import write_envi, write_nav
from wrackline.formats.flights.layout import POSES

FOV_DEG = 20.4
NAV = ("--fov-deg", FOV_DEG, "--ground-m", 48)
WAVELENGTHS_NM = np.arange(900.0, 1701, 10)


def read(path):
    with rasterio.open(path) as dataset:
        return dataset.read().squeeze()


def summary(folder):
    return json.loads((folder / "stitch.json").read_text())


def north_east(path, scene, rows, columns):
    """Of the centres of pixels, in the scene's metres."""
    with rasterio.open(path) as dataset:
        x, y = rasterio.transform.xy(dataset.transform, rows, columns)
        lon_deg, lat_deg = Transformer.from_crs(dataset.crs, "EPSG:4326", always_xy=True).transform(x, y)
    return scene.to_north_east(lat_deg, lon_deg)


def nav_rows(simulation):
    times_s = np.arange(simulation.lines) / simulation.line_rate_hz
    poses = simulation.poses(times_s)
    fields = ("lat_deg", "lon_deg", "height_m", "roll_deg", "pitch_deg", "yaw_deg")
    return np.column_stack([START_UNIX_S + times_s, *(poses[name] for name in fields)])


def numbered_cube(folder, rows, samples=60):
    """Spectra whose first bands hold each sample's line and place, from 1. Returns the arguments that stitch it."""
    values = np.tile(WAVELENGTHS_NM[:, None], (len(rows), 1, samples)).astype(np.float32)
    values[:, :5], values[:, 5:10] = np.arange(1, len(rows) + 1)[:, None, None], np.arange(1, samples + 1)
    header = write_envi(folder / "numbered.hdr", values, WAVELENGTHS_NM, fwhm="{" + "12," * 81 + "}")
    return header, "--dark", 0, "--nav", write_nav(folder / "nav.csv", rows), *NAV


def numbers(folder):
    """The line and sample that each pixel of a stitched `numbered_cube` shows; -1 where blank."""
    with rasterio.open(folder / "cube.tif") as dataset:
        return np.rint(dataset.read([3, 8])).astype(int) - 1


def short_pass(seconds=4, **route):
    return Simulation(route=straight(seconds, **{"speed_m_s": 2.0} | route))


def unnavigated_flight(folder, simulation, line_rate_hz=None, picture_rate_hz=2):
    simulation = replace(simulation, line_rate_hz=line_rate_hz or simulation.line_rate_hz)
    write_flight(folder, simulation, picture_rate_hz=picture_rate_hz, truth=False)
    (folder / POSES).write_bytes(b"")
    return folder
