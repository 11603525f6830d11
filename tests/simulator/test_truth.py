import numpy as np
import pytest
from PIL import Image

from simulator.recorder import write_cube, write_flight
from simulator.scenes.items import Item
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Scene
from simulator.scenes.sensor import Sensor
from simulator.simulation import Simulation
from simulator.truth import compare, read_truth
from wrackline.classes import BACKGROUND, NON_PLASTIC, PET, UNLABELLED
from wrackline.detection.alerts import Alert
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.results.search import Search, model_for

ITEMS = (
    Item(material("PET"), 1.6, 0.5, 0.4, 0.3),
    Item(material("wood"), 3.2, -1, 0.4, 0.3),
    Item(material("PP"), 5.12, 0, 0.5, 0.3),  # across the end of the first block of lines
    Item(material("PS"), 4.08, 1, 0.05, 0.05),  # between two lines
    Item(material("PE"), 2, 3),  # outside the swath
)
ROUTE = straight(3, speed_m_s=2, wobble_deg=0)


def alert(number, polymer, box):
    return Alert(id=number, polymer=polymer, confidence=1, line=box[0], sample=box[1], box=box, pixels=9)


def test_truth_labels_and_comparison(tmp_path):
    flight = write_flight(tmp_path / "flight", Simulation(Scene(items=ITEMS), ROUTE))
    truth = {item.material: item for item in read_truth(flight)}
    assert {name: item.boxes for name, item in truth.items()} == {
        "PET": ((9, 151, 11, 170),),
        "wood": ((19, 51, 21, 70),),
        "PP": ((31, 118, 33, 137),),
        "PS": (),
    }
    labels = np.array(Image.open(flight / "lines.labels.png"))
    assert labels.shape == (38, 256)
    assert [labels[10, 160], labels[20, 60], labels[0, 100], labels[0, 0]] == [PET, NON_PLASTIC, BACKGROUND, UNLABELLED]

    result = compare(list(truth.values()), [alert(1, "PE", (9, 150, 11, 169)), alert(2, "PE", (19, 51, 21, 70))])
    assert (result.recall, result.named_rightly, result.missed) == (0.5, 0, [truth["PP"]])
    assert [each.id for each in result.false_alerts] == [2]
    assert "False alerts: 1" in str(result)


def test_a_cube_with_its_navigation_is_found_where_it_was_planted(tmp_path):
    header = write_cube(tmp_path / "cube.hdr", Simulation(Scene(items=ITEMS), ROUTE, Sensor(lit_samples=(0, 256))))
    recording = Recording(header, ReadOptions(dark=11480, nav=tmp_path / "cube.nav.csv", fov_deg=20.4, ground_m=48))
    alerts = [each for _, found in Search(recording, model_for(recording)) for each in found.alerts]
    result = compare(read_truth(tmp_path / "cube.truth.geojson"), alerts)
    assert result.named_rightly == 2
    assert result.errors_m == pytest.approx([0, 0], abs=0.02)
