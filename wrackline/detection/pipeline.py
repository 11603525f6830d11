"""The one pipeline: raw lines in, classes and alerts out. It does no I/O, and block size changes nothing."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from wrackline.arrays import Bools, Codes, Floats
from wrackline.classes import NO_PLASTIC, UNUSABLE
from wrackline.detection.alerts import Alert
from wrackline.detection.classifier import DEFAULT_SENSITIVITY, Classifier
from wrackline.detection.runs import Run, find_runs
from wrackline.detection.tracker import CHECKPOINT_LINES, ItemTracker
from wrackline.detection.window import Window
from wrackline.lines import Lines
from wrackline.spectra.bands import GOOD_NM, IS_GOOD, STANDARD_NM
from wrackline.spectra.corrector import Corrector
from wrackline.spectra.frontend import Frontend
from wrackline.spectra.profile import SensorProfile
from wrackline.spectra.quality import usable_pixels

TASK_LINES = 16  # their spectra stay in cache from the corrector to the model


@dataclass(frozen=True)
class Detections:
    alerts: list[Alert]  # new alerts and revisions, in the order raised
    spectra: Floats  # of the lines just given: (lines, 60 bands, samples), NaN where spoilt
    # Final classes lag by up to CHECKPOINT_LINES, because the verdict on an item decides its pixels.
    first_line: int
    classes: Codes  # (lines, samples), from `first_line` on


class Pipeline:
    def __init__(
        self,
        profile: SensorProfile,
        model: Classifier,
        sensitivity: float = DEFAULT_SENSITIVITY,
        threads: Executor | None = None,
        all_bands: bool = False,
    ) -> None:
        """With `threads`, the lines of a block are classified side by side. `all_bands` gives spectra of 81."""
        self.frontend = Frontend(profile, STANDARD_NM if all_bands else GOOD_NM, needs_white=model.needs_white)
        self._good = np.flatnonzero(IS_GOOD) if all_bands else slice(None)
        self._model = model
        self._sensitivity = sensitivity
        self._map: Callable[..., Iterator[tuple[Floats, Codes]]] = threads.map if threads else map
        self._window = Window(profile.samples, profile.slit)
        self._tracker = ItemTracker(self._window, model, sensitivity, profile.pixels_per_sample)

    def process(self, lines: Lines) -> Detections:
        """Take the next lines, one or more."""
        tasks = [
            (lines[start : min(start + TASK_LINES, part.stop)], correct)
            for part, correct in self.frontend.plan(lines.frames, lines.stamps)
            for start in range(part.start, part.stop, TASK_LINES)
        ]
        spectra, classes = map(np.concatenate, zip(*self._map(self._classify, tasks), strict=True))
        first = self._window.next_line
        ground = np.where(classes == UNUSABLE, classes, NO_PLASTIC)
        found = self.follow(lines, ground, find_runs(classes, first), lambda line: spectra[line - first, self._good])
        return Detections(found.alerts, spectra, found.first_line, found.classes)

    def classify(self, spectra: Floats, searching: Bools | bool = True) -> Codes:
        """The first half of `process`: each pixel's own class. Any thread may call this."""
        good = np.ascontiguousarray(spectra[:, self._good])
        return self._model.classify(good, usable_pixels(good) & searching, self._sensitivity)

    def follow(
        self, lines: Lines, ground: Codes, runs: dict[int, list[Run]], spectra_of: Callable[[int], Floats]
    ) -> Detections:
        """The second half: join the next lines' runs into items, and paint those on `ground`, which has no plastic."""
        numbers = range(self._window.next_line, self._window.next_line + len(lines))
        self._window.append(ground, lines.stamps, lines.footprints)
        if runs or not self._tracker.idle:
            motion = zip(*(values.tolist() for values in self._window.motion(numbers)), strict=True)
            for line, line_motion in zip(numbers, motion, strict=True):
                if line in runs or not self._tracker.idle:
                    self._tracker.step(line, runs.get(line, []), spectra_of(line), *line_motion)
        return self._release(CHECKPOINT_LINES)

    def finish(self) -> Detections:
        """End the items still in view, and give up the last classes."""
        self._tracker.finish()
        return self._release(0)

    def _release(self, keep_lines: int) -> Detections:
        no_spectra = np.empty((0, 0, self._window.classes.shape[1]), np.float32)
        return Detections(self._tracker.take_alerts(), no_spectra, *self._window.release(keep_lines))

    def _classify(self, task: tuple[Lines, Corrector]) -> tuple[Floats, Codes]:
        lines, correct = task
        spectra = correct(lines.frames, lines.stamps)
        return spectra, self.classify(spectra, lines.stamps["searching"][:, None])
