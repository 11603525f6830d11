"""Each target reads the fuzzer's bytes, and uses what it read. It may fail only with one of our own errors."""

import json
from binascii import crc_hqx
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import xor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from groundstation.importing import import_paths
from groundstation.receiver.gate import Gate, Routed
from groundstation.store import Store
from payload.uplink.sender import Sender
from tests.fuzzing.edits import Edits
from tests.link.field import FLIGHT, KEY, make_alert
from training.bands.filters import read_filters
from training.library import read_library
from wrackline.errors import WracklineError
from wrackline.formats.cubes import open_cube
from wrackline.formats.recordings import Recording
from wrackline.formats.user_files.nav_csv import read_nav_csv
from wrackline.formats.vectornav import Parser, describe_capture
from wrackline.link import codec, messages
from wrackline.link.packets import MAX_BODY_BYTES, Kind, Packet, seal, unseal
from wrackline.models import load_model
from wrackline.results.describe import describe
from wrackline.results.search import Search, model_for
from wrackline.spectra.frontend import Frontend
from wrackline.spectra.profile import load_profile

GOOD = Path(__file__).parents[1] / "fixtures" / "v1"
FLIGHT_FILES = {path.name: path.read_bytes() for path in (GOOD / "flight-0001").iterdir()}
MODELS = [path.read_bytes() for path in sorted((GOOD / "models").iterdir())]
SPECTRA = np.linspace(0.5, 1.5, 180, dtype=np.float32).reshape(3, 60)


class Target(NamedTuple):
    run: Callable[[bytes, Path], None]  # takes the fuzzer's bytes and a scratch folder
    seeds: list[bytes]


def vectornav(data, folder):
    edits, stream = Edits(data), b""
    while edits:
        body = edits.piece()
        packet = b"\xfa" + body + crc_hqx(body, 0).to_bytes(2)
        stream += edits.pick([packet, b"$%s*%02X\r\n" % (body, reduce(xor, body, 0)), body])
    whole, split, at = Parser(), Parser(), len(stream) // 3
    in_parts = split.feed(stream[:at]) + split.feed(stream[at:]) + split.finish()
    assert repr(in_parts) == repr(whole.feed(stream) + whole.finish())
    (folder / "ins.bin").write_bytes(stream)
    with suppress(WracklineError):
        json.dumps(describe_capture(folder / "ins.bin"), allow_nan=False)


def link(data, folder):
    """Both ends hear packets that fit the key. Nothing may stop them, or the store from being shown."""
    edits, sender = Edits(data), Sender(KEY, "gull", 500)
    sender.add_alert(FLIGHT, make_alert(1))
    with Store(None) as store:
        gate, counter = Gate(store, [KEY]), 0
        [(welcome, _)] = gate.take([Routed(sender.next_packet(0), None)], 0)
        sender.hear(welcome, 0)
        ticket = unseal(welcome, KEY).body
        while edits:
            counter += 1
            body = codec.data_body(FLIGHT, [edits.piece()])[:MAX_BODY_BYTES]
            sealed = seal(Packet(edits.pick([Kind.DATA, *Kind]), ticket, counter, body), KEY)
            gate.take([Routed(sealed, None)], counter)
            sender.hear(sealed, counter)
            sender.next_packet(counter)
        assert not any("Nothing can be stored" in problem for problem in gate.problems)
        _show(store)


def flight(data, folder):
    for name in FLIGHT_FILES:
        (folder / name).unlink(missing_ok=True)
    for name, content in Edits(data).of_files(FLIGHT_FILES).items():
        (folder / name).write_bytes(content)
    with suppress(WracklineError, FileNotFoundError), Store(None) as store:
        json.dumps(describe(folder), allow_nan=False)
        import_paths(store, [folder])
        _show(store)
        recording = Recording(folder)
        for _, found in Search(recording, model_for(recording), threads=1):
            json.dumps([alert.to_feature() for alert in found.alerts], allow_nan=False)
        for number in range(len(recording.flight.pictures)):
            recording.flight.pictures.image(number)


def model(data, folder):
    edits = Edits(data)
    (folder / "model.npz").write_bytes(edits.of_file("model.npz", edits.pick(MODELS)))
    with suppress(WracklineError):
        loaded = load_model(folder / "model.npz")
        assert set(loaded.predict(SPECTRA)) <= {0, *loaded.codes}
        assert 0 <= loaded.judge(SPECTRA[0], 5).confidence <= 1
        json.dumps(loaded.describe())


