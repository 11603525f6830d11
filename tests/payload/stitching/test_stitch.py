import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from PIL import Image

from simulator.recorder import write_flight
from simulator.scenes.grounds import Ground
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Item, Scene
from simulator.simulation import Simulation
from tests.cubes import real_frames, write_envi, write_nav
from tests.payload.stitching.maps import NAV, nav_rows, north_east, numbered_cube, numbers, read, short_pass, summary
from wrackline.classes import PE, POLYMER_CODES, UNUSABLE
from wrackline.formats.flights.layout import FRAMES, STAMPS
from wrackline.formats.locks import lock
from wrackline.formats.recordings import Recording
from wrackline.lines import STAMP_DTYPE
from wrackline.spectra.bands import STANDARD_NM
from wrackline.spectra.corrector import Corrector

PLANTED = {"PET": (1.5, 1.0), "PE": (2.5, 3.4), "PS": (4.2, 4.0)}
SCENE = Scene(items=tuple(Item(material(name), *place, length_m=0.6, width_m=0.5) for name, place in PLANTED.items()))


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    simulation = Simulation(SCENE, straight(4, 2.0, heading_deg=45))
    return write_flight(tmp_path_factory.mktemp("stitch") / "flight", simulation, picture_rate_hz=2, truth=False)


@pytest.fixture(scope="module")
def stitched(flight, wrackline):
    wrackline("stitch", flight, "--out", flight / "stitched", "--pixel-m", 0.02, "--envi", "--threads", 2)
    return flight / "stitched"


@pytest.mark.parametrize("name", ["cube.tif", "cube.bip"])
def test_gdal_reads_the_place_the_wavelengths_and_the_blank_value(stitched, name):
    with rasterio.open(stitched / name) as cube:
        assert cube.crs.to_epsg() == 32632
        assert (cube.transform.a, cube.transform.b, cube.transform.d, cube.transform.e) == (0.02, 0, 0, -0.02)
        assert [float(cube.tags(band)["wavelength"]) for band in cube.indexes] == list(range(900, 1701, 10))
        assert float(cube.tags(14, ns="IMAGERY")["CENTRAL_WAVELENGTH_UM"]) == 1.03
        assert cube.nodata == 0
        np.testing.assert_array_equal(cube.read(), read(stitched / "cube.tif"))


def test_the_layers_share_one_grid_and_agree_on_what_is_blank(stitched):
    with rasterio.open(stitched / "cube.tif") as cube:
        assert cube.profile["tiled"] and cube.profile["compress"] == "zstd"
        for name in ("classes.tif", "coverage.tif"):
            with rasterio.open(stitched / name) as layer:
                assert (layer.transform, layer.crs, layer.shape) == (cube.transform, cube.crs, cube.shape)
                assert layer.colormap(1)
        blank = ~cube.read().any(axis=0)
    coverage, facts = read(stitched / "coverage.tif"), summary(stitched)
    np.testing.assert_array_equal(coverage == 0, blank)
    assert (read(stitched / "classes.tif")[blank] == UNUSABLE).all()
    assert facts["seen_m2"] == pytest.approx(50 * 3.6 * 0.02, rel=0.1)
    assert facts["seen_m2"] + facts["filled_m2"] == pytest.approx(7.84 * 3.6, rel=0.05)
    assert sorted(each.name for each in stitched.iterdir()) == sorted([*facts["files"], "stitch.json"])
    assert min(Image.open(stitched / "quicklook.png").size) > 400


def test_every_pixel_is_one_measured_spectrum(flight, stitched):
    recording = Recording(flight)
    lines = recording.read(range(recording.lines))
    measured = Corrector(recording.profile, STANDARD_NM)(lines.frames, lines.stamps).transpose(0, 2, 1).reshape(-1, 81)
    measured = measured[np.isfinite(measured[:, 0])]
    pixels = read(stitched / "cube.tif").reshape(81, -1).T
    for pixel in pixels[pixels.any(axis=1)][::500]:
        assert np.abs(measured - pixel).max(axis=1).min() <= pixel.max() / 8000


