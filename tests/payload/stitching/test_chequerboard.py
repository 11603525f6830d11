"""A chequerboard flown with a real quadcopter's attitude, judged by the simulator's own geometry."""

from dataclasses import replace

import numpy as np
import pytest
import rasterio
from scipy.spatial import KDTree

from simulator.recorder import write_flight
from simulator.scenes.grounds import Chequerboard
from simulator.scenes.materials import material
from simulator.scenes.routes import Route
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from tests.payload.stitching.maps import north_east, read

PIXEL_M = 0.02
SQUARE_M = 0.8
AROUND_M = 0.2  # a corner is seen if all its four squares have a sample this near, and its gap is measured here
FIT_M = 0.35  # it is located from the pixels this near, which takes in the lines beyond the widest filled gap


def corner_errors(wrackline, folder, log):
    """Each seen corner's distance from its true place, and half the widest gap between the samples around it."""
    scene = Scene(Chequerboard((material("sand"), material("black")), SQUARE_M))
    route = Route().fly_to(20, 0, 0.8).hover(15).fly_to(20, 15, 0.8).fly_to(-5, 5, 0.8).hover(10).fly_to(10, -10, 0.8)
    simulation = Simulation(scene, replace(route, attitude_log=log))
    flight = write_flight(folder / "flight", simulation, truth=False)
    wrackline("stitch", flight, "--out", folder, "--pixel-m", PIXEL_M)

    with rasterio.open(folder / "cube.tif") as cube:
        level = cube.read(14)
    shown = np.nonzero(read(folder / "coverage.tif"))
    places = np.column_stack(north_east(folder / "cube.tif", scene, *shown))
    signs = np.sign(level[shown] - np.mean(np.quantile(level[shown], [0.1, 0.9])))
    true_places = simulation.ground_places(np.arange(simulation.lines) / simulation.line_rate_hz)
    samples = KDTree(np.reshape(true_places, (2, -1)).T)
    pixels, trials_m = KDTree(places), np.arange(-FIT_M, FIT_M, PIXEL_M / 4)
    results = []
    for corner in np.unique(np.rint(places / SQUARE_M), axis=0):
        near = pixels.query_ball_point(corner * SQUARE_M, AROUND_M, p=np.inf)
        offsets = samples.data[samples.query_ball_point(corner * SQUARE_M, AROUND_M, p=np.inf)] - corner * SQUARE_M
        squares_seen = len(np.unique((offsets > 0) @ [1, 2]))
        if squares_seen == 4 and len(near) >= 0.97 * (2 * AROUND_M / PIXEL_M) ** 2:
            wide = pixels.query_ball_point(corner * SQUARE_M, FIT_M, p=np.inf)
            north, east = (np.sign(each - trials_m[:, None]) for each in (places[wide] - corner * SQUARE_M).T)
            agreement = (north * signs[wide]) @ east.T * (-1) ** corner.sum()
            best = trials_m[np.argwhere(agreement == agreement.max())].mean(axis=0)
            results.append((np.hypot(*best), samples.query(places[near])[0].max()))
    return np.array(results).T


@pytest.mark.system
def test_corners_lie_within_a_pixel_and_half_the_gap_between_lines(wrackline, shared_data, tmp_path):
    log = np.loadtxt(shared_data / "navigation" / "quadcopter-attitude.csv", delimiter=",", skiprows=1)
    errors_m, half_gaps_m = corner_errors(wrackline, tmp_path, log)
    print(f"{len(errors_m)} corners: median {np.median(errors_m):.4f} m, worst {errors_m.max():.4f} m,")
    print(f"at most {(errors_m / (PIXEL_M + half_gaps_m)).max():.2f} of the allowance")
    assert len(errors_m) > 300
    assert (errors_m <= PIXEL_M + half_gaps_m).all()
    assert np.median(errors_m) < PIXEL_M
