"""`detect`: search a flight or a cube, and write the results."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from wrackline.arrays import Codes
from wrackline.classes import POLYMER_NAMES, UNUSABLE
from wrackline.detection.alerts import Alert, current_alerts
from wrackline.detection.pipeline import Detections
from wrackline.errors import OutputExistsError
from wrackline.formats.class_maps import create_class_map
from wrackline.formats.flights import ALERT_JSON
from wrackline.formats.outputs import refuse_existing, staged
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.geometry.footprints import searched_only
from wrackline.lines import Lines
from wrackline.progress import Progress, no_progress
from wrackline.results.overview import Overview
from wrackline.results.search import Search, model_for
from wrackline.results.summary import GroundTally, Summary
from wrackline.results.tile_search import TileSearch, has_tiles

CLASSES = "classes.tif"
GEOJSON = "alerts.geojson"
FULL_ALERTS = "items.jsonl"  # the same alerts with their spectra and boxes, one `ALERT_JSON` a line
FOOTPRINTS = "footprints.bin"  # a FOOTPRINT_DTYPE record per line, unlocated where it was not searched; none for a map
OVERVIEW = "overview.png"
SUMMARY = "summary.json"
MIN_USABLE_SHARE = 0.05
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
    ground = GroundTally(len(range(*recording.profile.slit)))
    pixels = np.zeros(UNUSABLE + 1, int)
    revisions: list[Alert] = []

    with staged(out) as scratch:
        shape, layout = (recording.lines, recording.samples), SPARSE_LAYOUT if tiled else {}
        with (
            create_class_map(scratch / CLASSES, *shape, recording.cube.grid, **layout) as class_map,
            (scratch / FOOTPRINTS).open("wb") as footprints,
        ):
            done = 0
            for lines, found in _cleaned(search, shape) if clean_up else search:
                rows = found.first_line, found.first_line + len(found.classes)
                for start, stop in _stretches(found.classes, tiled):
                    classes = found.classes[:, start:stop]
                    class_map.write(classes, 1, window=(rows, (start, stop)))
                    pixels += np.bincount(classes.ravel(), minlength=len(pixels))
                    overview.add_classes(classes, found.first_line, start)
                overview.add_spectra(found.spectra, done)
                done += len(lines)
                ground.add(lines.footprints)
                if not recording.cube.grid:  # a map's rows also cross blank ground
                    footprints.write(searched_only(lines.footprints, lines.stamps).tobytes())
                revisions += found.alerts
                progress(done, recording.lines)

        alerts, frontend = current_alerts(revisions), search.pipeline.frontend
        by_polymer = Counter(alert.polymer for alert in alerts)
        usable_pixels = int(pixels[:UNUSABLE].sum())
        # A map's blank surround was never flown, so it counts neither as ground nor as unusable.
        all_pixels = recording.lines * recording.samples
        flown_pixels = search.pixels_present if recording.cube.grid else all_pixels
        usable_share, flown_share = usable_pixels / max(flown_pixels, 1), flown_pixels / all_pixels
        summary = Summary(
            input=str(path.resolve()),
            flight_id=recording.flight.manifest.id if recording.flight else None,
            model=classifier.name,
            model_digest=classifier.digest,
            sensitivity=search.sensitivity,
            lines=recording.lines,
            samples=recording.samples,
            located_lines=ground.located_lines,
            usable_pixels=usable_pixels,
            plastic_pixels={name: int(pixels[code]) for code, name in POLYMER_NAMES.items()},
            alerts=len(alerts),
            alerts_by_polymer={name: by_polymer[name] for name in POLYMER_NAMES.values()},
            ground_swept_m2=round(ground.swept_m2 * flown_share, 2),
            ground_seen_m2=round(ground.seen_m2 * flown_share / recording.profile.pixels_per_sample, 2),
            wavelength_shift_nm=None if frontend.shift_nm is None else round(frontend.shift_nm, 1),
            wavelength_correction_nm=frontend.applied_shift_nm,
            notes=_notes(recording, usable_share, ground.located_lines, frontend.applied_shift_nm),
        )
        _write_alerts(scratch, alerts)
        overview.save(
            scratch / OVERVIEW, f"{path.resolve().name}, model {classifier.name}", alerts, ground.line_spacing_px
        )
        (scratch / SUMMARY).write_text(summary.model_dump_json(indent=1), encoding="utf-8")
    return summary


def _cleaned(search: Search, shape: tuple[int, int]) -> Iterator[tuple[Lines, Detections]]:
    from wrackline.detection.clean_up import StreamingCleanUp  # OpenCV is slow to import

    clean = StreamingCleanUp(*shape)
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


def _notes(recording: Recording, usable_share: float, located_lines: int, correction_nm: float) -> list[str]:
    notes = recording.notes
    if usable_share < MIN_USABLE_SHARE:
        notes.append(f"Only {usable_share:.0%} of the pixels are usable; the rest are blank, saturated or too dark.")
    if located_lines < recording.lines:
        notes.append(f"{recording.lines - located_lines} of {recording.lines} lines have no position.")
    if correction_nm:
        notes.append(
            f"Sunlight shows the wavelengths to be {correction_nm:+.1f} nm from those stated; this was corrected."
        )
    return notes
