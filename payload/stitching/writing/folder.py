"""The folder of results: one stitch at a time, and never a mixture of two."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wrackline.errors import OutputExistsError
from wrackline.formats.locks import is_locked, lock
from wrackline.formats.outputs import staged

SUMMARY = "stitch.json"  # it sorts last, so it arrives last, and marks the results as complete
_MARK = "stitching"


@contextmanager
def claim(out: Path, names: Iterable[str]) -> Iterator[Path]:
    """As `staged`. It also clears what a killed stitch left, and at the end the `names` that were not made again."""
    for mark in out.glob(f".partial-*/{_MARK}"):
        if is_locked(mark):
            raise OutputExistsError(f"{out} is being written by another stitch.")
        shutil.rmtree(mark.parent)
    with staged(out) as scratch:
        with lock((scratch / _MARK).open("wb")):
            yield scratch
        (scratch / _MARK).unlink()
        (out / SUMMARY).unlink(missing_ok=True)
        for name in names:
            (out / f"{name}.aux.xml").unlink(missing_ok=True)  # where GIS programs keep the old statistics
            if not (scratch / name).exists():
                (out / name).unlink(missing_ok=True)
