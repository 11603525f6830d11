"""Input past a limit of docs/formats.md is refused, under a cap on memory and time."""

import json
import resource
import shutil
import socket
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest

from groundstation.receiver import Receiver
from groundstation.receiver.gate import MAX_SESSIONS, MAX_UNFINISHED, Gate, Routed
from groundstation.receiver.sessions import MAX_PARTS
from groundstation.store import Store
from payload.settings import load_settings
from payload.uplink.uplink import Uplink
from tests.cubes import write_envi
from tests.link.field import FLIGHT, KEY, make_alert, wait_for
from training.bands.filters import MAX_FILTERS, read_filters
from training.labels.layers import read_layers
from wrackline.errors import WracklineError
from wrackline.formats import archives
from wrackline.formats.cubes import open_cube
from wrackline.formats.cubes.headers import read_header
from wrackline.formats.flights import Flight
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import read_reviews
from wrackline.formats.user_files import tables
from wrackline.formats.user_files.libraries import read_spectra
from wrackline.formats.user_files.nav_csv import read_nav_csv
from wrackline.formats.user_files.shapes import read_area
from wrackline.link.codec import Part, data_body, encode
from wrackline.link.keys import read_key
from wrackline.link.packets import Kind, Packet, seal, unseal
from wrackline.link.settings import link_settings
from wrackline.models import load_model
from wrackline.results.describe import describe
from wrackline.spectra.profile import SensorProfile, load_profile, save_profile

pytestmark = pytest.mark.timeout(120)

GOOD = Path(__file__).parent / "fixtures" / "v1"
TERABYTE = 10**12
SPARE_MEMORY_BYTES = 2**29


@pytest.fixture(autouse=True)
def capped_memory():
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + SPARE_MEMORY_BYTES, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)


def refusal(read, path):
    with pytest.raises(WracklineError, match=path.name) as caught:
        read(path)
    return str(caught.value)


def write_bomb(path, name, stated_bytes):
    """A zip whose one member inflates to 4 GB, whatever it states."""
    packer = zlib.compressobj(wbits=-15)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(name, (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)) * 4096)
        archive.filelist[0].compress_type, archive.filelist[0].file_size = zipfile.ZIP_DEFLATED, stated_bytes
    return path


@pytest.mark.parametrize(
    "read",
    [load_model, load_profile, load_settings, read_area, read_header, read_key, read_nav_csv, read_reviews, describe],
)
def test_a_file_of_a_terabyte(tmp_path, read):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(TERABYTE)  # a hole, which takes no space
    message = refusal(read, path)
    path.unlink()
    assert any(words in message for words in ("MB", "holds no VectorNav", "is not a cube"))


@pytest.mark.parametrize(("name", "read"), [("metadata.json", load_model), ("doc.kml", read_area)])
@pytest.mark.parametrize(("stated_bytes", "cause"), [(TERABYTE, " MB"), (1000, "CRC")])
def test_a_zip_that_unpacks_to_gigabytes_whether_or_not_it_says_so(tmp_path, name, read, stated_bytes, cause):
    assert cause in refusal(read, write_bomb(tmp_path / "bomb.zip", name, stated_bytes))


@pytest.mark.parametrize(
    ("metadata", "arrays", "cause"),
    [
        ({"name": "x" * archives.MAX_METADATA_BYTES}, {}, "metadata allowed"),
        ({}, {f"typical.{number}": np.ones(60) for number in range(archives.MAX_MEMBERS)}, "1000 parts"),
        (
            {},
            {
                "scorer.vectors": np.empty((TERABYTE, 0)),
                "scorer.coefficients": np.empty((0, TERABYTE)),
                "scorer.intercepts": np.empty(0),
            },
            "is empty",
        ),
    ],
    ids=["metadata", "parts", "empty arrays"],
)
def test_a_model_that_would_swell(tmp_path, metadata, arrays, cause):
    good_metadata, good_arrays = archives.read_archive(GOOD / "models" / "svm.npz", "model", 1)
    archives.write_archive(tmp_path / "model.npz", "model", 1, good_metadata | metadata, good_arrays | arrays)
    assert cause in refusal(load_model, tmp_path / "model.npz")


def test_a_profile_for_frames_of_a_terabyte(tmp_path):
    save_profile(SensorProfile(samples=TERABYTE, wavelengths_nm=np.ones(1)), tmp_path / "profile.npz")
    assert "pixels allowed" in refusal(load_profile, tmp_path / "profile.npz")


