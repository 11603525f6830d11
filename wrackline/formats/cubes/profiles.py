"""The minimal sensor profile of a cube: from its header, a look at its values, and reference cubes."""

import math
from pathlib import Path

import numpy as np

from wrackline.arrays import Array, Bools, Floats
from wrackline.errors import FormatError, UnsuitableInputError
from wrackline.formats.cubes import Cube, open_cube
from wrackline.formats.cubes.geotiff import TiffCube
from wrackline.formats.user_files.tables import parse_number
from wrackline.spectra.profile import MIN_CLIPPED_BANDS, SensorProfile
from wrackline.spectra.sunlight import sunlit_dark_level

PROBE_LINES = 16
MAX_PROBE_VALUES = 600_000
MIN_DARK_SHARE = 0.01  # of the mean level
MIN_CLIPPED_STEP = 5e-4  # clipping has a corner, whereas a modelled spectrum glides into its flat top
MAX_ROUNDING_STEPS = 3  # so does a spectrum in coarse counts, a count or two at a time
FULL_SCALES = (255, 1023, 4095, 16383, 32767, 65472, 65520, 65532)  # 8-15 bits, and 10-14 at the top of 16
MAX_REAL_VALUE = 1e30  # netCDF fills with 9.97e36, and GIS programs with the type's largest value


def profile_from_cube(cube: Cube) -> SensorProfile:
    if cube.wavelengths_nm is None:
        raise UnsuitableInputError(f"{cube.path} states no wavelengths; add them to its header or give a --profile.")
    cube.require_lines()
    stored = _probe_pixels(cube)
    with np.errstate(over="ignore"):  # a stated fill may lie past the type's range
        no_data = _fill_value(stored, cube.no_data)
        pixels = np.where(np.isfinite(stored) & (stored != no_data), stored, np.nan)
    usable = _measured_bands(pixels) & (cube.wavelengths_nm > 0) & np.isfinite(cube.wavelengths_nm)
    if cube.good_bands is not None:
        usable &= cube.good_bands
    gains = np.ones(cube.bands) if cube.gains is None else cube.gains
    usable &= gains != 0
    fwhm_nm = None
    if cube.fwhm_nm is not None:
        in_range = (cube.wavelengths_nm > 900) & (cube.wavelengths_nm < 1700) & (cube.fwhm_nm > 0)
        fwhm_nm = float(np.median(cube.fwhm_nm[in_range])) if in_range.any() else None
    if cube.offsets is not None and cube.offsets.any():
        dark: Floats | None = (-cube.offsets / np.where(usable, gains, 1))[:, None]
    else:
        dark = _found_dark(cube.wavelengths_nm[usable], pixels[usable])
    whole_numbers, highest = cube.dtype.kind in "iu", np.nan_to_num(pixels[usable]).max(initial=0)
    return SensorProfile(
        samples=cube.samples,
        wavelengths_nm=np.where(usable, cube.wavelengths_nm, np.nan),
        fwhm_nm=fwhm_nm,
        no_data=no_data,
        pixels_per_sample=cube.pixels_per_sample,
        saturation=_clipping_level(pixels[usable]) or (np.iinfo(cube.dtype.str).max if whole_numbers else None),
        possible_saturations=tuple(level for level in FULL_SCALES if whole_numbers and level >= highest),
        flat=None if cube.gains is None else gains[:, None],
        dark=dark,
    )


def probe_lines(cube: Cube) -> list[int]:
    """A few lines, spread over the cube."""
    return sorted({int((index + 0.5) * cube.lines / PROBE_LINES) for index in range(PROBE_LINES)})


def _probe_pixels(cube: Cube) -> Array:
    """Stored spectra, shaped (bands, pixels)."""
    if isinstance(cube, TiffCube) and cube.tile_shape:
        return np.hstack(cube.probes)
    step = math.ceil(PROBE_LINES * cube.bands * cube.samples / MAX_PROBE_VALUES)
    return np.hstack([cube.read(line, line + 1)[0, :, ::step].copy() for line in probe_lines(cube)])


