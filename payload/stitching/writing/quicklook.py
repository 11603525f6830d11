"""quicklook.png: the map in false colour with its plastic outlined, a scale bar and a legend."""

import math
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from payload.stitching.grid import TILE_PX, Grid, Tile
from wrackline.arrays import Codes, Floats
from wrackline.classes import NO_PLASTIC, UNUSABLE
from wrackline.results.overview import INK, LEGEND_WIDTH_PX, PADDING_PX, PAPER, ROW_PX, draw_legend, enlarged, outlined
from wrackline.spectra.bands import STANDARD_NM
from wrackline.spectra.false_colour import false_colour, false_colour_bands

QUICK_LOOK = "quicklook.png"
COLOUR_BANDS = false_colour_bands(STANDARD_NM)
MAX_SIDE_PX = 4000
MAX_PIXELS = 2_000_000
MIN_SIDE_PX = 600  # a smaller map is enlarged
SCALE_BAR_PX = 150  # at most
LEGEND_ROWS = 13


class QuickLook:
    """Thins the tiles as they pass. Thinning never drops plastic, so every item shows."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        shrinkage = max(
            grid.width / MAX_SIDE_PX, grid.height / MAX_SIDE_PX, (grid.width * grid.height / MAX_PIXELS) ** 0.5
        )
        self._step = math.ceil(shrinkage)
        shape = -(-grid.height // self._step), -(-grid.width // self._step)
        self._colours = np.zeros((*shape, 3), np.float32)
        self._plastic = np.zeros(shape, np.uint8)

    def add(self, tile: Tile, colours: Floats, classes: Codes) -> None:
        step, top, left = self._step, tile.row * TILE_PX, tile.column * TILE_PX
        kept = colours[-top % step : self._grid.height - top : step, -left % step : self._grid.width - left : step]
        self._colours[-(-top // step) :, -(-left // step) :][: kept.shape[0], : kept.shape[1]] = kept
        rows, columns = np.nonzero((classes != NO_PLASTIC) & (classes != UNUSABLE))
        self._plastic[(rows + top) // step, (columns + left) // step] = classes[rows, columns]

    def save(self, path: Path, title: str, items_by_polymer: Counter[str]) -> None:
        zoom = max(MIN_SIDE_PX // max(self._plastic.shape), 1)
        picture = outlined(*(enlarged(each, zoom, zoom) for each in (false_colour(self._colours), self._plastic)))
        height, width = picture.shape[:2]
        legend_x, top = width + 2 * PADDING_PX, PADDING_PX + ROW_PX + 8
        heading = ImageFont.load_default(18)
        page_width = max(legend_x + LEGEND_WIDTH_PX, int(heading.getlength(title)) + 2 * PADDING_PX)
        page = Image.new("RGB", (page_width, top + max(height, (LEGEND_ROWS + 3) * ROW_PX) + PADDING_PX), PAPER)
        page.paste(Image.fromarray(picture), (PADDING_PX, top))
        draw = ImageDraw.Draw(page)
        draw.font = ImageFont.load_default(14)
        draw.text((PADDING_PX, PADDING_PX - 4), title, INK, heading)
        draw_legend(draw, legend_x, top, items_by_polymer)
        self._draw_scale(draw, legend_x, top + LEGEND_ROWS * ROW_PX, self._grid.pixel_m * self._step / zoom)
        page.save(path, compress_level=1)

    def _draw_scale(self, draw: ImageDraw.ImageDraw, x: int, y: int, shown_pixel_m: float) -> None:
        longest_m = SCALE_BAR_PX * shown_pixel_m
        decade_m = 10 ** math.floor(math.log10(longest_m))
        length_m = decade_m * max(step for step in (1, 2, 5) if step * decade_m <= longest_m)
        draw.rectangle((x, y, x + round(length_m / shown_pixel_m), y + 4), INK)
        lines = [f"{length_m:g} m", "North is up"] if self._grid.crs else [f"about {length_m:g} m", "North is unknown"]
        draw.text((x, y + 10), "\n".join(lines), INK)
