from pathlib import Path

import numpy as np
import pytest
import rasterio
from pyproj import Transformer, datadir

from simulator.scenes.scene import Scene
from tests.payload.stitching.maps import nav_rows, north_east, numbered_cube, numbers, read, short_pass

SCENE = Scene()
SIMULATION = short_pass(heading_deg=0, wobble_deg=6)
GEOID_M = 47.0
GEOID_GRID = Path("/usr/share/proj/egm96_15.gtx")


def slope_m(north_m, east_m):
    """Above the scene's level."""
    return 0.2 * north_m + 0.5 * east_m


def write_dem(path, heights_of, crs="EPSG:32632", cell=0.25, middle=(4, 0), cells=160):
    to_dem = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    x, y = to_dem.transform(*SCENE.to_lat_lon(*np.array(middle, float))[::-1])
    place = rasterio.Affine(cell, 0, x - cell * cells / 2, 0, -cell, y + cell * cells / 2)
    centres = np.reshape(rasterio.transform.xy(place, *np.mgrid[:cells, :cells]), (2, cells, cells))
    lon_deg, lat_deg = to_dem.transform(*centres, direction="INVERSE")
    with rasterio.open(path, "w", "GTiff", cells, cells, 1, crs, place, "float32", nodata=-9999) as dem:
        dem.write(heights_of(*SCENE.to_north_east(lat_deg, lon_deg)), 1)
    return path


@pytest.fixture
def stitch(wrackline, tmp_path):
    arguments = numbered_cube(tmp_path, nav_rows(SIMULATION), 240)[:-2]
    return lambda *more, **how: wrackline("stitch", *arguments, "--out", tmp_path, "--pixel-m", 0.02, *more, **how)


@pytest.mark.parametrize(
    ("dem", "zero_m", "unit_m", "options"),
    [
        ({}, GEOID_M, 1, ["--geoid-m", GEOID_M]),
        ({"crs": "EPSG:4326", "cell": 2e-5}, 0, 1, ["--geoid-m", 0]),
        ({"crs": "EPSG:4979", "cell": 2e-5}, 0, 1, []),
        ({"crs": "EPSG:32632+8228"}, GEOID_M, 0.3048, ["--geoid-m", GEOID_M]),  # heights in feet
    ],
)
def test_rays_meet_a_sloping_dem(stitch, tmp_path, dem, zero_m, unit_m, options):
    path = write_dem(tmp_path / "dem.tif", lambda *place: (SCENE.ground_m + slope_m(*place) - zero_m) / unit_m, **dem)
    stitch("--dem", path, *options)
    seen = np.nonzero(read(tmp_path / "coverage.tif") == 1)
    lines, samples = (each[seen] for each in numbers(tmp_path))
    times_s = np.arange(SIMULATION.lines) / 12.5
    level = np.array(SIMULATION.ground_places(times_s))[:, lines, samples]
    below = SIMULATION.route.at(times_s).position_m[lines, :2].T
    truth = below + (level - below) * (10 - slope_m(*below)) / (10 + slope_m(*(level - below)))
    assert np.hypot(*(truth - level)).max() > 0.3
    assert np.hypot(*(north_east(tmp_path / "cube.tif", SCENE, *seen) - truth)).max() < 0.025


@pytest.mark.parametrize(("crs", "cause"), [("EPSG:32632", "does not say"), ("EPSG:32632+5214", "no grid")])
def test_heights_above_sea_level_are_never_taken_as_ellipsoidal(stitch, tmp_path, crs, cause):
    printed = stitch("--dem", write_dem(tmp_path / "dem.tif", lambda north, _: 0 * north + 1, crs), fails=True)
    assert cause in printed and "--geoid-m" in printed and "dem.tif" in printed


@pytest.mark.parametrize("void", [-9999, -32768])
def test_the_water_beside_a_dem_takes_the_height_of_its_edge_but_only_nearby(stitch, tmp_path, void):
    path = write_dem(tmp_path / "dem.tif", lambda north, _: np.where(north > -15, void, 48))
    printed = stitch("--dem", path, "--geoid-m", 0)
    assert "take the nearest" in printed and "fall off the DEM" in printed
    north_m, east_m = north_east(tmp_path / "cube.tif", SCENE, *np.nonzero(read(tmp_path / "coverage.tif")))
    assert 4 < north_m.max() < 5.5 and np.ptp(east_m[np.abs(north_m - 2) < 0.02]) == pytest.approx(3.7, abs=0.3)


def test_a_dem_that_cannot_serve_is_named(stitch, tmp_path):
    def refusal(path, *more):
        return stitch("--dem", path, "--geoid-m", 0, *more, fails=True)

    path = tmp_path / "dem.tif"
    assert "No such file" in refusal(path)
    assert "cannot be read as a DEM" in refusal(tmp_path / "nav.csv")
    assert "no heights under" in refusal(write_dem(path, slope_m, middle=(900, 0)))
    assert "above the aircraft" in refusal(write_dem(path, lambda north, _: 0 * north + 95))
    assert "choose one" in refusal(path, "--ground-m", 48)


@pytest.mark.skipif(not GEOID_GRID.exists(), reason="needs Debian's proj-data")
def test_heights_on_a_named_geoid_are_converted_with_its_grid(stitch, tmp_path):
    path = write_dem(tmp_path / "dem.tif", lambda north, _: 0 * north + SCENE.ground_m - 47.78, "EPSG:32632+5773")
    before = datadir.get_data_dir()
    datadir.append_data_dir(GEOID_GRID.parent)
    try:
        stitch("--dem", path)
    finally:
        datadir.set_data_dir(before)
    widths_m = (read(tmp_path / "coverage.tif") > 0).sum(axis=1) * 0.02
    assert np.median(widths_m) == pytest.approx(3.62, abs=0.05)
