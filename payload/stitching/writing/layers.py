"""The cube, the class map and the coverage layer, written tile by tile."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from payload.stitching.grid import TILE_PX, Grid, Tile
from payload.stitching.gridding import BLANK, COVERAGE_NAMES, FILLED, SEEN, Sources
from payload.stitching.spool import BANDS, Spool
from payload.stitching.writing.envi import EnviFile, create_envi
from payload.stitching.writing.quicklook import COLOUR_BANDS
from payload.stitching.writing.tiffs import LAYOUT, TileFile, create_geotiff, fill_tiles
from wrackline.arrays import Array, Bools, Codes, Floats
from wrackline.classes import UNUSABLE
from wrackline.formats.class_maps import create_class_map
from wrackline.formats.cubes import MapGrid
from wrackline.spectra.bands import STANDARD_FWHM_NM, STANDARD_NM

CUBE = "cube.tif"
CLASSES = "classes.tif"
COVERAGE = "coverage.tif"
ENVI_DATA, ENVI_HEADER = "cube.bip", "cube.hdr"
COVERAGE_COLOURS = {BLANK: (0, 0, 0), SEEN: (0, 114, 178), FILLED: (190, 220, 240)}


@dataclass(frozen=True)
class Content:
    """One tile of every layer."""

    tile: Tile
    compressed: bytes
    spectra: Floats | None  # kept only for ENVI
    colours: Floats  # the quick look's three bands
    classes: Codes
    coverage: Codes
    spoilt_pixels: int


@dataclass(frozen=True)
class Layers:
    cube: TileFile
    classes: TileFile
    coverage: TileFile
    envi: EnviFile | None

    def paint(self, tile: Tile, sources: Sources, spool: Spool) -> Content:
        """Any thread may call this. A pixel whose sample was saturated or dead stays blank."""
        shown = sources.coverage != BLANK
        table, rows = spool.gather(sources.samples[shown])
        index = np.zeros((TILE_PX, TILE_PX), np.intp)
        index[shown] = rows
        unspoilt = table[:, :BANDS].any(axis=1)
        classes = np.where(unspoilt, table[:, BANDS], UNUSABLE).astype(np.uint8)
        spectra = table[:, :BANDS].take(index, axis=0)
        coverage = sources.coverage * unspoilt.take(index)
        return Content(
            tile,
            self.cube.compress(spectra),
            spectra if self.envi else None,
            table[:, COLOUR_BANDS].take(index, axis=0),
            classes.take(index),
            coverage,
            int(np.count_nonzero(coverage != sources.coverage)),
        )

    def write(self, content: Content) -> None:
        self.cube.append(content.tile, content.compressed)
        self.classes.write(content.tile, content.classes)
        self.coverage.write(content.tile, content.coverage)
        if self.envi and content.spectra is not None:
            self.envi.write(content.tile, content.spectra)


@contextmanager
def create_layers(folder: Path, grid: Grid, measured: Bools, pixels_per_sample: float, envi: bool) -> Iterator[Layers]:
    with create_geotiff(folder / CUBE, grid, count=BANDS, dtype="float32", nodata=0, compress="zstd") as cube:
        cube.update_tags(pixels_per_sample=f"{pixels_per_sample:.2f}")
        cube.descriptions = [f"{centre:.0f} nm" for centre in STANDARD_NM]
        for band, centre, good in zip(cube.indexes, STANDARD_NM, measured, strict=True):
            # The first names are ENVI's, which most spectral tools look for; the second are GDAL's own.
            cube.update_tags(
                band, wavelength=f"{centre:g}", wavelength_units="Nanometers", fwhm=STANDARD_FWHM_NM, bbl=int(good)
            )
            cube.update_tags(band, "IMAGERY", CENTRAL_WAVELENGTH_UM=centre / 1000, FWHM_UM=STANDARD_FWHM_NM / 1000)
    place = MapGrid(grid.transform, grid.crs.to_wkt() if grid.crs else "")
    with create_class_map(folder / CLASSES, TILE_PX, TILE_PX, place, **LAYOUT):
        pass
    with create_geotiff(folder / COVERAGE, grid, count=1, dtype="uint8", nodata=BLANK, compress="deflate") as coverage:
        coverage.write_colormap(1, COVERAGE_COLOURS)
        coverage.update_tags(1, **{f"CLASS_{code}": name for code, name in COVERAGE_NAMES.items()})
    with ExitStack() as files:
        yield Layers(
            files.enter_context(fill_tiles(folder / CUBE, grid)),
            files.enter_context(fill_tiles(folder / CLASSES, grid, UNUSABLE, _keep_plastic)),
            files.enter_context(fill_tiles(folder / COVERAGE, grid, BLANK, lambda pixels: pixels[::2, ::2])),
            files.enter_context(create_envi(folder / ENVI_DATA, grid, measured, pixels_per_sample)) if envi else None,
        )


def _keep_plastic(classes: Array) -> Array:
    """Halve a tile so that no item is lost from an overview."""
    rank = classes + np.uint8(1)  # UNUSABLE wraps round to the lowest
    rank = np.maximum(rank[::2], rank[1::2])
    return np.asarray(np.maximum(rank[:, ::2], rank[:, 1::2]) - np.uint8(1))
