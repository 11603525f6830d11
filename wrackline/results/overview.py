"""overview.png: the input in false colour, with each item outlined and numbered, and a legend."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from wrackline.arrays import Floats
from wrackline.classes import POLYMER_CODES, POLYMER_COLOURS
from wrackline.detection.alerts import Alert
from wrackline.results.pictures import INK, PADDING_PX, ROW_PX, ThinnedImage, new_page
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.false_colour import false_colour_bands

MAX_KEPT_PIXELS = 600_000  # longer inputs are thinned, so memory does not grow with them
MAX_KEPT_SAMPLES = 1400
COLUMN_HEIGHT_PX = 900  # a long flight is cut into columns, read from left to right
MIN_SIDE_PX = 480
MAX_NUMBERED_ITEMS = 150
_BANDS = false_colour_bands(GOOD_NM)


class Overview(ThinnedImage):
    def __init__(self, lines: int, samples: int, square_pixels: bool) -> None:
        sample_step = math.ceil(samples / MAX_KEPT_SAMPLES)
        line_step = math.ceil(lines * samples / sample_step / MAX_KEPT_PIXELS) or 1
        if square_pixels:
            line_step = sample_step = max(sample_step, math.ceil(math.sqrt(lines * samples / MAX_KEPT_PIXELS)))
        super().__init__(lines, samples, line_step, sample_step)

    def add_spectra(self, spectra: Floats, first_line: int, first_sample: int = 0) -> None:
        if len(spectra):
            self.add_colours(spectra[:, _BANDS].transpose(0, 2, 1), first_line, first_sample)

    def save(self, path: Path, title: str, alerts: Sequence[Alert], line_spacing_px: float) -> None:
        """Lines are drawn up to `line_spacing_px` apart, where there is room, so that items keep their shape."""
        rows, columns = self.shape
        zoom = max(min(MIN_SIDE_PX // min(rows, columns), COLUMN_HEIGHT_PX // max(rows, columns)), 1)
        room = MAX_KEPT_PIXELS // (rows * columns * zoom)
        row_zoom = max(zoom, 48 // rows, min(round(line_spacing_px * zoom), room))
        picture = self.picture(row_zoom, zoom)
        height, width = picture.shape[:2]
        column_px = math.ceil(height / math.ceil(height / max(COLUMN_HEIGHT_PX, width)))
        tops = range(0, height, column_px)
        legend_x, top_y = PADDING_PX + len(tops) * (width + PADDING_PX), PADDING_PX + 2 * ROW_PX
        items = Counter(alert.polymer for alert in alerts)
        page, draw = new_page(title, items, legend_x, top_y, max(column_px, 12 * ROW_PX))

        def place(row: int) -> tuple[int, int]:
            return PADDING_PX + row // column_px * (width + PADDING_PX), top_y + row % column_px

        for top in tops:
            x, y = place(top)
            page.paste(Image.fromarray(picture[top : top + column_px]), (x, y))
            draw.text((x, y - 4), f"from line {top // row_zoom * self.row_step}", INK, anchor="ld")
        for alert in alerts if len(alerts) <= MAX_NUMBERED_ITEMS else ():
            x, y = place(alert.line // self.row_step * row_zoom + row_zoom // 2)
            x += min((alert.box[3] // self.column_step + 1) * zoom + 6, width - 24)
            colour = POLYMER_COLOURS[POLYMER_CODES[alert.polymer]]
            draw.text((x, y), str(alert.id), colour, anchor="lm", stroke_width=2, stroke_fill="black")
        page.save(path, compress_level=1)
