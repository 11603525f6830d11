"""One file of arrays and JSON, the container of models and profiles: a zip that `numpy.load` also opens."""

import io
import json
import math
import os
import tokenize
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
MAX_METADATA_BYTES = 4 * 2**20  # JSON can take thirty times its size in memory
MAX_MEMBERS = 1000
METADATA_NAME = "metadata.json"
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError, OSError)
_DAMAGE = (*ZIP_DAMAGE, LookupError, TypeError, SyntaxError, tokenize.TokenError)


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
            _check_size(path, kind, os.fstat(file.fileno()).st_size)
            with zipfile.ZipFile(file) as archive:
                members, about = archive.infolist(), archive.getinfo(METADATA_NAME)
                _check_size(path, kind, sum(member.file_size for member in members), len(members), about.file_size)
                metadata = dict(json.loads(unpack(archive, about)))
                if (found := metadata.pop("format")) != kind:
                    raise FormatError(f"{path} is a {found} file, not a {kind}.")
                check_version(path, metadata.pop("version"), version)
                arrays = (member for member in members if member.filename.endswith(".npy"))
                return metadata, {each.filename.removesuffix(".npy"): _array(unpack(archive, each)) for each in arrays}
        except _DAMAGE as error:
            raise FormatError(f"{path} is damaged or is not a wrackline {kind} ({error}).") from error


def check_version(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise FormatError(f"{path} has format version {found}, which needs a newer wrackline.")


def unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unlike `ZipFile.read`, this never inflates more than the member's stated size."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    with archive.open(member) as file:
        return file.read(member.file_size)


def _check_size(path: Path, kind: str, total_bytes: int, members: int = 0, metadata_bytes: int = 0) -> None:
    if total_bytes > MAX_UNPACKED_BYTES or members > MAX_MEMBERS or metadata_bytes > MAX_METADATA_BYTES:
        raise FormatError(
            f"{path} unpacks to more than the {MAX_UNPACKED_BYTES // 2**20} MB, {MAX_MEMBERS} parts or"
            f" {MAX_METADATA_BYTES // 2**20} MB of metadata allowed for a {kind}."
        )


def _array(content: bytes) -> Array:
    """Unlike `numpy.load`, this allocates nothing on the word of a header."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(buffer)
    is_plain = dtype.kind in "biuf" and dtype.itemsize <= 8
    if not is_plain or math.prod(shape) * dtype.itemsize != len(content) - buffer.tell():
        raise ValueError("an array is not the numbers that its header states")
    return (
        np.frombuffer(content, dtype, offset=buffer.tell()).reshape(shape, order="F" if fortran_order else "C").copy()
    )
