"""Writing results so that nothing is overwritten by accident and nothing half-written looks complete."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wrackline.errors import OutputExistsError


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not overwrite:
            raise OutputExistsError(f"{path} already exists; add --overwrite to replace it.")


def sync_to_disk(path: Path) -> None:
    """Make a file's bytes, or a folder's entries, survive a power cut."""
    if os.name != "posix":
        return  # only the board loses power, and it runs Linux
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder`, each atomically, only if the block succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        finished = sorted(Path(scratch).iterdir())
        for path in finished:
            sync_to_disk(path)
        for path in finished:
            path.replace(folder / path.name)
    sync_to_disk(folder)


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace a small file, so that a power cut leaves the old content or the new."""
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(content.encode() if isinstance(content, str) else content)
