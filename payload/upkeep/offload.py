"""Copies flights off the board with rsync. A copy gets its name only once every byte has been verified."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from payload.upkeep.boards import CHECKSUMS, Board, Listing, digest, flight_id
from wrackline.errors import DeviceError, UnsuitableInputError
from wrackline.formats.outputs import sync_to_disk, write_atomically
from wrackline.progress import Progress, no_progress

# In place, so that whatever has arrived counts when it is run again. Times and modes are left to the destination.
RSYNC = ("rsync", "--inplace", "--ignore-times", "--copy-links", "--from0", "--info=progress2", "--outbuf=N")
_BYTES_DONE = re.compile(r"\s*([\d,.]+)\s+\d+%")


@dataclass(frozen=True)
class Outcome:
    name: str
    folder: Path | None = None  # the copy
    copied_bytes: int = 0
    freed: bool = False
    recording: bool = False
    problem: str | None = None


def offload(
    board: Board, out: Path, *, free: bool = False, overwrite: bool = False, progress: Progress = no_progress
) -> Iterator[Outcome]:
    """Oldest first. With `free`, each flight is deleted from the board once its copy is verified and on disk."""
    if not shutil.which("rsync"):
        raise UnsuitableInputError("Offloading needs rsync, which is not installed here.")
    out = out.absolute()
    for flight in board.flights():
        if flight.recording:
            yield Outcome(flight.name, recording=True)
        else:
            yield _offload_flight(board, flight, _destination(out, flight), free, overwrite, progress)


def _destination(out: Path, flight: Listing) -> Path:
    """Every board has a flight-0001, so the later one to arrive also carries its id."""
    plain, marked = out / flight.name, out / f"{flight.name}-{(flight.id or 'damaged')[:8]}"
    folder = marked if marked.exists() or (plain.exists() and flight_id(plain) != flight.id) else plain
    source = Path(flight.folder)
    if flight_id(source) == flight.id and source.exists() and out.resolve().is_relative_to(source.parent.resolve()):
        raise UnsuitableInputError(f"{out} lies among the board's own flights; name another folder.")
    return folder


def _offload_flight(
    board: Board, flight: Listing, folder: Path, free: bool, overwrite: bool, progress: Progress
) -> Outcome:
    sizes = flight.sizes
    held = {name: (folder / name).stat().st_size for name in sizes if (folder / name).is_file()}
    if held == sizes and (folder / CHECKSUMS).exists() and not (free or overwrite):
        return Outcome(flight.name, folder)  # verified when it was copied

    with ThreadPoolExecutor(1) as thread:  # both ends hash at once
        hashing = thread.submit(board.digests, flight)
        found = {name: _digest_from_disk(folder / name) for name in held}
        expected = hashing.result()
    wanted = [name for name in sizes if found.get(name) != expected[name]]
    if (changed := [name for name in wanted if name in held]) and not overwrite:
        return Outcome(flight.name, problem=f"{folder / changed[0]} differs from the board's; --overwrite replaces it")

    scratch = folder.with_name(f".partial-{flight.name}-{flight.id}")
    scratch.mkdir(parents=True, exist_ok=True)
    if damaged := _fetch(board, flight, {name: expected[name] for name in wanted}, scratch, progress):
        return Outcome(flight.name, problem=f"{damaged[0]} does not match the board's, even when copied again")
    # Writing this also changes the flight's listing, should the copy prove to be the flight itself under another path.
    write_atomically(scratch / CHECKSUMS, "".join(f"{expected[name]}  {name}\n" for name in sizes))
    _publish(scratch, folder, [*wanted, CHECKSUMS])
    freed = free and board.free(flight)
    problem = "it changed on the board meanwhile, so it is kept there; run this again" if free and not freed else None
    return Outcome(flight.name, folder, sum(sizes[name] for name in wanted), freed, problem=problem)


def _fetch(board: Board, flight: Listing, expected: dict[str, str], scratch: Path, progress: Progress) -> list[str]:
    """Returns the files that are still wrong. The first pass trusts what is there; the second compares it."""
    names = list(expected)
    for manner in ("--append", "--no-whole-file"):
        if names:
            total_bytes = sum(flight.sizes[name] for name in names)
            for done_bytes in _rsync([manner, *board.rsync_source(flight), f"{scratch}/"], names, flight.name):
                progress(done_bytes, total_bytes)
            names = [name for name in names if _digest_from_disk(scratch / name) != expected[name]]
    return names


def _rsync(arguments: list[str], names: list[str], subject: str) -> Iterator[int]:
    with TemporaryFile() as listed, TemporaryFile() as complaints:
        listed.write(b"\0".join(map(os.fsencode, names)))
        listed.seek(0)
        command = [*RSYNC, "--files-from=-", *arguments]
        with subprocess.Popen(command, stdin=listed, stdout=subprocess.PIPE, stderr=complaints, text=True) as rsync:
            for line in rsync.stdout or ():
                if match := _BYTES_DONE.match(line):
                    yield int(re.sub(r"\D", "", match[1]))
        if rsync.returncode:
            complaints.seek(0)
            cause = complaints.readline().decode(errors="replace").strip().rstrip(".") or "rsync was stopped"
            raise DeviceError(f"Copying {subject} stopped ({cause}); run this again to resume.")


def _digest_from_disk(path: Path) -> str:
    sync_to_disk(path)
    if sys.platform == "linux":  # or the memory's copy would be what is verified
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return digest(path)


def _publish(scratch: Path, folder: Path, names: list[str]) -> None:
    if folder.exists():
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
        shutil.rmtree(scratch)
    else:
        scratch.rename(folder)
    for parent in {folder.parent, *((folder / name).parent for name in names)}:
        sync_to_disk(parent)
