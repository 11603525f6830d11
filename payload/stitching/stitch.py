"""`stitch`: a flight, or a cube with navigation, becomes a north-up map."""

import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from payload.stitching.grid import Grid, Tile, covered_area_m2, plan_grid
from payload.stitching.gridding import BLANK, COVERAGE_NAMES, FILLED, SEEN, Gridder
from payload.stitching.pictures import Pictures
from payload.stitching.placing.choice import open_recording, place
from payload.stitching.settings import PlacedBy, StitchSettings
from payload.stitching.spool import RECORD_BYTES, Spool, measured_bands, open_spool
from payload.stitching.writing import layers as names
from payload.stitching.writing.envi import PIXEL_BYTES
from payload.stitching.writing.folder import SUMMARY, claim
from payload.stitching.writing.layers import Content, Layers, create_layers
from payload.stitching.writing.mosaic import MOSAIC, write_mosaic
from payload.stitching.writing.quicklook import QUICK_LOOK, QuickLook
from wrackline.arrays import Array, Codes, Floats
from wrackline.classes import POLYMER_NAMES
from wrackline.detection.alerts import Alert, current_alerts
from wrackline.errors import OutputExistsError, UnsuitableInputError
from wrackline.formats.outputs import refuse_existing
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.progress import Progress, no_progress
from wrackline.results.search import MAX_THREADS, Search, model_for
from wrackline.workers import Workers, thread_count

STITCH_VERSION = 1
OUTPUTS = (names.CUBE, names.CLASSES, names.COVERAGE, names.ENVI_DATA, names.ENVI_HEADER, MOSAIC, QUICK_LOOK, SUMMARY)
MAX_TILE_THREADS = 8  # each holds about 30 MB
MAX_QUIET_SPOILT_SHARE = 0.02  # glints and a dead column or two are usual
BYTES_PER_REPEAT = 8  # of a spectrum that a tile already holds, in all the layers


class StitchSummary(BaseModel):
    version: int = STITCH_VERSION
    input: str
    flight_id: str | None
    model: str
    model_digest: str
    placed_by: PlacedBy
    crs: str | None  # None in local coordinates
    pixel_m: float
    fill_m: float
    width: int
    height: int
    lines: int
    placed_lines: int
    seen_m2: float
    filled_m2: float
    items_by_polymer: dict[str, int]
    files: list[str]
    notes: list[str]


