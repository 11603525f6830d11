"""Applies a sensor profile: raw frames in, spectra on standard bands out."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wrackline.arrays import Array, Bools, Floats, Records
from wrackline.lines import Stamp
from wrackline.spectra.bands import GOOD_NM, resampling_matrix
from wrackline.spectra.profile import MIN_CLIPPED_BANDS, SensorProfile

BATCH_BYTES = 1_400_000  # of frames worked on together: enough to share the cost of each call, yet within the cache
ROWS_PER_PRODUCT = 12  # the resampling matrix is banded, so small products skip most of its zeros
MARGIN_GUARD_SAMPLES = 3  # light spills this far past the end of the slit
MARGIN_PIXELS = 1000  # their mean has a thirtieth of one pixel's noise
MAX_BAD_SHARE = 0.25  # of one sample's bands; with more, its spectrum would be mostly invented
SMILE_STEP_NM = 1.0


class Corrector:
    """Dark, bad pixels, flat field, smile and resampling. Each line's result depends on that line alone.

    All the steps are linear, so the dark frame goes through them once and is subtracted afterwards.
    """

    def __init__(self, profile: SensorProfile, centres_nm: Floats = GOOD_NM) -> None:
        self.profile = profile
        self.centres_nm = centres_nm
        known = np.flatnonzero(np.isfinite(profile.wavelengths_nm))
        known = known[np.argsort(profile.wavelengths_nm[known], kind="stable")]
        weights = _weights(profile, profile.wavelengths_nm[known], centres_nm)
        needed = weights.any(axis=(0, 1))
        rows = known[needed]
        self._rows = _as_slice(rows)
        self._products = _banded_products(weights[:, :, needed].astype(np.float32))

        bad = self._pixel_map(profile.bad_pixels, False).astype(bool)
        dead_samples = bad.mean(axis=0) > MAX_BAD_SHARE
        dead_samples[: profile.slit[0]] = dead_samples[profile.slit[1] :] = True
        flat = self._pixel_map(profile.flat, 1).astype(np.float32, order="C")
        self._repair = _Repair.of(bad & ~dead_samples, profile.wavelengths_nm[rows], flat)
        if self._repair:
            flat.flat[self._repair.pixels] = self._repair.flat
        flat[:, dead_samples] = np.nan
        self._flat = flat if profile.flat is not None or dead_samples.any() else None
        self._smile_nm = None
        if profile.smile_nm is not None:
            self._smile_nm = (weights[0][:, needed] @ self._pixel_map(profile.smile_nm, 0)).astype(np.float32)
        margin = np.flatnonzero(unlit_pixels(profile)[self._rows] & (profile.dark is not None))
        self._margin = margin[:: len(margin) // MARGIN_PIXELS + 1]
        self._batch_lines = max(1, BATCH_BYTES // (4 * len(rows) * profile.samples))
        self._dark = lru_cache(maxsize=4)(self._resampled_dark)

    def __call__(self, frames: Array, stamps: Records | None = None) -> Floats:
        """Spectra (lines, bands, samples) in float32; NaN where saturated, no-data, dead or off the slit."""
        spectra = np.empty((len(frames), len(self.centres_nm), self.profile.samples), np.float32)
        with np.errstate(all="ignore"):
            for start in range(0, len(frames), self._batch_lines):
                batch = slice(start, start + self._batch_lines)
                work, out = self._repaired(frames[batch]), spectra[batch]
                spoilt = self._spoilt(work)
                self._resample(work, out)
                if self.profile.dark is not None:
                    self._remove_dark(out, None if stamps is None else stamps[batch])
                if spoilt is not None and spoilt.any():
                    out.transpose(0, 2, 1)[spoilt] = np.nan
        return spectra

    def _repaired(self, frames: Array) -> Floats:
        """A copy of the needed rows. Repairs come first, so that a hot pixel is not taken for saturation."""
        work: Floats = frames[:, self._rows].astype(np.float32, order="C")
        if self._repair:
            self._repair.apply(work.reshape(len(work), -1))
        return work

    def _spoilt(self, work: Floats) -> Bools | None:
        spoilt = None
        saturation, possible = self.profile.saturation or math.inf, self.profile.possible_saturations
        if (lowest := min((saturation, *possible))) < math.inf and not work.max() < lowest:
            peaks = work.max(axis=1)
            spoilt = peaks >= np.float32(saturation)
            for level in possible:
                if (suspect := peaks == level).any():
                    spoilt[suspect] |= (work.transpose(0, 2, 1)[suspect] == level).sum(axis=1) >= MIN_CLIPPED_BANDS
        if self.profile.no_data is not None:
            absent = work == np.float32(self.profile.no_data)
            # Real values reach 0 in dark bands, so 0 marks a blank only where the whole spectrum is 0.
            blank = absent.all(axis=1) if self.profile.no_data == 0 else absent.any(axis=1)
            spoilt = blank if spoilt is None else spoilt | blank
        return spoilt

    def _resample(self, work: Floats, out: Floats) -> None:
        """Consumes `work`."""
        if len(self._margin):  # frames and the dark frame alike lose their margins' level, so its drift cancels
            for frame in work:
                frame -= frame.take(self._margin).sum() / len(self._margin)
        if self._flat is not None:
            work *= self._flat
        parts = out if self._smile_nm is None else np.empty((len(out), 2 * out.shape[1], out.shape[2]), np.float32)
        for made, rows, weights in self._products:
            np.matmul(weights, work[:, rows], out=parts[:, made])
        if self._smile_nm is not None:
            np.multiply(parts[:, 1::2], self._smile_nm, out=out)
            out += parts[:, ::2]

    def _remove_dark(self, spectra: Floats, stamps: Records | None) -> None:
        if stamps is None or self.profile.dark_per_us is None:
            spectra -= self._dark(None, None, None)
            return
        for spectrum, stamp in zip(spectra, map(Stamp._make, stamps.tolist()), strict=True):
            # Tenths of a degree are finer than the dark current can tell, and let lines share one dark frame.
            conditions = stamp.exposure_us, stamp.gain_db, round(stamp.temperature_c, 1)
            spectrum -= self._dark(*[None if math.isnan(value) else value for value in conditions])

    def _resampled_dark(self, exposure_us: float | None, gain_db: float | None, temperature_c: float | None) -> Floats:
        frame = self.profile.dark_frame(*np.array([exposure_us, gain_db, temperature_c], float))
        out = np.empty((len(self.centres_nm), self.profile.samples), np.float32)
        self._resample(self._repaired(frame[None]), out[None])
        return out

    def _pixel_map(self, values: Array | None, default: float) -> Array:
        return np.broadcast_to(default if values is None else values, self.profile.shape)[self._rows]


@dataclass(frozen=True)
class _Repair:
    """Replaces each bad pixel by a straight line between the nearest good bands of the same sample."""

    pixels: Array  # flat indices
    neighbours: Array  # (2, pixels)
    shares: Floats  # (2, pixels)
    flat: Floats  # (pixels,): with this gain, the result is as if the neighbours had been flat-fielded first

    @classmethod
    def of(cls, bad: Bools, wavelengths_nm: Floats, flat: Floats) -> "_Repair | None":
        if not bad.any():
            return None
        bands, samples = bad.shape
        index = np.arange(bands)[:, None]
        below = np.maximum.accumulate(np.where(bad, -1, index), axis=0)[bad]
        above = np.minimum.accumulate(np.where(bad, bands, index)[::-1], axis=0)[::-1][bad]
        below, above = np.where(below < 0, above, below), np.where(above == bands, below, above)
        row, sample = np.nonzero(bad)
        span_nm = np.maximum(wavelengths_nm[above] - wavelengths_nm[below], 1e-6)
        share = ((wavelengths_nm[row] - wavelengths_nm[below]) / span_nm).clip(0, 1)
        neighbours = np.array([below, above]) * samples + sample
        gains = np.array([1 - share, share], np.float32) * flat.take(neighbours)
        total = gains.sum(axis=0)
        return cls(row * samples + sample, neighbours, gains / np.where(total == 0, 1, total), total)

    def apply(self, flat_frames: Floats) -> None:
        for frame in flat_frames:
            weighted = frame.take(self.neighbours) * self.shares
            frame[self.pixels] = weighted[0] + weighted[1]


def _weights(profile: SensorProfile, source_nm: Floats, centres_nm: Floats) -> Floats:
    """The resampling matrix and, with smile, its change per nm of smile."""
    matrices = [resampling_matrix(source_nm, centres_nm, profile.fwhm_nm)]
    if profile.smile_nm is not None:
        longer, shorter = (
            resampling_matrix(source_nm + step_nm, centres_nm, profile.fwhm_nm)
            for step_nm in (SMILE_STEP_NM, -SMILE_STEP_NM)
        )
        matrices.append((longer - shorter) / (2 * SMILE_STEP_NM))
    return np.array(matrices)


def _banded_products(weights: Floats) -> list[tuple[slice, slice, Floats]]:
    """The rows that each product makes, those it needs, and its weights. A band's matrices are on adjacent rows."""
    matrix = weights.transpose(1, 0, 2).reshape(-1, weights.shape[2])
    products = []
    for start in range(0, len(matrix), ROWS_PER_PRODUCT):
        made = slice(start, start + ROWS_PER_PRODUCT)
        used = np.flatnonzero(matrix[made].any(axis=0))
        rows = slice(int(used[0]), int(used[-1]) + 1)
        products.append((made, rows, np.ascontiguousarray(matrix[made, rows])))
    return products


def unlit_pixels(profile: SensorProfile) -> Bools:
    """The good pixels that light never reaches."""
    unlit = np.ones(profile.shape, bool)
    unlit[:, max(profile.slit[0] - MARGIN_GUARD_SAMPLES, 0) : profile.slit[1] + MARGIN_GUARD_SAMPLES] = False
    if profile.bad_pixels is not None:
        unlit &= ~profile.bad_pixels.astype(bool)
    return unlit


def _as_slice(indices: Array) -> slice | Array:
    """A slice where they run up or down in order, since that needs no copy."""
    for step in (1, -1):
        if (np.diff(indices) == step).all():
            return slice(indices[0], None if indices[-1] + step < 0 else indices[-1] + step, step)
    return indices
