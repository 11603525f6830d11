"""Append-only files of fixed-size records. What a power cut tore off or left blank at the end is ignored."""

import os
from bisect import bisect_left
from pathlib import Path
from typing import Any

import numpy as np

from wrackline.arrays import Records

SECTOR_BYTES = 512  # some file systems grow a file before its data lands; the sectors not yet written read as zeros


class RecordFile:
    """Reads parts on demand, so memory does not grow with the file. A missing file has no records."""

    def __init__(self, path: Path, dtype: np.dtype[Any]) -> None:
        self.path = path
        self.dtype = dtype

    def __len__(self) -> int:
        if not self.path.exists():
            return 0
        size, record_bytes = self.path.stat().st_size, self.dtype.itemsize
        data_end = _end_of_data(self.path, size)
        last_record_end = -(-data_end // record_bytes) * record_bytes
        if size - last_record_end < record_bytes:
            return size // record_bytes  # a true record may end in zeros, but is never all zeros
        return min(last_record_end, -(-data_end // SECTOR_BYTES) * SECTOR_BYTES) // record_bytes

    def read(self, start: int = 0, stop: int | None = None) -> Records:
        count = (len(self) if stop is None else min(stop, len(self))) - start
        if count <= 0:
            return np.empty(0, self.dtype)
        return np.fromfile(self.path, self.dtype, count, offset=start * self.dtype.itemsize)

    def last(self) -> Records:
        """The last record, or none."""
        return self.read(max(len(self) - 1, 0))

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


def _end_of_data(path: Path, size: int) -> int:
    """The offset just past the last byte that is not zero."""
    with path.open("rb", buffering=0) as file:
        for stop in range(size, 0, -8 * SECTOR_BYTES):
            start = file.seek(max(stop - 8 * SECTOR_BYTES, 0))
            if data := file.read(stop - start).rstrip(b"\0"):
                return start + len(data)
    return 0
