"""Bare ground shows the starters the light and the camera, and plastic is never taken for it."""

import numpy as np
import pytest
from pvlib.spectrum import get_reference_spectra
from scipy.ndimage import gaussian_filter1d

from tests.cubes import write_geotiff
from tests.training.starter_flights import WithoutSurroundings
from wrackline.classes import NO_PLASTIC, PE, PET
from wrackline.detection.pipeline import Pipeline
from wrackline.formats.recordings import Recording
from wrackline.geometry.footprints import unlocated
from wrackline.lines import Lines, nominal_stamps
from wrackline.models import load_model
from wrackline.results.detect import detect
from wrackline.results.search import Search
from wrackline.results.tile_search import has_tiles
from wrackline.spectra.bands import GOOD_NM, resampling_matrix
from wrackline.spectra.profile import SensorProfile

SAMPLES = 60
SAND = np.linspace(0.3, 0.4, len(GOOD_NM))


@pytest.fixture(scope="module")
def model():
    return load_model()


def light(end_nm=1690):
    fine_nm = np.arange(900.0, 1760)
    sun = gaussian_filter1d(get_reference_spectra(wavelengths=fine_nm)["global"].to_numpy(), 5)
    return np.interp(GOOD_NM, fine_nm, sun) / (1 + np.exp((GOOD_NM - end_nm) / 10))


def ground(lines):
    return np.tile(SAND[:, None], (lines, 1, SAMPLES))


def search(model, reflectance, block=64, searching=True, end_nm=1690):
    frames = reflectance * light(end_nm)[:, None]
    frames = (frames + frames.mean() / 200 * np.random.default_rng(0).normal(size=frames.shape)).astype(np.float32)
    lines = Lines(frames, nominal_stamps(range(len(frames))), unlocated(len(frames)))
    lines.stamps["searching"] = searching
    pipeline = Pipeline(SensorProfile(samples=SAMPLES, wavelengths_nm=GOOD_NM), model)
    results = [pipeline.process(lines[start : start + block]) for start in range(0, len(lines), block)]
    results.append(pipeline.finish())
    alerts = [alert for result in results for alert in result.alerts]
    return np.vstack([result.classes for result in results]), alerts, pipeline.surroundings


def test_the_surroundings_are_the_ground_without_the_litter(model):
    scene = ground(70)
    scene[:, :, 10:40] *= model.typical_spectra["PE"][:, None]
    _, _, surroundings = search(model, scene)
    expected = resampling_matrix(GOOD_NM) @ (SAND * light())
    assert surroundings / surroundings.mean() == pytest.approx(expected / expected.mean(), abs=0.004)


def test_a_film_at_the_cameras_edge_is_found_against_the_ground(model):
    scene = ground(12)
    scene[4:10, :, 20:30] *= model.typical_spectra["PET"][:, None] ** 0.2
    classes, alerts, _ = search(model, scene, end_nm=1670)
    assert [alert.polymer for alert in alerts] == ["PET"] and (classes[4:10, 20:30] == PET).mean() > 0.9
    assert search(model, ground(12), end_nm=1670)[1] == []


def test_a_wide_tiled_map_finds_film_against_its_ground(model, tmp_path):
    values = np.tile((SAND * light(end_nm=1670))[:, None], (32, 1, 1400))
    values[10:20, :, 700:710] *= model.typical_spectra["PET"][:, None] ** 0.12
    values += values.mean() / 200 * np.random.default_rng(0).normal(size=values.shape)
    cube = write_geotiff(tmp_path / "map.tif", values.astype("f4"), GOOD_NM, tiled=True, blockxsize=64, blockysize=16)
    assert has_tiles(Recording(cube))
    summary = detect(cube, tmp_path / "out")
    assert summary.alerts == summary.alerts_by_polymer["PET"] == 1
    assert not any(found.alerts for _, found in Search(Recording(cube), WithoutSurroundings(model)))


def test_a_scene_of_plastic_alone_has_no_surroundings_and_is_found(model):
    classes, _, surroundings = search(model, ground(40) * model.typical_spectra["PE"][:, None] ** 0.5)
    assert surroundings is None and (classes == PE).all()


def test_a_long_sheet_of_film_does_not_become_the_ground(model):
    scene = ground(600)
    scene[20:] *= model.typical_spectra["PE"][:, None] ** 0.12
    classes, _, _ = search(model, scene)
    assert (classes[:20] == NO_PLASTIC).all() and (classes[-100:] == PE).mean() > 0.95


def test_lines_that_are_not_searched_are_no_surroundings(model):
    assert search(model, ground(10), searching=False)[2] is None


@pytest.mark.parametrize("block", [1, 7, 45])
def test_block_size_changes_nothing_while_the_ground_changes(model, block):
    rng = np.random.default_rng(1)
    scene = ground(100) ** np.linspace(0.5, 3, 100)[:, None, None]
    for line in range(3, 95, 6):
        scene[line : line + 4, :, 10:30] *= model.typical_spectra["PET"][:, None] ** rng.uniform(0.03, 0.2)
    classes, alerts, _ = search(model, scene, block)
    expected_classes, expected_alerts, _ = search(model, scene, 100)
    assert alerts and alerts == expected_alerts
    np.testing.assert_array_equal(classes, expected_classes)
