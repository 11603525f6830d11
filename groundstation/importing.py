"""Brings flight folders, `detect` results and other stores into a store. Importing twice changes nothing."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from groundstation.pictures import borrow_pictures, cut_missing_pictures
from groundstation.store import Store
from groundstation.store.merging import merge_store
from groundstation.surveys.strips import strips_from_footprints, track_from_footprints
from wrackline.arrays import Records
from wrackline.detection.alerts import Alert
from wrackline.errors import FormatError, UnsuitableInputError, WracklineError, first_problem
from wrackline.formats.archives import check_version
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import ALERT_JSON, MANIFEST, MODEL
from wrackline.formats.flights.records import RecordFile
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import cube_id
from wrackline.geometry.footprints import FOOTPRINT_DTYPE, searched_only, unlocated
from wrackline.lines import nominal_stamps
from wrackline.link.messages import TrackPoint
from wrackline.models import load_model
from wrackline.results.detect import FOOTPRINTS, FULL_ALERTS, SUMMARY
from wrackline.results.summary import SUMMARY_VERSION, Summary

BLOCK_LINES = 4096


def import_paths(store: Store, paths: Iterable[Path], site: str | None = None, survey: str | None = None) -> list[str]:
    """Import each path, and return the ids of the flights in them. `site` and `survey` name those flights."""
    paths = [path.expanduser() if path.parts[:1] == ("~",) else path for path in paths]  # as typed on the page
    flight_ids = list(dict.fromkeys(each for path in paths for each in _import_path(store, path)))
    if site is not None or survey is not None:
        for flight_id in flight_ids:
            store.place(flight_id, site, survey)
    return flight_ids


def _import_path(store: Store, path: Path) -> list[str]:
    if not path.exists():
        raise UnsuitableInputError(f"{path} does not exist.")
    if path.is_file():
        with Store(path, read_only=True) as other:
            return merge_store(store, other)
    folders = [path] if _holds_alerts(path) else [each for each in sorted(path.iterdir()) if _holds_alerts(each)]
    if not folders:
        raise UnsuitableInputError(f"{path} is not a flight folder, the results of `detect`, or a folder of those.")
    folders.sort(key=lambda folder: (folder / SUMMARY).stat().st_mtime if (folder / SUMMARY).exists() else 0)
    return [
        _import_results(store, folder) if (folder / SUMMARY).exists() else _import_flight(store, Flight(folder))
        for folder in folders
    ]


def _holds_alerts(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / SUMMARY).is_file()


def _import_flight(store: Store, flight: Flight) -> str:
    manifest, alerts = flight.manifest, list(flight.alerts())
    strips, track = _ground(Recording(flight.folder))
    try:
        model = load_model(flight.folder / MODEL)
        model_text = _model_text(model.name, model.digest, manifest.sensitivity)
    except WracklineError:
        model_text = "unreadable"  # the alerts that it raised are still good
    crops = [(alert_id, crop) for alert_id in {each.id for each in alerts} if (crop := flight.crop(alert_id))]
    with store.transaction():
        store.put_flight(manifest.id, **manifest.model_dump(include={"drone", "name", "started_unix_s", "simulated"}))
        store.put_alerts(manifest.id, alerts, exact=True)
        result = store.result_key(manifest.id)
        store.attach(result, "picture", crops, exact=True)
        store.describe_result(result, model_text, strips.tobytes())
        if track:
            store.replace_track(manifest.id, track)
        store.settle_reviews(manifest.id, result)
        borrow_pictures(store, manifest.id)
    cut_missing_pictures(store, flight)
    return manifest.id


def _import_results(store: Store, folder: Path) -> str:
    """If the flight folder is still where it was, it is imported too, for its name and pictures."""
    summary, alerts, version = _read_results(folder)
    source = Path(summary.input)
    flight_id = summary.flight_id or cube_id(source, summary.lines, summary.samples)
    footprints = RecordFile(folder / FOOTPRINTS, FOOTPRINT_DTYPE).read()
    strips = strips_from_footprints(footprints, summary.samples)
    with store.transaction():
        is_new = version not in store.versions(flight_id)
        if not store.query("SELECT 1 FROM flights WHERE id = ? AND name NOTNULL", (flight_id,)):
            store.put_flight(flight_id, name=source.name)
        store.put_alerts(flight_id, alerts, version, exact=True)
        result = store.result_key(flight_id, version)
        model = _model_text(summary.model, summary.model_digest, summary.sensitivity)
        store.describe_result(result, model, strips.tobytes(), (folder / SUMMARY).stat().st_mtime)
        if not store.track(flight_id):
            store.replace_track(flight_id, track_from_footprints(footprints, nominal_stamps(range(len(footprints)))))
        borrow_pictures(store, flight_id)
        if is_new:
            store.show_result(result)
    for candidate in (source, source.parent):
        with suppress(WracklineError):
            if (flight := Flight(candidate)).manifest.id == flight_id:
                _import_flight(store, flight)
    return flight_id


def _read_results(folder: Path) -> tuple[Summary, list[Alert], str]:
    path = folder / SUMMARY
    try:
        summary = Summary.model_validate_json(path.read_bytes())
        check_version(path, summary.version, SUMMARY_VERSION)
        path = folder / FULL_ALERTS
        content = path.read_bytes()
        alerts = [ALERT_JSON.validate_json(line) for line in content.splitlines()]
    except ValidationError as error:
        raise FormatError(f"{path} is damaged or was not written by `detect` ({first_problem(error)}).") from error
    return summary, alerts, hashlib.sha256(content + summary.model_digest.encode()).hexdigest()[:16]


def _ground(recording: Recording) -> tuple[Records, list[TrackPoint]]:
    footprints, track = [unlocated(0)], []
    for start in range(0, recording.lines, BLOCK_LINES):
        lines = range(start, min(start + BLOCK_LINES, recording.lines))
        block, stamps = recording.footprints(lines), recording.stamps(lines)
        track += track_from_footprints(block, stamps)
        footprints.append(searched_only(block, stamps))
    return strips_from_footprints(np.concatenate(footprints), recording.samples), track


def _model_text(name: str, digest: str, sensitivity: float) -> str:
    return f"{name} ({digest}), sensitivity {sensitivity:g}"
