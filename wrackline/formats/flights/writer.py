"""Writes a flight folder, so that a power cut at any moment leaves one that opens."""

import math
import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from wrackline.arrays import Array, Records
from wrackline.detection.alerts import Alert
from wrackline.formats.cubes.headers import bil_header
from wrackline.formats.flights import layout
from wrackline.formats.flights.jpegs import JPEG_INDEX_DTYPE
from wrackline.formats.flights.manifest import Manifest
from wrackline.formats.locks import lock
from wrackline.formats.outputs import sync_to_disk, write_atomically
from wrackline.spectra.profile import SensorProfile, save_profile

FRAME_DTYPE = np.dtype("<u2")
HEADER_EVERY_LINES = 64  # replacing it at every sync would wear a memory card for nothing
APPEND_ONLY = (
    *(layout.FRAMES, layout.STAMPS, layout.POSES, layout.INS_BYTES, layout.ALERTS, layout.LOG),
    *(layout.PICTURES, layout.PICTURES_INDEX, layout.CROPS, layout.CROPS_INDEX),
)


class FlightWriter:
    """A call that raises `OSError`, as on a full disk, has added nothing and may be tried again."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        profile: SensorProfile,
        model_file: Path | bytes,
        settings: str = "",
    ) -> None:
        self.folder = folder
        self.lines = self._header_lines = 0
        self._profile = profile
        model = model_file if isinstance(model_file, bytes) else model_file.read_bytes()
        if folder.exists():
            self._fill(folder, manifest, model, settings)
        else:  # it appears whole or not at all
            draft = _free_draft(folder)
            self._fill(draft, manifest, model, settings)
            draft.rename(folder)
            sync_to_disk(folder.parent)
        self._files = {name: (folder / name).open("r+b", buffering=0) for name in APPEND_ONLY}
        self._sizes = dict.fromkeys(APPEND_ONLY, 0)
        self._unsynced: set[str] = set()
        lock(self._files[layout.FRAMES], wait=True)

    def append_lines(self, frames: Array, stamps: Records) -> None:
        """`frames` is (lines, bands, samples)."""
        pixels = np.ascontiguousarray(frames, FRAME_DTYPE).reshape(-1).view(np.uint8)
        self._append({layout.STAMPS: stamps.tobytes(), layout.FRAMES: pixels.data})
        self.lines += len(frames)

    def append_navigation(self, poses: Records, received: bytes = b"") -> None:
        self._append({layout.POSES: poses.tobytes(), layout.INS_BYTES: received})

    def append_alert(self, alert: Alert) -> None:
        self._append({layout.ALERTS: layout.ALERT_JSON.dump_json(alert) + b"\n"})

    def append_picture(self, time_s: float, jpeg: bytes) -> None:
        self._append_jpeg(layout.PICTURES, layout.PICTURES_INDEX, jpeg, time_s, 0)

    def append_crop(self, alert_id: int, jpeg: bytes) -> None:
        self._append_jpeg(layout.CROPS, layout.CROPS_INDEX, jpeg, math.nan, alert_id)

    def append_log(self, json_line: str) -> None:
        self._append({layout.LOG: json_line.encode() + b"\n"})

    def replace_manifest(self, manifest: Manifest) -> None:
        _write_manifest(self.folder, manifest)

    def sync(self) -> None:
        for name in sorted(self._unsynced):
            os.fsync(self._files[name].fileno())
        self._unsynced.clear()
        if self.lines - self._header_lines >= HEADER_EVERY_LINES:
            self._write_header(self.folder)

    def close(self) -> None:
        with ExitStack() as closing:
            for file in self._files.values():
                closing.enter_context(file)
            self.sync()
            self._write_header(self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _fill(self, folder: Path, manifest: Manifest, model: bytes, settings: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in APPEND_ONLY:
            file = folder / name
            file.touch(
                exist_ok=file.exists() and not file.stat().st_size
            )  # an empty one is from an attempt that failed
        save_profile(self._profile, folder / layout.PROFILE)
        write_atomically(folder / layout.MODEL, model)
        write_atomically(folder / layout.SETTINGS, settings)
        self._write_header(folder)
        _write_manifest(folder, manifest)

    def _append_jpeg(self, name: str, index_name: str, jpeg: bytes, time_s: float, alert_id: int) -> None:
        entry = np.array((time_s, alert_id, self._sizes[name], len(jpeg)), JPEG_INDEX_DTYPE)
        self._append({index_name: entry.tobytes(), name: jpeg})

    def _append(self, parts: Mapping[str, bytes | memoryview]) -> None:
        """All or nothing, so that records stay aligned and files stay in step with each other."""
        parts = {name: data for name, data in parts.items() if len(data)}
        try:
            for name, data in parts.items():
                self._files[name].seek(self._sizes[name])
                rest = memoryview(data)
                while rest:
                    rest = rest[self._files[name].write(rest) :]
        except OSError:
            for name in parts:
                self._files[name].truncate(self._sizes[name])
            raise
        for name, data in parts.items():
            self._sizes[name] += len(data)
        self._unsynced.update(parts)

    def _write_header(self, folder: Path) -> None:
        """Other tools take the line count from the header; wrackline takes it from the file's size."""
        header = bil_header(self.lines, self._profile.shape, FRAME_DTYPE, self._profile.wavelengths_nm)
        write_atomically(folder / layout.FRAMES_HEADER, header)
        self._header_lines = self.lines


def discard_flight(folder: Path) -> None:
    """It vanishes whole, as it appeared."""
    shutil.rmtree(folder.rename(_free_draft(folder)), ignore_errors=True)


def _free_draft(folder: Path) -> Path:
    draft = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    return draft


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / layout.MANIFEST, manifest.model_dump_json(indent=1))
