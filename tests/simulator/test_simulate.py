import json

import pytest
from PIL import Image

from simulator.truth import compare, read_truth
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import MANIFEST


def test_the_loop_finds_what_was_planted_and_does_so_again(wrackline, tmp_path):
    out = tmp_path / "new" / "flight"
    assert "Planted" in wrackline("simulate", "--out", out, "--seconds", 8)
    flight = Flight(out)
    lines, alerts = (out / "lines.bil").read_bytes(), list(flight.alerts())
    assert flight.stamps(range(flight.cube.lines))["frame_number"].tolist() == list(range(flight.cube.lines))
    assert Image.open(out / "lines.labels.png").size == (256, flight.cube.lines)
    assert flight.cube.lines in (100, 101) and len(flight.pictures) >= 15
    result = compare(read_truth(out), alerts)
    assert result.named_rightly >= 4 and result.recall > 0.8 and not result.false_alerts
    assert json.loads(wrackline("info", out / "ins.bin", "--json"))["packets"] > 8 * 50

    assert "--overwrite" in wrackline("simulate", "--out", out, fails=True)
    wrackline("simulate", "--out", out, "--seconds", 8, "--overwrite")
    assert (out / "lines.bil").read_bytes() == lines
    assert list(Flight(out).alerts()) == alerts


def test_only_a_simulated_flight_is_ever_replaced(wrackline, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "not a simulated flight" in wrackline("simulate", "--out", tmp_path, "--overwrite", fails=True)
    (tmp_path / MANIFEST).write_text('{"id": "0123456789abcdef", "name": "real", "drone": "one"}')
    assert "not a simulated flight" in wrackline("simulate", "--out", tmp_path, "--overwrite", fails=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("seconds", ["0", "nan", "1e9"])
def test_a_senseless_length_is_refused(wrackline, tmp_path, seconds):
    assert "--seconds" in wrackline("simulate", "--out", tmp_path / "flight", "--seconds", seconds, fails=True)


@pytest.mark.system
def test_in_real_time_with_measured_spectra(wrackline, shared_data, tmp_path):
    library = shared_data / "spectra" / "train" / "nist.csv"
    wrackline("simulate", "--out", tmp_path, "--seconds", 6, "--real-time", "--library", library)
    plastics = [item for item in read_truth(tmp_path) if item.polymer]
    assert plastics and all(item.material in library.read_text() for item in plastics)
