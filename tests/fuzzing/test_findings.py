"""What the fuzzers have found, and their seeds, so that the targets keep working between runs of `make fuzz`."""

import io
import json
import math
import shutil
import zipfile

import numpy as np
import pytest

from tests.cubes import write_envi
from tests.fuzzing.targets import GOOD, TARGETS
from tests.link.field import make_alert
from wrackline.errors import FormatError
from wrackline.formats.archives import read_archive, write_archive
from wrackline.formats.cubes import open_cube
from wrackline.formats.flights import Flight
from wrackline.formats.flights.jpegs import JPEG_INDEX_DTYPE
from wrackline.formats.recordings import Recording
from wrackline.formats.vectornav import describe_capture, encode_packet
from wrackline.geometry.poses import POSE_DTYPE
from wrackline.lines import STAMP_DTYPE
from wrackline.link.codec import decode, encode
from wrackline.link.messages import Announcement
from wrackline.models import load_model
from wrackline.results.describe import describe
from wrackline.spectra.bands import GOOD_NM, resampling_matrix
from wrackline.spectra.profile import load_profile


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds(tmp_path, name):
    for seed in TARGETS[name].seeds[:8]:
        TARGETS[name].run(seed, tmp_path)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(GOOD / "flight-0001", tmp_path / "flight")


def retype(path, kind, name, dtype):
    metadata, arrays = read_archive(path, kind, 1)
    write_archive(path, kind, 1, metadata, arrays | {name: arrays[name].astype(dtype)})
    return path


def test_a_model_of_booleans(folder):
    with pytest.raises(FormatError, match="floating-point"):
        load_model(retype(folder / "model.npz", "model", "scorer.biases0", bool))


def test_a_profile_of_whole_numbers_or_long_doubles(folder):
    profile = load_profile(retype(folder / "profile.npz", "profile", "wavelengths_nm", np.uint16))
    assert (profile.wavelengths_nm[-1], profile.wavelengths_nm.dtype) == (1695, np.float32)
    if np.dtype(np.longdouble).itemsize > 8:
        with pytest.raises(FormatError, match="damaged"):
            describe(retype(folder / "profile.npz", "profile", "wavelengths_nm", np.longdouble))


def test_an_array_whose_header_does_not_end(folder):
    np.save(buffer := io.BytesIO(), np.ones(1))
    with zipfile.ZipFile(folder / "model.npz", "a") as archive:
        archive.writestr("more.npy", buffer.getvalue().replace(b"}", b" "))
    with pytest.raises(FormatError, match="damaged"):
        load_model(folder / "model.npz")


def test_a_projection_named_in_a_windows_code_page(tmp_path):
    header = write_envi(tmp_path / "a.hdr", np.ones((1, 3, 2), "<u2"))
    header.write_bytes(header.read_bytes() + "map info = {Gauß-Krüger, 1, 1, 0, 0, 1, 1}".encode("cp1252"))
    with pytest.raises(FormatError, match="save its header as UTF-8"):
        describe(header)


def test_a_header_with_more_lines_than_any_file(tmp_path):
    cube = open_cube(write_envi(tmp_path / "a.hdr", np.ones((1, 3, 2), "<u2"), interleave="bsq", lines=10**25))
    assert cube.read(0, 1).shape == (0, 3, 2)


def test_a_band_width_too_large_to_square():
    assert resampling_matrix(GOOD_NM, fwhm_nm=1e300).sum(axis=1) == pytest.approx(1)


def test_a_capture_whose_first_angles_are_not_numbers(tmp_path):
    packets = (encode_packet({"attitude.yaw_pitch_roll": (yaw, 0, 0)}) for yaw in (math.nan, 90))
    (tmp_path / "ins.bin").write_bytes(b"".join(packets))
    assert describe_capture(tmp_path / "ins.bin")["first_yaw_pitch_roll_deg"] == [90, 0, 0]


def test_an_impossible_place_or_time_on_the_link_is_unknown_and_the_alert_is_kept():
    records = encode(make_alert(1, lat_deg=95, unix_s=1e15)) + encode(Announcement("flight", -1e15))
    assert decode(records) == [make_alert(1, lat_deg=None, lon_deg=None, unix_s=None), Announcement("flight")]


@pytest.mark.parametrize("damage", [{"unix_s": 1e300}, {"id": 2**64}, {"lat_deg": math.inf}, {"polymer": "QE"}])
def test_a_damaged_alert_costs_only_itself(folder, damage):
    first, second = (folder / "alerts.jsonl").read_text().splitlines()
    (folder / "alerts.jsonl").write_text(f"{json.dumps(json.loads(first) | damage)}\n{second}\n")
    assert [alert.id for alert in Flight(folder).alerts()] == [2]


def damage_record(path, dtype, field, value, which=0):
    records = np.fromfile(path, dtype)
    records[field][which] = value
    records.tofile(path)


def test_damaged_records_cost_only_themselves(folder):
    damage_record(folder / "stamps.bin", STAMP_DTYPE, "unix_s", 1e300)
    damage_record(folder / "crops.bin", JPEG_INDEX_DTYPE, "offset", 2**64 - 1)
    damage_record(folder / "poses.bin", POSE_DTYPE, "height_m", 1e300, slice(53, 56))
    assert np.isnan(Recording(folder).footprints(range(6, 9))["height_m"]).tolist() == [False, True, False]
    flight = Flight(folder)
    assert np.isnan(flight.stamps(range(2))["unix_s"]).tolist() == [True, False]
    assert [flight.crop(alert_id) is None for alert_id in (1, 2)] == [True, False]
