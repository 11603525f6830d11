"""Take-offs, landings, the launch mat and the height above ground, in the running loop."""

from dataclasses import replace

import numpy as np
import pytest

from payload.onboard.clocks import SimulatedClock
from payload.settings import GroundSettings, Settings
from simulator.scenes.items import Item
from simulator.scenes.materials import material
from simulator.scenes.navigation import VN200
from simulator.scenes.routes import LEGS_M, Route, Waypoint
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from tests.payload.onboard.bench import Bench, all_stamps, crate
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.models import load_model
from wrackline.results.search import Search

MAT = Item(material("PVC"), 0, 0, 1.1, 1.1, oval=True)
LITTER = crate(9, east_m=1.2)
SCENE = Scene(items=(MAT, LITTER))


def take_off(bank_m=0.0):
    return Route((Waypoint(up_m=bank_m + LEGS_M, airborne=0),)).hover(4.5).climb_to(bank_m + 10)


def outbound(bank_m=0.0, **changes):
    return Simulation(replace(SCENE, bank_m=bank_m), take_off(bank_m).fly_to(10.5, 0, 2.5), **changes)


def miss_m(bench, alert):
    return abs(bench.place_m(alert) - complex(LITTER.north_m, LITTER.east_m))


def test_each_take_off_is_a_flight_and_the_mat_raises_no_alert(tmp_path):
    route = take_off().fly_to(10.5, 0, 3).fly_to(0, 0, 5).land().hover(5).climb_to(6)
    bench = Bench(tmp_path, Simulation(SCENE, route, navigation=VN200), Settings()).fly()
    first, second = bench.flights
    assert [(each.manifest.name, each.manifest.landed) for each in (first, second)] == [
        ("flight-0001", True),
        ("flight-0002", False),
    ]
    assert first.manifest.id != second.manifest.id
    assert {alert.polymer for alert in bench.radio.alerts} == {"PE"}
    stamps = all_stamps(first)
    assert 4.5 < stamps["time_s"][0] < 6
    assert not stamps["searching"][[0, -1]].any()
    assert not all_stamps(second)["searching"].any()


def test_the_launch_point_gives_the_ground_level(tmp_path):
    bench = Bench(tmp_path, outbound(), Settings()).fly()
    assert bench.flight.manifest.launch.ground_m == pytest.approx(SCENE.ground_m, abs=0.01)
    (alert,) = bench.found
    assert miss_m(bench, alert) < 0.1
    assert alert.area_m2 == pytest.approx(LITTER.area_m2, rel=0.35)


@pytest.mark.parametrize("route", [take_off().fly_to(3, 0, 2.5).hover(6), take_off().fly_to(4, 0, 1.0)])
def test_a_restart_in_mid_air_keeps_the_launch_point(tmp_path, route):
    """Even in a hover so steady that it looks like standing on the ground."""
    simulation, clock = Simulation(SCENE, replace(route.fly_to(10.5, 0, 2.5), wobble_deg=0)), SimulatedClock()
    Bench(tmp_path, simulation, Settings(), clock).fly(until_s=10)
    clock.sleep(1)
    bench = Bench(tmp_path, simulation, Settings(), clock, start_s=0).fly()
    before, after = bench.flights
    assert after.manifest.launch == before.manifest.launch
    assert after.manifest.launch.ground_m == pytest.approx(SCENE.ground_m, abs=0.2)
    assert all_stamps(after)["time_s"][0] < 11.5
    (alert,) = bench.found
    assert miss_m(bench, alert) < 0.1


def test_a_start_in_mid_air_with_no_history_assumes_a_height_and_says_so(tmp_path):
    route = Route((Waypoint(north_m=7, up_m=14),)).hover(1).fly_to(10.5, 0, 2)
    bench = Bench(tmp_path, Simulation(SCENE, route), Settings()).fly()
    (alert,) = bench.found
    assert 0.2 < miss_m(bench, alert) < alert.error_m
    assert "height above ground is assumed" in bench.told_at(3)


def test_a_launch_without_a_fix_records_and_never_takes_the_air_for_the_ground(tmp_path):
    bench = Bench(tmp_path, outbound(), Settings())
    bench.fly([(0, bench.rig, "has_fix", False), (10.8, bench.rig, "has_fix", True)])
    assert "no GNSS fix" in bench.told_at(4)
    assert 4.5 < all_stamps(bench.flight)["time_s"][0] < 6.5
    assert bench.flight.manifest.launch is None
    assert bench.flight.manifest.started_unix_s is not None
    assert miss_m(bench, bench.found[-1]) < 0.1


def test_without_navigation_it_records_and_alerts(tmp_path):
    bench = Bench(tmp_path, Simulation(SCENE, Route((Waypoint(north_m=7),)).fly_to(16, 0)), Settings())
    bench.fly([(0, bench.rig.ins, "plugged", False)])
    assert bench.flight.cube.lines == bench.counts.lines > 100
    assert [(alert.polymer, alert.lat_deg, alert.unix_s) for alert in bench.found] == [("PE", None, None)]


def test_lines_are_on_disk_before_it_is_known_whether_it_flies(tmp_path):
    bench, seen = Bench(tmp_path, outbound(), Settings()), []
    tick = bench.payload.tick

    def watched_tick():
        tick()
        if 2 < bench.now() < 2.05:
            seen.append(bench.flight.cube.lines)

    bench.fly([(0, bench.payload, "tick", watched_tick)], until_s=4)
    assert seen[0] > 20
    assert (bench.radio.alerts, bench.radio.manifests, list(bench.state.flights.iterdir())) == ([], [], [])


def test_a_launch_from_a_bank_stays_within_the_radius_and_detect_corrects_it(tmp_path):
    bench = Bench(tmp_path, outbound(bank_m=5), Settings()).fly()
    (alert,) = bench.found
    assert 0.2 < miss_m(bench, alert) < alert.error_m
    corrected = Search(Recording(bench.flight.folder, ReadOptions(ground_m=SCENE.ground_m)), load_model(), 0.5)
    assert [miss_m(bench, each) for _, part in corrected for each in part.alerts] == [pytest.approx(0, abs=0.1)]


@pytest.mark.parametrize("level", [{"surface_below_launch_m": 5}, {"surface_m": SCENE.ground_m}, "rangefinder"])
def test_a_launch_from_a_bank_is_right_with_a_stated_level_or_a_rangefinder(tmp_path, level):
    bench = Bench(
        tmp_path, outbound(bank_m=5), Settings(ground=GroundSettings(**{} if level == "rangefinder" else level))
    )
    read = bench.rig.navigation.read

    def ranged(sample):
        north_m, east_m = SCENE.to_north_east(sample.pose.lat_deg, sample.pose.lon_deg)
        height_m = sample.pose.height_m - SCENE.ground_m - bench.rig.simulation.scene.surface_m(north_m, east_m)
        return replace(sample, range_m=height_m / np.cos(np.radians(sample.pose[4:6])).prod())

    if level == "rangefinder":
        bench.rig.navigation.read = lambda wait_s: replace(
            data := read(wait_s), samples=list(map(ranged, data.samples))
        )
    (alert,) = bench.fly().found
    assert miss_m(bench, alert) < 0.1