def test_items_lie_where_they_were_planted(stitched):
    classes, colours = read(stitched / "classes.tif"), read(stitched / "rgb.tif")
    for name, place in PLANTED.items():
        found = north_east(stitched / "classes.tif", SCENE, *np.nonzero(classes == POLYMER_CODES[name]))
        assert np.mean(found, axis=1) == pytest.approx(place, abs=0.08)
        painted = np.abs(colours.T.astype(int) - material(name).colour).max(axis=2).T < 12
        north, east = north_east(stitched / "rgb.tif", SCENE, *np.nonzero(painted))
        near = np.hypot(north - place[0], east - place[1]) < 0.6
        assert (north[near].mean(), east[near].mean()) == pytest.approx(place, abs=0.03)


@pytest.mark.parametrize("name", ["cube.tif", "cube.hdr"])
def test_detect_accepts_the_result(stitched, wrackline, tmp_path, name):
    wrackline("detect", stitched / name, "--out", tmp_path)
    features = json.loads((tmp_path / "alerts.geojson").read_text())["features"]
    assert sorted(feature["properties"]["polymer"] for feature in features) == sorted(PLANTED)
    for feature in features:
        lon_deg, lat_deg = feature["geometry"]["coordinates"][:2]
        place = SCENE.to_north_east(np.array(lat_deg), np.array(lon_deg))
        assert place == pytest.approx(PLANTED[feature["properties"]["polymer"]], abs=0.08)
    facts = json.loads((tmp_path / "summary.json").read_text())
    assert facts["ground_swept_m2"] == pytest.approx(7.84 * 3.6, rel=0.05) and not facts["notes"]
    of_map, of_results = (json.loads(wrackline("info", folder, "--json")) for folder in (stitched, tmp_path))
    assert of_results["ground_seen_m2"] == pytest.approx(of_map["seen_m2"], rel=0.1)  # filled gaps were not seen
    assert (read(tmp_path / "classes.tif") == read(stitched / "classes.tif")).mean() > 0.999


def test_a_folder_given_for_a_cube_or_flight_in_it_is_pointed_out(flight, stitched, wrackline, tmp_path):
    assert f"such as {stitched / 'cube.'}" in wrackline("detect", stitched, "--out", tmp_path, fails=True)
    assert f"such as {flight}." in wrackline("stitch", flight.parent, "--out", tmp_path, fails=True)


def test_one_thread_writes_the_same_and_replaces_the_whole_of_an_earlier_result(flight, stitched, wrackline, tmp_path):
    out = shutil.copytree(stitched, tmp_path / "again")
    assert "--overwrite" in wrackline("stitch", flight, "--out", out, fails=True)
    wrackline("stitch", flight, "--out", out, "--pixel-m", 0.02, "--threads", 1, "--overwrite")
    for name in ("cube.tif", "classes.tif", "coverage.tif", "rgb.tif"):
        assert (out / name).read_bytes() == (stitched / name).read_bytes()
    assert not (out / "cube.hdr").exists() and not (out / "cube.bip").exists()


def test_changes_of_exposure_leave_no_stripes_and_the_launch_mat_is_left_out(wrackline, tmp_path):
    simulation = Simulation(Scene(Ground(material("sand"), roughness=0)), straight(2, 2.0, wobble_deg=0))
    flight = write_flight(tmp_path / "flight", simulation, truth=False)
    stamps = np.fromfile(flight / STAMPS, STAMP_DTYPE)
    stamps["exposure_us"][15:], stamps["searching"][:5] = 2000, False
    stamps.tofile(flight / STAMPS)
    short = replace(simulation, exposure_us=2000).frames(range(15, 25))
    np.concatenate([simulation.frames(range(15)), short]).tofile(flight / FRAMES)
    wrackline("stitch", flight, "--out", tmp_path / "map")
    levels = np.nanmean(np.where((level := read(tmp_path / "map" / "cube.tif")[13]) > 0, level, np.nan)[5:-5], axis=1)
    assert levels.max() / levels.min() < 1.05
    assert summary(tmp_path / "map")["placed_lines"] == 20


