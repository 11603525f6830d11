"""The lines' spectra and classes, parked on disk until the tiles that show them are made."""

import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO

import cv2
import numpy as np

from payload.stitching.grid import distinct
from wrackline.arrays import Array, Bools, Codes, Floats, Records
from wrackline.formats.recordings import Recording
from wrackline.spectra.bands import STANDARD_NM, covered_bands

BANDS = len(STANDARD_NM)
RECORD_BYTES = 4 * (BANDS + 1)  # a spectrum in float32, then its class
DROPPED_BITS = 11  # of the 24 in a float32; what is left is exact to 1 in 8,000, and compresses by a third
MAX_SKIPPED_RECORDS = 32  # reading past this many is quicker than seeking


def measured_bands(recording: Recording) -> Bools:
    wavelengths_nm = recording.profile.wavelengths_nm
    return covered_bands(wavelengths_nm[np.isfinite(wavelengths_nm)], STANDARD_NM)


class Spool:
    """Holds the lit samples of the given lines. Spoilt samples and bands that the camera lacks are 0."""

    def __init__(self, file: IO[bytes], recording: Recording, lines: Array) -> None:
        self._file, self._reading = file, threading.Lock()
        self._slit = slice(*recording.profile.slit)
        self._measured = measured_bands(recording)
        self._levels = np.zeros(recording.lines, np.float32)  # 0 for a line that is not kept
        self._levels[lines] = _exposure_levels(recording.stamps(range(recording.lines))[lines])
        self._unclassified: deque[Floats | None] = deque()

    def records(self, first_line: int, spectra: Floats) -> list[Floats | None]:
        """Spectra (lines, bands, samples) in the stored form. Blocks can be turned side by side."""
        levels = self._levels[first_line : first_line + len(spectra)]
        return [self._turned(line, level) if level else None for line, level in zip(spectra, levels, strict=True)]

    def append(self, records: list[Floats | None], classes: Codes) -> None:
        """The next lines, and the next classes, which lag behind them."""
        self._unclassified.extend(records)
        for line_classes in classes:
            if (line := self._unclassified.popleft()) is not None:
                line[:, BANDS] = line_classes[self._slit]
                self._file.write(line.data)

    def gather(self, samples: Array) -> tuple[Floats, Array]:
        """A table of records whose row 0 is all zeros, and the row of each of `samples`."""
        wanted = distinct(samples)
        breaks = np.flatnonzero(np.diff(wanted) > MAX_SKIPPED_RECORDS)
        firsts, lasts = wanted[np.append(0, breaks + 1)], wanted[np.append(breaks, -1)]
        rows = np.append(1, 1 + (lasts - firsts + 1).cumsum())
        table = np.empty((rows[-1], BANDS + 1), np.float32)
        table[0] = 0
        with self._reading:
            for first, (start, stop) in zip(firsts.tolist(), pairwise(rows.tolist()), strict=True):
                self._file.seek(first * RECORD_BYTES)
                self._file.readinto(table[start:stop].data)  # type: ignore[attr-defined]
        return table, samples + (rows[:-1] - firsts).take(np.searchsorted(lasts, samples))

    def _turned(self, spectra: Floats, level: float) -> Floats:
        bands = np.zeros((BANDS + 1, self._slit.stop - self._slit.start), np.float32)
        np.multiply(spectra[:, self._slit], level, out=bands[:BANDS])
        bands[:BANDS][~self._measured] = 0
        bands[:, ~np.isfinite(bands.sum(axis=0))] = 0
        bits = bands.view(np.uint32)
        bits += 1 << DROPPED_BITS - 1
        bits &= 2**32 - 2**DROPPED_BITS
        return np.asarray(cv2.transpose(bands), np.float32)


@contextmanager
def open_spool(folder: Path, recording: Recording, lines: Array) -> Iterator[Spool]:
    """The file has no name, so its space comes back however the process ends."""
    with tempfile.TemporaryFile(dir=folder) as file:
        yield Spool(file, recording, lines)


def _exposure_levels(stamps: Records) -> Floats:
    """Factors that bring each line to the flight's usual exposure and gain, so that the map has no stripes."""
    response = stamps["exposure_us"] * 10 ** (np.nan_to_num(stamps["gain_db"]) / 20)
    known = np.isfinite(response) & (response > 0)
    usual = np.median(response[known]) if known.any() else 1.0
    return np.asarray(usual / np.where(known, response, usual))
