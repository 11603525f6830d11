"""What the pictures of results share: false colour with the plastic outlined, on a page with a title and a legend."""

from collections import Counter

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wrackline.arrays import Codes, Floats
from wrackline.classes import CLASS_COLOURS, NO_PLASTIC, POLYMER_COLOURS, POLYMER_NAMES, UNUSABLE, is_plastic, rgb
from wrackline.spectra.false_colour import FALSE_COLOUR_NM, false_colour

OUTLINE_PX = 2
PADDING_PX = 16
ROW_PX = 24
LEGEND_WIDTH_PX = 190
PAPER, INK = "#ffffff", "#1a1a1a"


class ThinnedImage:
    """Keeps every so many rows and columns of what it is given, but all the plastic, so every item shows."""

    def __init__(self, rows: int, columns: int, row_step: int, column_step: int) -> None:
        self.row_step, self.column_step = row_step, column_step
        self.shape = -(-rows // row_step), -(-columns // column_step)
        self._colours = np.zeros((*self.shape, 3), np.float32)
        self._plastic = np.zeros(self.shape, np.uint8)

    def add_colours(self, colours: Floats, top: int, left: int) -> None:
        """The false-colour bands, (rows, columns, 3). What lies past the image's edge is cut off."""
        kept = colours[-top % self.row_step :: self.row_step, -left % self.column_step :: self.column_step]
        place = self._colours[-(-top // self.row_step) :, -(-left // self.column_step) :][: len(kept), : kept.shape[1]]
        place[:] = kept[: len(place), : place.shape[1]]

    def add_classes(self, classes: Codes, top: int, left: int) -> None:
        rows, columns = np.nonzero(is_plastic(classes))
        self._plastic[(rows + top) // self.row_step, (columns + left) // self.column_step] = classes[rows, columns]

    def picture(self, row_zoom: int, column_zoom: int) -> Codes:
        layers = false_colour(self._colours), self._plastic
        return _outlined(*(layer.repeat(row_zoom, axis=0).repeat(column_zoom, axis=1) for layer in layers))


def new_page(
    title: str, items_by_polymer: Counter[str], legend_x: int, top_y: int, height_px: int
) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    """With room for pictures `height_px` high, from `top_y` down and left of the legend."""
    heading = ImageFont.load_default(18)
    width_px = max(legend_x + LEGEND_WIDTH_PX, int(heading.getlength(title)) + 2 * PADDING_PX)
    page = Image.new("RGB", (width_px, top_y + height_px + PADDING_PX), PAPER)
    draw = ImageDraw.Draw(page)
    draw.font = ImageFont.load_default(14)
    draw.text((PADDING_PX, PADDING_PX - 4), title, INK, heading)
    _draw_legend(draw, legend_x, top_y, items_by_polymer)
    return page, draw


def _draw_legend(draw: ImageDraw.ImageDraw, x: int, y: int, items_by_polymer: Counter[str]) -> None:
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


def _outlined(picture: Codes, plastic: Codes) -> Codes:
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
