"""Searches a tiled map one tile at a time, so time follows the ground covered and memory ignores the map's width."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from wrackline.arrays import Array, Codes, Floats
from wrackline.classes import NO_PLASTIC, UNUSABLE
from wrackline.detection.classifier import Classifier
from wrackline.detection.pipeline import TASK_LINES, Detections
from wrackline.detection.runs import Run, find_runs
from wrackline.formats.cubes.geotiff import TiffCube
from wrackline.formats.recordings import Recording
from wrackline.lines import Lines, nominal_stamps
from wrackline.results.search import MAX_THREADS, Search
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.frontend import Frontend
from wrackline.spectra.profile import PIXEL_MAPS
from wrackline.workers import Workers, thread_count

# A narrower cube may be a camera's own lines, whose stray light is judged whole; in tiles it is judged tile by tile.
MAX_SLIT_SAMPLES = 1280
MAX_TILE_ROW_BYTES = 96 * 2**20  # read by lines, a row of tiles must stay in GDAL's cache


class _Found(NamedTuple):
    """In one tile, or one part of a large tile."""

    first_line: int
    first_sample: int
    pixels_present: int
    ground: Codes  # its classes, without the plastic
    runs: list[tuple[Run, Floats]]  # each with the sum of its spectra


def has_tiles(recording: Recording) -> bool:
    """Whether the input is a wide tiled GeoTIFF whose profile treats every column alike."""
    cube, profile = recording.cube, recording.profile
    maps = [values for name in PIXEL_MAPS if (values := getattr(profile, name)) is not None]
    alike = profile.lit_samples is None and all(values.shape[-1] == 1 for values in maps)
    if not isinstance(cube, TiffCube) or cube.tile_shape is None:
        return False
    row_bytes = cube.tile_shape[0] * cube.samples * cube.bands * cube.dtype.itemsize
    return (
        (cube.samples > MAX_SLIT_SAMPLES or row_bytes > MAX_TILE_ROW_BYTES)
        and alike
        and profile.shape == (cube.bands, cube.samples)
    )


class TileSearch(Search):
    """A block is a row of tiles. It carries no frames or spectra; `show` is given the spectra of each part of a tile,
    with its first line and sample, on any thread.
    """

    def __init__(
        self,
        recording: Recording,
        model: Classifier,
        sensitivity: float | None,
        threads: int | None,
        show: Callable[[Floats, int, int], None],
    ) -> None:
        super().__init__(recording, model, sensitivity, threads=1)
        assert isinstance(recording.cube, TiffCube) and recording.cube.tile_shape
        self._cube, (self._height, self._width) = recording.cube, recording.cube.tile_shape
        self._workers, self._show = Workers(thread_count(threads, MAX_THREADS)), show
        self.pipeline.frontend = Frontend(recording.profile.replace(samples=self._width), needs_white=model.needs_white)
        self._sums = np.zeros((len(GOOD_NM), recording.samples), np.float32)

    def __iter__(self) -> Iterator[tuple[Lines, Detections]]:
        with threadpool_limits(1, "blas"):
            # Tiles are searched in any order, so the whole map shares the surroundings that these give.
            self.pipeline.prime([(self._whole(probe[None]), nominal_stamps(range(1))) for probe in self._cube.probes])
            rows = [self._cube.tile_parts(row) for row in range(len(self._cube.stored_tiles))]
            tiles = (
                (lines.start, samples.start, self._cube.read_part(lines, samples))
                for parts in rows
                for lines, samples in parts
            )
            found = self._workers.map(self._search_tile, tiles)
            for row, parts in enumerate(rows):
                lines = range(self._cube.lines)[row * self._height :][: self._height]
                yield self._follow_row(lines, islice(found, len(parts)))
            yield self._bare(range(0)), self.pipeline.finish()

    def _search_tile(self, tile: tuple[int, int, Array]) -> _Found:
        first_line, first_sample, frames = tile
        classes = np.full((len(frames), frames.shape[2]), UNUSABLE, np.uint8)
        present, runs = 0, []
        for start in range(0, len(frames), TASK_LINES):
            part = frames[start : start + TASK_LINES]
            if part.any():
                spectra = self.pipeline.frontend.corrector(self._whole(part))[:, :, : part.shape[2]]
                present += int(np.isfinite(spectra[:, 0]).sum())
                self._show(spectra, first_line + start, first_sample)
                codes = self.pipeline.classify(spectra, self.pipeline.surroundings)
                classes[start : start + TASK_LINES] = codes
                for line, line_runs in find_runs(codes, first_line + start).items():
                    for run in line_runs:
                        moved = run._replace(start=first_sample + run.start, stop=first_sample + run.stop)
                        runs.append((moved, spectra[line - first_line - start, :, run.start : run.stop].sum(axis=1)))
        return _Found(first_line, first_sample, present, np.where(classes == UNUSABLE, classes, NO_PLASTIC), runs)

    def _follow_row(self, lines: range, tiles: Iterator[_Found]) -> tuple[Lines, Detections]:
        ground = np.full((len(lines), self._cube.samples), UNUSABLE, np.uint8)
        runs: dict[int, list[Run]] = defaultdict(list)
        sums: dict[int, list[Floats]] = defaultdict(list)
        for tile in tiles:
            ground[tile.first_line - lines.start :, tile.first_sample :][: len(tile.ground), : self._width] = (
                tile.ground
            )
            self.pixels_present += tile.pixels_present
            for run, total in tile.runs:
                before = runs[run.line]
                if before and (before[-1].stop, before[-1].code) == (run.start, run.code):  # cut by the tile's edge
                    run, total = run._replace(start=before.pop().start), total + sums[run.line].pop()
                before.append(run)
                sums[run.line].append(total)

        def spectra(line: int) -> Floats:
            """Items take only sums over runs, so each run's sum in its first sample stands for the run."""
            for run, total in zip(runs.get(line, []), sums.get(line, []), strict=True):
                self._sums[:, run.start : run.stop] = 0
                self._sums[:, run.start] = total
            return self._sums

        block = self._bare(lines)
        return block, self.pipeline.follow(block, ground, runs, spectra, [self.pipeline.surroundings] * len(lines))

    def _bare(self, lines: range) -> Lines:
        no_frames = np.empty((len(lines), 0, 0))
        return Lines(no_frames, self._recording.stamps(lines), self._recording.footprints(lines))

    def _whole(self, frames: Array) -> Array:
        """Tiles at the east edge are narrower."""
        missing = self._width - frames.shape[2]
        return np.pad(frames, ((0, 0), (0, 0), (0, missing))) if missing else frames
