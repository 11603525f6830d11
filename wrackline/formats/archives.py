"""One file of arrays and JSON, the container of models and profiles: a zip that `numpy.load` also opens."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wrackline.arrays import Array
from wrackline.errors import FormatError
from wrackline.formats.outputs import write_atomically

MAX_UNPACKED_BYTES = 256 * 2**20  # the largest model is a few MB
MAX_MEMBERS = 1000
METADATA_NAME = "metadata.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, OSError)


def write_archive(
    path: Path, kind: str, version: int, metadata: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """The same content always gives the same bytes."""
    members = {METADATA_NAME: json.dumps({"format": kind, "version": version, **metadata}, indent=1).encode()}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), np.asarray(array, order="C"), allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    write_atomically(path, packed.getvalue())


def read_archive(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """The metadata (without `format` and `version`) and arrays of a `kind` file no newer than `version`."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                _check_members(path, kind, archive.infolist())
                metadata = dict(json.loads(archive.read(METADATA_NAME)))
                if (found := metadata.pop("format")) != kind:
                    raise FormatError(f"{path} is a {found} file, not a {kind}.")
                check_version(path, metadata.pop("version"), version)
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                return metadata, {name.removesuffix(".npy"): _array(archive.read(name)) for name in names}
        except _DAMAGE as error:
            raise FormatError(f"{path} is damaged or is not a wrackline {kind} ({error}).") from error


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise FormatError(f"{path} has format version {found}, which needs a newer wrackline.")


def _check_members(path: Path, kind: str, members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // 2**20} MB or {MAX_MEMBERS} parts"
        raise FormatError(f"{path} unpacks to more than the {limit} allowed for a {kind}.")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("unknown compression")


def _array(content: bytes) -> Array:
    """Unlike `numpy.load`, this allocates nothing on the word of a header."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(buffer)
    if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize != len(content) - buffer.tell():
        raise ValueError("an array is not the numbers that its header states")
    return (
        np.frombuffer(content, dtype, offset=buffer.tell()).reshape(shape, order="F" if fortran_order else "C").copy()
    )
