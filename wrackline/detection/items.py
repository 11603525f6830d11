"""One piece of plastic, summed up in constant memory as its runs arrive."""

import math
from dataclasses import dataclass, field

import numpy as np

from wrackline.arrays import Array, Floats
from wrackline.classes import POLYMER_NAMES
from wrackline.detection.alerts import Alert
from wrackline.detection.classifier import Verdict
from wrackline.detection.outlines import Outline
from wrackline.detection.runs import Run
from wrackline.detection.window import Window
from wrackline.geometry.earth import to_geodetic
from wrackline.geometry.footprints import error_radius_m, ground_points, swath_position
from wrackline.geometry.poses import UNKNOWN_MODE
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND

TOUCHING_PIXELS = 1.2  # bridges one dead column or one missed line
_IMAGE_PLANE = np.eye(3)[:, :2]


@dataclass
class Mean:
    """A weighted mean of rows, which skips those that hold NaN."""

    total: Floats | float = 0.0
    weight: float = 0.0

    def add(self, rows: Floats, weights: Floats) -> None:
        known = np.isfinite(rows).all(axis=1)
        self.absorb(Mean(weights[known] @ rows[known], float(weights[known].sum())))

    def absorb(self, other: "Mean") -> None:
        self.total, self.weight = self.total + other.total, self.weight + other.weight

    def value(self) -> list[float]:
        return np.divide(self.total, self.weight).tolist() if self.weight else []


