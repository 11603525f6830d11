"""Marks a file as in use by a living process. The mark goes when the process does, however it ends."""

import sys
from pathlib import Path
from typing import BinaryIO, TypeVar

if sys.platform != "win32":  # only the board records, and it runs Linux
    import fcntl

File = TypeVar("File", bound=BinaryIO)


def lock(file: File, wait: bool = False) -> File:
    """Hold the mark until `file` is closed. If another holds it, wait, or close and raise `BlockingIOError`."""
    if sys.platform != "win32":
        try:
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            file.close()
            raise
    return file


def is_locked(path: Path) -> bool:
    try:
        lock(path.open("rb")).close()
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
