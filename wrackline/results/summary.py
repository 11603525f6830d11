"""summary.json: what was searched, how, and what was found."""

import numpy as np
from pydantic import BaseModel

from wrackline.arrays import Records
from wrackline.detection.items import max_line_gap_m
from wrackline.geometry.footprints import unlocated

SUMMARY_VERSION = 1


class Summary(BaseModel):
    version: int = SUMMARY_VERSION
    input: str
    flight_id: str | None
    model: str
    model_digest: str
    sensitivity: float
    lines: int
    samples: int
    located_lines: int
    usable_pixels: int
    plastic_pixels: dict[str, int]
    alerts: int
    alerts_by_polymer: dict[str, int]
    ground_swept_m2: float  # between the first line and the last
    ground_seen_m2: float  # the part of that which the lines themselves covered
    wavelength_shift_nm: float | None  # true minus stated; None without sunlight
    wavelength_correction_nm: float
    notes: list[str]


class GroundTally:
    """Adds up the ground under the lines. Lines are a pixel wide, and usually several pixels apart."""

    def __init__(self, lit_samples: int) -> None:
        self.located_lines = 0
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
        self.located_lines += int(np.isfinite(swath_m).sum())
        if (known := np.isfinite(swept_m2)).any():
            known &= swept_m2 <= swath_m * max_line_gap_m(float(pixel_m[known].max()))
            self.swept_m2 += float(swept_m2[known].sum())
            self.seen_m2 += float(np.minimum(swept_m2, swath_m * pixel_m)[known].sum())
