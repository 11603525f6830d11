"""Wavelengths from an argon or neon lamp.

At a few nm of resolution most peaks are blends of several lines, so their centres would mislead. The whole spectrum is
fitted instead: one line shape, a free strength for every listed line, and the polynomial.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.polynomial.legendre import legval
from scipy.ndimage import gaussian_filter1d, minimum_filter1d
from scipy.optimize import least_squares, nnls
from scipy.signal import find_peaks

from calibration.spectral.lamp_lines import LAMPS
from calibration.spectral.solutions import Solution, band_terms, residual_shift, trial_weights
from wrackline.arrays import Array, Floats

FLOOR = 0.01  # of the highest peak; fainter light weighs no more than this
MIN_PEAK = 0.01
MIN_PEAKS = 10
BEND_SHARE = 0.1  # of the range; a prism bends this much, and a grating far less
SEARCH_STEP_NM = 6.0
KNOT_STEPS_NM = (10.0, 5.0, 2.5)
EVENING_NM = 40.0
MAX_NM = 2200
TRIAL_STEPS = 8  # of the fit, for each first match
MAX_DEGREE = 4
MIN_GAIN_PER_DEGREE = 0.8  # a higher degree must cut the misfit to this share
BASELINE_KNOTS = 6
END_MOVES_NM = (-32, -24, -16, -8, 8, 16, 24, 32)
END_TRIALS = 3
STRENGTH_PENALTY = 0.001  # weak, yet it tells against a line at tens of times its listed strength
MAX_MISFIT = 0.25  # of the spectrum's own spread
MIN_STRENGTH_CORRELATION = 0.6  # with the listed strengths; a chance match of lines has none


@dataclass(frozen=True)
class _Lamp:
    name: str
    lines_nm: Floats
    strengths: Floats


@dataclass(frozen=True)
class _Fit:
    lamp: _Lamp
    parameters: Floats  # line width in bands, squareness of the line's top, then the polynomial's weights
    misfit: float


def solve_arc(spectrum: Floats, range_nm: tuple[float, float]) -> Solution | None:
    """From a dark-free spectrum that spans about `range_nm` in either direction. None if it is no such lamp."""
    spectrum = spectrum / spectrum.max()
    peaks, shapes = find_peaks(spectrum, prominence=MIN_PEAK, width=0)
    if len(peaks) < MIN_PEAKS:
        return None
    width = float(np.quantile(shapes["widths"][shapes["prominences"] >= np.median(shapes["prominences"])], 0.3))
    lamps = [_Lamp(name, *np.array(list(table.items())).T) for name, table in LAMPS.items()]
    trials = (
        _fit(spectrum, lamp, np.r_[width, 2.5, weights], TRIAL_STEPS)
        for lamp in lamps
        for weights in _first_matches(spectrum, lamp, range_nm, width)
    )
    best = min(trials, key=lambda fit: fit.misfit * len(fit.lamp.lines_nm) ** 0.25)  # one gas, unless two fit better
    # Few lines hold the ends, so a strong one there may have been taken for its neighbour.
    ends = band_terms(5, MAX_DEGREE)
    bends = np.linalg.solve(ends, np.array([[1, 0], [0.1, 0], [0, 0], [0, 0.1], [0, 1]])).T
    padded = np.r_[best.parameters, 0][: MAX_DEGREE + 3]
    others = (padded + np.r_[0, 0, bend * move_nm] for bend, move_nm in product(bends, END_MOVES_NM))
    starts = sorted(others, key=lambda start: np.square(_model(spectrum, best.lamp, start)[1]).sum())[:END_TRIALS]
    best = min([best, *(_fit(spectrum, best.lamp, start, TRIAL_STEPS) for start in starts)], key=lambda fit: fit.misfit)
    fits = [_fit(spectrum, best.lamp, _of_degree(best, degree, peaks, spectrum)) for degree in range(2, MAX_DEGREE + 1)]
    fit = min(fits, key=lambda fit: fit.misfit / MIN_GAIN_PER_DEGREE ** len(fit.parameters))

    wavelengths_nm = band_terms(len(spectrum), len(fit.parameters) - 3) @ fit.parameters[2:]
    model, _ = _model(spectrum, fit.lamp, fit.parameters)
    listed = _line_shapes(len(spectrum), fit.lamp, fit.parameters) @ fit.lamp.strengths
    if (
        fit.misfit > MAX_MISFIT
        or np.corrcoef(_compressed(spectrum), _compressed(listed))[0, 1] < MIN_STRENGTH_CORRELATION
    ):
        return None
    strong = peaks[shapes["prominences"] >= 3 * MIN_PEAK]
    windows = np.abs(np.arange(len(spectrum)) - strong[:, None]) <= max(1.2 * fit.parameters[0], 2.5)
    residuals_nm = np.array([residual_shift(spectrum, model, wavelengths_nm, window) for window in windows])
    fwhm_nm = fit.parameters[0] * np.median(np.abs(np.diff(wavelengths_nm)))
    return Solution(
        f"{fit.lamp.name} lamp", wavelengths_nm, float(fwhm_nm), spectrum, model, wavelengths_nm[strong], residuals_nm
    )


def _compressed(spectrum: Floats) -> Floats:
    return np.asarray(np.sqrt(spectrum.clip(min=0) / spectrum.max().clip(min=1e-12) + FLOOR))


def _evened(spectrum: Floats, blur: float, steps_per_nm: float) -> Floats:
    """So that a lone line in a faint part of the spectrum counts as much as one in a bright part."""
    compressed = gaussian_filter1d(_compressed(spectrum), blur)
    return np.asarray(np.log(compressed / gaussian_filter1d(compressed, EVENING_NM * steps_per_nm)))


def _first_matches(spectrum: Floats, lamp: _Lamp, range_nm: tuple[float, float], width: float) -> tuple[Floats, Floats]:
    """The parabola, and a curve of the highest degree, that make the listed lines look most like the spectrum."""
    span_nm = abs(range_nm[1] - range_nm[0])
    band_nm = span_nm / len(spectrum)
    blur = max(width / 4, 0.5 * SEARCH_STEP_NM / band_nm)
    places = np.linspace(0, len(spectrum) - 1, round(span_nm / SEARCH_STEP_NM)).round().astype(int)
    seen = _evened(spectrum - minimum_filter1d(spectrum, round(12 * width)), blur, 1 / band_nm)[places]
    shapes = 0.5 ** np.square(2 * (np.arange(MAX_NM)[:, None] - lamp.lines_nm) / (width * band_nm))
    listed = _evened(shapes @ lamp.strengths, blur * band_nm, 1).astype(np.float32)
    terms = band_terms(len(spectrum), MAX_DEGREE)[places].astype(np.float32)

    def best_of(trials: Floats) -> Floats:
        expected = listed.take((trials.astype(np.float32) @ terms.T + 0.5).astype(np.int32), mode="clip")
        return np.asarray(trials[np.argmax(expected @ (seen - seen.mean()) / (expected.std(axis=1) + 1e-6))])

    bends_nm = np.arange(-BEND_SHARE * span_nm, BEND_SHARE * span_nm, SEARCH_STEP_NM / 1.5)
    curve = parabola = best_of(np.pad(trial_weights(range_nm, SEARCH_STEP_NM, bends_nm), ((0, 0), (0, MAX_DEGREE - 2))))
    knot_moves = np.array(list(product(range(-2, 3), repeat=MAX_DEGREE + 1)))
    moves = np.linalg.solve(band_terms(MAX_DEGREE + 1, MAX_DEGREE), knot_moves.T).T
    for step_nm in KNOT_STEPS_NM:
        curve = best_of(curve + step_nm * moves)
    return parabola[:-1], curve


def _fit(spectrum: Floats, lamp: _Lamp, start: Floats, max_steps: int = 25) -> _Fit:
    scale = _compressed(spectrum)
    lowest = np.r_[0.8, 1.5, np.full(len(start) - 2, -np.inf)]
    result = least_squares(
        lambda change: _model(spectrum, lamp, start + change)[1],
        np.zeros(len(start)),
        bounds=(np.minimum(lowest - start, -1e-9), np.inf),
        max_nfev=max_steps,
        ftol=1e-4,
    )
    return _Fit(lamp, start + result.x, float(np.linalg.norm(result.fun) / np.linalg.norm(scale - scale.mean())))


def _line_shapes(bands: int, lamp: _Lamp, parameters: Floats) -> Floats:
    """(bands, lines). A line is the slit's image, so it is as many bands wide everywhere."""
    width, squareness = parameters[:2]
    wavelengths_nm = legval(np.linspace(-1, 1, bands), parameters[2:])
    spacing_nm = np.abs(np.gradient(wavelengths_nm)).clip(min=1e-6)
    half_widths = np.abs(wavelengths_nm[:, None] - lamp.lines_nm) / (spacing_nm[:, None] * width / 2)
    shapes = np.zeros_like(half_widths)
    near = half_widths < 4
    shapes[near] = 0.5 ** (half_widths[near] ** min(squareness, 12))
    return np.asarray(shapes)


