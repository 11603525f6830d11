"""Feeds a recording through the pipeline, on all cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from wrackline.arrays import Array, Records
from wrackline.detection.classifier import DEFAULT_SENSITIVITY, Classifier
from wrackline.detection.pipeline import Detections, Pipeline
from wrackline.errors import UnsuitableInputError
from wrackline.formats.cubes.profiles import probe_lines
from wrackline.formats.flights import layout
from wrackline.formats.recordings import Recording
from wrackline.lines import Lines
from wrackline.models import Model, load_model
from wrackline.spectra.frontend import check_coverage
from wrackline.workers import thread_count

MAX_THREADS = 4  # a block has this many tasks, and more threads would only queue for the interpreter


def model_for(recording: Recording, model: str | Path | None = None) -> Model:
    """The model named; otherwise the one that flew, or for a cube the default starter."""
    return load_model(recording.flight.folder / layout.MODEL if model is None and recording.flight else model)


def probes(recording: Recording) -> list[tuple[Array, Records]]:
    """The frames and stamps of a few single lines, spread over the recording."""
    singles = [range(line, line + 1) for line in probe_lines(recording.cube)[::2]]
    return [(recording.frames(single), recording.stamps(single)) for single in singles]


class Search:
    """Iterate once, for each block of lines and what was detected in it."""

    def __init__(
        self,
        recording: Recording,
        model: Classifier,
        sensitivity: float | None = None,
        threads: int | None = None,
        all_bands: bool = False,
    ) -> None:
        recording.cube.require_lines()
        check_coverage(recording.profile.wavelengths_nm, str(recording.path))
        if model.needs_white and recording.profile.white is None:
            raise UnsuitableInputError(f"{recording.path}: the model {model.name} needs --white, a white reference.")
        if sensitivity is None:
            sensitivity = recording.flight.manifest.sensitivity if recording.flight else DEFAULT_SENSITIVITY
        self.sensitivity = sensitivity
        self.pixels_present = 0  # so far, neither blank nor spoilt
        self._recording = recording
        threads = thread_count(threads, MAX_THREADS)
        self._threads = ThreadPoolExecutor(threads) if threads > 1 else None
        self.pipeline = Pipeline(recording.profile, model, sensitivity, self._threads, all_bands)

    def __iter__(self) -> Iterator[tuple[Lines, Detections]]:
        # One thread per product keeps its rounding the same as on the board.
        with threadpool_limits(1, "blas"):
            try:
                if not self._recording.flight:  # a flight must replay as it was flown
                    self.pipeline.prime(probes(self._recording))
                for lines in self._blocks():
                    found = self.pipeline.process(lines)
                    self.pixels_present += int(np.isfinite(found.spectra[:, 0]).sum())
                    yield lines, found
                yield self._recording.read(range(0)), self.pipeline.finish()
            finally:
                if self._threads:
                    self._threads.shutdown()

    def _blocks(self) -> Iterator[Lines]:
        """With threads, the next block is read while this one is searched."""
        blocks = self._recording.blocks()
        if not self._threads:
            yield from blocks
            return
        coming = self._threads.submit(next, blocks, None)
        while (lines := coming.result()) is not None:
            coming = self._threads.submit(next, blocks, None)
            yield lines
