"""What was raised live is what `detect` finds afterwards, and lies within its error radius."""

from dataclasses import replace

import numpy as np
import pytest
from pyproj import Geod

from payload.onboard.clocks import SteadyClock
from payload.settings import Settings
from simulator.scenes.navigation import VN200
from simulator.scenes.routes import LEGS_M, Route, Waypoint, straight
from simulator.scenes.scene import Scene
from simulator.scenes.sensor import Sensor
from simulator.scenes.sites import make_scene
from simulator.simulation import Simulation
from tests.payload.onboard.bench import Bench, crate, within
from wrackline.formats.flights.layout import ALERT_JSON


def assert_replay_equals_live(wrackline, bench, out):
    wrackline("detect", bench.flight.folder, "--out", out)
    replayed = {each.id: each for each in map(ALERT_JSON.validate_json, (out / "items.jsonl").read_text().splitlines())}
    replayed = [each for _, each in sorted(replayed.items()) if each.merged_into is None]
    assert bench.counts.dropped_lines == 0
    assert len(bench.radio.alerts) >= 2
    for live, again in zip(bench.found, replayed, strict=True):
        assert (live.id, live.polymer, live.box, live.revision) == (again.id, again.polymer, again.box, again.revision)
        assert (live.lat_deg is None) == (again.lat_deg is None)
        if live.lat_deg is not None:
            assert Geod(ellps="WGS84").inv(live.lon_deg, live.lat_deg, again.lon_deg, again.lat_deg)[2] < 0.001


@pytest.mark.parametrize("scene", ["beach", "greenhouse"])
def test_replay_equals_live_through_gaps_in_the_navigation(wrackline, tmp_path, scene):
    simulation = Simulation(make_scene(scene, 1), straight(12, 2), Sensor.faulty(1), VN200)
    bench = Bench(tmp_path, simulation)
    gaps = [(2, 2.3), (4, 4.55), (6, 7.5)]  # bridged, just too long to bridge, and an outage
    bench.fly([(time_s, bench.rig.ins, "plugged", plugged) for gap in gaps for plugged, time_s in enumerate(gap)])
    assert_replay_equals_live(wrackline, bench, tmp_path / "out")


@pytest.mark.system
def test_replay_equals_live_on_threads(wrackline, tmp_path):
    bench = Bench(tmp_path, Simulation(make_scene("beach", 2), straight(60, 2), navigation=VN200), clock=SteadyClock())
    bench.fly_in_real_time(within(55, lambda: len(bench.radio.alerts) >= 8))
    assert_replay_equals_live(wrackline, bench, tmp_path / "out")


@pytest.mark.system
def test_the_error_radius_is_honest_with_the_published_errors_of_the_vn200(tmp_path):
    """Errors change over minutes, so one flight is about one sample of them: this takes many short flights."""
    items = tuple(crate(8.5 + index, east_m) for index, east_m in enumerate([-1.3, 0.1, 1.3, -0.6]))
    route = Route((Waypoint(up_m=LEGS_M, airborne=0),)).hover(4).climb_to(10).fly_to(8, 0, 4).fly_to(12.2, 0, 2)
    simulation, shares = Simulation(Scene(items=items), route, navigation=VN200, line_rate_hz=8), []
    for seed in range(40):
        bench = Bench(tmp_path / str(seed), replace(simulation, seed=seed), Settings()).fly()
        flight = bench.flight
        seen_s = flight.stamps(range(flight.cube.lines))["time_s"]
        for alert in bench.found:
            ground = simulation.ground_places(seen_s[[alert.line]])
            seen = complex(*(each[0, alert.sample - simulation.sensor.lit_samples[0]] for each in ground))
            true = min((complex(item.north_m, item.east_m) for item in items), key=lambda place: abs(place - seen))
            shares.append(abs(bench.place_m(alert) - true) / alert.error_m)
        (flight.folder / "lines.bil").unlink()
    inside, needed = np.mean(np.array(shares) <= 1), np.quantile(shares, 0.9)
    print(f"{len(shares)} items, {inside:.0%} within their radius, which is {1 / needed:.2f} times what 90% need")
    assert len(shares) > 140
    assert inside >= 0.9
    assert 1 / needed <= 2