def test_real_frames_keep_their_plastic_and_bands_out_of_the_cameras_range_are_0(shared_data, wrackline, tmp_path):
    frames, wavelengths_nm = real_frames(shared_data)
    frames = frames[[0] * 25].copy()
    frames[:, :, 200:210] = 65535
    header = write_envi(tmp_path / "real.hdr", frames, wavelengths_nm)
    nav = write_nav(tmp_path / "nav.csv", nav_rows(short_pass(2, wobble_deg=0)))
    printed = wrackline("stitch", header, "--out", tmp_path, "--dark", 3400, "--nav", nav, *NAV)
    assert "3% of the ground is left blank" in printed
    cube, classes = read(tmp_path / "cube.tif"), read(tmp_path / "classes.tif")
    assert not cube[:5].any() and cube[5:].any(axis=(1, 2)).all()
    assert (classes[:, round(classes.shape[1] * 96 / 320) : round(classes.shape[1] * 141 / 320)] == PE).mean() > 0.9
    saturated = slice(round(classes.shape[1] * 203 / 320), round(classes.shape[1] * 207 / 320))
    assert not cube[:, :, saturated].any() and not read(tmp_path / "coverage.tif")[:, saturated].any()


def test_gaps_are_filled_only_as_far_as_stated_and_the_swath_does_not_grow(wrackline, tmp_path):
    rows = np.delete(nav_rows(short_pass(4, wobble_deg=0)), range(20, 29), axis=0)  # 1.6 m between two lines
    arguments = numbered_cube(tmp_path, rows)
    for fill_m, blank_m in ((0.25, 1.1), (0.5, 0.6), (0.9, 0)):
        wrackline("stitch", *arguments, "--out", tmp_path, "--pixel-m", 0.02, "--fill-m", fill_m, "--overwrite")
        coverage = read(tmp_path / "coverage.tif")
        assert (coverage[5:-5, 90] == 0).sum() * 0.02 == pytest.approx(blank_m, abs=0.03)
        assert (coverage > 0).sum(axis=1).max() * 0.02 == pytest.approx(3.6, abs=0.03)
        assert (coverage[:, 90] == 1).sum() * 0.02 == pytest.approx(len(rows) * 0.06, rel=0.05)


@pytest.mark.parametrize(
    ("lines", "column", "change"),
    [([20], 1, 5.0), ([0], 2, -90.0), ([49], 1, 0.0002), ([7, 8, 9, 30], 2, 0.01), ([20], 3, 5000.0)],
)
def test_a_wild_position_changes_nothing_else(wrackline, tmp_path, lines, column, change):
    rows = nav_rows(short_pass())
    rows[lines, column] += change
    printed = wrackline("stitch", *numbered_cube(tmp_path, rows), "--out", tmp_path)
    assert f"{len(lines)} of 50 lines had a wild position" in printed
    assert set(numbers(tmp_path)[0].ravel()) == set(range(-1, 50)) - set(lines)
    facts = summary(tmp_path)
    assert facts["crs"] == "EPSG:32632" and facts["width"] * facts["height"] * facts["pixel_m"] ** 2 < 40


@pytest.mark.parametrize(("speed_m_s", "pixel_m"), [(2, 0.0001), (2, 1e-6), (4000, 0.02)])
def test_an_oversize_grid_is_refused_with_a_pixel_that_fits(wrackline, tmp_path, speed_m_s, pixel_m):
    arguments = numbered_cube(tmp_path, nav_rows(short_pass(speed_m_s=speed_m_s, heading_deg=45)))
    printed = wrackline("stitch", *arguments, "--out", tmp_path / "map", "--pixel-m", pixel_m, fails=True)
    assert "numbered.hdr" in printed and "past the limit" in printed and not (tmp_path / "map").exists()
    fitting_m = float(re.search(r"--pixel-m (\S+) would fit", printed)[1])
    assert fitting_m > pixel_m
    if speed_m_s > 2:
        wrackline("stitch", *arguments, "--out", tmp_path / "map", "--pixel-m", fitting_m)
        assert summary(tmp_path / "map")["width"] > 150_000
        assert (tmp_path / "map" / "cube.tif").stat().st_size < 30e6


