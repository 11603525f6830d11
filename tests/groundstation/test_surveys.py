import math

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from groundstation.exports.exporter import Export
from groundstation.exports.selection import Selection
from groundstation.store import Store
from groundstation.surveys.density import density_grid
from groundstation.surveys.strips import strips_from_footprints
from simulator.scenes.navigation import RTK, VN200
from simulator.scenes.routes import straight
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from tests.groundstation.samples import FLIGHT, SWATH_M, alert, degrees, put_pass, review, track, unlocated_alert
from wrackline.geometry.footprints import footprints_from_poses
from wrackline.link.messages import TrackPoint


@pytest.fixture
def store():
    with Store(None) as opened:
        yield opened


def results(store, **options):
    return Export(store, Selection(), **options).results


def fly(store, places_m, alerts=(), **options):
    store.put_track(FLIGHT, track(places_m, **options))
    store.put_alerts(FLIGHT, alerts)
    return results(store)[0]


def test_the_area_searched_depends_on_an_items_size(store):
    survey = fly(store, [(0, 2 * second) for second in range(26)])  # lines 16 cm apart
    assert survey.swept_m2 == pytest.approx(50 * SWATH_M, rel=0.01)
    expected = {"2.5": 2.5 / 16, "5": 5 / 16, "10": 10 / 16, "20": 1, "50": 1}
    assert {size: area / survey.swept_m2 for size, area in survey.searched_m2_by_size_cm.items()} == pytest.approx(
        expected, abs=0.005
    )


def test_a_second_pass_adds_no_swept_ground_but_finds_more_small_items(store):
    survey = fly(store, [(0, 50 - abs(50 - 2 * second)) for second in range(51)])
    assert survey.swept_m2 == pytest.approx(50 * SWATH_M, rel=0.02)
    assert survey.searched_m2_by_size_cm["10"] / survey.swept_m2 == pytest.approx(1 - (6 / 16) ** 2, abs=0.01)


def test_hovering_silences_and_one_wild_position_add_no_ground(store):
    points = track([(0, min(second, 20)) for second in range(60)] + [(0, 20 + second) for second in range(31)])
    points[5] = TrackPoint(5, 0.0, 0.0, 0, SWATH_M)
    store.put_track(FLIGHT, points[:70] + points[80:])
    assert results(store)[0].swept_m2 == pytest.approx((50 - 2 - 11) * SWATH_M, rel=0.03)


@given(st.floats(-80, 80), st.sampled_from([-179.9999, 0.0, 8.5, 179.9999]), st.floats(0, 360))
def test_swept_ground_is_the_same_anywhere_and_on_any_heading(lat_deg, lon_deg, yaw_deg):
    places = [Geod(ellps="WGS84").fwd(lon_deg, lat_deg, yaw_deg, 2 * second) for second in range(11)]
    with Store(None) as store:
        store.put_track(FLIGHT, [TrackPoint(t, lat, lon, yaw_deg, 4) for t, (lon, lat, _) in enumerate(places)])
        assert results(store)[0].swept_m2 == pytest.approx(80, rel=0.02)


def test_items_on_ground_that_the_track_missed_do_not_raise_the_density(store):
    points = track((0, north_m) for north_m in range(101))
    store.put_track(FLIGHT, points[:26] + points[75:])
    store.put_alerts(FLIGHT, [alert(id, north_m=5 * id - 2.5) for id in range(1, 21)])
    [survey] = results(store)
    assert (survey.total.items, survey.total.estimated_items) == (20, 10)
    assert survey.total.per_hectare == pytest.approx(10_000 / (5 * SWATH_M), rel=0.01)


def sweep(store, flight, navigation, seed):
    """40 m at a height of 10 m, which is 144 m2."""
    simulation = Simulation(Scene(), straight(seconds=21, speed_m_s=2), navigation=navigation, seed=seed)
    footprints = footprints_from_poses(simulation.poses(np.arange(251) / 12.5), simulation.profile.mount)
    store.describe_result(store.result_key(flight), "model", strips_from_footprints(footprints, 240).tobytes())


@pytest.mark.parametrize(("navigation", "margin_share"), [(VN200, 0.31), (RTK, 0.004)])
def test_the_swept_ground_states_a_margin_that_holds_its_error(store, navigation, margin_share):
    for seed in range(20):
        sweep(store, str(seed), navigation, seed)
    surveys = results(store)
    assert np.median([each.swept_margin_share for each in surveys]) == pytest.approx(margin_share, rel=0.15)
    assert sum(abs(144 / each.swept_m2 - 1) < each.swept_margin_share + 0.005 for each in surveys) >= 17
    assert {any("rangefinder" in note for note in each.notes) for each in surveys} == {navigation is VN200}


def test_neighbours_within_one_pass_are_never_merged(store):
    put_pass(store, [alert(id, north_m=10 + id / 20) for id in range(1, 21)])
    assert results(store)[0].total.items == 20