def profile(data, folder):
    (folder / "profile.npz").write_bytes(Edits(data).of_file("profile.npz", FLIGHT_FILES["profile.npz"]))
    with suppress(WracklineError):
        json.dumps(describe(folder / "profile.npz"))
        loaded = load_profile(folder / "profile.npz")
        stamps = Recording(GOOD / "flight-0001").stamps(range(1))
        Frontend(loaded)(np.full((1, *loaded.shape), 20_000, np.uint16), stamps)


def envi(data, folder):
    (folder / "cube.hdr").write_bytes(data)
    (folder / "cube.raw").write_bytes(bytes(range(256)))
    with suppress(WracklineError):
        json.dumps(describe(folder / "cube.hdr"), allow_nan=False)
        cube = open_cube(folder / "cube.hdr")
        assert cube.read(0, cube.lines).shape == (cube.lines, cube.bands, cube.samples)
        Recording(folder / "cube.hdr").read(range(1))


def tables(data, folder):
    (folder / "table.csv").write_bytes(data)
    for read in (read_nav_csv, read_filters, read_library):
        with suppress(WracklineError):
            read(folder / "table.csv")


def _show(store):
    for each in store.flights():
        json.dumps([alert.to_feature() for alert in store.alerts(each.id)], allow_nan=False)
        assert all(abs(point.lat_deg) <= 90 for point in store.track(each.id))


def _piece(content, choice=0):
    return bytes([len(content)]) + content + bytes([choice])


_MESSAGES = (
    make_alert(1),
    make_alert(2, merged_into=1),
    messages.Announcement("flight-0001", 1.8e9),
    messages.Health(problems=("dark",)),
    messages.Findings(("dark",), ("warm",)),
    messages.TrackPoint(1.5, 40.7, 8.5, 90, 3.6),
    messages.Spectrum(1, (1.0, 0.5)),
    codec.Part(1, 0, 1, codec.encode(messages.Thumbnail(1, b"picture"))),
)
_INS = FLIGHT_FILES["ins.bin"]
_VNINS = b"VNINS,342462.2,2320,0006,1.5,2.5,-3.5,40.7,8.5,58.1,0.1,0.2,0.3,1.1,2.2,0.5"
_HEADER = (
    b"ENVI\nsamples = 4\nlines = 2\nbands = 3\nheader offset = 0\ndata type = 12\ninterleave = bsq\nbyte order = 1\n"
    b"wavelength units = um\nwavelength = {1.0, 1.1,\n1.2}\nfwhm = {0.01, 0.01, 0.01}\nbbl = {1, 0, 1}\n"
    b"data ignore value = 0\ndata gain values = {1, 2, 3}\ndata offset values = {1, 2, 3}\npixels per sample = 2\n"
)
_MAP = b"map info = {UTM, 1, 1, 450000, 4500000, 0.02, 0.02, 32, North, WGS-84, units=Meters, rotation=10}\n"
_NAV = b"time,lat,lon,height (m),roll,pitch,yaw\n1800000000.5,40.7,8.5,58,1,2,3\n"
_TABLES = [
    _NAV,
    _NAV.replace(b"1800000000.5", b"2027-01-15T09:00:00+01:00"),
    _NAV.replace(b"1800000000.5", b"15 Jan 2027 8:00 AM UTC+1").replace(b"40.7", b"40 42'1.5N"),
    b'Filters\nname;centre;fwhm\n"a;b";1.050,5;10\n',
    b"label,%s\nPE%s\n" % (",".join(map(str, range(980, 1680, 60))).encode(), b",0.5" * 12),
]
_EDITS = [b"", *(bytes([first, 0, second, 1, 2, 3]) for first in range(4) for second in range(8))]

TARGETS = {
    "vectornav": Target(vectornav, [_piece(_INS[1 : Parser().feed(_INS)[0].size - 2]), _piece(_VNINS, 1)]),
    "link": Target(link, [_piece(codec.encode(message)) for message in _MESSAGES]),
    "flight": Target(flight, [b"", *(bytes([index, 0, 1, 1, 9]) for index in range(len(FLIGHT_FILES)))]),
    "model": Target(model, _EDITS),
    "profile": Target(profile, _EDITS),
    "envi": Target(envi, [_HEADER, _HEADER + _MAP, _HEADER.replace(b"wavelength = {1.0,", b"band names = {1000 nm,")]),
    "tables": Target(tables, _TABLES),
}
