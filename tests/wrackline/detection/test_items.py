"""The filter and the joining of pixels, on class maps drawn by the test and a model that reads them back."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from tests.wrackline.geometry.oracle import GEOD, distance_m, ground_position
from wrackline.classes import PE, PET, PP, UNUSABLE
from wrackline.detection.alerts import current_alerts
from wrackline.detection.classifier import Verdict
from wrackline.detection.pipeline import Pipeline
from wrackline.geometry.footprints import footprints_from_poses, unlocated
from wrackline.geometry.mount import Mount
from wrackline.geometry.poses import POSE_DTYPE, Pose
from wrackline.lines import Lines, nominal_stamps
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.profile import SensorProfile

SAMPLES = 240
FOV_DEG = 2 * np.degrees(np.arctan(0.18))  # 1.5 cm pixels from 10 m


class LevelModel:
    """A pixel's brightness, less one, is its class."""

    name = "level"
    needs_white = False

    def bare(self, spectra, usable, surroundings):
        return np.zeros_like(usable)

    def classify(self, spectra, usable, sensitivity, surroundings):
        return np.where(usable, spectra[:, 0].round() - 1, UNUSABLE).astype(np.uint8)

    def judge(self, spectrum, pixels, sensitivity, surroundings):
        return Verdict(round(spectrum[0]) - 1, 0.9)


def fly(advances_m, lat=40.7, lon=8.5, roll=0.0, pitch=0.0, yaw=0.0):
    distances_m = np.cumsum(advances_m)
    lons, lats, _ = GEOD.fwd(*(np.full(len(distances_m), value) for value in (lon, lat, yaw)), distances_m)
    columns = np.broadcast_arrays(0, lats, lons, 60, roll, pitch, yaw, 50)
    return [Pose(*values) for values in zip(*columns, strict=True)]


def run(drawing, poses=None, block=64):
    """Returns each revision with the number of lines fed when it came, and the class map."""
    frames = (drawing[:, None, :] + np.ones((len(GOOD_NM), 1))).astype(np.float32)
    footprints = unlocated(len(drawing))
    if poses:
        footprints = footprints_from_poses(np.array(poses, POSE_DTYPE), Mount(fov_deg=FOV_DEG))
    lines = Lines(frames, nominal_stamps(range(len(drawing))), footprints)
    pipeline = Pipeline(SensorProfile(samples=drawing.shape[1], wavelengths_nm=GOOD_NM), LevelModel())
    results = [pipeline.process(lines[start : start + block]) for start in range(0, len(drawing), block)]
    results.append(pipeline.finish())
    raised = [((index + 1) * block, alert) for index, result in enumerate(results) for alert in result.alerts]
    return raised, np.vstack([result.classes for result in results])


def items(*arguments):
    return current_alerts(alert for _, alert in run(*arguments)[0])


def blank(lines):
    return np.zeros((lines, SAMPLES), np.uint8)


@given(st.floats(-80, 80), st.floats(-180, 180), st.floats(0, 360), *[st.sampled_from([-15, 15])] * 2)
def test_an_item_is_placed_within_2_cm(lat, lon, yaw, roll, pitch):
    drawing, poses = blank(12), fly([0.08] * 12, lat, lon, roll, pitch, yaw)
    drawing[3:8, 200:221] = PE
    (alert,) = items(drawing, poses)
    assert (alert.line, alert.sample, alert.box) == (5, 210, (3, 200, 7, 220))
    assert distance_m((alert.lat_deg, alert.lon_deg), ground_position(poses[5], 210, SAMPLES, FOV_DEG)) < 0.002


def test_size_is_in_ground_units():
    drawing = blank(30)
    drawing[5:15, 100:120] = PE
    (alert,) = items(drawing, fly([0.1] * 30, yaw=33))
    assert alert.area_m2 == pytest.approx(1.0 * 0.3, rel=0.01)
    assert alert.length_m == pytest.approx(1.0, rel=0.02)


def test_a_bottle_hit_by_one_line_survives_and_a_lone_pixel_does_not():
    drawing = blank(9)
    drawing[2, 50:54] = PET
    drawing[6, 90] = PET
    raised, classes = run(drawing, fly([0.16] * 9), block=1)
    assert [(fed, alert.polymer, alert.pixels) for fed, alert in raised] == [(4, "PET", 4)]
    assert np.count_nonzero(classes) == 4