def _fill_value(pixels: Array, stated: float | None) -> float | None:
    """What blank pixels hold. Headers often leave it out, or round it so that it matches nothing."""
    if stated is not None and not math.isfinite(stated):
        stated = None
    if stated is not None and (pixels == stated).any():
        return stated
    levels = pixels[0, (pixels == pixels[0]).all(axis=0)]
    fills = levels[np.isfinite(levels) & ((levels < 0) | (levels > MAX_REAL_VALUE))]
    return float(np.sort(fills)[len(fills) // 2]) if len(fills) else stated


def _found_dark(wavelengths_nm: Floats, pixels: Floats) -> Floats | None:
    """Sunlit raw counts show their own dark level. In radiance it is next to nothing, and is left alone."""
    pixels = pixels[:, np.isfinite(pixels).all(axis=0) & (pixels != pixels[:1]).any(axis=0)].astype(float)
    level = sunlit_dark_level(wavelengths_nm, pixels) if pixels.size else None
    if level is None:
        return None
    return np.full((1, 1), level if abs(level) > MIN_DARK_SHARE * pixels.mean() else 0.0)


def with_dark(profile: SensorProfile, dark: str | float | Path) -> SensorProfile:
    """`dark` is a level, or a cube taken with the lens capped."""
    try:
        frame: Floats = np.full((1, 1), parse_number(str(dark)))
    except ValueError:
        frame = _reference_frame(Path(str(dark)), profile)
    if not np.isfinite(frame).any():
        raise FormatError(f"--dark {dark} is not a finite level.")
    return profile.replace(dark=frame, dark_per_us=None)


def with_white(profile: SensorProfile, path: Path) -> SensorProfile:
    """Make the profile give reflectance, relative to a cube of a white tile."""
    white = _reference_frame(path, profile) - profile.dark_frame(math.nan, math.nan, math.nan)
    lit = white > 0
    if lit.mean() < 0.5:
        raise UnsuitableInputError(f"{path} is no brighter than the dark level, so it is no white reference.")
    bad = ~lit if profile.bad_pixels is None else ~lit | profile.bad_pixels.astype(bool)
    flat = np.where(lit, 1 / np.where(lit, white, 1), 0)
    return profile.replace(flat=flat, bad_pixels=bad, white=np.ones((1, 1)))


def _reference_frame(path: Path, profile: SensorProfile) -> Floats:
    cube = open_cube(path)
    if cube.bands != profile.shape[0] or cube.samples not in (1, profile.samples):
        raise UnsuitableInputError(
            f"{path} has {cube.samples} samples of {cube.bands} bands,"
            f" but the input has {profile.samples} of {profile.shape[0]}."
        )
    return cube.mean_frame()


def _measured_bands(pixels: Floats) -> Bools:
    """False for bands that are empty, 0 or one negative value throughout, as products mark those that they left out."""
    pixels = np.where(pixels == 0, np.nan, pixels)
    lowest, highest = np.fmin.reduce(pixels, axis=1), np.fmax.reduce(pixels, axis=1)
    measured = (highest > 0) | (highest > lowest)
    return np.asarray(measured if measured.any() else ~measured)


def _clipping_level(pixels: Floats) -> float | None:
    """The level at which spectra are cut flat, if any are."""
    values = np.nan_to_num(pixels)
    if len(values) <= MIN_CLIPPED_BANDS or not (top := values.max()) > 0:
        return None
    values = values[:, (values == top).any(axis=0)]
    at_top = values == top
    flat = np.lib.stride_tricks.sliding_window_view(at_top, MIN_CLIPPED_BANDS, axis=0).all(axis=-1).any()
    shoulders = np.concatenate([values[1:][at_top[:-1] & ~at_top[1:]], values[:-1][at_top[1:] & ~at_top[:-1]]])
    if not (flat and shoulders.size):
        return None
    least_step = max(MIN_CLIPPED_STEP * top, MAX_ROUNDING_STEPS * np.diff(np.unique(values)).min())
    return float(top) if top - np.median(shoulders) > least_step else None
