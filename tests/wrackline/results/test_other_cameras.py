"""`detect` on cubes and navigation as other cameras and programs leave them."""

import json

import numpy as np
import pytest
import rasterio
from pyproj import Transformer

from tests.cubes import listed, read_classes, real_frames, write_envi, write_geotiff, write_nav
from tests.wrackline.geometry.oracle import GEOD, distance_m
from wrackline.classes import NO_PLASTIC, PE, UNUSABLE
from wrackline.errors import FormatError
from wrackline.formats.cubes import open_cube
from wrackline.formats.flights import Manifest
from wrackline.formats.flights.writer import FlightWriter
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import POSE_DTYPE, Pose
from wrackline.lines import nominal_stamps
from wrackline.models import model_path
from wrackline.results.detect import detect
from wrackline.spectra.profile import SensorProfile, save_profile

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def belt(shared_data):
    """The dark-free spectra of the bare belt and of PE, each (bands, 1), and their wavelengths."""
    frames, wavelengths_nm = real_frames(shared_data)
    signal = frames[0] - 3400.0
    return signal[:, 8:19].mean(axis=1)[:, None], signal[:, 110:130].mean(axis=1)[:, None], wavelengths_nm


@pytest.fixture(scope="module")
def hillside(shared_data):
    cube = open_cube(shared_data / "cubes" / "ang20160910t185702_2rdn_img")
    return cube.read(0, cube.lines).copy(), cube.wavelengths_nm


def northwards(lines, times_s):
    track = [GEOD.fwd(10.1, 54.3, 0, 0.08 * line)[1::-1] for line in range(lines)]
    return [(time_s, *place, 58, 0, 0, 0) for time_s, place in zip(times_s, track, strict=True)]


@pytest.mark.parametrize("dtype", ["u1", "<f4"])
def test_the_steps_of_8_bit_counts_are_not_clipping(belt, tmp_path, dtype):
    _, plastic, wavelengths_nm = belt
    values = np.tile(120 * np.cos((wavelengths_nm[:, None] - 1200) / 500), (64, 1, 12))
    values[3:6, :, 4:9] = plastic * 240 / plastic.max()  # brighter than any line that is probed
    summary = detect(write_envi(tmp_path / "a.hdr", values.round().astype(dtype), wavelengths_nm), tmp_path)
    assert summary.usable_pixels == 64 * 12 and summary.plastic_pixels["PE"] == 15


@pytest.mark.parametrize("full_scale", [1023, 4095, 16383, 65520])
def test_a_rare_glint_is_saturated_whatever_the_cameras_depth(belt, tmp_path, full_scale):
    ground, _, wavelengths_nm = belt
    values = np.tile(ground * 0.4 * full_scale / ground.max(), (64, 1, 12))
    values[3:6, :, 4:9] *= 3
    detect(write_envi(tmp_path / "a.hdr", values.clip(0, full_scale).astype("<u2"), wavelengths_nm), tmp_path)
    expected = np.full((64, 12), NO_PLASTIC)
    expected[3:6, 4:9] = UNUSABLE
    np.testing.assert_array_equal(read_classes(tmp_path), expected)


@pytest.mark.parametrize(
    ("fill", "declared"),
    [
        (-9999, {}),
        (-50, {"data_ignore_value": -9999}),
        (0, {}),
        (9.96921e36, {}),
        (np.finfo("f4").min, {"data_ignore_value": "-3.40282e+38"}),
    ],
)
def test_a_fill_that_the_header_does_not_state_is_blank(hillside, tmp_path, fill, declared):
    frames, true_nm = hillside
    values = np.pad(frames, ((0, 0), (0, 0), (0, 20)), constant_values=fill)
    alone = detect(write_envi(tmp_path / "a.hdr", frames, true_nm - 8), tmp_path / "alone")
    summary = detect(write_envi(tmp_path / "b.hdr", values, true_nm - 8, **declared), tmp_path / "filled")
    assert summary.wavelength_correction_nm == alone.wavelength_correction_nm == pytest.approx(8, abs=0.5)
    classes = read_classes(tmp_path / "filled")
    np.testing.assert_array_equal(classes[:, :30], read_classes(tmp_path / "alone"))
    assert (classes[:, 30:] == UNUSABLE).all()


