"""Stitching: gridding against pyresample, and whole flights from raw frames to files."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pyresample import geometry, kd_tree

from benchmarks.flights import PICTURE_RATE_HZ, SPEED_M_S, long_flight
from benchmarks.harness import CommandCost, Figure, race, run_command, scratch_folder
from payload.stitching.grid import Grid, plan_grid
from payload.stitching.gridding import Gridder
from payload.stitching.placing.navigated import place_by_navigation
from payload.stitching.placing.swaths import Swaths
from payload.stitching.settings import StitchSettings
from simulator.recorder import write_flight
from simulator.scenes.routes import lawnmower, straight
from simulator.scenes.sites import make_scene
from simulator.simulation import Simulation
from wrackline.formats.recordings import Recording

PIXEL_M = 0.02
QUARTER = slice(0, 68)  # of the sensor's samples: 60 lit ones


def figures() -> Iterator[Figure]:
    with scratch_folder(needed_gb=12) as folder:
        yield from gridding(folder)
        yield from small(folder)
        yield from usual_flight(folder)
        yield from diagonal(folder)
        yield from ten_times(folder)


def gridding(folder: Path) -> Iterator[Figure]:
    """Both start from located samples in memory and give every pixel the nearest 81-band spectrum; we on one thread."""
    for name, heading_deg, seconds in (("northward", 0, 40), ("diagonal", 45, 16)):
        flight = long_flight(folder / name, straight(seconds, SPEED_M_S, heading_deg=heading_deg))
        swaths = place_by_navigation(Recording(flight), StitchSettings())
        times = _race_gridders(swaths, *plan_grid(swaths, PIXEL_M, None, name))
        what = f"gridding a {name} strip of {len(swaths)} lines"
        yield Figure(f"{what}: times faster than pyresample", times["peer"] / times["ours"], "x", at_least=2)
        yield Figure(f"{what}: its neighbour search alone", times["peer search"] / times["search"], "x", at_least=2)
        shutil.rmtree(flight)


def _race_gridders(swaths: Swaths, grid: Grid, fill_m: float) -> dict[str, float]:
    spectra = np.random.default_rng(0).random((len(swaths), swaths.samples, 81), np.float32)
    table = np.vstack([spectra.reshape(-1, 81), np.zeros((1, 81), np.float32)])
    south_m, east_m = grid.north_m - grid.height * PIXEL_M, grid.west_m + grid.width * PIXEL_M
    area = geometry.AreaDefinition(
        "map", "", "", grid.crs, grid.width, grid.height, (grid.west_m, south_m, east_m, grid.north_m)
    )
    u = (np.arange(swaths.samples) + 0.5) * 2 / swaths.samples - 1
    lon_lat = area.get_lonlat_from_projection_coordinates(*swaths.points(slice(None), u))

    def ours(gather: bool) -> None:
        gridder = Gridder(swaths, grid, fill_m)
        for task in gridder.tasks():
            if (sources := gridder.sources(*task)) and gather:
                table.take(np.where(sources.coverage, sources.samples, -1), axis=0)

    return race(
        {
            "ours": lambda: ours(gather=True),
            "search": lambda: ours(gather=False),
            "peer": lambda: kd_tree.resample_nearest(
                geometry.SwathDefinition(*lon_lat), spectra, area, fill_m, fill_value=0, reduce_data=False
            ),
            "peer search": lambda: kd_tree.get_neighbour_info(
                geometry.SwathDefinition(*lon_lat), area, fill_m, neighbours=1, reduce_data=False
            ),
        },
        rounds=3,
    )


def small(folder: Path) -> Iterator[Figure]:
    simulation = Simulation(make_scene("beach", 1), straight(60, SPEED_M_S))
    flight = write_flight(folder / "small", simulation, picture_rate_hz=PICTURE_RATE_HZ, truth=False)
    for way in ("navigation", "rgb"):
        cost = run_command(["stitch", flight, "--out", flight / way, "--place-by", way])
        yield Figure(f"stitch, a 1-minute flight placed by {way}", cost.seconds, "s")
    shutil.rmtree(flight)


def usual_flight(folder: Path) -> Iterator[Figure]:
    route = lawnmower(passes=8, length_m=295, spacing_m=3, speed_m_s=SPEED_M_S)
    flight = long_flight(folder / "usual", route, lines=15_000, pictures=True)
    cost, size_mb = stitched(flight)
    yield Figure("stitch, a 20-minute flight of 15,000 lines with its RGB mosaic", cost.seconds, "s", at_most=60)
    yield Figure("  peak memory", cost.peak_mb, "MB", at_most=1000)
    yield Figure("  cube.tif", size_mb, "MB")
    shutil.rmtree(flight)


def diagonal(folder: Path) -> Iterator[Figure]:
    costs, sizes_mb = {}, {}
    for heading_deg in (0, 45):
        flight = long_flight(folder / "strip", straight(1000 / SPEED_M_S, SPEED_M_S, heading_deg=heading_deg))
        costs[heading_deg], sizes_mb[heading_deg] = stitched(flight)
        if heading_deg:
            detection = run_command(["detect", flight / "map" / "cube.tif", "--out", flight / "found"])
        shutil.rmtree(flight)
    yield Figure("stitch, a 1 km diagonal strip (35,000 pixels square)", costs[45].seconds, "s")
    yield Figure("  time, against the same strip flown north", costs[45].seconds / costs[0].seconds, "x", at_most=1.5)
    yield Figure("  cube.tif, against the same strip flown north", sizes_mb[45] / sizes_mb[0], "x", at_most=1.5)
    yield Figure("  peak memory", costs[45].peak_mb, "MB", at_most=1000)
    yield Figure("detect, on that strip's cube.tif", detection.seconds, "s")
    yield Figure("  peak memory", detection.peak_mb, "MB", at_most=1000)


def ten_times(folder: Path) -> Iterator[Figure]:
    """With a quarter of the swath, since the whole would need 45 GB of disk."""
    costs, sizes_mb = [], []
    for passes in (8, 80):
        route = lawnmower(passes, length_m=297, spacing_m=3, speed_m_s=SPEED_M_S)
        flight = long_flight(folder / "long", route, lines=1875 * passes, samples=QUARTER)
        cost, size_mb = stitched(flight)
        costs.append(cost)
        sizes_mb.append(size_mb)
        shutil.rmtree(flight)
    yield Figure("stitch, 150,000 lines of 60 samples", costs[1].seconds, "s")
    yield Figure("  time, against 15,000 lines", costs[1].seconds / costs[0].seconds, "x", at_most=12)
    yield Figure("  cube.tif, against 15,000 lines", sizes_mb[1] / sizes_mb[0], "x", at_most=12)
    yield Figure("  peak memory", costs[1].peak_mb, "MB", at_most=1000)
    yield Figure("  peak memory, against 15,000 lines", costs[1].peak_mb / costs[0].peak_mb, "x", at_most=1.5)


def stitched(flight: Path) -> tuple[CommandCost, float]:
    cost = run_command(["stitch", flight, "--out", flight / "map", "--pixel-m", PIXEL_M])
    return cost, (flight / "map" / "cube.tif").stat().st_size / 1e6
