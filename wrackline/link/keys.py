"""The secret that a drone shares with its ground station."""

import secrets
from pathlib import Path

from wrackline.errors import FormatError
from wrackline.formats.outputs import staged
from wrackline.formats.user_files.text import read_text

KEY_BYTES = 32
MAX_KEY_FILE_BYTES = 2**20


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def write_key(path: Path, key: bytes) -> None:
    """Only the file's owner may read it."""
    with staged(path.parent) as scratch:
        (scratch / path.name).touch(mode=0o600)
        (scratch / path.name).write_text(key.hex() + "\n")


def read_key(path: Path) -> bytes:
    try:
        key = bytes.fromhex(read_text(path, MAX_KEY_FILE_BYTES))
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise FormatError(f"{path} is not a link key: `wrackline init` writes one as {2 * KEY_BYTES} hex digits.")
    return key
