import csv
import json
from itertools import pairwise

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod, Proj

from groundstation.planning.passes import cover, in_flying_order
from groundstation.planning.sampling import Camera, choose_sampling
from simulator.profiles import nominal_profile
from simulator.recorder import write_flight
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Ground, Item, Scene
from simulator.simulation import Simulation
from simulator.truth import compare, read_truth
from wrackline.formats.recordings import Recording
from wrackline.geometry.mount import Mount
from wrackline.models import load_model
from wrackline.results.search import Search
from wrackline.spectra.profile import save_profile

EARTH = Geod(ellps="WGS84")
BAY = shapely.box(0, 0, 200, 90).difference(shapely.box(30, 30, 170, 100))


def area_file(folder, ground, lon_deg=8.5, lat_deg=40.7):
    """The file, and the projection that takes its degrees back to `ground`'s metres."""
    local = Proj(proj="tmerc", lon_0=lon_deg, lat_0=lat_deg, ellps="WGS84")
    area = shapely.transform(ground, lambda points: np.column_stack(local(*points.T, inverse=True)))
    (path := folder / "<beach> & co.geojson").write_text(shapely.to_geojson(area))
    return path, local


def missions(out):
    return [json.loads(path.read_text())["mission"] for path in sorted(out.glob("*.plan"))]


def places(mission):
    return np.array([item["params"][5:3:-1] for item in mission["items"] if item["command"] == 16])


@pytest.mark.parametrize(
    ("item_m", "height_m", "speed_m_s"), [(0.05, 5, 0.5), (0.1, 6.6, 1), (0.2, 13.3, 2), (2, 30, 5)]
)
def test_height_and_speed(item_m, height_m, speed_m_s):
    sampling = choose_sampling(item_m, Camera())
    assert (sampling.height_m, sampling.speed_m_s) == (height_m, speed_m_s)
    assert sampling.spacing_m == pytest.approx(0.7 * 0.36 * height_m, rel=0.001)


@pytest.mark.parametrize("item_m", [0.05, 0.2])
def test_flown_as_planned_every_smallest_item_is_found(tmp_path, item_m):
    sampling, rng = choose_sampling(item_m, Camera()), np.random.default_rng(0)
    north_m = (2 + 4 * np.arange(12) + rng.random(12)) * item_m
    east_m = rng.uniform(-0.5, 0.5, 12) * sampling.spacing_m
    items = [Item(material("PE"), *at, length_m=item_m, width_m=item_m) for at in zip(north_m, east_m, strict=True)]
    route = straight(52 * item_m / sampling.speed_m_s, sampling.speed_m_s, sampling.height_m)
    write_flight(tmp_path / "f", Simulation(Scene(Ground(material("sand")), tuple(items)), route))
    alerts = [alert for _, each in Search(Recording(tmp_path / "f"), load_model(None)) for alert in each.alerts]
    assert len(compare(read_truth(tmp_path / "f"), alerts).found) == 12


@given(
    st.lists(st.tuples(st.integers(0, 80), st.integers(0, 80)), min_size=1, max_size=6), st.none() | st.floats(0, 360)
)
def test_passes_cover_any_area_and_are_each_flown_once(bends, heading_deg):
    area = shapely.LineString([(-5, -5), *bends]).buffer(4, quad_segs=1)
    passes = cover(area, 3.0, 10.0, heading_deg)
    strips = shapely.buffer(shapely.linestrings(passes), 1.5 + 1e-6, cap_style="flat")
    assert area.difference(shapely.union_all(strips)).area < 1e-3
    assert shapely.distance(shapely.points(passes.reshape(-1, 2)), area).max() <= 1.5 + 1e-6
    flown = in_flying_order(passes, np.zeros(2))
    assert sorted(map(sorted, flown.tolist())) == sorted(map(sorted, passes.tolist()))


def test_passes_run_along_a_slanting_beach():
    assert len(cover(shapely.LineString([(0, 0), (300, 170)]).buffer(5.9, cap_style="flat"), 3.0, 10.0)) == 4


