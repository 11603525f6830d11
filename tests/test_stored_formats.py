"""Files as each version wrote them still give the same values. See tests/fixtures/README.md."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from groundstation.importing import import_paths
from groundstation.store import Store
from payload.onboard.status import Status
from payload.state import StateFolder
from payload.uplink.journal import Journal
from simulator.truth import compare, read_truth
from training.labels.layers import read_layers
from wrackline.classes import BACKGROUND, PE, PP
from wrackline.formats.flights import Flight
from wrackline.formats.flights.jpegs import decode_jpeg
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import read_reviews
from wrackline.formats.vectornav import describe_capture
from wrackline.link.codec import decode
from wrackline.models import load_model
from wrackline.results.detect import detect

FLIGHT_ID = "b72f08074af7a59a"
FOUND = [("PE", (6, 7, 9, 15)), ("PP", (16, 17, 19, 25))]


@pytest.fixture
def old(tmp_path):
    """A copy, as opening a database may upgrade it."""
    return shutil.copytree(Path(__file__).parent / "fixtures" / "v1", tmp_path / "Été à la plage")


@pytest.fixture
def flight(old):
    return Flight(old / "flight-0001")


def found(alerts):
    return [(alert.polymer, alert.box) for alert in alerts]


def test_a_flights_lines_and_navigation(flight):
    assert (flight.manifest.id, flight.manifest.drone, flight.manifest.simulated) == (FLIGHT_ID, "simulator", True)
    frames = flight.cube.read(0, flight.cube.lines)
    assert (frames.shape, frames[7, 20, 10], frames.sum(dtype=int)) == ((26, 80, 32), 32864, 1284133805)
    [stamp], [pose] = flight.stamps(range(7, 8)), flight.poses.read(40, 41)
    assert stamp.tolist() == pytest.approx((1.16, 1718969400.56, 4524, 0, 15, 7, True), abs=0.01)
    assert pose.tolist() == pytest.approx(
        (0.88, 40.70000252, 8.5, 58, 0.08264943, -0.05089233, -0.13893276, 48, 1, 1, 2.5, 0.5, 20, 1), abs=1e-7
    )
    capture = describe_capture(flight.folder / "ins.bin")
    assert (len(flight.poses), capture["packets"], capture["last_time"]) == (128, 128, "2024-06-21T11:30:02.020+00:00")


def test_a_flights_alerts_pictures_log_and_truth(flight):
    first, _ = alerts = list(flight.alerts())
    assert found(alerts) == FOUND
    assert (first.lat_deg, first.lon_deg, first.area_m2, first.colour) == (40.700005242, 8.499997726, 0.10578, "blue")
    assert [flight.pictures.image(number).shape for number in range(len(flight.pictures))] == [(64, 80, 3)] * 5
    crop = decode_jpeg(flight.crop(2))
    assert crop[len(crop) // 2, crop.shape[1] // 2].argmax() == 2  # red
    assert Status.model_validate_json((flight.folder / "log.jsonl").read_bytes()).counts.recorded == 6
    truth = read_truth(flight.folder)
    assert [each.polymer for each in truth] == ["PE", "PP"]
    assert "False alerts: 0" in str(compare(truth, alerts))


def test_a_flight_is_searched_again_with_what_flew(flight, tmp_path):
    summary = detect(flight.folder, tmp_path / "again")
    assert (summary.model, summary.alerts, summary.located_lines) == ("small mlp", 2, 26)
    assert summary.alerts_by_polymer["PE"] == summary.alerts_by_polymer["PP"] == 1


def test_a_profile(flight):
    profile = flight.profile
    assert (profile.shape, profile.slit, profile.mount.fov_deg, profile.bad_pixels.sum()) == ((80, 32), (3, 29), 6, 4)
    values = profile.dark_frame(4000, 0, 15)[20, 10], profile.flat[20, 3], profile.smile_nm[0, 3], profile.white[20, 0]
    assert values == pytest.approx((11281.975, 1.2268603, 0.9245562, 26994.867))
    assert (profile.wavelengths_nm[-1], *profile.rgb.port) == pytest.approx((1695, 0.2506866, 0.5))


@pytest.mark.parametrize(
    ("kind", "scores"),
    [
        ("lda", (3172.23, -4593.54)),
        ("svm", (-0.48904, -0.48881)),
        ("mlp", (-3.6914, -3.9539)),
        ("p1ch", (2.5605, 8.452)),
    ],
)
def test_a_model(old, kind, scores):
    model = load_model(old / "models" / f"{kind}.npz")
    assert (model.scorer.kind, model.codes, model.examiner is not None) == (kind, (PE, PP), kind == "svm")
    slope = np.linspace(1, 0.8, 60, dtype=np.float32)[:, None]
    assert model.scorer(model.features(slope))[:, 0] == pytest.approx(scores, rel=1e-3)
    assert model.predict(model.typical_spectra["PE"][None]) == model.judge(model.typical_spectra["PE"], 20).code == PE


def test_a_model_that_reads_surroundings():
    model = load_model(Path(__file__).parent / "fixtures" / "v2" / "model.npz")
    slope, flat = np.linspace(1, 0.8, 60, dtype=np.float32)[:, None], np.ones(60, np.float32)
    assert model.item_scores(slope)[:, 0] == pytest.approx((-3.1496, -2.3193), rel=1e-3)
    assert model.item_scores(slope, flat)[:, 0] == pytest.approx((-4.9707, -3.9584), rel=1e-3)


def test_labels_and_reviews(old, flight):
    layers = read_layers(Recording(flight.folder))
    assert (layers.site, *layers.drawn[[7, 18, 12], [11, 21, 15]]) == ("Plage d\u2019été", PE, PP, BACKGROUND)
    first, second = read_reviews(old / "reviews.json")
    assert (first.flight, first.verdict, first.polymer, first.box) == (FLIGHT_ID, "confirmed", *FOUND[0])
    assert (second.verdict, second.reason, second.note) == ("rejected", "not litter", "a buoy")


def test_the_boards_settings_and_queue(old):
    state = StateFolder(old / "board")
    settings = state.load_settings()
    assert (settings.drone, settings.ground.surface_m, settings.detection.sensitivity) == ("Möwe", 47.8, 0.6)
    journal = Journal(state.outbox)
    slots, records = zip(*journal.load(), strict=True)
    journal.close()
    announcement, first, spectrum, thumbnail, second, *_ = decode(b"".join(records))
    assert [slot.flight_id for slot in slots] == [FLIGHT_ID] * 7
    assert (announcement.name, found([first, second]), first.lat_deg) == ("flight-0001", FOUND, 40.7000052)
    assert (len(spectrum.values), thumbnail.webp[8:12]) == (60, b"WEBP")


def test_the_ground_stations_store(old, flight):
    with Store(old / "ground.sqlite") as store:
        [stored] = store.flights()
        assert (stored.id, stored.site, stored.survey) == (FLIGHT_ID, "Plage d\u2019été", "June")
        first, second = store.sightings(stored.result.key)
        assert found([first.alert, second.alert]) == FOUND
        assert [first.review, second.review] == [("confirmed", "PE", True, ""), ("not litter", None, False, "a buoy")]
        assert store.spectrum(first.key) == list(next(flight.alerts()).spectrum)
        assert store.attachment(second.key, "picture") == flight.crop(2)
        assert store.track(FLIGHT_ID)[0].lat_deg == pytest.approx(40.7, abs=1e-4)


def test_the_results_of_detect_and_a_store_are_imported_and_exported(old, wrackline, tmp_path):
    with Store(tmp_path / "new.sqlite") as store:
        assert import_paths(store, [old / "ground.sqlite", old / "results"]) == [FLIGHT_ID]
        [stored] = store.flights()
        assert stored.result.model.startswith("small svm")
        reviews = [(each.polymer, each.review.verdict) for each in store.sightings(stored.result.key)]
    assert reviews == [("PE", "confirmed"), ("PP", "not litter")]
    assert "2 items, 2 m2 swept" in wrackline("export", old / "results", "--out", old / "out", "--format", "summary")
