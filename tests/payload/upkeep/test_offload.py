import os
import shutil
import subprocess

import pytest
from pydantic import ValidationError

from payload.upkeep import offload as offloading
from payload.upkeep.boards import CHECKSUMS, Listing, LocalBoard
from wrackline.formats.flights import Manifest
from wrackline.formats.flights.layout import FRAMES, MANIFEST
from wrackline.formats.locks import lock

pytestmark = pytest.mark.skipif(not shutil.which("rsync"), reason="needs rsync")
FRAME_BYTES = 300_000


def add_flight(state, number, flight_id=None):
    (folder := state.flights / f"flight-{number:04}").mkdir()
    manifest = Manifest(id=flight_id or f"{number:016x}", name=folder.name, drone="drone")
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    (folder / FRAMES).write_bytes(os.urandom(FRAME_BYTES))
    (folder / "alerts.jsonl").touch()
    (folder / "stitched").mkdir()
    (folder / "stitched" / "quick look.png").write_bytes(b"picture")
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != CHECKSUMS)
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my flights: June"


@pytest.fixture
def run(wrackline, state, out):
    return lambda *more, fails=False: wrackline("offload", "--state", state.path, "--out", out, *more, fails=fails)


def test_flights_are_copied_and_by_default_kept(run, state, out):
    assert "no flights" in run()
    for number in (1, 2):
        add_flight(state, number)
    before = contents(state.flights)
    assert run().count("and verified") == 2
    assert contents(out) == contents(state.flights) == before
    subprocess.run(["sha256sum", "--check", "--quiet", CHECKSUMS], cwd=out / "flight-0001", check=True)
    assert run().count("already in") == 2


def test_freeing_spares_the_flight_being_recorded(run, state, out):
    first, second, third = (add_flight(state, number) for number in (1, 2, 3))
    before = contents(first)
    with lock((second / FRAMES).open("rb")):
        assert "flight-0002: still being recorded" in run("--free")
    assert state.flight_folders() == [second]
    assert sorted(path.name for path in out.iterdir()) == [first.name, third.name]
    assert contents(out / first.name) == before


def test_a_copy_that_has_gone_bad_keeps_the_flight_on_the_board(run, state, out):
    before = contents(flight := add_flight(state, 1))
    run()
    (out / flight.name / FRAMES).write_bytes(bytes(FRAME_BYTES))
    (out / flight.name / "lines.labels.png").write_bytes(b"the analyst's work")
    assert "lines.bil differs from the board's; --overwrite" in run("--free", fails=True)
    assert contents(flight) == before
    assert "freed" in run("--free", "--overwrite")
    assert contents(out / flight.name).items() > before.items()


@pytest.mark.parametrize("spoilt", [False, True])
def test_an_interrupted_copy_has_no_name_and_is_resumed(run, state, out, monkeypatch, spoilt):
    flight, real, sent_bytes = add_flight(state, 1), offloading._rsync, []

    def interrupted(arguments, names, subject):
        yield from real(arguments, names, subject)
        os.truncate(next(out.glob(".partial-*")) / FRAMES, FRAME_BYTES - 1000)
        raise offloading.DeviceError("The cable is out.")

    def counted(arguments, names, subject):
        log = out.parent / "rsync.log"
        yield from real([f"--log-file={log}", "--log-file-format=sent=%b", "--stats", *arguments], names, subject)
        sent_bytes[:] = [int(line.partition("sent=")[2]) for line in log.read_text().splitlines() if "sent=" in line]

    monkeypatch.setattr(offloading, "_rsync", interrupted)
    run("--free", fails=True)
    assert flight.exists()
    assert not (out / flight.name).exists()
    if spoilt:
        with (next(out.glob(".partial-*")) / FRAMES).open("r+b") as file:
            file.write(b"spoilt by a power cut")
    monkeypatch.setattr(offloading, "_rsync", counted)
    run()
    assert contents(out) == contents(state.flights)
    assert 1000 <= sum(sent_bytes) < FRAME_BYTES / 10


def test_a_copy_that_never_verifies_is_not_freed(run, state, out, monkeypatch):
    flight = add_flight(state, 1)
    monkeypatch.setattr(offloading, "digest", lambda path: "a failing disk")
    assert "does not match" in run("--free", fails=True)
    assert flight.exists()
    assert not (out / flight.name).exists()


def test_a_flight_that_grows_meanwhile_is_kept_and_completed_next_time(run, state, out):
    flight = add_flight(state, 1)

    def stitching(*_):
        (flight / "stitched" / "cube.tif").write_bytes(b"map")

    [outcome] = offloading.offload(LocalBoard(state), out, free=True, progress=stitching)
    assert (outcome.freed, "changed on the board" in outcome.problem) == (False, True)
    before = contents(flight)
    assert "freed" in run("--free")
    assert contents(out / flight.name) == before


def test_two_boards_flights_of_one_name_are_both_kept(run, state, out):
    first = contents(add_flight(state, 1, "a" * 16))
    run("--free")
    second = contents(add_flight(state, 1, "b" * 16))
    run("--free")
    assert (contents(out / "flight-0001"), contents(out / "flight-0001-bbbbbbbb")) == (first, second)


def test_a_flight_with_a_damaged_manifest_is_saved_too(run, state, out):
    (add_flight(state, 1) / MANIFEST).write_text("{")
    before = contents(state.flights)
    run("--free")
    assert contents(out) == before


def test_a_flight_is_never_its_own_copy(run, state, out, wrackline):
    before = contents(flight := add_flight(state, 1))
    for inside in (state.flights, flight / "copy"):
        assert "own flights" in wrackline("offload", "--state", state.path, "--out", inside, "--free", fails=True)
    out.mkdir()
    (out / flight.name).symlink_to(flight)
    run("--free", fails=True)
    assert contents(flight) == before


def test_a_listing_cannot_lead_out_of_the_destination():
    with pytest.raises(ValidationError, match="leads out"):
        Listing(name="flight-1", id=None, folder="/x", recording=False, files={"../x": (1, 1)})


@pytest.mark.usefixtures("ssh")
def test_over_ssh(run, state, out):
    before = contents(flight := add_flight(state, 1))
    assert "freed on the board" in run("--board", "pilot@board", "--free")
    assert contents(out / flight.name) == before
    assert not flight.exists()
    assert "Could not resolve hostname" in run("--board", "elsewhere", fails=True)