def test_bands_blanked_with_a_constant_are_bridged(shared_data, tmp_path):
    cube = open_cube(shared_data / "cubes" / "emit20250324t221005_jpl_unmix_ex")
    header = write_envi(tmp_path / "no-bbl.hdr", cube.read(0, cube.lines), cube.wavelengths_nm)
    blanked = (cube.read(0, 1) == np.float32(-0.01)).all(axis=(0, 2))
    assert blanked[np.searchsorted(cube.wavelengths_nm, 1335)]
    np.testing.assert_array_equal(np.isnan(Recording(header).profile.wavelengths_nm), blanked)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1)])
def test_one_line_or_one_sample_is_enough(belt, tmp_path, shape):
    _, plastic, wavelengths_nm = belt
    values = np.tile(plastic, (shape[0], 1, shape[1])).astype("<f4")
    nav = write_nav(tmp_path / "nav.csv", northwards(shape[0], 1.8e9 + 0.08 * np.arange(shape[0])))
    options = ReadOptions(nav=nav, fov_deg=2, ground_m=48)
    for name, path, reading in (
        ("flown", write_envi(tmp_path / "a.hdr", values, wavelengths_nm), options),
        ("map", write_geotiff(tmp_path / "a.tif", values, wavelengths_nm, "EPSG:4326", (10, 54), 1e-6), None),
    ):
        summary = detect(path, tmp_path / name, options=reading, sensitivity=0.7)  # a lone pixel needs long odds
        assert (summary.alerts, summary.located_lines) == (1, shape[0])
        assert (read_classes(tmp_path / name) == PE).all()