def test_touching_polymers_stay_apart_but_a_misnamed_edge_does_not():
    drawing = blank(20)
    drawing[4:14, 20:40], drawing[4:14, 40:60], drawing[14:18, 20:40] = PE, PP, PET
    expected = drawing.copy()
    drawing[5, 20] = drawing[9, 50] = PET
    assert sorted(alert.polymer for alert in items(drawing)) == ["PE", "PET", "PP"]
    np.testing.assert_array_equal(run(drawing)[1], expected)


def test_a_dead_column_does_not_split_an_item():
    drawing = blank(60).astype(float)
    drawing[5:50, 20:60] = PE
    drawing[:, 40] = np.nan
    assert [alert.pixels for alert in items(drawing)] == [45 * 39]


def test_a_roof_is_raised_within_2_s_and_revised_at_its_end():
    drawing = blank(700)
    drawing[10:635] = PP
    (first_fed, first), (last_fed, last) = run(drawing, fly([0.16] * 700), block=1)[0]
    assert first_fed <= 10 + 27 and (first.revision, first.ended) == (0, False)
    assert (last_fed, last.id, last.revision, last.ended) == (636, first.id, 1, True)
    assert last.length_m == pytest.approx(100, rel=0.005)
    assert last.area_m2 == pytest.approx(360, rel=0.005)


def test_two_raised_arms_that_meet_end_as_one_alert():
    drawing = blank(80)
    drawing[:70, 10:30] = drawing[:70, 100:120] = drawing[60:70, 10:120] = PE
    assert [alert.merged_into for _, alert in run(drawing)[0] if alert.id == 2] == [None, 1]
    assert [(alert.id, alert.pixels) for alert in items(drawing)] == [(1, np.count_nonzero(drawing))]


def test_a_line_that_swings_back_does_not_count_an_item_again():
    advances_m = np.array([0.1] * 10 + [-0.1] * 8 + [0.1] * 12)
    drawing = blank(30)
    drawing[np.abs(np.cumsum(advances_m) - 0.6) < 0.15, 100:120] = PE
    (alert,) = items(drawing, fly(advances_m))
    assert alert.area_m2 == pytest.approx(0.3 * 0.3, rel=0.01)


def test_an_item_stays_whole_while_the_aircraft_rolls():
    rolls = np.array([0, 2, 4, 2, 0, -2, -4, -2.0])
    drawing = blank(8)
    for line, sample in enumerate((120 + np.tan(np.radians(rolls)) * 10 / 0.015).astype(int)):
        drawing[line, sample - 3 : sample + 3] = PE
    assert [alert.pixels for alert in items(drawing, fly([0.16] * 8, roll=rolls))] == [48]


def test_an_item_without_a_position_is_still_raised():
    drawing = blank(5)
    drawing[1:3, 7:12] = PE
    (alert,) = items(drawing)
    assert alert.to_feature()["geometry"] is None and alert.error_m is None


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("field", ["speed_m_s", "position_sd_m", "height_sd_m", "tilt_sd_deg", "heading_sd_deg"])
def test_an_ins_that_cannot_say_how_sure_it_is_does_not_stop_the_search(field, value):
    drawing = blank(5)
    drawing[1:3, 7:12] = PE
    (alert,) = items(drawing, [pose._replace(**{field: value}) for pose in fly([0.04] * 5)])
    assert (alert.lat_deg is not None) == (alert.error_m is not None) == (field == "speed_m_s")


@given(st.integers(0, 2**32), st.integers(1, 90), st.booleans())
def test_block_size_changes_nothing(seed, block, located):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=(90, 40)), (rng.uniform(0.5, 8), 1.5))
    drawing = np.digitize(field / field.std(), [0.8, 1.5, 2.2])
    poses = fly(rng.normal(0.1, 0.1, 90), roll=rng.normal(0, 1, 90)) if located else None
    (raised, classes), (expected_raised, expected_classes) = run(drawing, poses, block), run(drawing, poses, 90)
    assert [alert for _, alert in raised] == [alert for _, alert in expected_raised]
    np.testing.assert_array_equal(classes, expected_classes)
    assert sum(alert.pixels for alert in current_alerts(alert for _, alert in raised)) == np.count_nonzero(classes)
