"""Joins runs into items line by line, and raises one alert per item."""

from bisect import bisect_left
from collections import deque
from dataclasses import replace
from itertools import count

from wrackline.arrays import Floats
from wrackline.classes import NO_PLASTIC
from wrackline.detection.alerts import Alert
from wrackline.detection.classifier import Classifier, Verdict
from wrackline.detection.items import Item, max_line_gap_m
from wrackline.detection.runs import Run, absorb_specks
from wrackline.detection.window import Window

ALERT_WITHIN_S = 2.0  # an item still in view after this is raised at once, and revised at its end
CHECKPOINT_LINES = 32  # a long item is judged and painted this often, which bounds the lines held back
SPECK_M = 0.03  # no wider than this, a run beside another polymer is a mixed edge
MIN_ITEM_M = 0.02  # of pixels laid end to end
MAX_FRAGMENT_PIXELS = 8  # so small a patch of another polymer on an item's outline is part of that item
MIN_HOST_RATIO = 10
REMEMBER_LINES = 100  # a pitching aircraft swings the line back over ground that it has just seen
MAX_REMEMBERED = 256


class ItemTracker:
    def __init__(self, window: Window, model: Classifier, sensitivity: float, pixels_per_sample: float = 1.0) -> None:
        self._pixels_per_sample = pixels_per_sample
        self._window = window
        self._model = model
        self._sensitivity = sensitivity
        self._ids = count(1)
        self._tips: list[tuple[Run, Item]] = []  # the runs of the line before, from left to right
        self._open: list[Item] = []
        self._ended: deque[Item] = deque(maxlen=MAX_REMEMBERED)
        self._raised: list[Alert] = []
        self._surroundings: Floats | None = None

    @property
    def idle(self) -> bool:
        """No item is in view, so lines without runs need not be shown to it."""
        return not self._open

    def take_alerts(self) -> list[Alert]:
        raised, self._raised = self._raised, []
        return raised

    def step(
        self,
        line: int,
        runs: list[Run],
        spectra: Floats,
        surroundings: Floats | None,
        pixel_m: float,
        slide_samples: float,
        moved_m: float,
    ) -> None:
        """Take one line: its runs, its spectra (bands, samples) and surroundings, and its `Window.motion`."""
        self._surroundings = surroundings
        if moved_m > max_line_gap_m(pixel_m):
            self._tips = []
        time_s = float(self._window.stamps["time_s"][self._window.row(line)])
        tips = []
        for run in absorb_specks(runs, int(SPECK_M / pixel_m)):
            item = self._continued_item(run, slide_samples) or Item(run.code, time_s, pixel_m)
            item.add(run, spectra)
            tips.append((run, item))
        left = self._open
        self._tips, self._open = tips, list(dict.fromkeys(item.root() for _, item in tips))
        for item in left:
            if not item.host and item.last_line < line:
                self._end(item)
        for item in self._open:
            if not item.host:
                self._follow(item, line, time_s)

    def finish(self) -> None:
        left, self._open, self._tips = self._open, [], []
        for item in left:
            if not item.host:
                self._end(item)

    def _continued_item(self, run: Run, slide_samples: float) -> Item | None:
        """The item of the same polymer that `run` touches, in the image or on the ground; two become one."""
        found = None
        for slide in dict.fromkeys((0, round(slide_samples))):
            index = bisect_left(self._tips, run.start - slide, key=lambda tip: tip[0].stop)
            while index < len(self._tips) and self._tips[index][0].start <= run.stop - slide:
                tip, item = self._tips[index]
                if tip.code == run.code and (item := item.root()) is not found:
                    found = self._merge(found, item) if found else item
                index += 1
        return found

    def _follow(self, item: Item, line: int, time_s: float) -> None:
        just_due = not item.overdue and time_s - item.first_time_s >= ALERT_WITHIN_S
        item.overdue |= just_due
        leaving_window = bool(item.runs) and line - item.runs[0].line >= CHECKPOINT_LINES
        if just_due or leaving_window:
            self._settle(item, even_if_rejected=leaving_window)
            if item.overdue and not item.alert and self._is_plastic(item):
                self._absorb_ended(item)
                if not item.alert:
                    self._raise(item, ended=False)

    def _end(self, item: Item) -> None:
        self._judge(item)
        if not self._is_plastic(item):
            return
        self._paint(item)
        self._absorb_ended(item)
        for other in self._open:
            if not other.host and self._is_part_of(item, other):
                self._judge(self._merge(other, item))
                return
        self._raise(item, ended=True)
        self._ended.append(item)

    def _absorb_ended(self, item: Item) -> None:
        while self._ended and self._ended[0].last_line < item.last_line - REMEMBER_LINES:
            self._ended.popleft()
        for other in [other for other in self._ended if self._alike(item, other) and item.touches(other)]:
            self._ended.remove(other)
            self._judge(self._merge(item, other))

    def _is_part_of(self, item: Item, in_view: Item) -> bool:
        if item.code != in_view.code and not _is_fragment(item, in_view):
            return False
        self._settle(in_view)
        return self._is_plastic(in_view) and self._alike(item, in_view) and item.touches(in_view)

    @staticmethod
    def _alike(one: Item, other: Item) -> bool:
        assert one.verdict and other.verdict
        return one.verdict.code == other.verdict.code or _is_fragment(one, other) or _is_fragment(other, one)

    @staticmethod
    def _is_plastic(item: Item) -> bool:
        return item.verdict is not None and item.verdict.code != NO_PLASTIC

    def _merge(self, host: Item, part: Item) -> Item:
        """The older alert lives on; a younger one is withdrawn in its favour."""
        host.absorb(part)
        younger = part.alert
        if part.alert and (not host.alert or part.alert.id < host.alert.id):
            younger, host.alert, host.verdict = host.alert, part.alert, part.verdict
        if younger and host.alert:
            self._raised.append(replace(younger, revision=younger.revision + 1, ended=True, merged_into=host.alert.id))
        return host

    def _settle(self, item: Item, even_if_rejected: bool = False) -> None:
        """A rejected item's runs wait as long as they can, as more pixels may yet confirm it."""
        if item.runs:
            self._judge(item)
            if even_if_rejected or self._is_plastic(item):
                self._paint(item)

    def _judge(self, item: Item) -> None:
        verdict = Verdict(NO_PLASTIC, 0.0)
        if item.pixels * item.pixel_m >= MIN_ITEM_M:
            samples = max(round(item.pixels / self._pixels_per_sample), 1)
            verdict = self._model.judge(item.spectrum_sum / item.pixels, samples, self._sensitivity, self._surroundings)
        if verdict.code == NO_PLASTIC and item.alert and item.verdict:
            verdict = Verdict(item.verdict.code, verdict.confidence)  # what was raised is not taken back
        item.verdict = verdict

    def _paint(self, item: Item) -> None:
        assert item.verdict
        classes, first_row = self._window.classes, self._window.row(0)
        for run in item.runs:
            classes[run.line + first_row, run.start : run.stop] = item.verdict.code
        item.measure(self._window)

    def _raise(self, item: Item, ended: bool) -> None:
        alert_id, revision = (item.alert.id, item.alert.revision + 1) if item.alert else (next(self._ids), 0)
        item.alert = item.to_alert(alert_id, revision, ended)
        self._raised.append(item.alert)


def _is_fragment(item: Item, host: Item) -> bool:
    return item.pixels <= MAX_FRAGMENT_PIXELS and item.pixels * MIN_HOST_RATIO <= host.pixels
