"""The board's side of an offload: listing, hashing and freeing its flights, here or over SSH."""

import hashlib
import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from payload.state import StateFolder
from payload.upkeep.remote import Remote
from wrackline.errors import DeviceError, FormatError, UnsuitableInputError, WracklineError
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import FRAMES
from wrackline.formats.locks import is_locked

CHECKSUMS = "SHA256SUMS"  # written into each verified copy

Reply = TypeVar("Reply")


class Listing(BaseModel):
    """One flight at one moment."""

    model_config = ConfigDict(frozen=True)

    name: str = Field(pattern=r"^flight-\d+$")
    id: str | None = Field(pattern=r"^\w+$")  # None if its manifest is missing or damaged
    folder: str
    recording: bool
    files: dict[str, tuple[int, int]]  # size and time of last change, by path within the flight

    @field_validator("files")
    @classmethod
    def _stay_inside(cls, files: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
        if any(path.is_absolute() or ".." in path.parts for path in map(PurePosixPath, files)):
            raise ValueError("a path leads out of the flight")
        return files

    @property
    def sizes(self) -> dict[str, int]:
        """Of the files to copy."""
        return {name: size for name, (size, _) in self.files.items() if name != CHECKSUMS}


class Board(Protocol):
    def flights(self) -> list[Listing]: ...

    def digests(self, flight: Listing) -> dict[str, str]: ...

    def free(self, flight: Listing) -> bool:
        """Deletes it only if it is still exactly as listed."""

    def rsync_source(self, flight: Listing) -> list[str]: ...


@dataclass(frozen=True)
class LocalBoard:
    state: StateFolder

    def flights(self) -> list[Listing]:
        if not self.state.flights.is_dir():
            raise UnsuitableInputError(f"{self.state.path} has no flights folder; name the board with --board.")
        return [_listing(folder) for folder in self.state.flight_folders()]

    def digests(self, flight: Listing) -> dict[str, str]:
        return {name: digest(self.state.flights / flight.name / name) for name in flight.sizes}

    def free(self, flight: Listing) -> bool:
        folder, doomed = self.state.flights / flight.name, self.state.flights / ".freeing"
        if flight.recording or _listing(folder) != flight:
            return False
        if doomed.exists():  # left by a power cut
            shutil.rmtree(doomed)
        shutil.rmtree(folder.rename(doomed))  # so that half a flight never looks like a whole one
        return True

    def rsync_source(self, flight: Listing) -> list[str]:
        return [f"{flight.folder}/"]


class _Request(BaseModel):
    version: Literal[1] = 1
    ask: Literal["flights", "digests", "free"]
    flight: Listing | None = None


@dataclass(frozen=True)
class RemoteBoard:
    remote: Remote

    def flights(self) -> list[Listing]:
        return self._ask(_Request(ask="flights"), list[Listing])

    def digests(self, flight: Listing) -> dict[str, str]:
        return self._ask(_Request(ask="digests", flight=flight), dict[str, str])

    def free(self, flight: Listing) -> bool:
        return self._ask(_Request(ask="free", flight=flight), bool)

    def rsync_source(self, flight: Listing) -> list[str]:
        return ["--protect-args", f"--rsh={' '.join(self.remote.ssh)}", f"{self.remote.host}:{flight.folder}/"]

    def _ask(self, request: _Request, kind: type[Reply]) -> Reply:
        printed = self.remote.run("offload", "--serve", given=request.model_dump_json().encode())
        try:
            return TypeAdapter(kind).validate_json(printed.strip().rpartition("\n")[2])  # after any login greeting
        except ValidationError as error:
            raise DeviceError(f"{self.remote.host} gave an answer that this wrackline cannot read.") from error


def serve(board: LocalBoard, request_json: bytes) -> str:
    """Answers a `RemoteBoard`, on one line."""
    try:
        request = _Request.model_validate_json(request_json)
    except ValidationError as error:
        raise FormatError("This wrackline cannot read the request; use the same version at both ends.") from error
    if request.flight is None:
        return json.dumps([flight.model_dump() for flight in board.flights()])
    return json.dumps(board.free(request.flight) if request.ask == "free" else board.digests(request.flight))


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def flight_id(folder: Path) -> str | None:
    try:
        return Flight(folder).manifest.id
    except WracklineError:
        return None


def _listing(folder: Path) -> Listing:
    recording, files = is_locked(folder / FRAMES), {}
    for path in sorted(folder.rglob("*")):
        with suppress(FileNotFoundError):  # a recorder or stitcher is at work
            if path.is_file():
                files[path.relative_to(folder).as_posix()] = path.stat().st_size, path.stat().st_mtime_ns
    return Listing(
        name=folder.name, id=flight_id(folder), folder=str(folder.absolute()), recording=recording, files=files
    )
