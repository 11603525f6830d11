"""Every command works in folders, and on files, named as people name them."""

import json
import shutil
import webbrowser
from pathlib import Path

import pytest
import shapely

from tests.cubes import write_nav
from tests.training.labels.test_polygons import write_geojson, write_geopackage
from wrackline.web.server import Server

NAME = "Été d'août [2] (海岸) #1; 50% 10:30!"
GOOD = Path(__file__).parent / "fixtures" / "v1"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: True)
    monkeypatch.setattr(Server, "wait", lambda self: None)  # as if Ctrl-C were pressed
    monkeypatch.setenv("HOME", str(tmp_path / NAME))
    shutil.copytree(GOOD / "flight-0001", tmp_path / NAME / NAME)
    return tmp_path / NAME


@pytest.mark.system
def test_the_operators_commands(wrackline, folder):
    flight, area, store = folder / NAME, folder / f"{NAME}.geojson", folder / f"{NAME}.sqlite"
    area.write_text(shapely.to_geojson(shapely.box(8.4999, 40.6999, 8.5003, 40.7003)))
    wrackline("plan", area, "--out", folder / "plan", "--profile", flight / "profile.npz")
    wrackline("detect", flight, "--out", folder / "found")
    wrackline("stitch", flight, "--out", folder / "map", "--envi")
    mosaic = shutil.copy(folder / "map" / "rgb.tif", folder / f"{NAME}.tif")
    wrackline("ground", folder / "found", "--store", store, "--link", "none", "--port", 0, "--background", mosaic)
    assert "2 items" in wrackline("export", store, "--out", folder / "survey", "--shoreline", area, "--mosaic", mosaic)
    for cube in ("cube.tif", "cube.hdr"):
        assert json.loads(wrackline("info", folder / "map" / cube, "--json"))["crs"].endswith("UTM zone 32N")


@pytest.mark.system
def test_the_analysts_commands(wrackline, folder):
    flight, cubes, model = folder / NAME, folder / "cubes", folder / f"{NAME}.npz"
    cubes.mkdir()
    for suffix in (".hdr", ".bil", ".labels.png"):
        shutil.copy(flight / f"lines{suffix}", cubes / f"{NAME}{suffix}")
    write_geopackage(folder.parent / "drawn.gpkg", [shapely.box(8, 6, 15, 9)], ["PE"])
    (folder.parent / "drawn.gpkg").rename(cubes / f"{NAME}.labels.gpkg")
    write_geojson(cubes / f"{NAME}.labels.geojson", [shapely.box(18, 16, 25, 19)], ["PP"])
    profile = "--profile", flight / "profile.npz"
    wrackline("label", cubes / f"{NAME}.hdr", *profile)
    wrackline("train", cubes, *profile, "--kind", "lda", "--plain", "--jobs", 1, "--out", model)
    wrackline("evaluate", flight, "--model", model, "--out", folder / "scores")
    assert json.loads((folder / "scores" / "scores.json").read_bytes())["mean_kappa"] > 0.8
    wrackline("bands", flight, "--count", 3, "--out", folder / "bands")
    nav = write_nav(folder / f"{NAME}.csv", [(line, 40.7 + line / 1e6, 8.5, 58, 0, 0, 0) for line in range(26)])
    placed = "--nav", nav, "--ground-m", 48, "--model", model, "--out", folder / "found"
    wrackline("detect", cubes / f"{NAME}.bil", *profile, *placed)
    assert json.loads((folder / "found" / "summary.json").read_bytes())["located_lines"] == 26


@pytest.mark.system
def test_the_builders_commands(wrackline, folder):
    state = "--state", folder / f"board {NAME}"
    flight = state[1] / "flights" / "flight-0001"
    wrackline("init", *state)
    wrackline("simulate", "--out", flight, "--seconds", 1)
    wrackline("deploy", flight / "profile.npz", *state)
    wrackline("deploy", folder / NAME / "model.npz", *state)
    assert "wavelength_shift_nm" in wrackline("calibrate", "check", flight, "--json", *state)
    if not shutil.which("rsync"):
        pytest.skip("needs rsync")
    wrackline("offload", *state, "--out", folder / "copies")
    assert (folder / "copies" / "flight-0001" / "lines.bil").read_bytes() == (flight / "lines.bil").read_bytes()
