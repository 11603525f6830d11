"""`wrackline detect` and `info` as users run them, on real measurements."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pyproj import Transformer

from tests.cubes import listed, read_classes, real_frames, write_envi, write_geotiff, write_nav
from tests.wrackline.geometry.oracle import GEOD, distance_m, ground_position
from wrackline.classes import PE, PET, PP, PS, UNUSABLE
from wrackline.geometry.poses import Pose

PLASTICS = [(PE, 93, 144), (PET, 46, 278), (PET, 67, 240), (PP, 27, 217), (PP, 44, 210), (PS, 87, 175)]
BACKGROUND = np.tile(np.isin(np.arange(320), np.r_[8:19, 300:316]), (6, 1))
BACKGROUND[4, 8:19] = False  # listed with the rest, but PP: see the first test
REPEATS = 12

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture(scope="module")
def scene(shared_data):
    frames, wavelengths_nm = real_frames(shared_data)
    return frames.repeat(REPEATS, axis=0), wavelengths_nm


@pytest.fixture
def cube(scene, tmp_path):
    return write_envi(tmp_path / "plage d'été.hdr", *scene)


@pytest.fixture
def detect(wrackline, tmp_path):
    def run(*arguments):
        run.printed = wrackline("detect", *arguments, "--out", tmp_path / "out", "--overwrite")
        run.alerts = json.loads((tmp_path / "out" / "alerts.geojson").read_text())["features"]
        run.summary = json.loads((tmp_path / "out" / "summary.json").read_text())
        return read_classes(tmp_path / "out")

    return run


def is_plastic(classes):
    return (classes > 0) & (classes != UNUSABLE)


def scores(classes):
    """Recall, share of the found named rightly, and share of the background flagged."""
    truth = np.zeros((6, 320), int)
    for row, (code, first, last) in zip(truth, PLASTICS, strict=True):
        row[first : last + 1] = code
    truth = truth.repeat(REPEATS, axis=0)
    found = is_plastic(classes) & (truth > 0)
    return (
        found.sum() / (truth > 0).sum(),
        (classes == truth)[found].mean(),
        is_plastic(classes[BACKGROUND.repeat(REPEATS, axis=0)]).mean(),
    )


def test_the_listed_background_of_line_4_holds_polypropylene(shared_data):
    frames, wavelengths_nm = real_frames(shared_data)
    signal = (frames - 3400.0)[:, np.searchsorted(wavelengths_nm, [1090, 1195, 1290])]
    depth = 1 - 2 * signal[:, 1] / (signal[:, 0] + signal[:, 2])
    assert depth[4, 8:19].mean() > depth[4, 44:211].mean() > 0.1 > 3 * depth[BACKGROUND].mean()


@pytest.mark.parametrize(("model", "least_recall", "least_named"), [([], 0.97, 0.98), (["--model", "svm"], 0.9, 0.9)])
def test_real_plastics_are_found_and_named(cube, detect, model, least_recall, least_named):
    recall, named, flagged = scores(detect(cube, "--dark", 3400, *model))
    assert recall >= least_recall and named >= least_named and flagged <= 0.02
    assert all(alert["geometry"] is None for alert in detect.alerts)


def test_raw_counts_without_a_dark_level_say_so(cube, detect):
    assert scores(detect(cube))[1] >= 0.9
    assert "--dark" in detect.printed


@pytest.mark.parametrize("model", [[], ["--model", "svm"]])
@pytest.mark.parametrize("name", ["ang20160910t185702_2rdn_img", "emit20250324t221005_jpl_unmix_ex.hdr"])
def test_real_landscapes_raise_no_alert(shared_data, detect, name, model):
    classes = detect(shared_data / "cubes" / name, *model)
    assert detect.alerts == [] and (classes == 0).mean() > 0.95


def test_format_unit_band_order_and_threads_change_no_class(scene, cube, detect, tmp_path):
    frames, wavelengths_nm = scene
    expected = detect(cube, "--dark", 3400, "--threads", 1)
    signal = frames - np.float32(3400)
    dark = write_envi(tmp_path / "dark.hdr", np.full_like(frames[:3], 3400))
    for arguments in (
        [cube, "--dark", dark],
        [write_envi(tmp_path / "a.hdr", (signal[:, ::-1] / 1000).astype(">f8"), wavelengths_nm[::-1] / 1000, "bsq")],
        [write_envi(tmp_path / "b.hdr", signal * 1000, wavelengths_nm, "bip")],
        [write_envi(tmp_path / "c.hdr", frames, wavelengths_nm, data_offset_values=listed([-3400] * 222))],
    ):
        np.testing.assert_array_equal(detect(*arguments), expected)


def test_a_white_reference_is_divided_out(scene, detect, tmp_path):
    frames, wavelengths_nm = scene
    ripple = 1 + 0.3 * np.sin(wavelengths_nm / 9)[:, None] * np.ones(320)
    write_envi(tmp_path / "rippled.hdr", (frames - 3400.0) * ripple + 100, wavelengths_nm)
    write_envi(tmp_path / "white.hdr", ripple[None] * 60_000 + 100)
    assert min(scores(detect(tmp_path / "rippled.hdr", "--dark", 100, "--white", tmp_path / "white.hdr"))[:2]) >= 0.97


def test_missing_saturated_and_bad_values_are_never_detections(scene, detect, tmp_path):
    frames, wavelengths_nm = scene
    values = frames - np.float32(3400)
    values[12:16, 70], values[16:20, 70], values[20:24], values[24:28, 30:40] = np.nan, -9999, 0, 62_000
    values[:, 60:62], values[:, 150] = 1e9, np.nan
    good = (np.arange(222) // 2 != 30).astype(int)
    header = write_envi(tmp_path / "holes.hdr", values, wavelengths_nm, data_ignore_value=-9999, bbl=listed(good))
    classes = detect(header)
    assert (classes[12:28] == UNUSABLE).all()
    assert (classes[28:36, 80:230] == PET).all()


def test_a_modelled_flat_top_is_not_saturation(detect, tmp_path):
    wavelengths_nm = np.arange(900, 1701, 5)
    spectrum = 0.6 - 0.2 * np.exp(-0.5 * ((wavelengths_nm - 1210) / 15) ** 2)
    values = np.tile(spectrum.astype("<f4")[:, None], (4, 1, 6))
    assert (detect(write_envi(tmp_path / "ideal.hdr", values, wavelengths_nm)) != UNUSABLE).all()


@pytest.mark.parametrize("last_nm", [1685, 1672])
def test_a_few_bands_may_be_missing_at_the_ends(scene, detect, tmp_path, last_nm):
    frames, wavelengths_nm = scene
    kept = (wavelengths_nm > 1010) & (wavelengths_nm < last_nm)
    header = write_envi(tmp_path / "short.hdr", frames[:, kept], wavelengths_nm[kept])
    recall, named, flagged = scores(detect(header, "--dark", 3400))
    assert recall >= 0.9 and named >= 0.9 and flagged <= 0.02


@pytest.mark.parametrize(("lat", "lon", "yaw"), [(54.3, 10.1, 70), (-16.8, 179.99999, 95)])
def test_navigation_places_the_item(scene, detect, tmp_path, lat, lon, yaw):
    frames, wavelengths_nm = scene
    values = np.tile(frames[0, :, 10:11], (15, 1, 240))
    values[5:10, :, 200:211] = frames[0, :, 120:121]
    track = [GEOD.fwd(lon, lat, yaw, 0.08 * line)[1::-1] for line in range(15)]
    poses = [Pose(1_800_000_000 + line * 0.08, *track[line], 58, 15, -15, yaw, 48) for line in range(15)]
    nav = ["--nav", write_nav(tmp_path / "nav.csv", [pose[:7] for pose in poses]), "--fov-deg", 20, "--ground-m", 48]
    detect(write_envi(tmp_path / "item.hdr", values, wavelengths_nm), "--dark", 3400, *nav)
    (alert,) = detect.alerts
    assert distance_m(alert["geometry"]["coordinates"][::-1], ground_position(poses[7], 205, 240, 20)) < 0.002
    assert alert["properties"]["polymer"] == "PE" and alert["properties"]["time"] == "2027-01-15T08:00:00.560Z"
    assert 3 < alert["properties"]["error_m"] < 4
    assert 0 < detect.summary["ground_seen_m2"] < detect.summary["ground_swept_m2"] / 4


def test_a_georeferenced_cube_places_its_own_items(scene, detect, tmp_path):
    frames, wavelengths_nm = scene
    values = np.tile(frames[0, :, 10:11], (20, 1, 30))
    values[5:10, :, 20:25] = frames[0, :, 120:121]
    detect(write_geotiff(tmp_path / "map.tif", values, wavelengths_nm, "EPSG:32755"), "--dark", 3400)
    (alert,) = detect.alerts
    expected = Transformer.from_crs("EPSG:32755", "EPSG:4326").transform(450_000 + 22.5 * 0.02, 4_500_000 - 7.5 * 0.02)
    assert distance_m(alert["geometry"]["coordinates"][::-1], expected) < 0.001
    assert alert["properties"]["area_m2"] == pytest.approx(0.01, rel=0.01)


def test_a_cut_off_cube_gives_its_whole_lines_and_says_so(cube, detect):
    data = cube.with_suffix(".raw")
    data.write_bytes(data.read_bytes()[: 222 * 320 * 2 * 20 + 999])
    assert detect(data, "--dark", 3400).shape == (20, 320)
    assert "only 20 whole lines of 72" in detect.printed and "cut off" in detect.summary["notes"][0]


def test_the_overview_outlines_each_polymer_in_its_colour(cube, detect, tmp_path):
    detect(cube, "--dark", 3400)
    picture = np.array(Image.open(tmp_path / "out" / "overview.png"))[:, :650]
    assert (picture == (0xE6, 0x9F, 0x00)).all(axis=2).sum() > 300
    assert not (picture == (0xCC, 0x79, 0xA7)).all(axis=2).any()


def test_results_are_not_overwritten(cube, detect, wrackline, tmp_path):
    detect(cube)
    assert "--overwrite" in wrackline("detect", cube, "--out", tmp_path / "out", fails=True)


def test_bad_input_gets_one_sentence_and_leaves_no_result(wrackline, tmp_path):
    values, swir_nm = np.ones((4, 81, 5), "<f4"), np.arange(900, 1701, 10)
    good = write_envi(tmp_path / "good.hdr", values, swir_nm)
    shutil.copy(good, tmp_path / "alone.hdr")
    (tmp_path / "notes.txt").write_text("not a cube")
    (tmp_path / "broken.npz").write_bytes(b"PK\3\4" + bytes(99))
    nav = write_nav(tmp_path / "nav.csv", [(0, 40, 8, 60, 0, 0, 0)] * 3)
    cases = [
        ([write_envi(tmp_path / "bare.hdr", values)], "bare.hdr states no wavelengths"),
        ([write_envi(tmp_path / "visible.hdr", values, swir_nm // 2)], "visible.hdr covers 450-850 nm"),
        ([tmp_path / "alone.hdr"], "alone.hdr: its data file is missing"),
        ([tmp_path / "absent.hdr"], "absent.hdr: No such file"),
        ([tmp_path / "notes.txt"], "notes.txt is not a GeoTIFF, and has no ENVI header"),
        ([tmp_path], "is not a flight folder"),
        ([good, "--nav", nav, "--fov-deg", 20, "--ground-m", 50], "nav.csv has 3 rows, but"),
        ([good, "--nav", nav], "needs --fov-deg and --ground-m"),
        ([good, "--model", tmp_path / "broken.npz"], "broken.npz is damaged"),
    ]
    for arguments, cause in cases:
        printed = wrackline("detect", *arguments, "--out", tmp_path / "out", fails=True)
        assert cause in printed and printed.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_info_describes_cubes_and_models(shared_data, wrackline):
    facts = json.loads(wrackline("info", shared_data / "cubes" / "ang20160910t185702_2rdn_img.hdr", "--json"))
    assert (facts["lines"], facts["samples"], facts["bands"], facts["wavelengths_nm"][0]) == (25, 30, 425, 376.44)
    assert "wavelengths_nm: 222 from 953.5 to 1696.57" in wrackline(
        "info", shared_data / "cubes" / "plastic-frames.raw"
    )
    assert json.loads(wrackline("info", "svm", "--json"))["name"] == "svm"
