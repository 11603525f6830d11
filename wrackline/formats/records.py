"""Append-only files of fixed-size records. A torn last record is ignored."""

import os
from bisect import bisect_left
from pathlib import Path
from typing import Any

import numpy as np

from wrackline.arrays import Records


class RecordFile:
    """Reads parts on demand, so memory does not grow with the file. A missing file has no records."""

    def __init__(self, path: Path, dtype: np.dtype[Any]) -> None:
        self.path = path
        self.dtype = dtype

    def __len__(self) -> int:
        return self.path.stat().st_size // self.dtype.itemsize if self.path.exists() else 0

    def read(self, start: int = 0, stop: int | None = None) -> Records:
        count = (len(self) if stop is None else min(stop, len(self))) - start
        if count <= 0:
            return np.empty(0, self.dtype)
        return np.fromfile(self.path, self.dtype, count, offset=start * self.dtype.itemsize)

    def around(self, first_s: float, last_s: float) -> Records:
        """The records between two times and one more on each side, from a file in order of `time_s`."""
        if not (count := len(self)):
            return self.read()
        with self.path.open("rb", buffering=0) as file:

            def time_s(index: int) -> float:
                file.seek(index * self.dtype.itemsize, os.SEEK_SET)
                return float(np.frombuffer(file.read(self.dtype.itemsize), self.dtype)["time_s"][0])

            start, stop = (bisect_left(range(count), moment, key=time_s) for moment in (first_s, last_s))
        return self.read(max(start - 1, 0), stop + 2)