@pytest.mark.parametrize(
    ("lat_deg", "lon_deg", "crs", "expected"),
    [
        (-33.9, 151.2, None, 32756),
        (-17.0, 179.99997, None, 32760),
        (86.0, 30.0, None, 32661),
        (40.7, 8.5, "epsg:3035", 3035),  # northing first
        (40.6, -73.9, "EPSG:2263", 2263),  # in feet
    ],
)
def test_samples_land_in_the_same_place_on_any_map(wrackline, tmp_path, lat_deg, lon_deg, crs, expected):
    simulation = replace(short_pass(heading_deg=100), scene=Scene(lat_deg=lat_deg, lon_deg=lon_deg))
    arguments = [*numbered_cube(tmp_path, nav_rows(simulation), 240), *(["--crs", crs] if crs else [])]
    wrackline("stitch", *arguments, "--out", tmp_path, "--pixel-m", 0.03)
    assert summary(tmp_path)["crs"] in (f"EPSG:{expected}", f"EPSG:{expected - 59 * (lon_deg > 179)}")
    seen = np.nonzero(read(tmp_path / "coverage.tif") == 1)
    lines, samples = (each[seen] for each in numbers(tmp_path))
    truth = np.array(simulation.ground_places(np.arange(50) / 12.5))[:, lines, samples]
    assert np.hypot(*(north_east(tmp_path / "cube.tif", simulation.scene, *seen) - truth)).max() < 0.022


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pixel-m", "0"], "--pixel-m must be"),
        (["--pixel-m", "nan"], "--pixel-m must be"),
        (["--fill-m", "-1"], "--fill-m must be"),
        (["--fill-m", "500"], "past the limit"),
        (["--crs", "EPSG:4326"], "not a projected"),
        (["--crs", "beach"], "not a known"),
        (["--geoid-m", "47"], "needs --dem"),
        (["--place-by", "rgb"], "no RGB pictures"),
    ],
)
def test_bad_options_are_named(wrackline, tmp_path, options, cause):
    arguments = numbered_cube(tmp_path, nav_rows(short_pass(1)))
    assert cause in wrackline("stitch", *arguments, *options, "--out", tmp_path / "map", fails=True)
    assert not (tmp_path / "map").exists()


def test_inputs_that_cannot_be_stitched_are_named(flight, stitched, wrackline, tmp_path):
    rows = nav_rows(short_pass(1))
    rows[:, 1:3] = 0
    arguments, out = numbered_cube(tmp_path, rows), ("--out", tmp_path / "map")
    assert "no line has a position" in wrackline("stitch", *arguments, *out, fails=True)
    assert "give --nav" in wrackline("stitch", arguments[0], *out, fails=True)
    assert "a map already" in wrackline("stitch", stitched / "cube.tif", *out, fails=True)
    with lock((flight / FRAMES).open("rb")):
        assert "still being recorded" in wrackline("stitch", flight, *out, fails=True)


def test_an_input_named_like_a_result_is_never_replaced_or_removed(wrackline, tmp_path):
    header, *options = numbered_cube(tmp_path, nav_rows(short_pass(1)))
    data = header.with_suffix(".raw").rename(tmp_path / "cube.raw")
    header.rename(tmp_path / "cube.hdr")
    assert "would be replaced" in wrackline("stitch", data, *options, "--out", tmp_path, "--overwrite", fails=True)


def test_a_single_line_makes_a_map(wrackline, tmp_path):
    wrackline("stitch", *numbered_cube(tmp_path, nav_rows(short_pass(1))[:1]), "--out", tmp_path)
    assert len(set(numbers(tmp_path)[1].ravel())) > 55


def test_a_full_disk_is_found_before_the_work(flight, wrackline, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "free, but this stitch needs" in wrackline("stitch", flight, "--out", tmp_path, fails=True)
    assert not list(tmp_path.iterdir())