def test_neighbours_either_side_of_a_corner_are_not_merged(store):
    path = [(0, north_m) for north_m in range(11)] + [(east_m, 10) for east_m in range(1, 11)]
    assert fly(store, path, [alert(1, 0, 9.8, line=122), alert(2, 0.2, 10, line=128)]).total.items == 2


@pytest.mark.parametrize(("drift_m", "noise_m"), [(1.2, 0.1), (0.0, 0.7)])
def test_items_5_m_apart_count_once_whether_errors_drift_or_jump(store, drift_m, noise_m):
    random = np.random.default_rng(1)
    for flight in ("a", "b", "c"):
        east_m, north_m = random.normal(0, drift_m, 2)
        places = np.array([(east_m, 5 * id + north_m) for id in range(1, 31)]) + random.normal(0, noise_m, (30, 2))
        alerts = [alert(id, *place, line=round(62.5 * id)) for id, place in enumerate(places, 1)]
        put_pass(store, alerts, flight, length_m=155, east_m=east_m)
    [survey] = results(store)
    assert survey.total.items == pytest.approx(30, rel=0.1)
    assert survey.total.items + survey.repeat_sightings == 90


def test_a_pass_that_is_placed_wrongly_does_not_widen_the_swept_ground(store):
    places = np.random.default_rng(0).uniform((-1.5, 1), (1.5, 49), (40, 2))
    for flight, error_m in (("a", 0), ("b", 1.8)):
        put_pass(store, [alert(id, e + error_m, n) for id, (e, n) in enumerate(places, 1)], flight, east_m=error_m)
    [survey] = results(store)
    assert survey.total.items == 40
    assert survey.swept_m2 == pytest.approx(50 * SWATH_M, rel=0.06)


def test_other_days_and_sites_count_the_same_item_again(store):
    for flight, day in (("a", 0), ("b", 1), ("c", 1)):
        put_pass(store, [alert(10), alert(20)], flight, day=day)
    store.place("c", site="Elsewhere")
    assert [each.total.items for each in results(store)] == [2, 2, 2]


def test_a_review_on_one_pass_holds_for_the_item(store):
    for flight in "ab":
        put_pass(store, [alert(10), alert(20), alert(30), alert(40)], flight)
    review(store, 10, "b", verdict="not plastic")
    review(store, 20, "a", verdict="duplicate")
    review(store, 30, "b", collected=True, checked_polymer="PET")
    [survey] = results(store)
    assert (survey.total.items, survey.collected, survey.by_polymer["PET"].items) == (3, 1, 1)


def test_tables_grid_and_shoreline_add_up(store):
    blue = {"polymer": "PET", "colour": "blue", "length_m": 0.5}
    put_pass(store, [alert(5, **blue), alert(6, **blue), alert(15), alert(45), unlocated_alert(46)])
    shoreline = shapely.MultiLineString([[degrees(-10, -500), degrees(-10, 25)]])
    job = Export(store, Selection(), shoreline, cell_m=10)
    [survey] = job.results
    assert (survey.total.items, survey.total.estimated_items) == (5, 4)
    assert survey.total.per_hectare == pytest.approx(4 / 0.02, rel=0.01)
    assert (survey.by_class["blue PET"].items, survey.by_class["blue PET"].area_m2) == (2, 0.1)
    assert [each.items for each in survey.by_size.values()] == [0, 0, 0, 0, 2, 2, 1]
    assert survey.by_polymer_and_size["PE"]["20 to 50 cm"] == 2
    assert any("in no density" in note for note in survey.notes)
    assert survey.shoreline.items == 3
    assert survey.shoreline.per_100_m == pytest.approx(12, rel=0.03)
    assert survey.shoreline.mean_width_m == pytest.approx(SWATH_M, rel=0.03)
    grid = density_grid(job.surveys[0], 10)
    assert (grid.items.sum(), grid.swept_m2.sum()) == (4, pytest.approx(survey.swept_m2, abs=0.1))


def test_a_shoreline_elsewhere_gives_no_figure(store):
    put_pass(store, [alert(5)])
    [survey] = results(store, shoreline=shapely.MultiLineString([[degrees(500, 0), degrees(500, 50)]]))
    assert survey.shoreline is None
    assert any("beside the given shoreline" in note for note in survey.notes)


def test_change_is_measured_on_the_ground_that_both_surveys_swept(store):
    put_pass(store, [alert(id, north_m=id - 0.5) for id in range(1, 101)], "before", length_m=100)
    put_pass(store, [alert(id, north_m=5 * id - 1) for id in range(1, 11)], "after", day=30)
    put_pass(store, [], "elsewhere", east_m=900, day=60)
    first, second, third = results(store)
    assert first.change is None and third.change is None
    change = second.change
    assert (change.since, change.before["all"].items, change.after["all"].items) == ("2024-06-21", 50, 10)
    assert math.isclose(change.after["PE"].per_hectare, 500, rel_tol=0.02)
    assert change.beyond_chance
