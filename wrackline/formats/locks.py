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
    """It asks for a shared mark, so that two who ask at once do not see each other."""
    try:
        with path.open("rb") as file:
            if sys.platform != "win32":
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