def _model(spectrum: Floats, lamp: _Lamp, parameters: Floats) -> tuple[Floats, Floats]:
    """The spectrum with the best strengths for these parameters, and the weighted errors of that."""
    place = np.linspace(0, BASELINE_KNOTS - 1, len(spectrum))
    baseline = (1 - np.abs(place[:, None] - np.arange(BASELINE_KNOTS))).clip(min=0)
    lines = _line_shapes(len(spectrum), lamp, parameters) * lamp.strengths
    terms = np.hstack([lines * (spectrum.sum() / (lines.sum() + 1e-9)), baseline, -np.ones((len(spectrum), 1))])
    scale = _compressed(spectrum)
    penalties = STRENGTH_PENALTY * np.sqrt(len(spectrum) / 100) * np.eye(len(lamp.strengths), terms.shape[1])
    rows, wanted = np.vstack([terms / scale[:, None], penalties]), np.pad(spectrum / scale, (0, len(penalties)))
    strengths = nnls(rows, wanted, maxiter=10_000)[0]
    return terms @ strengths, rows @ strengths - wanted


def _of_degree(fit: _Fit, degree: int, peaks: Array, spectrum: Floats) -> Floats:
    """Parameters with a polynomial of this degree that keeps the peaks where the fit has them."""
    peaks_nm = band_terms(len(spectrum), len(fit.parameters) - 3)[peaks] @ fit.parameters[2:]
    return np.concatenate([fit.parameters[:2], np.linalg.lstsq(band_terms(len(spectrum), degree)[peaks], peaks_nm)[0]])
