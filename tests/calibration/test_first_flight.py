"""Follows docs/first-flight.md on a simulated payload with hidden faults."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from payload.onboard.setup import Devices
from payload.state import StateFolder
from payload.upkeep.doctor import examine
from simulator.devices.rig import Rig
from simulator.flying import simulate
from simulator.profiles import nominal_profile
from simulator.scenes.navigation import RTK
from simulator.scenes.routes import Route, Waypoint, straight
from simulator.scenes.sensor import Sensor
from simulator.simulation import survey
from simulator.truth import compare, read_truth
from tests.calibration.bench import Workbench, guide_flight, wavelength_error_nm
from tests.docs.pages import DOCS, follow
from wrackline.formats.flights import Flight
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.results.search import Search, model_for
from wrackline.spectra.profile import load_profile, save_profile


def after_an_aligning_run(route):
    first = route.waypoints[0]
    later = (waypoint._replace(time_s=waypoint.time_s + 1) for waypoint in route.waypoints)
    return Route((Waypoint(0, first.north_m - 6, first.east_m, first.up_m), *later))


@pytest.mark.system
def test_the_guide(wrackline, tmp_path, monkeypatch):
    state, sensor = tmp_path / "state", Sensor.faulty(1)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WRACKLINE_STATE", str(state))
    Workbench(sensor, monkeypatch)
    over_targets = guide_flight(sensor, RTK)
    flights = {
        "flight-0001": replace(over_targets, route=after_an_aligning_run(over_targets.route)),
        "flight-0002": replace(survey(seed=3), sensor=sensor, route=straight(40), navigation=RTK),
    }

    def run(*words):
        arguments = [word.replace("/var/lib/wrackline", str(state)) for word in words]
        if arguments == ["doctor"]:
            # Its verdicts on line rate, speed and disk depend on the machine, so only the profile's are asserted.
            rig = Rig(replace(survey(), sensor=sensor))
            findings = examine(StateFolder(state), Devices(rig.camera, rig.navigation, rig.rgb))
            assert [each.level for each in findings if each.name.startswith("profile")] == ["ok", "ok"]
            assert "passed its last check" in " ".join(each.message for each in findings)
            return
        for folder in map(Path, arguments):
            if folder.name in flights and not folder.exists():
                simulate(folder, flights[folder.name], profile=load_profile(state / "profile.npz"))
        print(wrackline(*arguments))

    follow(DOCS / "first-flight.md", run)

    profile, true = load_profile(state / "profile.npz"), over_targets.profile
    assert profile.bad_pixels[sensor.bad_pixels].mean() >= 0.99
    assert wavelength_error_nm(profile, sensor) < 0.5
    assert profile.mount.boresight_deg == pytest.approx(true.mount.boresight_deg, abs=0.1)
    assert profile.mount.time_offset_s == pytest.approx(sensor.delay_s, abs=0.005)
    assert profile.rgb.port + profile.rgb.starboard == pytest.approx(true.rgb.port + true.rgb.starboard, abs=0.02)

    folder = state / "flights" / "flight-0002"
    after = compare(truth := read_truth(folder), Flight(folder).alerts())
    assert after.named_rightly >= 0.95 * (len(after.found) + len(after.missed)) > 15
    assert np.median(after.errors_m) < 0.08
    assert len(json.loads(Path("survey/alerts.geojson").read_text())["features"]) >= len(after.found)

    save_profile(nominal_profile(), tmp_path / "nominal.npz")
    uncalibrated = Recording(folder, ReadOptions(profile=tmp_path / "nominal.npz"))
    before = compare(
        truth, [alert for _, found in Search(uncalibrated, model_for(uncalibrated)) for alert in found.alerts]
    )
    print(before, after, sep="\n")
    assert before.named_rightly < 0.3 * after.named_rightly
