"""Every command that works on files, as a user runs it: on 10 s of flight, on 20 minutes, and on ten times that."""

import json
import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import spectral

from benchmarks.flights import SPEED_M_S, long_flight
from benchmarks.harness import SHARED_DATA, Figure, race, run_command, scratch_folder
from simulator.scenes.routes import lawnmower
from wrackline.formats.cubes import open_cube
from wrackline.formats.flights.layout import FRAMES, FRAMES_HEADER

LINES = {"10 s": 125, "20 min": 15_000, "200 min": 150_000}
LINES_PER_PASS = 1875
STITCHED_LINES = 15_000  # `stitch` has a benchmark of its own for longer flights
AREA = {"type": "Polygon", "coordinates": [[[8.5, 40.7], [8.503, 40.7], [8.503, 40.701], [8.5, 40.701], [8.5, 40.7]]]}


def figures() -> Iterator[Figure]:
    with scratch_folder(needed_gb=30) as folder:
        yield from without_flights(folder)
        for size, lines in LINES.items():
            route = lawnmower(max(lines // LINES_PER_PASS, 1), length_m=297, spacing_m=3, speed_m_s=SPEED_M_S)
            flight = long_flight(folder / "work" / "flight", route, lines)
            yield from on_flight(size, flight, lines)
            if size == "20 min":
                yield from reading(flight)
            shutil.rmtree(flight.parent)


def timed(what: str, *arguments: object, rounds: int = 1, at_most: float | None = None) -> Figure:
    cost = min(run_command(arguments) for _ in range(rounds))
    return Figure(f"{what} ({cost.peak_mb:.0f} MB)", cost.seconds, "s", at_most=at_most)


def without_flights(folder: Path) -> Iterator[Figure]:
    yield timed("--help", "--help", rounds=5, at_most=0.2)
    cube = SHARED_DATA / "cubes" / "ang20160910t185702_2rdn_img.hdr"
    yield timed("detect, a small cube", "detect", cube, "--out", folder / "small", "--overwrite", rounds=3, at_most=1.5)
    yield timed("init", "init", "--state", folder / "state")
    yield timed("deploy", "deploy", "svm", "--state", folder / "state")
    (folder / "area.geojson").write_text(json.dumps(AREA))
    yield timed("plan, 2.8 ha", "plan", folder / "area.geojson", "--out", folder / "plan")
    yield timed("simulate, 30 s", "simulate", "--out", folder / "state" / "flights" / "flight-0001")
    yield timed("offload, 30 s", "offload", "--state", folder / "state", "--out", folder / "copy")


def on_flight(size: str, flight: Path, lines: int) -> Iterator[Figure]:
    work = flight.parent
    twin = shutil.copytree(flight, work / "twin", copy_function=os.link)
    commands = {
        "info": ["info", flight],
        "detect": ["detect", flight, "--out", work / "found"],
        "ground --import-only": ["ground", work / "found", "--import-only", "--store", work / "station.sqlite"],
        "export": ["export", work / "station.sqlite", "--out", work / "survey"],
        "calibrate check": ["calibrate", "check", flight],
        "bands": ["bands", flight],
        "train": ["train", flight, "--out", work / "model.npz"],
        "evaluate --model": ["evaluate", flight, "--model", "mlp", "--out", work / "scores"],
    }
    if lines <= STITCHED_LINES:
        commands["stitch"] = ["stitch", flight, "--out", work / "map", "--pixel-m", 0.02]
    if lines < STITCHED_LINES:
        commands["evaluate, two flights"] = ["evaluate", flight, twin, "--out", work / "left-out"]
    for name, arguments in commands.items():
        yield timed(f"{size}: {name}", *arguments)


def reading(flight: Path) -> Iterator[Figure]:
    """The same blocks of a cached file, each as an array in memory."""
    blocks = list(open_cube(flight / FRAMES_HEADER).block_ranges())

    def ours() -> None:
        cube = open_cube(flight / FRAMES_HEADER)
        for block in blocks:
            cube.read(block.start, block.stop)

    def theirs(mapped: bool) -> None:
        image = spectral.envi.open(flight / FRAMES_HEADER, flight / FRAMES)
        for block in blocks:
            if mapped:
                np.array(image.open_memmap(interleave="source")[block.start : block.stop])
            else:
                image.read_subregion((block.start, block.stop), (0, image.ncols))

    seconds = race({"ours": ours, "mapped": partial(theirs, True), "read": partial(theirs, False)}, rounds=3)
    yield Figure("reading 20 min of frames", (flight / FRAMES).stat().st_size / 1e9 / seconds["ours"], "GB/s")
    fastest = min(seconds["mapped"], seconds["read"])
    yield Figure("  against Spectral Python's faster way", fastest / seconds["ours"], "x", at_least=1)
