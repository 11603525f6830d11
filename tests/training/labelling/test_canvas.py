import json
import urllib.error
import urllib.request

import numpy as np
import pytest
from PIL import Image

from tests.cubes import write_envi
from tests.training.scenes import PATCHES, WAVELENGTHS_NM, labelled_cube, save_labels, scene
from training.labelling import canvas as canvas_module
from training.labelling import tools
from training.labelling.app import label_server
from training.labelling.canvas import Canvas
from training.labelling.tiles import most_varied_bands
from training.sampling.reader import SpectraReader
from wrackline.formats.recordings import Recording

SHAPE = (40, 48)
CORNER = tools.polygon([(0, 0), (3, 0), (3, 2), (0, 2)], SHAPE)


@pytest.fixture
def recording(tmp_path):
    return Recording(labelled_cube(tmp_path / "a.hdr"))


def test_every_step_is_on_disk_and_can_be_undone(recording):
    canvas, before = Canvas(recording), scene()[1]
    canvas.paint(CORNER, 3)
    assert np.argwhere(np.array(Image.open(canvas.path)) != before).tolist() == np.argwhere(np.ones((2, 3))).tolist()
    canvas.undo()
    assert np.array_equal(Canvas(recording).labels(), before)
    canvas.redo()
    assert Canvas(recording).state()["counts"][3] == 6


def test_a_failed_save_changes_nothing(recording, monkeypatch):
    def full_disk(*arguments):
        raise OSError("No space left on device")

    canvas = Canvas(recording)
    monkeypatch.setattr(canvas_module, "write_label_image", full_disk)
    with pytest.raises(OSError, match="No space"):
        canvas.paint(CORNER, 3)
    assert np.array_equal(canvas.labels(), scene()[1])
    assert not canvas.state()["undo"]


def test_two_editors_keep_each_others_work(recording):
    one, other = Canvas(recording), Canvas(recording)
    one.paint(CORNER, 3)
    other.paint(tools.patch(other.labels(), 5, 5), 4)
    counts = Canvas(recording).state()["counts"]
    assert (counts[1], counts[3], counts[4]) == (0, 6, 96)


def test_the_models_result_leaves_existing_labels_alone(recording):
    save_labels(recording.path, (scene()[1] == 2).astype(np.uint8) * 4)
    canvas = Canvas(recording)
    canvas.fill_unlabelled(np.full(SHAPE, 9, np.uint8))
    assert (canvas.labels()[PATCHES[2]] == 4).all()
    assert canvas.state()["counts"][9] == 40 * 48 - 96


@pytest.mark.parametrize(
    ("corners", "pixels"), [([(-9, -9), (99, -9), (99, 1), (-9, 1)], 48), ([(60, 0), (70, 0), (70, 9)], 0)]
)
def test_a_polygon_is_cut_at_the_edge(corners, pixels):
    assert tools.polygon(corners, SHAPE).inside.sum() == pixels


def test_a_region_grows_through_shade_and_far_along_the_flight(tmp_path):
    values = scene()[0][22:23].repeat(300, axis=0) * np.linspace(1, 0.2, 300, dtype="<f4")[:, None, None]
    reader = SpectraReader(Recording(write_envi(tmp_path / "a.hdr", values, WAVELENGTHS_NM)))
    inside = tools.similar(reader, 10, 10, 3.0).inside
    assert inside[:, 8:20].all()
    assert inside.sum() == 300 * 12


def test_the_most_varied_bands_are_not_three_neighbours():
    amounts = np.random.default_rng(0).normal(size=(3, 500)) * [[5], [2], [1]]
    bumps = np.exp(-0.5 * (np.arange(60)[:, None] - [10, 30, 50]) ** 2 / 9)
    assert most_varied_bands(1 + bumps @ amounts) == [50, 30, 10]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"tool": "grow", "code": 12, "line": 1, "sample": 1, "angle_deg": 3}, "code"),
        ({"tool": "fill", "code": 1, "line": -1, "sample": 1, "angle_deg": 3}, "lies outside"),
        ({"tool": "polygon", "code": 1, "corners": [[0, 0], [1, 1]]}, "at least 3"),
    ],
)
def test_a_bad_edit_is_refused_and_loses_nothing(recording, edit, cause):
    server, path = label_server(recording.path)
    before = path.read_bytes()
    request = urllib.request.Request(
        f"{server.url}api/edit", json.dumps(edit).encode(), {"Content-Type": "application/json"}
    )
    with server, pytest.raises(urllib.error.HTTPError) as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    assert cause in refused.value.read().decode()
    assert path.read_bytes() == before