@dataclass(eq=False)
class Item:
    code: int  # of its pixels; the verdict on their mean may differ
    first_time_s: float
    pixel_m: float
    runs: list[Run] = field(default_factory=list)  # not yet measured, oldest first
    pixels: int = 0
    last_line: int = 0
    spectrum_sum: Floats = field(default_factory=lambda: np.zeros(len(GOOD_NM)))
    verdict: Verdict | None = None
    alert: Alert | None = None  # as last raised
    overdue: bool = False  # it has been in view long enough to be raised before its end
    host: "Item | None" = None  # the item that absorbed it

    in_image: Outline | None = None
    on_ground: Outline | None = None
    _place_in_image: Mean = field(default_factory=Mean)  # line, sample
    _place_on_ground: Mean = field(default_factory=Mean)  # ECEF, error radius
    _unix_s: Mean = field(default_factory=Mean)
    _swept_m2: float = 0.0  # signed, so that a line that swings back over the item does not count it twice
    _area_m2: float = 0.0
    _ins_mode: int = UNKNOWN_MODE

    def root(self) -> "Item":
        item = self
        while item.host:
            item = item.host
        return item

    def add(self, run: Run, spectra: Floats) -> None:
        """`spectra` is the run's whole line, (bands, samples)."""
        self.runs.append(run)
        self.pixels += run.width
        self.last_line = run.line
        self.spectrum_sum += spectra[:, run.start : run.stop].sum(axis=1)

    def absorb(self, other: "Item") -> None:
        other.host = self
        self.first_time_s = min(self.first_time_s, other.first_time_s)
        self.runs = sorted(self.runs + other.runs)
        self.pixels += other.pixels
        self.last_line = max(self.last_line, other.last_line)
        self.spectrum_sum += other.spectrum_sum
        self.in_image = other.in_image.joined(self.in_image) if other.in_image else self.in_image
        self.on_ground = other.on_ground.joined(self.on_ground) if other.on_ground else self.on_ground
        self._place_in_image.absorb(other._place_in_image)
        self._place_on_ground.absorb(other._place_on_ground)
        self._unix_s.absorb(other._unix_s)
        self._sweep(other._swept_m2, other._area_m2)

    def touches(self, other: "Item") -> bool:
        if self.on_ground and other.on_ground:
            return self.on_ground.touches(other.on_ground)
        return bool(self.in_image and other.in_image and self.in_image.touches(other.in_image))

    def measure(self, window: Window) -> None:
        """Fold the waiting runs into the sums. Their lines must still be in the window."""
        if not self.runs:
            return
        runs, self.runs = np.array(self.runs), []
        lines, ends = runs[:, 0], runs[:, 1:3]
        rows, widths = lines + window.row(0), ends[:, 1] - ends[:, 0]
        self._place_in_image.add(np.column_stack([lines, (ends.sum(axis=1) - 1) / 2]), widths)
        self._unix_s.add(window.stamps["unix_s"][rows, None], widths)
        corners = np.zeros((len(runs), 2, 2, 3))
        corners[..., 0], corners[..., 1] = ends[:, None, :], lines[:, None, None] + [[0], [1]]
        self.in_image = Outline.around(corners.reshape(-1, 3), _IMAGE_PLANE, TOUCHING_PIXELS).joined(self.in_image)
        self._ins_mode = int(window.footprints["ins_mode"][rows.max()])
        located = np.isfinite(window.footprints["slant"][rows])
        if located.any():
            self._measure_ground(window, rows[located], ends[located])

    def to_alert(self, alert_id: int, revision: int, ended: bool) -> Alert:
        assert self.verdict and self.in_image
        line, sample = self._place_in_image.value()
        first, last = self.in_image.corners.min(axis=0), self.in_image.corners.max(axis=0) - 1
        unix_s = self._unix_s.value()
        lat_deg = lon_deg = error_m = area_m2 = length_m = None
        if self.on_ground:
            *point, error_m = self._place_on_ground.value()
            lat_deg, lon_deg, _ = (round(float(value), 9) for value in to_geodetic(np.array(point)))
            error_m, area_m2, length_m = (
                round(error_m, 3),
                round(self._area_m2, 6),
                round(self.on_ground.length(), 3),
            )
        return Alert(
            id=alert_id,
            revision=revision,
            ended=ended,
            unix_s=round(unix_s[0], 3) if unix_s else None,
            polymer=POLYMER_NAMES[self.verdict.code],
            confidence=round(self.verdict.confidence, 3),
            lat_deg=lat_deg,
            lon_deg=lon_deg,
            error_m=error_m,
            area_m2=area_m2,
            length_m=length_m,
            ins_mode=None if self._ins_mode == UNKNOWN_MODE else self._ins_mode,
            line=round(line),
            sample=round(sample),
            box=(int(first[1]), int(first[0]), int(last[1]), int(last[0])),
            pixels=self.pixels,
            spectrum=tuple((self.spectrum_sum / self.spectrum_sum[LEVEL_BAND]).round(4).tolist()),
        )

    def _measure_ground(self, window: Window, rows: Array, ends: Array) -> None:
        footprints, u = window.footprints[rows], swath_position(ends, window.lit_samples)
        edges = ground_points(footprints, u)
        middles, chords = edges.sum(axis=1) / 2, edges[:, 1] - edges[:, 0]
        widths_m = np.sqrt((chords * chords).sum(axis=1))
        sideways, down = chords / widths_m[:, None], footprints["down"]
        forward = sideways[:, [1, 2, 0]] * down[:, [2, 0, 1]] - sideways[:, [2, 0, 1]] * down[:, [1, 2, 0]]

        before = ground_points(window.footprints[rows - 1], u).sum(axis=1) / 2
        advance_m = ((middles - before) * forward).sum(axis=1)
        known = np.abs(advance_m) <= max_line_gap_m(self.pixel_m)
        if not known.all():
            advance_m[~known] = advance_m[known].mean() if known.any() else self.pixel_m
        self._sweep(float(widths_m @ advance_m), float(widths_m.max()) * self.pixel_m)

        # Between lines nothing is seen; take the item to reach halfway, but no further than if it were square.
        reach_m = np.minimum(np.maximum(np.abs(advance_m), self.pixel_m), widths_m) / 2
        reach = (forward * reach_m[:, None])[:, None]
        corners = np.concatenate([edges - reach, edges + reach]).reshape(-1, 3)
        plane = np.column_stack([sideways[0], forward[0]])
        self.on_ground = Outline.around(corners, plane, TOUCHING_PIXELS * self.pixel_m).joined(self.on_ground)
        error_m = np.hypot(error_radius_m(footprints, middles), reach_m)
        self._place_on_ground.add(np.column_stack([middles, error_m]), widths_m)

    def _sweep(self, swept_m2: float, least_area_m2: float) -> None:
        self._swept_m2 += swept_m2
        self._area_m2 = max(self._area_m2, math.fabs(self._swept_m2), least_area_m2)


def max_line_gap_m(pixel_m: float) -> float:
    """Lines further apart than this, after a dropout or a wild position, do not see the same item."""
    return max(2.0, 20 * pixel_m)
