"""Adds up a search as it goes: its pixels, its ground and its alerts."""

from collections import Counter

import numpy as np

from wrackline.arrays import Codes, Records
from wrackline.classes import POLYMER_NAMES, UNUSABLE
from wrackline.detection.alerts import Alert, current_alerts
from wrackline.detection.items import max_line_gap_m
from wrackline.formats.recordings import Recording
from wrackline.geometry.footprints import searched_only, unlocated
from wrackline.lines import Lines
from wrackline.models import Model
from wrackline.results.search import Search
from wrackline.results.summary import Summary

MIN_USABLE_SHARE = 0.05


class Tally:
    def __init__(self, recording: Recording) -> None:
        self.lines = 0
        self.ground = GroundTally(len(range(*recording.profile.slit)))
        self._recording = recording
        self._located_lines = 0
        self._pixels = np.zeros(UNUSABLE + 1, int)
        self._revisions: list[Alert] = []

    def add_lines(self, lines: Lines, revisions: list[Alert]) -> None:
        self.lines += len(lines)
        self._located_lines += int(np.isfinite(lines.footprints["slant"]).sum())
        self.ground.add(searched_only(lines.footprints, lines.stamps))
        self._revisions += revisions

    def add_classes(self, classes: Codes) -> None:
        self._pixels += np.bincount(classes.ravel(), minlength=len(self._pixels))

    def alerts(self) -> list[Alert]:
        return current_alerts(self._revisions)

    def summary(self, search: Search, model: Model) -> Summary:
        recording, frontend = self._recording, search.pipeline.frontend
        by_polymer = Counter(alert.polymer for alert in self.alerts())
        usable_pixels, all_pixels = int(self._pixels[:UNUSABLE].sum()), recording.lines * recording.samples
        # A map's blank surround was never flown, so it counts neither as ground nor as unusable.
        flown_pixels = search.pixels_present if recording.cube.grid else all_pixels
        flown_share = flown_pixels / all_pixels
        return Summary(
            input=str(recording.path.resolve()),
            flight_id=recording.flight.manifest.id if recording.flight else None,
            model=model.name,
            model_digest=model.digest,
            sensitivity=search.sensitivity,
            lines=recording.lines,
            samples=recording.samples,
            located_lines=self._located_lines,
            usable_pixels=usable_pixels,
            plastic_pixels={name: int(self._pixels[code]) for code, name in POLYMER_NAMES.items()},
            alerts=by_polymer.total(),
            alerts_by_polymer={name: by_polymer[name] for name in POLYMER_NAMES.values()},
            ground_swept_m2=round(self.ground.swept_m2 * flown_share, 2),
            ground_seen_m2=round(self.ground.seen_m2 * flown_share / recording.profile.pixels_per_sample, 2),
            wavelength_shift_nm=None if frontend.shift_nm is None else round(frontend.shift_nm, 1),
            wavelength_correction_nm=frontend.applied_shift_nm,
            notes=self._notes(usable_pixels / max(flown_pixels, 1), frontend.applied_shift_nm),
        )

    def _notes(self, usable_share: float, correction_nm: float) -> list[str]:
        notes = self._recording.notes
        if usable_share < MIN_USABLE_SHARE:
            notes.append(
                f"Only {usable_share:.0%} of the pixels are usable; the rest are blank, saturated or too dark."
            )
        if self._located_lines < self.lines:
            notes.append(f"{self.lines - self._located_lines} of {self.lines} lines have no position.")
        if correction_nm:
            notes.append(
                f"Sunlight shows the wavelengths to be {correction_nm:+.1f} nm from those stated; this was corrected."
            )
        return notes


class GroundTally:
    """Adds up the ground under the lines. Lines are a pixel wide, and usually several pixels apart."""

    def __init__(self, lit_samples: int) -> None:
        self.swept_m2 = self.seen_m2 = 0.0
        self._lit_samples = lit_samples
        self._last = unlocated(1)["camera"]

    @property
    def line_spacing_px(self) -> float:
        return self.swept_m2 / self.seen_m2 if self.seen_m2 else 1.0

    def add(self, footprints: Records) -> None:
        # The camera's own advance, because the line's swings back and forth with the aircraft's pitch.
        path = np.concatenate([self._last, footprints["camera"]])
        self._last = path[-1:]
        across = footprints["across"]
        swath_m = 2 * np.linalg.norm(across, axis=1)
        pixel_m = swath_m / self._lit_samples
        swept_m2 = 2 * np.abs((np.cross(np.diff(path, axis=0), across) * footprints["down"]).sum(axis=1))
        if (known := np.isfinite(swept_m2)).any():
            known &= swept_m2 <= swath_m * max_line_gap_m(float(pixel_m[known].max()))
            self.swept_m2 += float(swept_m2[known].sum())
            self.seen_m2 += float(np.minimum(swept_m2, swath_m * pixel_m)[known].sum())
