"""A flight folder opens, and gives every whole record, however its files were cut."""

import math
import os

import numpy as np
import pytest

from wrackline.detection.alerts import Alert
from wrackline.errors import FormatError
from wrackline.formats.flights import Flight, Manifest, layout
from wrackline.formats.flights import writer as flight_writer
from wrackline.formats.flights.jpegs import JPEG_INDEX_DTYPE, encode_jpeg
from wrackline.formats.flights.records import SECTOR_BYTES
from wrackline.formats.flights.writer import FlightWriter
from wrackline.geometry.poses import POSE_DTYPE, Pose
from wrackline.lines import STAMP_DTYPE, nominal_stamps
from wrackline.spectra.profile import SensorProfile

COUNT = 6
PROFILE = SensorProfile(samples=4, wavelengths_nm=np.linspace(900, 1700, 3))
MANIFEST = Manifest(id="0123456789abcdef", name="flight-0001", drone="test")
FRAMES = np.arange(1, 1 + COUNT * 12, dtype=np.uint16).reshape(COUNT, 3, 4)
STAMPS = nominal_stamps(range(COUNT))
POSES = np.array([Pose(index * 0.08, 40, 8, 58, 0, 0, 0, ins_mode=0) for index in range(COUNT)], POSE_DTYPE)
ALERTS = [
    Alert(id=index + 1, polymer="PE", confidence=1, line=index, sample=0, box=(0, 0, 0, 0), pixels=1)
    for index in range(2)
]
JPEGS = [encode_jpeg(np.full((8, 8, 3), level, np.uint8)) for level in (50, 200)]


def writer(folder):
    return FlightWriter(folder, MANIFEST, PROFILE, b"model")


@pytest.fixture
def folder(tmp_path):
    with writer(tmp_path / "flight") as flight:
        flight.append_lines(FRAMES, STAMPS)
        flight.append_navigation(POSES, b"bytes")
        for alert, jpeg in zip(ALERTS, JPEGS, strict=True):
            flight.append_alert(alert)
            flight.append_picture(alert.id / 2, jpeg)
            flight.append_crop(alert.id, jpeg)
    return flight.folder


def lines(flight):
    return [frame.tobytes() for frame in flight.cube.read(0, COUNT)]


def stamps(flight):
    return [each.tobytes() for each in flight.stamps(range(COUNT)) if math.isfinite(each["time_s"])]


def poses(flight):
    return [each.tobytes() for each in flight.poses.read()]


def pictures(flight):
    return [flight.pictures.jpeg(index) for index in range(len(flight.pictures))]


def crops(flight):
    return [jpeg for alert in ALERTS if (jpeg := flight.crop(alert.id))]


def alerts(flight):
    return list(flight.alerts())


FILES = {
    layout.FRAMES: (lines, [FRAMES[0].nbytes] * COUNT),
    layout.STAMPS: (stamps, [STAMP_DTYPE.itemsize] * COUNT),
    layout.POSES: (poses, [POSE_DTYPE.itemsize] * COUNT),
    layout.PICTURES: (pictures, [len(jpeg) for jpeg in JPEGS]),
    layout.PICTURES_INDEX: (pictures, [JPEG_INDEX_DTYPE.itemsize] * 2),
    layout.CROPS: (crops, [len(jpeg) for jpeg in JPEGS]),
    layout.CROPS_INDEX: (crops, [JPEG_INDEX_DTYPE.itemsize] * 2),
    layout.ALERTS: (alerts, [len(layout.ALERT_JSON.dump_json(ALERTS[0])) + extra for extra in (0, 1)]),
}


@pytest.mark.parametrize("name", FILES)
def test_a_cut_at_any_byte_leaves_every_whole_record(folder, name):
    read, sizes = FILES[name]
    whole = read(Flight(folder))
    assert len(whole) == len(sizes)
    for size in range((folder / name).stat().st_size, -1, -1):
        os.truncate(folder / name, size)
        assert read(Flight(folder)) == whole[: np.searchsorted(np.cumsum(sizes), size, side="right")]


@pytest.mark.parametrize("name", FILES)
def test_a_tail_of_zeros_adds_no_record(folder, name):
    read, _ = FILES[name]
    whole = read(Flight(folder))
    os.truncate(folder / name, (folder / name).stat().st_size + 5000)
    assert read(Flight(folder)) == whole
    assert Flight(folder).cube.lines == COUNT


@pytest.mark.parametrize(("name", "kept"), [(layout.POSES, SECTOR_BYTES // POSE_DTYPE.itemsize), (layout.PICTURES, 0)])
def test_a_record_that_is_half_zeros_is_left_out(folder, name, kept):
    read, _ = FILES[name]
    whole, size = read(Flight(folder)), (folder / name).stat().st_size
    os.truncate(folder / name, SECTOR_BYTES)
    os.truncate(folder / name, size)
    assert read(Flight(folder)) == whole[:kept]


def test_a_folder_appears_whole_or_not_at_all_and_can_be_tried_again(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(flight_writer, "save_profile", lambda *_: os.write(os.open("/dev/full", os.O_WRONLY), b"x"))
        writer(tmp_path / "flight")
    assert not (tmp_path / "flight").exists()
    writer(tmp_path / "flight").close()
    assert [path.name for path in tmp_path.iterdir()] == ["flight"]
    assert Flight(tmp_path / "flight").cube.lines == 0


def test_a_start_that_fails_after_the_folder_has_appeared_can_be_tried_again(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(flight_writer, "sync_to_disk", lambda *_: os.write(os.open("/dev/full", os.O_WRONLY), b"x"))
        writer(tmp_path / "flight")
    with writer(tmp_path / "flight") as flight:
        flight.append_lines(FRAMES, STAMPS)
    assert Flight(tmp_path / "flight").cube.lines == COUNT


def test_a_flight_is_never_written_over(folder):
    with pytest.raises(FileExistsError):
        writer(folder)
    assert Flight(folder).cube.lines == COUNT


def test_a_flight_is_recording_only_while_it_is_open(tmp_path):
    with writer(tmp_path / "flight") as flight:
        assert Flight(flight.folder).is_recording()
    assert not Flight(flight.folder).is_recording()


def test_other_tools_open_the_lines(folder):
    rasterio = pytest.importorskip("rasterio")
    with pytest.warns(rasterio.errors.NotGeoreferencedWarning), rasterio.open(folder / layout.FRAMES) as dataset:
        assert np.array_equal(dataset.read().transpose(1, 0, 2), FRAMES)


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), ('{"version": 2}', "newer")])
def test_a_damaged_or_newer_manifest_is_named(folder, text, cause):
    (folder / layout.MANIFEST).write_text(text)
    with pytest.raises(FormatError, match=f"flight.json.*{cause}"):
        Flight(folder)
