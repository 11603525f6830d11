"""Spectra of any lines of a recording, in any order, as the pipeline's front end gives them."""

import threading
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from wrackline.arrays import Array, Bools, Floats
from wrackline.detection.classifier import Classifier
from wrackline.detection.surroundings import LOOK_EVERY_LINES, Surroundings
from wrackline.formats.recordings import Recording
from wrackline.results.search import probes
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.frontend import Frontend, check_coverage


class SpectraReader:
    def __init__(self, recording: Recording, *, needs_white: bool = False) -> None:
        check_coverage(recording.profile.wavelengths_nm, str(recording.path))
        recording.cube.require_lines()
        self.recording = recording
        self._reading = threading.Lock()  # the page asks from several threads, and GDAL allows one
        self._block_lines = len(next(recording.cube.block_ranges()))
        frontend = Frontend(recording.profile, needs_white=needs_white)
        frontend.prime(probes(recording))
        self._correct = frontend.corrector  # one for all lines, so that the order of reading changes nothing

    def blocks(self, lines: Sequence[int]) -> Iterator[tuple[range, Floats]]:
        """Spectra (lines, 60 bands, samples) of rising line numbers, a few neighbouring lines at a time."""
        for _, neighbours in groupby(enumerate(lines), lambda pair: (pair[1] - pair[0], pair[0] // self._block_lines)):
            run = [line for _, line in neighbours]
            block = range(run[0], run[-1] + 1)
            with self._reading:
                frames, stamps = self.recording.frames(block), self.recording.stamps(block)
            yield block, self._correct(frames, stamps)

    def pixels(self, lines: Array, samples: Array) -> Floats:
        """Spectra (pixels, 60 bands)."""
        spectra = np.empty((len(lines), len(GOOD_NM)), np.float32)
        for _, _, here, picked in self._picked(lines, samples):
            spectra[here] = picked
        return spectra

    def pixels_in_surroundings(self, lines: Array, samples: Array, model: Classifier) -> tuple[Floats, Floats]:
        """Spectra and their surroundings (NaN if none), both (pixels, 60 bands). `model` says what ground is bare."""
        spectra, around = np.full((2, len(lines), len(GOOD_NM)), np.nan, np.float32)
        seen, last_look = Surroundings(model), -LOOK_EVERY_LINES
        for block, values, here, picked in self._picked(lines, samples):
            if block.start >= last_look + LOOK_EVERY_LINES or seen.spectrum is None:
                seen.add(values[0])
                last_look = block.start
            spectra[here] = picked
            if seen.spectrum is not None:
                around[here] = seen.spectrum
        return spectra, around

    def _picked(self, lines: Array, samples: Array) -> Iterator[tuple[range, Floats, Bools, Floats]]:
        """As `blocks`, with which of the pixels lie in each block, and their spectra."""
        for block, values in self.blocks(np.unique(lines).tolist()):
            here = (lines >= block.start) & (lines < block.stop)
            yield block, values, here, values[lines[here] - block.start, :, samples[here]]
