"""overview.png: the input in false colour, with each item outlined and numbered, and a legend."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wrackline.arrays import Array, Codes, Floats
from wrackline.classes import CLASS_COLOURS, NO_PLASTIC, POLYMER_CODES, POLYMER_COLOURS, POLYMER_NAMES, UNUSABLE, rgb
from wrackline.detection.alerts import Alert
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.false_colour import FALSE_COLOUR_NM, false_colour, false_colour_bands

MAX_KEPT_PIXELS = 600_000  # longer inputs are thinned, so memory does not grow with them
MAX_KEPT_SAMPLES = 1400
COLUMN_HEIGHT_PX = 900  # a long flight is cut into columns, read from left to right
MIN_SIDE_PX = 480
MAX_NUMBERED_ITEMS = 150
OUTLINE_PX = 2
PADDING_PX = 16
ROW_PX = 24
LEGEND_WIDTH_PX = 190
PAPER, INK = "#ffffff", "#1a1a1a"
_BANDS = false_colour_bands(GOOD_NM)


class Overview:
    """Collects thinned lines as they stream by. Thinning never drops plastic, so every item shows."""

    def __init__(self, lines: int, samples: int, square_pixels: bool) -> None:
        self._sample_step = math.ceil(samples / MAX_KEPT_SAMPLES)
        self._line_step = math.ceil(lines * samples / self._sample_step / MAX_KEPT_PIXELS) or 1
        if square_pixels:
            step = max(self._sample_step, math.ceil(math.sqrt(lines * samples / MAX_KEPT_PIXELS)))
            self._line_step = self._sample_step = step
        shape = max(math.ceil(lines / self._line_step), 1), math.ceil(samples / self._sample_step)
        self._channels = np.full((*shape, 3), np.nan, np.float32)
        self._plastic = np.zeros(shape, np.uint8)

    def add_spectra(self, spectra: Floats, first_line: int, first_sample: int = 0) -> None:
        if len(spectra):
            lines = slice(-first_line % self._line_step, None, self._line_step)
            kept = spectra[lines, _BANDS, -first_sample % self._sample_step :: self._sample_step].transpose(0, 2, 1)
            row, column = -(-first_line // self._line_step), -(-first_sample // self._sample_step)
            self._channels[row : row + kept.shape[0], column : column + kept.shape[1]] = kept

    def add_classes(self, classes: Codes, first_line: int, first_sample: int = 0) -> None:
        lines, samples = np.nonzero((classes != NO_PLASTIC) & (classes != UNUSABLE))
        rows, columns = (lines + first_line) // self._line_step, (samples + first_sample) // self._sample_step
        self._plastic[rows, columns] = classes[lines, samples]

    def save(self, path: Path, title: str, alerts: Sequence[Alert], line_spacing_px: float = 1) -> None:
        """Lines are drawn up to `line_spacing_px` apart, where there is room, so that items keep their shape."""
        rows, columns = self._plastic.shape
        zoom = max(min(MIN_SIDE_PX // min(rows, columns), COLUMN_HEIGHT_PX // max(rows, columns)), 1)
        room = MAX_KEPT_PIXELS // (rows * columns * zoom)
        row_zoom = max(zoom, 48 // rows, min(round(line_spacing_px * zoom), room))
        picture = outlined(*(enlarged(each, row_zoom, zoom) for each in (false_colour(self._channels), self._plastic)))
        height, width = picture.shape[:2]
        column_px = math.ceil(height / math.ceil(height / max(COLUMN_HEIGHT_PX, width)))
        tops = range(0, height, column_px)
        legend_x, top_y = PADDING_PX + len(tops) * (width + PADDING_PX), PADDING_PX + 2 * ROW_PX
        size = max(legend_x + LEGEND_WIDTH_PX, 560), top_y + max(column_px, 12 * ROW_PX) + PADDING_PX
        page = Image.new("RGB", size, PAPER)
        draw = ImageDraw.Draw(page)
        draw.font = ImageFont.load_default(14)
        draw.text((PADDING_PX, PADDING_PX - 4), title, INK, ImageFont.load_default(18))

        def place(row: int) -> tuple[int, int]:
            return PADDING_PX + row // column_px * (width + PADDING_PX), top_y + row % column_px

        for top in tops:
            x, y = place(top)
            page.paste(Image.fromarray(picture[top : top + column_px]), (x, y))
            draw.text((x, y - 4), f"from line {top // row_zoom * self._line_step}", INK, anchor="ld")
        for alert in alerts if len(alerts) <= MAX_NUMBERED_ITEMS else ():
            x, y = place(alert.line // self._line_step * row_zoom + row_zoom // 2)
            x += min((alert.box[3] // self._sample_step + 1) * zoom + 6, width - 24)
            colour = POLYMER_COLOURS[POLYMER_CODES[alert.polymer]]
            draw.text((x, y), str(alert.id), colour, anchor="lm", stroke_width=2, stroke_fill="black")
        draw_legend(draw, legend_x, top_y, Counter(alert.polymer for alert in alerts))
        page.save(path, compress_level=1)


def draw_legend(draw: ImageDraw.ImageDraw, x: int, y: int, items_by_polymer: Counter[str]) -> None:
    entries = [(POLYMER_COLOURS[code], f"{name}: {items_by_polymer[name]}") for code, name in POLYMER_NAMES.items()]
    draw.text((x, y), "Items", INK)
    for colour, text in [*entries, (CLASS_COLOURS[UNUSABLE], "blank or saturated")]:
        y += ROW_PX
        draw.rectangle((x, y, x + 16, y + 16), colour, INK)
        draw.text((x + 24, y), text, INK)
    channels = zip(("red", "green", "blue"), FALSE_COLOUR_NM, strict=True)
    draw.text(
        (x, y + 1.5 * ROW_PX), "\n".join(["False colour", *(f"{name}: {nm:.0f} nm" for name, nm in channels)]), INK
    )


def enlarged(image: Array, row_zoom: int, zoom: int) -> Array:
    return image.repeat(row_zoom, axis=0).repeat(zoom, axis=1)


def outlined(picture: Codes, plastic: Codes) -> Codes:
    """Rings each patch in its polymer's colour, and that in black, so that it shows on any ground."""
    palette = np.zeros((256, 3), np.uint8)
    palette[list(POLYMER_COLOURS)] = [rgb(colour) for colour in POLYMER_COLOURS.values()]
    ring = _spread(plastic, OUTLINE_PX)
    outside = (plastic == NO_PLASTIC) & (_spread(ring, 1) != NO_PLASTIC)
    picture[outside] = palette[ring[outside]]
    # Where a patch meets another or the picture's edge, the ring goes inside it.
    code_from_top = np.where(plastic == NO_PLASTIC, 0, UNUSABLE - plastic).astype(np.uint8)
    inside = (plastic != NO_PLASTIC) & ((ring != plastic) | (_spread(code_from_top, OUTLINE_PX, 255) != code_from_top))
    picture[inside] = palette[plastic[inside]]
    return picture


def _spread(image: Codes, by_px: int, beyond_edge: int = 0) -> Codes:
    """The largest value within `by_px` of each pixel."""
    padded = np.pad(image, by_px, constant_values=beyond_edge)
    steps = range(2 * by_px + 1)
    down = np.maximum.reduce([padded[step : step + image.shape[0]] for step in steps])
    return np.asarray(np.maximum.reduce([down[:, step : step + image.shape[1]] for step in steps]))
