"""`detect`: search a flight or a cube, and write the results."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from wrackline.arrays import Codes
from wrackline.classes import UNUSABLE
from wrackline.detection.alerts import Alert
from wrackline.detection.pipeline import Detections
from wrackline.errors import OutputExistsError
from wrackline.formats.class_maps import create_class_map
from wrackline.formats.flights.layout import ALERT_JSON
from wrackline.formats.outputs import refuse_existing, staged
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.geometry.footprints import searched_only
from wrackline.lines import Lines
from wrackline.progress import Progress, no_progress
from wrackline.results.overview import Overview
from wrackline.results.search import Search, model_for
from wrackline.results.summary import Summary
from wrackline.results.tally import Tally
from wrackline.results.tile_search import TileSearch, has_tiles

CLASSES = "classes.tif"
GEOJSON = "alerts.geojson"
FULL_ALERTS = "items.jsonl"  # the same alerts with their spectra and boxes, one `ALERT_JSON` a line
FOOTPRINTS = "footprints.bin"  # a FOOTPRINT_DTYPE record per line, unlocated where it was not searched; none for a map
OVERVIEW = "overview.png"
SUMMARY = "summary.json"
SPARSE_LAYOUT = {"tiled": True, "blockxsize": 128, "blockysize": 128, "sparse_ok": True}


def detect(
    path: Path,
    out: Path,
    *,
    model: str | Path | None = None,
    sensitivity: float | None = None,
    options: ReadOptions | None = None,
    clean_up: bool = False,
    overwrite: bool = False,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Summary:
    """Find the plastic in a flight folder or a cube, and write the results into the folder `out`."""
    outputs = [out / name for name in (CLASSES, GEOJSON, FULL_ALERTS, FOOTPRINTS, OVERVIEW, SUMMARY)]
    refuse_existing(outputs, overwrite)
    if path.resolve() in [output.resolve() for output in outputs]:
        raise OutputExistsError(f"{path} would be replaced by a result; choose another --out.")
    recording = Recording(path, options)
    classifier = model_for(recording, model)
    overview = Overview(recording.lines, recording.samples, square_pixels=recording.cube.grid is not None)
    if tiled := has_tiles(recording):
        search: Search = TileSearch(recording, classifier, sensitivity, threads, overview.add_spectra)
    else:
        search = Search(recording, classifier, sensitivity, threads)
    tally = Tally(recording)
    with staged(out) as scratch:
        blocks = _cleaned(search, recording) if clean_up else iter(search)
        _write_blocks(scratch, recording, blocks, tiled, tally, overview, progress)
        alerts, summary = tally.alerts(), tally.summary(search, classifier)
        _write_alerts(scratch, alerts)
        title = f"{path.resolve().name}, model {classifier.name}"
        overview.save(scratch / OVERVIEW, title, alerts, tally.ground.line_spacing_px)
        (scratch / SUMMARY).write_text(summary.model_dump_json(indent=1), encoding="utf-8")
    return summary


def _write_blocks(
    folder: Path,
    recording: Recording,
    blocks: Iterator[tuple[Lines, Detections]],
    sparse: bool,
    tally: Tally,
    overview: Overview,
    progress: Progress,
) -> None:
    """Stream the classes and footprints into their files, and show each block to the tally and the overview."""
    grid, layout = recording.cube.grid, SPARSE_LAYOUT if sparse else {}
    with (
        create_class_map(folder / CLASSES, recording.lines, recording.samples, grid, **layout) as class_map,
        (folder / FOOTPRINTS).open("wb") as footprints,
    ):
        for lines, found in blocks:
            rows = found.first_line, found.first_line + len(found.classes)
            for start, stop in _stretches(found.classes, sparse):
                classes = found.classes[:, start:stop]
                class_map.write(classes, 1, window=(rows, (start, stop)))
                tally.add_classes(classes)
                overview.add_classes(classes, found.first_line, start)
            overview.add_spectra(found.spectra, tally.lines)
            tally.add_lines(lines, found.alerts)
            if not grid:  # a map's rows also cross blank ground
                footprints.write(searched_only(lines.footprints, lines.stamps).tobytes())
            progress(tally.lines, recording.lines)


def _cleaned(search: Search, recording: Recording) -> Iterator[tuple[Lines, Detections]]:
    from wrackline.detection.clean_up import StreamingCleanUp  # OpenCV is slow to import

    clean = StreamingCleanUp(recording.lines, recording.samples)
    for lines, found in search:
        first_line, classes = clean(found.classes)
        yield lines, replace(found, first_line=first_line, classes=classes)


def _stretches(classes: Codes, sparse: bool) -> list[list[int]]:
    """The start and stop of the samples to write. On a sparse map, unusable ones read back without being stored."""
    if not len(classes):
        return []
    used = classes.min(axis=0) != UNUSABLE if sparse else np.ones(classes.shape[1], bool)
    return list(np.flatnonzero(np.diff(used, prepend=False, append=False)).reshape(-1, 2).tolist())


def _write_alerts(folder: Path, alerts: list[Alert]) -> None:
    features = ",\n".join(json.dumps(alert.to_feature()) for alert in alerts)
    (folder / GEOJSON).write_text(f'{{"type": "FeatureCollection", "features": [\n{features}\n]}}\n')
    with (folder / FULL_ALERTS).open("wb") as file:
        file.writelines(ALERT_JSON.dump_json(alert) + b"\n" for alert in alerts)