@pytest.mark.parametrize("key", ["samples", "bands"])
def test_a_header_that_claims_lines_of_a_terabyte(tmp_path, key):
    header = write_envi(tmp_path / "a.hdr", np.ones((2, 3, 4), "<u2"), **{key: TERABYTE})
    assert "at most 256 MB" in refusal(open_cube, header)


@pytest.mark.parametrize("filler", ["1", " ", "{", "a=\n", "1,"])
def test_a_header_of_megabytes_is_read_in_time(tmp_path, filler):
    names = "{" + filler * 10**6 + "}"
    assert open_cube(write_envi(tmp_path / "a.hdr", np.ones((2, 3, 4), "<u2"), band_names=names)).bands == 3


def test_pictures_that_claim_gigabytes(tmp_path):
    flight = shutil.copytree(GOOD / "flight-0001", tmp_path / "flight")
    labels, pictures = (bytearray((flight / name).read_bytes()) for name in ("lines.labels.png", "rgb.mjpeg"))
    labels[16:24] = struct.pack(">II", 10**6, 10**6)
    labels[29:33] = struct.pack(">I", zlib.crc32(labels[12:29]))
    struct.pack_into(">HH", pictures, pictures.index(b"\xff\xc0") + 5, 60_000, 60_000)
    (flight / "lines.labels.png").write_bytes(labels)
    (flight / "rgb.mjpeg").write_bytes(pictures)
    assert "wrong size" in refusal(lambda path: read_layers(Recording(path)), flight)
    assert "damaged" in refusal(lambda path: Flight(path).pictures.image(0), flight)


ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_area, f'<!DOCTYPE kml [<!ENTITY e0 "a">{ENTITIES}]><kml>&e12;</kml>', "amplification"),
        (read_area, '{"a":' * 100_000, "too deeply"),
        (read_reviews, "[" * 100_000, "damaged"),
        (read_reviews, json.dumps({"format": "wrackline reviews", "version": 2}), "newer"),
        (read_spectra, "label" + ",1000" * tables.MAX_COLUMNS, "columns allowed"),
        (read_spectra, "title\n" * tables.MAX_TITLE_ROWS + "label", "no header row"),
        (read_filters, "centre,fwhm\n" + "".join(f"{1000 + n},9\n" for n in range(MAX_FILTERS + 1)), "filters allowed"),
    ],
    ids=["entities", "nested area", "nested reviews", "newer reviews", "columns", "titles", "filters"],
)
def test_text_past_a_limit(tmp_path, read, text, cause):
    (tmp_path / "text").write_text(text)
    assert cause in refusal(read, tmp_path / "text")


def test_a_flood_of_the_largest_datagrams_does_not_keep_an_alert_out(tmp_path):
    with (
        Store(None) as store,
        Receiver(store, [link_settings("udp:127.0.0.1:0")], [KEY]) as receiver,
        Uplink(link_settings(*receiver.addresses), KEY, "gull", tmp_path) as uplink,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as noisy,
    ):
        noisy.connect(("127.0.0.1", int(receiver.addresses[0].rpartition(":")[2])))
        uplink.send_alert(FLIGHT, make_alert(1))

        def flood():
            for _ in range(200):
                noisy.send(bytes(65_000))
            return receiver.counts["forged"] > 500 and not uplink.status.waiting

        wait_for(flood)
        assert store.alerts(FLIGHT) == [make_alert(1)]


def ticket(gate, run):
    [(welcome, _)] = gate.take([Routed(seal(Packet(Kind.HELLO, run.to_bytes(6), 0, b"gull"), KEY), None)], 0)
    return unseal(welcome, KEY).body


@pytest.mark.parametrize(
    ("parts", "other_drones", "is_kept"),
    [
        ([Part(0, 0, MAX_PARTS, b"")], MAX_SESSIONS - 1, True),
        ([], MAX_SESSIONS, False),
        ([Part(0, 0, MAX_PARTS + 1, b"")], 0, False),
        ([Part(serial, 0, 2, b"") for serial in range(MAX_UNFINISHED + 1)], 0, False),
    ],
    ids=["within", "sessions", "parts", "unfinished"],
)
def test_even_with_the_key_nobody_fills_the_stations_memory(parts, other_drones, is_kept):
    with Store(None) as store:
        gate = Gate(store, [KEY])
        session = ticket(gate, 0)
        for run in range(other_drones):
            ticket(gate, run + 1)
        bodies = enumerate((data_body(FLIGHT, [encode(each)]) for each in (*parts, make_alert(1))), 1)
        gate.take([Routed(seal(Packet(Kind.DATA, session, counter, body), KEY), None) for counter, body in bodies], 0)
        assert bool(store.alerts(FLIGHT)) == is_kept
