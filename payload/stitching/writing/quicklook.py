"""quicklook.png: the map in false colour with its plastic outlined, a scale bar and a legend."""

import math
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw

from payload.stitching.grid import TILE_PX, Grid, Tile
from wrackline.arrays import Codes, Floats
from wrackline.results.pictures import INK, PADDING_PX, ROW_PX, ThinnedImage, new_page
from wrackline.spectra.bands import STANDARD_NM
from wrackline.spectra.false_colour import false_colour_bands

QUICK_LOOK = "quicklook.png"
COLOUR_BANDS = false_colour_bands(STANDARD_NM)
MAX_SIDE_PX = 4000
MAX_PIXELS = 2_000_000
MIN_SIDE_PX = 600  # a smaller map is enlarged
SCALE_BAR_PX = 150  # at most
LEGEND_ROWS = 13


class QuickLook(ThinnedImage):
    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        step = math.ceil(
            max(max(grid.width, grid.height) / MAX_SIDE_PX, (grid.width * grid.height / MAX_PIXELS) ** 0.5)
        )
        super().__init__(grid.height, grid.width, step, step)

    def add(self, tile: Tile, colours: Floats, classes: Codes) -> None:
        corner = tile.row * TILE_PX, tile.column * TILE_PX
        self.add_colours(colours, *corner)
        self.add_classes(classes, *corner)

    def save(self, path: Path, title: str, items_by_polymer: Counter[str]) -> None:
        zoom = max(MIN_SIDE_PX // max(self.shape), 1)
        picture = self.picture(zoom, zoom)
        height, width = picture.shape[:2]
        legend_x, top = width + 2 * PADDING_PX, PADDING_PX + ROW_PX + 8
        page, draw = new_page(title, items_by_polymer, legend_x, top, max(height, (LEGEND_ROWS + 3) * ROW_PX))
        page.paste(Image.fromarray(picture), (PADDING_PX, top))
        self._draw_scale(draw, legend_x, top + LEGEND_ROWS * ROW_PX, self._grid.pixel_m * self.row_step / zoom)
        page.save(path, compress_level=1)

    def _draw_scale(self, draw: ImageDraw.ImageDraw, x: int, y: int, shown_pixel_m: float) -> None:
        longest_m = SCALE_BAR_PX * shown_pixel_m
        decade_m = 10 ** math.floor(math.log10(longest_m))
        length_m = decade_m * max(step for step in (1, 2, 5) if step * decade_m <= longest_m)
        draw.rectangle((x, y, x + round(length_m / shown_pixel_m), y + 4), INK)
        lines = [f"{length_m:g} m", "North is up"] if self._grid.crs else [f"about {length_m:g} m", "North is unknown"]
        draw.text((x, y + 10), "\n".join(lines), INK)