@pytest.mark.parametrize(("lon_deg", "lat_deg"), [(8.5, 40.7), (179.9995, -16.8), (15.6, 78.2)])
def test_the_missions_cover_the_area_and_each_fits_a_battery(wrackline, tmp_path, lon_deg, lat_deg):
    ground = shapely.box(0, 0, 200, 45)
    path, local = area_file(tmp_path, ground, lon_deg, lat_deg)
    options = ("--battery-min", 8, f"--home={lat_deg}, {lon_deg}", "--json")
    summary = json.loads(wrackline("plan", path, "--out", tmp_path / "out", *options))
    assert summary["area_ha"] == pytest.approx(0.9, abs=0.001)
    assert summary["disk_gb"] == pytest.approx(summary["minutes"] * 60 * 2.7e6 / 1e9, rel=0.01)
    swaths = []
    for mission, flight in zip(missions(tmp_path / "out"), summary["flights"], strict=True):
        assert mission["plannedHomePosition"][:2] == pytest.approx([lat_deg, lon_deg])
        commands = [item["command"] for item in mission["items"]]
        assert commands == [22, 178, 16, 178, *[16] * (len(commands) - 6), 178, 20]
        assert [item["params"][1] for item in mission["items"] if item["command"] == 178] == [5, 2, 5]
        assert {(item["frame"], item["params"][6]) for item in mission["items"] if "Altitude" in item} == {(3, 13.3)}
        route = places(mission)
        legs_m = [
            EARTH.inv(*one, *other)[2] for one, other in pairwise([(lon_deg, lat_deg), *route, (lon_deg, lat_deg)])
        ]
        moving_s = sum(legs_m[1:-1]) / 2 + (legs_m[0] + legs_m[-1]) / 5
        assert moving_s + 60 + 4 * len(route) <= flight["minutes"] * 60 + 3 <= 8 * 60 + 3
        passes = shapely.linestrings(np.column_stack(local(*route.T)).reshape(-1, 2, 2))
        swaths += list(shapely.buffer(passes, summary["spacing_m"] / 2 + 0.02, cap_style="flat"))
    assert len(summary["flights"]) == 5  # 23 minutes of passes, and over 2 a flight for the rest
    assert ground.buffer(-0.02).within(shapely.union_all(swaths).buffer(0.02))


def test_the_three_formats_hold_one_route(wrackline, tmp_path):
    path, _ = area_file(tmp_path, shapely.MultiPolygon([BAY, shapely.box(300, 0, 310, 40)]))
    printed = wrackline("plan", path, "--out", out := tmp_path / "out", "--autopilot", "PX4")
    assert "13.3 m" in printed
    assert "give --home" in printed
    with (out / "waypoints.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["action"].endswith("pass")]
    lines = [
        each for each in shapely.from_wkb(pyogrio.raw.read(out / "route.kml")[2]) if each.geom_type == "LineString"
    ]
    for number, (mission, line) in enumerate(zip(missions(out), lines, strict=True), 1):
        table = [[float(row["lon"]), float(row["lat"])] for row in rows if row["flight"] == str(number)]
        assert places(mission).tolist() == table == shapely.get_coordinates(line)[1:-1].tolist()
        assert mission["firmwareType"] == 12


def test_a_new_plan_replaces_the_old_only_when_told_and_leaves_no_old_mission(wrackline, tmp_path):
    path, out = area_file(tmp_path, BAY)[0], tmp_path / "out"
    wrackline("plan", path, "--out", out)
    (own := out / "flight-01-edited.plan").write_text("the pilot's")
    assert "--overwrite" in wrackline("plan", path, "--out", out, "--item-cm", 100, fails=True)
    wrackline("plan", path, "--out", out, "--item-cm", 100, "--overwrite")
    assert sorted(out.glob("*.plan")) == [own, out / "flight-01.plan"]


def test_the_camera_comes_from_a_profile(wrackline, tmp_path):
    save_profile(nominal_profile().replace(mount=Mount(fov_deg=40), lit_samples=(0, 200)), tmp_path / "p.npz")
    options = ("--profile", tmp_path / "p.npz", "--line-rate-hz", 25, "--json")
    summary = json.loads(wrackline("plan", area_file(tmp_path, BAY)[0], "--out", tmp_path / "out", *options))
    assert (summary["height_m"], summary["speed_m_s"]) == (5.4, 4)


@pytest.mark.parametrize(
    ("ground", "options", "cause"),
    [
        (BAY, ("--item-cm", 1), "at least 2.3 cm wide"),
        (BAY, ("--item-cm", 0.2), "not in the range"),
        (BAY, ("--height-m", 100), "at least 45 cm wide"),
        (BAY, ("--battery-min", 1), "too short to take off"),
        (BAY, ("--battery-min", "nan"), "not a number"),
        (BAY, ("--home", "8.5,40.7"), "from the home point"),
        (BAY, ("--home", "40,7 8,5"), "decimal degrees"),
        (shapely.box(0, 0, 50_000, 10), (), "50 km across"),
        (shapely.box(0, 0, 5000, 5000), (), "more than 200 flights"),
    ],
)
def test_what_cannot_be_flown_is_refused_with_the_cause(wrackline, tmp_path, ground, options, cause):
    assert cause in wrackline("plan", area_file(tmp_path, ground)[0], "--out", tmp_path / "out", *options, fails=True)
    assert not (tmp_path / "out").exists()
