import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from groundstation.importing import import_paths
from groundstation.page.comparison import compared_spectra
from groundstation.store import Store
from groundstation.surveys.survey import load_survey
from simulator.flying import simulate
from simulator.recorder import write_cube
from simulator.scenes.routes import straight
from simulator.scenes.scene import Scene
from simulator.scenes.sites import wrack_line
from simulator.simulation import Simulation
from tests.groundstation.samples import review, shown
from wrackline.detection.alerts import current_alerts
from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.flights import Flight
from wrackline.formats.reviews import read_reviews
from wrackline.results.detect import detect

SIMULATION = Simulation(Scene(items=wrack_line(5, spacing_m=1, size_m=0.3)), straight(seconds=4, speed_m_s=2))


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    simulate(folder := tmp_path_factory.mktemp("flights") / "flight-0001", SIMULATION)
    return Flight(folder)


@pytest.fixture(scope="module")
def results(flight, tmp_path_factory):
    detect(flight.folder, out := tmp_path_factory.mktemp("results"), sensitivity=0.6)
    return out


def test_a_flight_folder_fills_in_what_the_radio_missed(flight):
    alerts, flight_id = current_alerts(flight.alerts()), flight.manifest.id
    with Store(None) as store:
        store.put_alerts(flight_id, [replace(alerts[1], confidence=0.5, spectrum=())])
        review(store, alerts[1].id, flight_id, verdict="confirmed")
        for path in (flight.folder, flight.folder.parent):
            assert import_paths(store, [path]) == [flight_id]
            sightings = shown(store, flight_id)
            assert [each.alert for each in sightings.values()] == [replace(each, spectrum=()) for each in alerts]
            assert [each.review.verdict for each in sightings.values()] == [None, "confirmed", None, None, None]
        key = sightings[alerts[1].id].key
        assert store.spectrum(key) == pytest.approx(alerts[1].spectrum)
        assert store.attachment(key, "picture") == flight.crop(alerts[1].id)
        assert {round(point.swath_m, 1) for point in store.track(flight_id)} == {3.6}
        assert all(abs(point.yaw_deg) < 3 for point in store.track(flight_id))


def test_detecting_again_is_a_new_version_with_the_same_reviews_and_pictures(flight, results):
    flight_id = flight.manifest.id
    with Store(None) as store:
        import_paths(store, [flight.folder])
        review(store, 2, flight_id, verdict="not litter")
        flown = shown(store, flight_id)[2]
        import_paths(store, [results, results, flight.folder])
        [stored] = store.flights()
        assert len(stored.results) == 2
        assert stored.result.model.endswith("sensitivity 0.6")
        [again] = [each for each in shown(store, flight_id).values() if each.review.rejected]
        assert again.key != flown.key
        assert (again.alert.line, again.alert.colour) == (flown.alert.line, flown.alert.colour)
        assert store.attachment(again.key, "picture") == flight.crop(2)


@pytest.mark.parametrize("moved", [False, True])
def test_items_that_the_drone_missed_get_a_crop_and_a_colour_from_its_pictures(flight, tmp_path, moved):
    folder = shutil.copytree(flight.folder, tmp_path / "blind")
    (folder / "alerts.jsonl").write_text("")
    detect(folder, tmp_path / "results")
    with Store(None) as store:
        import_paths(store, [tmp_path / "results", *([folder.rename(tmp_path / "moved")] if moved else [])])
        found, flown = shown(store, flight.manifest.id).values(), current_alerts(flight.alerts())
        assert [each.alert.colour for each in found] == [each.colour for each in flown]
        assert all(each.alert.colour and store.attachment(each.key, "picture") for each in found)


def test_results_know_their_ground_after_the_input_has_gone(tmp_path, wrackline):
    header = write_cube(tmp_path / "cube" / "beach.hdr", SIMULATION)
    nav = ["--nav", header.with_suffix(".nav.csv"), "--fov-deg", 20.4, "--ground-m", 48]
    wrackline("detect", header, "--out", tmp_path / "results", "--dark", 11500, *nav)
    shutil.rmtree(header.parent)
    with Store(None) as store:
        import_paths(store, [tmp_path / "results"])
        assert store.flights()[0].name == "beach.hdr"
        assert load_survey(store, store.flights()).coverage.swept_m2 == pytest.approx(7.84 * 3.6, rel=0.05)


def test_the_commands_import_name_and_export_a_flight(flight, tmp_path, wrackline):
    path = tmp_path / "station.sqlite"
    wrackline("ground", flight.folder, "--store", path, "--import-only", "--site", "Platamona", "--survey", "June")
    with Store(path) as store:
        review(store, 1, flight.manifest.id, verdict="not plastic")
    before = path.read_bytes()
    assert "Platamona, June: 4 items" in wrackline("export", path, "--out", tmp_path / "out", "--site", "platamona")
    assert path.read_bytes() == before
    [label] = read_reviews(tmp_path / "out" / "reviews.json")
    assert (label.flight, label.box, label.is_plastic) == (flight.manifest.id, next(flight.alerts()).box, False)
    assert (tmp_path / "out" / "report.html").read_text().count("data:image/jpeg") == 4

    wrackline("export", flight.folder, "--out", tmp_path / "direct", "--format", "summary", "--site", "Stintino")
    [survey] = json.loads((tmp_path / "direct" / "survey.json").read_text())["surveys"]
    assert (survey["site"], survey["total"]["items"], survey["simulated"]) == ("Stintino", 5, True)


def test_a_flight_cut_by_a_power_failure_imports_what_is_whole(flight, tmp_path):
    folder = shutil.copytree(flight.folder, tmp_path / "cut")
    for name in ("lines.bil", "stamps.bin", "poses.bin", "alerts.jsonl", "crops.mjpeg", "model.npz"):
        content = (folder / name).read_bytes()
        (folder / name).write_bytes(content[: len(content) * 7 // 10])
    with Store(None) as store:
        import_paths(store, [folder])
        assert len(shown(store, flight.manifest.id)) == 3
        assert load_survey(store, store.flights()).coverage.swept_m2 == pytest.approx(0.7 * 8 * 3.6, rel=0.2)


def test_bad_input_is_named_and_stores_nothing(results, tmp_path):
    with Store(None) as store:
        for path, cause in ((Path("~absent one"), "does not exist"), (tmp_path, "not a flight folder")):
            with pytest.raises(UnsuitableInputError, match=cause):
                import_paths(store, [path])
        (shutil.copytree(results, tmp_path / "torn") / "items.jsonl").write_text('{"id": 1, "pol')
        with pytest.raises(FormatError, match=r"items\.jsonl is damaged"):
            import_paths(store, [tmp_path / "torn"])
        assert store.flights() == []


def test_without_the_sunlight_an_item_is_closest_to_its_own_polymer(flight):
    def misfit(alert, polymer):
        spectra = compared_spectra(np.array(alert.spectrum), polymer)
        return np.abs(np.subtract(spectra["item"], spectra["typical"])).mean()

    for alert in current_alerts(flight.alerts()):
        assert misfit(alert, alert.polymer) < 0.06
        assert misfit(alert, alert.polymer) < misfit(alert, "PET" if alert.polymer in ("PE", "PP") else "PE")
