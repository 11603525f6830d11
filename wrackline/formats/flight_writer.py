"""Writes a flight folder, so that a power cut at any moment leaves one that opens."""

import os
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np

from wrackline.arrays import Array, Records
from wrackline.detection.alerts import Alert
from wrackline.formats import flights
from wrackline.formats.envi import bil_header
from wrackline.formats.outputs import write_atomically
from wrackline.spectra.profile import SensorProfile, save_profile

FRAME_DTYPE = np.dtype("<u2")
_APPEND_ONLY = (flights.FRAMES, flights.STAMPS, flights.POSES, flights.INS_BYTES, flights.ALERTS)


class FlightWriter:
    def __init__(
        self,
        folder: Path,
        manifest: flights.Manifest,
        profile: SensorProfile,
        model_file: Path,
        settings: str = "",
    ) -> None:
        self.folder = folder
        self.lines = 0
        self._profile = profile
        folder.mkdir(parents=True, exist_ok=True)
        self._files = {name: (folder / name).open("xb") for name in _APPEND_ONLY}
        save_profile(profile, folder / flights.PROFILE)
        write_atomically(folder / flights.MODEL, model_file.read_bytes())
        write_atomically(folder / flights.SETTINGS, settings)
        self._write_header()
        write_atomically(folder / flights.MANIFEST, manifest.model_dump_json(indent=1))

    def append_lines(self, frames: Array, stamps: Records) -> None:
        """`frames` is (lines, bands, samples)."""
        self._files[flights.STAMPS].write(stamps.tobytes())
        self._files[flights.FRAMES].write(np.ascontiguousarray(frames, FRAME_DTYPE).data)
        self.lines += len(frames)

    def append_navigation(self, poses: Records, received: bytes = b"") -> None:
        self._files[flights.POSES].write(poses.tobytes())
        self._files[flights.INS_BYTES].write(received)

    def append_alert(self, alert: Alert) -> None:
        self._files[flights.ALERTS].write(flights.ALERT_JSON.dump_json(alert) + b"\n")

    def sync(self) -> None:
        for file in self._files.values():
            file.flush()
            os.fsync(file.fileno())
        self._write_header()

    def close(self) -> None:
        self.sync()
        for file in self._files.values():
            file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def _write_header(self) -> None:
        """Other tools take the line count from the header; wrackline takes it from the file's size."""
        header = bil_header(self.lines, self._profile.shape, FRAME_DTYPE, self._profile.wavelengths_nm)
        write_atomically(self.folder / flights.FRAMES_HEADER, header)