@pytest.mark.parametrize(
    "times_s", [1.8e9 + 0.08 * np.arange(30), 1.8e9 + np.arange(30) // 12, 1.8e9 + np.arange(30), [""] * 30]
)
def test_every_row_of_nav_csv_places_its_line_whatever_its_time(belt, tmp_path, times_s):
    ground, plastic, wavelengths_nm = belt
    values = np.tile(ground, (30, 1, 40)).astype("<f4")
    values[10:15, :, 20:30] = plastic
    mount = Mount(fov_deg=4, time_offset_s=0.03)
    save_profile(SensorProfile(samples=40, wavelengths_nm=wavelengths_nm, mount=mount), tmp_path / "profile.npz")
    nav = write_nav(tmp_path / "nav.csv", northwards(30, times_s))
    options = ReadOptions(nav=nav, ground_m=48, profile=tmp_path / "profile.npz")
    assert detect(write_envi(tmp_path / "a.hdr", values), tmp_path, options=options).located_lines == 30
    (alert,) = json.loads((tmp_path / "alerts.geojson").read_text())["features"]
    assert alert["geometry"]["coordinates"][1] == pytest.approx(northwards(30, times_s)[12][1], abs=4e-7)
    assert times_s[0] or alert["properties"]["revision"] == 0  # an unknown time is no reason to judge it early


@pytest.mark.parametrize(
    ("map_info", "expected"),
    [
        ("UTM, 1.5, 1.5, 450001, 4499999, 2, 2, 32, North, WGS-84", (32632, 450_045, 4_499_985)),
        ("UTM, 1, 1, 450000, 4500000, 2, 2, 32, North, WGS-84, rotation=-90", (32632, 449_985, 4_499_955)),
        ("UTM, 11, 6, 450020, 4499990, 2, 2, 32, North, WGS-84, rotation=-90", (32632, 450_015, 4_499_965)),
        ("UTM, 1, 1, 450000, 4500000, 2, 2, 32, North, units=Meters", (32632, 450_045, 4_499_985)),
        ("UTM, 1, 1, 450000, 4500000, 2, 2, 55, South", (32755, 450_045, 4_499_985)),
        ("Geographic Lat/Lon, 1, 1, 350, 40, 1e-5, 1e-5, WGS-84", (4326, -9.999775, 39.999925)),
        ("Geographic Lat/Lon, 1, 1, 0, 0, 1, 1, WGS-84", None),
        ("UTM, 1, 1, 0, 0, 0, 0, 32, North, WGS-84", None),
        ("Arbitrary, 1, 1, 0, 0, 1, 1, 0, North", None),
    ],
)
def test_map_info_gives_the_true_place_or_none(belt, tmp_path, map_info, expected):
    ground, plastic, wavelengths_nm = belt
    values = np.tile(ground, (20, 1, 30)).astype("<f4")
    values[5:10, :, 20:25] = plastic
    detect(write_envi(tmp_path / "a.hdr", values, wavelengths_nm, map_info="{" + map_info + "}"), tmp_path)
    (alert,) = json.loads((tmp_path / "alerts.geojson").read_text())["features"]
    if expected is None:
        assert alert["geometry"] is None
    else:
        lon, lat = Transformer.from_crs(expected[0], 4326, always_xy=True).transform(*expected[1:])
        assert distance_m(alert["geometry"]["coordinates"][::-1], (lat, lon)) < 0.002


def new_flight(folder, wavelengths_nm):
    profile = SensorProfile(samples=40, wavelengths_nm=wavelengths_nm, mount=Mount(fov_deg=20))
    return FlightWriter(folder, Manifest(id="0" * 16, name="flight", drone="test"), profile, model_path(None))


def test_a_flight_without_lines_gets_one_sentence(belt, tmp_path):
    new_flight(tmp_path / "flight", belt[2]).close()
    with pytest.raises(FormatError, match="before its first whole line"):
        detect(tmp_path / "flight", tmp_path / "out")


def test_a_flight_without_poses_gives_its_items_without_places(belt, tmp_path):
    with new_flight(tmp_path / "flight", belt[2]) as writer:
        writer.append_lines(np.tile(belt[1], (5, 1, 40)), nominal_stamps(range(5)))
    summary = detect(tmp_path / "flight", tmp_path / "out")
    assert summary.alerts == 1 and "5 of 5 lines have no position." in summary.notes


def test_a_tiled_tiff_that_is_no_map_is_placed_by_its_navigation(belt, tmp_path):
    ground, plastic, wavelengths_nm = belt
    values = np.tile(ground, (30, 1, 40)).astype("<f4")
    values[14:19, :, 12:22] = plastic
    nav = write_nav(tmp_path / "nav.csv", northwards(30, 1.8e9 + 0.08 * np.arange(30)))
    for name, layout in (("strips", {}), ("tiles", {"tiled": True, "blockxsize": 16, "blockysize": 16})):
        path = write_geotiff(tmp_path / f"{name}.tif", values, wavelengths_nm, None, **layout)
        assert detect(path, tmp_path / name, options=ReadOptions(nav=nav, fov_deg=4, ground_m=48)).alerts == 1
    assert (tmp_path / "tiles" / "alerts.geojson").read_text() == (tmp_path / "strips" / "alerts.geojson").read_text()


def test_ground_that_was_recorded_but_not_searched_is_not_swept(belt, tmp_path):
    ground, _, wavelengths_nm = belt
    stamps = nominal_stamps(range(41))
    stamps["searching"][:20] = False
    with new_flight(tmp_path / "flight", wavelengths_nm) as writer:
        writer.append_lines(np.tile(ground, (41, 1, 40)), stamps)
        writer.append_navigation(np.array([Pose(*row, 48) for row in northwards(41, stamps["time_s"])], POSE_DTYPE))
    summary = detect(tmp_path / "flight", tmp_path / "out")
    assert summary.ground_swept_m2 == pytest.approx(20 * 0.08 * 20 * np.tan(np.radians(10)), abs=0.01)
    assert summary.located_lines == 41


WAVELENGTHS_NM = [950.5, 1200.0, 1650.25]


@pytest.mark.parametrize(
    ("file_tags", "band_tags", "names"),
    [
        ({"wavelength": listed(WAVELENGTHS_NM)}, {}, ""),
        ({"WAVELENGTHS": str(WAVELENGTHS_NM)}, {}, ""),
        ({"wavelengths_nm": str(np.array(WAVELENGTHS_NM))}, {}, ""),
        ({}, {"wavelength": "{} nm"}, ""),
        ({}, {"wavelength_nm": "{}"}, ""),
        ({}, {"center_wavelength": "{}"}, ""),
        ({}, {}, "wl_{}"),
        ({}, {}, "Wavelength: {}"),
        ({}, {}, "Resize (Band 7:scene_2021.dat) ({:f})"),
    ],
)
def test_a_geotiffs_wavelengths_are_found_where_people_put_them(tmp_path, file_tags, band_tags, names):
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 2, 2, 3, dtype="uint8") as dataset:
        dataset.update_tags(**file_tags)
        for band, centre_nm in enumerate(WAVELENGTHS_NM, 1):
            dataset.update_tags(band, **{key: text.format(centre_nm) for key, text in band_tags.items()})
            dataset.set_band_description(band, names.format(centre_nm))
    assert open_cube(tmp_path / "a.tif").wavelengths_nm.tolist() == WAVELENGTHS_NM
