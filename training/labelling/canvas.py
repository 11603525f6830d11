"""The labels of one cube while they are edited. Every change is on disk before it is acknowledged."""

import threading
import zlib
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from training.labels.images import label_file, read_label_image, write_label_image
from training.labels.layers import over, read_layers
from wrackline.arrays import Bools, Codes
from wrackline.classes import LABEL_NAMES
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import Review

UNDO_STEPS = 200
Box = tuple[slice, slice]  # lines and samples
WHOLE: Box = (slice(None), slice(None))


class Region(NamedTuple):
    box: Box
    inside: Bools  # the box's shape


class _Patch(NamedTuple):
    box: Box
    packed: bytes


class Canvas:
    def __init__(self, recording: Recording, reviews: Sequence[Review] = ()) -> None:
        self.path = label_file(recording)
        self._recording = recording
        self._saved = self._file_state()
        layers = read_layers(recording, reviews)
        self._drawn, self._beneath, self.site = layers.drawn, layers.beneath, layers.site
        self._undo: deque[_Patch] = deque(maxlen=UNDO_STEPS)
        self._redo: deque[_Patch] = deque(maxlen=UNDO_STEPS)
        self._lock = threading.Lock()

    def labels(self, box: Box = WHOLE) -> Codes:
        return over(self._drawn[box], self._beneath[box])

    def state(self) -> dict[str, object]:
        counts = Image.fromarray(self.labels()).histogram()
        return {
            "counts": {code: counts[code] for code in LABEL_NAMES},
            "undo": bool(self._undo),
            "redo": bool(self._redo),
            "site": self.site,
        }

    def paint(self, region: Region, code: int) -> None:
        with self._lock:
            self._catch_up()
            self._change(region.box, np.where(region.inside, np.uint8(code), self._drawn[region.box]))

    def fill_unlabelled(self, proposal: Codes) -> None:
        with self._lock:
            self._catch_up()
            self._change(WHOLE, np.where(self.labels() == 0, proposal, self._drawn))

    def undo(self) -> None:
        self._step(self._undo, self._redo)

    def redo(self) -> None:
        self._step(self._redo, self._undo)

    def name_site(self, site: str) -> None:
        with self._lock:
            self._catch_up()
            self._save(self._drawn, site)

    def _change(self, box: Box, values: Codes) -> None:
        if (values != self._drawn[box]).any():
            self._undo.append(self._swap(box, values))
            self._redo.clear()

    def _step(self, source: deque[_Patch], other: deque[_Patch]) -> None:
        with self._lock:
            self._catch_up()
            if source:
                box, packed = source[-1]
                values = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(self._drawn[box].shape)
                other.append(self._swap(box, values))
                source.pop()

    def _swap(self, box: Box, values: Codes) -> _Patch:
        """Put `values` in the box, and give what was there."""
        before, changed = _Patch(box, zlib.compress(self._drawn[box].tobytes(), 1)), self._drawn.copy()
        changed[box] = values
        self._save(changed, self.site)
        return before

    def _save(self, drawn: Codes, site: str) -> None:
        write_label_image(self.path, drawn, site)
        self._drawn, self.site, self._saved = drawn, site, self._file_state()

    def _catch_up(self) -> None:
        """What another program has saved meanwhile must not be written over."""
        if (state := self._file_state()) not in (None, self._saved):
            self._drawn, self.site = read_label_image(self.path, self._recording)
            self._saved = state
            self._undo.clear()
            self._redo.clear()

    def _file_state(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
