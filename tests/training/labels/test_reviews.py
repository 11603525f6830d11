import os
import shutil

import numpy as np
import pytest

from simulator.recorder import write_flight
from simulator.scenes.grounds import Ground
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Item, Scene
from simulator.simulation import Simulation
from training.labels.layers import read_layers
from training.sampling.inputs import read_inputs
from wrackline.classes import PP
from wrackline.detection.alerts import current_alerts
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import Review, write_reviews
from wrackline.models import load_model
from wrackline.results.search import Search


def fly(folder, seed=0):
    """An oval of nylon, which stands for a false alarm, and then a PET and a PP item."""
    things = [("nylon", 0.8), ("PET", 1.8), ("PP", 2.8)]
    items = tuple(Item(material(name), north_m, 0.0, 0.5, 0.5, oval=True) for name, north_m in things)
    write_flight(folder, Simulation(Scene(Ground(material("sand")), items), straight(seconds=3.6), seed=seed))
    truth = read_layers(Recording(folder)).merged()
    (folder / "lines.labels.png").unlink()
    return Recording(folder), truth


def alerts_of(recording, model=None):
    found = current_alerts(alert for _, each in Search(recording, load_model(model)) for alert in each.alerts)
    return sorted(found, key=lambda alert: alert.line)


def review(recording, alert, **decision):
    place = {"line": alert.line, "sample": alert.sample, "box": alert.box}
    return Review(flight=recording.flight.manifest.id, detected_polymer=alert.polymer, **place, **decision)


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    recording, truth = fly(tmp_path_factory.mktemp("reviews") / "flight")
    return recording, truth, alerts_of(recording)


@pytest.mark.parametrize(
    ("decision", "label", "unnamed"),
    [
        ({"verdict": "rejected", "reason": "not plastic"}, 8, False),
        ({"verdict": "rejected", "reason": "not litter"}, 6, True),
        ({"verdict": "rejected", "reason": "duplicate"}, 6, True),
        ({"verdict": "rejected"}, 0, False),
        ({"verdict": "confirmed"}, 6, True),
        ({"verdict": "confirmed", "polymer": "PS"}, 5, False),
    ],
)
def test_a_review_labels_the_item_and_not_the_ground_in_its_box(flown, decision, label, unnamed):
    recording, truth, alerts = flown
    layers = read_layers(recording, [review(recording, alerts[1], **decision)])
    assert (layers.merged()[truth == 1] == label).all()
    assert (layers.unnamed[truth == 1] == unnamed).all()
    assert not layers.merged()[truth > 1].any()


def test_reviews_of_other_flights_are_refused(flown, wrackline, tmp_path):
    recording, _, alerts = flown
    other = review(recording, alerts[0], verdict="confirmed").model_copy(update={"flight": "0" * 16})
    write_reviews(tmp_path / "reviews.json", [other])
    said = wrackline("train", recording.path, tmp_path / "reviews.json", "--out", tmp_path / "m.npz", fails=True)
    assert "reviews.json holds no review of" in said


@pytest.mark.system
def test_a_false_alarm_is_learnt_away_and_a_bare_confirmation_renames_nothing(flown, wrackline, tmp_path):
    recording, _, alerts = flown
    assert len(alerts) == 3
    reviews = [
        review(recording, alerts[0], verdict="rejected", reason="not plastic"),
        review(recording, alerts[1], verdict="confirmed"),
    ]
    write_reviews(tmp_path / "reviews.json", reviews)
    wrackline("train", recording.path, tmp_path / "reviews.json", "--out", tmp_path / "m.npz")
    next_day, _ = fly(tmp_path / "next", seed=1)
    found = alerts_of(next_day, tmp_path / "m.npz")
    assert [alert.polymer for alert in found] == ["PET", "PP"]
    assert np.allclose([alert.line for alert in found], [alert.line for alert in alerts[1:]], atol=2)


def test_reviews_of_lines_that_a_power_cut_lost_do_not_stop_the_others(flown, tmp_path):
    recording, _, alerts = flown
    reviews = [review(recording, alert, verdict="confirmed") for alert in alerts]
    whole, lines = read_layers(recording, reviews).merged(), alerts[-2].line + 1
    frames = shutil.copytree(recording.path, tmp_path / "cut") / "lines.bil"
    os.truncate(frames, frames.stat().st_size // recording.lines * lines)
    cut = read_layers(Recording(tmp_path / "cut"), reviews).merged()
    assert cut[-1].any() and np.mean(cut != whole[:lines]) < 0.001


def test_a_folder_stands_for_its_reviewed_flights_too(flown, tmp_path):
    recording, _, alerts = flown
    write_reviews(tmp_path / "reviews.json", [review(recording, alerts[-1], verdict="confirmed", polymer="PP")])
    [cube] = read_inputs([recording.path.parent, tmp_path / "reviews.json"]).cubes
    assert (cube.name, list(cube.counts)) == ("flight", [PP])