def stitch(
    path: Path,
    out: Path,
    *,
    settings: StitchSettings | None = None,
    options: ReadOptions | None = None,
    model: str | Path | None = None,
    sensitivity: float | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> StitchSummary:
    """Stitch a flight folder or a cube with navigation, and write the results into the folder `out`."""
    settings = settings or StitchSettings()
    workers = Workers(thread_count(threads, MAX_TILE_THREADS))
    outputs = [out / name for name in OUTPUTS]
    recording = open_recording(path, options or ReadOptions(), settings)
    inputs = {each.resolve() for each in (path, recording.cube.path, settings.dem) if each}
    if clashes := inputs & {output.resolve() for output in outputs}:
        raise OutputExistsError(f"{clashes.pop()} would be replaced by a result; choose another --out.")
    refuse_existing(outputs, overwrite)
    classifier = model_for(recording, model)
    pictures = Pictures(recording.flight, recording.profile.rgb) if recording.flight else None
    recording, swaths = place(recording, pictures, settings, workers)
    grid, fill_m = plan_grid(swaths, settings.pixel_m, settings.fill_m, str(path))
    search = Search(recording, classifier, sensitivity, min(workers.threads, MAX_THREADS), all_bands=True)
    samples, covered_pixels = len(swaths) * swaths.samples, covered_area_m2(swaths, fill_m) / grid.pixel_m**2
    shown = samples * min(swaths.sample_m / grid.pixel_m, 1)  # a pixel wider than a sample shows only one

    with claim(out, OUTPUTS) as scratch:
        _check_room(out, samples, covered_pixels, grid, settings.envi)
        look = QuickLook(grid)
        with (
            open_spool(scratch, recording, swaths.lines) as spool,
            create_layers(scratch, grid, measured_bands(recording), covered_pixels / shown, settings.envi) as layers,
        ):
            alerts = _read_lines(search, spool, workers, lambda done, _: progress(done, 2 * recording.lines), recording)
            gridder = Gridder(swaths, grid, fill_m)
            pixels = _write_tiles(gridder, spool, layers, look, workers, lambda done, of: progress(of + done, 2 * of))
        notes = recording.notes + swaths.notes
        if (spoilt := pixels[BLANK] / max(pixels.sum(), 1)) > MAX_QUIET_SPOILT_SHARE:
            notes.append(
                f"{spoilt:.0%} of the ground is left blank, because its samples are saturated or hold no data."
            )
        has_mosaic = pictures and write_mosaic(scratch / MOSAIC, pictures, swaths, grid.pixel_m, workers)
        if has_mosaic and recording.profile.rgb is None:
            notes.append(f"The profile does not align the RGB camera, so the scale of {MOSAIC} is a guess.")
        items = Counter(alert.polymer for alert in alerts)
        look.save(scratch / QUICK_LOOK, f"{path.resolve().name}, model {classifier.name}", items)
        summary = StitchSummary(
            input=str(path.resolve()),
            flight_id=recording.flight.manifest.id if recording.flight else None,
            model=classifier.name,
            model_digest=classifier.digest,
            placed_by="navigation" if grid.crs else "rgb",
            crs=grid.crs.to_string() if grid.crs else None,
            pixel_m=grid.pixel_m,
            fill_m=fill_m,
            width=grid.width,
            height=grid.height,
            lines=recording.lines,
            placed_lines=len(swaths),
            seen_m2=round(pixels[SEEN] * grid.pixel_m**2, 2),
            filled_m2=round(pixels[FILLED] * grid.pixel_m**2, 2),
            items_by_polymer={name: items[name] for name in POLYMER_NAMES.values()},
            files=[name for name in OUTPUTS if (scratch / name).exists()],
            notes=notes,
        )
        (scratch / SUMMARY).write_text(summary.model_dump_json(indent=1), encoding="utf-8")
    return summary


def _check_room(out: Path, samples: int, covered_pixels: float, grid: Grid, envi: bool) -> None:
    """Each sample is spooled once, and the cube compresses to about once more, however often it repeats them."""
    needed = (samples + min(samples, covered_pixels)) * RECORD_BYTES + covered_pixels * BYTES_PER_REPEAT
    needed += envi * grid.width * grid.height * PIXEL_BYTES  # its holes fill up when it is copied
    if needed > (free := shutil.disk_usage(out).free):
        raise UnsuitableInputError(
            f"{out} has {free / 1e9:.1f} GB free, but this stitch needs {needed / 1e9:.1f} GB"
            f"{', since --envi stores the whole bounding box' * envi}."
        )


def _read_lines(
    search: Search, spool: Spool, workers: Workers, progress: Progress, recording: Recording
) -> list[Alert]:
    revisions: list[Alert] = []

    def blocks() -> Iterator[tuple[int, Floats, Codes]]:
        done = 0
        for lines, found in search:
            revisions.extend(found.alerts)
            yield done, found.spectra, found.classes
            done += len(lines)
            progress(done, recording.lines)

    for records, classes in workers.map(lambda block: (spool.records(*block[:2]), block[2]), blocks()):
        spool.append(records, classes)
    return current_alerts(revisions)


def _write_tiles(
    gridder: Gridder, spool: Spool, layers: Layers, look: QuickLook, workers: Workers, progress: Progress
) -> Array:
    """Returns the number of pixels of each coverage code. BLANK counts only those whose sample was spoilt."""

    def paint(task: tuple[Tile, Array]) -> Content | None:
        sources = gridder.sources(*task)
        return layers.paint(task[0], sources, spool) if sources else None

    pixels, tiles = np.zeros(len(COVERAGE_NAMES), int), len(gridder)
    for done, content in enumerate(workers.map(paint, gridder.tasks()), 1):
        if content:
            layers.write(content)
            look.add(content.tile, content.colours, content.classes)
            pixels += [content.spoilt_pixels, *(np.count_nonzero(content.coverage == code) for code in (SEEN, FILLED))]
        progress(done, tiles)
    return pixels
