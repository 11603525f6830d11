"""The one pipeline: raw lines in, classes and alerts out. It does no I/O, and block size changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from wrackline.arrays import Array, Bools, Codes, Floats, Records
from wrackline.classes import NO_PLASTIC, UNUSABLE
from wrackline.detection.alerts import Alert
from wrackline.detection.classifier import DEFAULT_SENSITIVITY, Classifier
from wrackline.detection.runs import Run, find_runs
from wrackline.detection.surroundings import Surroundings, is_look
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


class _Task(NamedTuple):
    lines: Lines
    correct: Corrector
    surroundings: Floats | None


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
        self._surroundings, self._seen_through = Surroundings(model), self.frontend.corrector
        self._sensitivity = sensitivity
        self._map: Callable[..., Iterator[tuple[Floats, Codes]]] = threads.map if threads else map
        self._window = Window(profile.samples, profile.slit)
        self._tracker = ItemTracker(self._window, model, sensitivity, profile.pixels_per_sample)

    def process(self, lines: Lines) -> Detections:
        """Take the next lines, one or more."""
        tasks = list(self._tasks(lines))
        spectra, classes = map(np.concatenate, zip(*self._map(self._classify, tasks), strict=True))
        first = self._window.next_line
        ground, runs = np.where(classes == UNUSABLE, classes, NO_PLASTIC), find_runs(classes, first)
        surroundings = [task.surroundings for task in tasks for _ in range(len(task.lines))]
        found = self.follow(lines, ground, runs, lambda line: spectra[line - first, self._good], surroundings)
        return Detections(found.alerts, spectra, found.first_line, found.classes)

    @property
    def surroundings(self) -> Floats | None:
        return self._surroundings.spectrum

    def prime(self, probes: Sequence[tuple[Array, Records]]) -> None:
        """Let the first lines gain from single lines, as frames and stamps, from all over the input."""
        self.frontend.prime(probes)
        for frames, stamps in probes:  # only now are the wavelengths settled
            self._look(frames, stamps, self.frontend.corrector)

    def classify(self, spectra: Floats, surroundings: Floats | None, searching: Bools | bool = True) -> Codes:
        """The first half of `process`: each pixel's own class. Any thread may call this."""
        good = np.ascontiguousarray(spectra[:, self._good])
        return self._model.classify(good, usable_pixels(good) & searching, self._sensitivity, surroundings)

    def follow(
        self,
        lines: Lines,
        ground: Codes,
        runs: dict[int, list[Run]],
        spectra_of: Callable[[int], Floats],
        surroundings: Sequence[Floats | None],
    ) -> Detections:
        """The second half: join the next lines' runs into items, and paint those on `ground`, which has no plastic."""
        numbers = range(self._window.next_line, self._window.next_line + len(lines))
        self._window.append(ground, lines.stamps, lines.footprints)
        if runs or not self._tracker.idle:
            motion = zip(*(values.tolist() for values in self._window.motion(numbers)), strict=True)
            for line, around, line_motion in zip(numbers, surroundings, motion, strict=True):
                if line in runs or not self._tracker.idle:
                    self._tracker.step(line, runs.get(line, []), spectra_of(line), around, *line_motion)
        return self._release(CHECKPOINT_LINES)

    def finish(self) -> Detections:
        """End the items still in view, and give up the last classes."""
        self._tracker.finish()
        return self._release(0)

    def _release(self, keep_lines: int) -> Detections:
        no_spectra = np.empty((0, 0, self._window.classes.shape[1]), np.float32)
        return Detections(self._tracker.take_alerts(), no_spectra, *self._window.release(keep_lines))

    def _tasks(self, lines: Lines) -> Iterator[_Task]:
        """Lines that share a corrector and their surroundings. Both change only at lines that are looked at."""
        first = self._window.next_line
        for part, correct in self.frontend.plan(lines.frames, lines.stamps):
            rows = range(part.start + 1, part.stop)
            cuts = [row for row in rows if is_look(first + row) or (first + row) % TASK_LINES == 0]
            for start, stop in pairwise([part.start, *cuts, part.stop]):
                if is_look(first + start):
                    self._look(lines.frames[start : start + 1], lines.stamps[start : start + 1], correct)
                yield _Task(lines[start:stop], correct, self.surroundings)

    def _look(self, frames: Array, stamps: Records, correct: Corrector) -> None:
        """Add the bare ground of one line to the surroundings."""
        if correct is not self._seen_through:  # the wavelengths have moved, so what was seen before no longer fits
            self._surroundings, self._seen_through = Surroundings(self._model), correct
        if stamps["searching"][0]:
            self._surroundings.add(correct(frames, stamps)[0, self._good])

    def _classify(self, task: _Task) -> tuple[Floats, Codes]:
        spectra = task.correct(task.lines.frames, task.lines.stamps)
        return spectra, self.classify(spectra, task.surroundings, task.lines.stamps["searching"][:, None])
