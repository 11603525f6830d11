"""The live frame in a terminal, since the board is reached by SSH and has no screen."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from signal import SIGINT, signal
from threading import Event

import cv2
import numpy as np
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from calibration.captures import Capture
from calibration.frames.focus import MAX_EDGE_SAMPLES, edge_width, focus_view
from wrackline.arrays import Floats
from wrackline.spectra.profile import SensorProfile

ROWS = 12  # of text; each shows two rows of the picture
MAX_COLUMNS = 128


@contextmanager
def viewfinder(seconds: float | None) -> Iterator[Callable[[Capture, SensorProfile | None], bool]]:
    """Yields a function that shows a frame, and says False after Ctrl-C or `seconds`."""
    console, stopped = Console(stderr=True), Event()
    live = Live(console=console, auto_refresh=False, transient=True)
    best, end_s = math.inf, math.inf
    handler = None

    def show(capture: Capture, profile: SensorProfile | None) -> bool:
        nonlocal best, end_s, handler
        if not live.is_started:  # only now, so that the instruction before it can be read and aborted
            live.start()
            handler = signal(SIGINT, lambda *_: stopped.set())
            end_s = time.monotonic() + (math.inf if seconds is None else seconds)
        view = focus_view(capture, profile)
        best = min(best, width := edge_width(view))
        figure = "No edge in view." if math.isnan(width) else f"Edge width {width:.1f} samples (best {best:.1f})."
        advice = f" Turn the lens until it is least; {MAX_EDGE_SAMPLES} is sharp. Ctrl-C ends."
        caption = Text.assemble((figure, "bold green" if width <= MAX_EDGE_SAMPLES else "bold"), advice)
        live.update(Group(as_text(view, min(console.width, MAX_COLUMNS)), caption), refresh=True)
        return not stopped.is_set() and time.monotonic() < end_s

    try:
        yield show
    finally:
        live.stop()
        if handler is not None:
            signal(SIGINT, handler)


def as_text(view: Floats, columns: int) -> Text:
    small = cv2.resize(view.astype(np.float32), (columns, 2 * ROWS), interpolation=cv2.INTER_AREA).clip(min=0)
    greys = (255 * np.sqrt(small / max(small.max(), 1e-9))).astype(int)
    text = Text(no_wrap=True)
    for uppers, lowers in zip(greys[::2], greys[1::2], strict=True):
        for upper, lower in zip(uppers, lowers, strict=True):
            text.append("▀", f"rgb({upper},{upper},{upper}) on rgb({lower},{lower},{lower})")
        text.append("\n")
    return text
