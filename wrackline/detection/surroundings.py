"""The spectrum of the bare ground nearby, which shows a model the light and the camera that a pixel shares with it."""

import numpy as np

from wrackline.arrays import Floats
from wrackline.detection.classifier import Classifier
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND
from wrackline.spectra.quality import usable_pixels

LOOK_EVERY_LINES = 32  # and at lines 0, 1, 2, 4, 8 and 16, so that the first items already gain
MEMORY = 0.8  # per whole line of bare ground: about ten seconds at the paper's line rate
MIN_PIXELS = 8


class Surroundings:
    """Only bare pixels count, so a scene that is all plastic has no surroundings, and is judged without them."""

    def __init__(self, model: Classifier) -> None:
        self._model = model
        self.spectrum: Floats | None = None  # (60 bands,), 1 at 1030 nm
        self._total: Floats = np.zeros(len(GOOD_NM))
        self._pixels = 0

    def add(self, spectra: Floats) -> None:
        """Take the bare ground of one line of spectra (60 bands, samples)."""
        line = np.ascontiguousarray(spectra)[None]
        bare = self._model.bare(line, usable_pixels(line), self.spectrum)[0]
        if bare.any():
            self._total = MEMORY ** bare.mean() * self._total + spectra[:, bare].sum(axis=1, dtype=float)
            self._pixels += int(bare.sum())
            if self._pixels >= MIN_PIXELS:
                self.spectrum = (self._total / self._total[LEVEL_BAND]).astype(np.float32)


def is_look(line: int) -> bool:
    return line % LOOK_EVERY_LINES == 0 or line.bit_count() == 1
