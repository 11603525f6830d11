"""The wavelength of each band and the smile, from a lamp or the sun. Which light it is shows in the spectrum."""

import numpy as np
from scipy.ndimage import binary_dilation, gaussian_filter1d

from calibration.captures import Capture
from calibration.frames.pixels import lit_signal
from calibration.outcomes import Outcome
from calibration.plots import Chart
from calibration.spectral.arc import solve_arc
from calibration.spectral.smile import FLOOR, measure_smile, straightened
from calibration.spectral.solutions import RANGE_ERROR_NM, Solution
from calibration.spectral.sun import solve_sun
from wrackline.arrays import Bools, Floats
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.profile import SensorProfile

DESIGN_RANGE_NM = (900.0, 1700.0)
MAX_LAMP_FILL = 0.2  # a lamp's median band is under this share of its brightest, and the sun's is far above
MAX_LAMP_RMS_NM, MAX_SUN_RMS_NM = 0.5, 1.5
MIN_ALIKE_SHARE = 0.4  # of the slit must see the bare tile
MIN_BRIGHTNESS = 0.2  # of the brightest samples; a small lamp need not light the slit evenly


def calibrate_wavelength(
    capture: Capture, profile: SensorProfile, range_nm: tuple[float, float] | None = None
) -> Outcome:
    """`range_nm` is roughly what the first and last band see, in either order."""
    if profile.lit_samples is None:
        raise UnsuitableInputError(f"{capture.name} needs the slit's place; run `wrackline calibrate flat` first.")
    capture, slit = capture.fitted_to(profile), slice(*profile.slit)
    signal = (lit_signal(capture, profile, "the light") * (1 if profile.flat is None else profile.flat))[:, slit]
    alike = _alike(signal)
    if alike.mean() < MIN_ALIKE_SHARE:
        raise UnsuitableInputError(f"{capture.name}: evenly lit, bare tile must fill most of the view.")
    shift = measure_smile(signal, alike)
    spectra = straightened(signal, shift)
    spectrum = spectra[:, alike].mean(axis=1)

    low_nm, high_nm = range_nm = range_nm or _rough_range(profile)
    is_lamp = np.median(spectrum) < MAX_LAMP_FILL * spectrum.max()
    solution = solve_arc(spectrum, range_nm) if is_lamp else solve_sun(spectrum, range_nm, spectra[:, ~alike])
    if solution is None:
        seen = "its lines are not those of argon or neon" if is_lamp else "it has neither lines nor sunlight's bands"
        raise UnsuitableInputError(
            f"{capture.name} shows the wrong light: {seen}, if the sensor spans {low_nm:.0f}-{high_nm:.0f} nm to"
            f" within {RANGE_ERROR_NM:.0f} nm (see --range-nm)."
        )
    smile_nm = shift * np.gradient(solution.wavelengths_nm)[:, None]
    whole_smile_nm = np.pad(smile_nm, ((0, 0), (slit.start, profile.samples - slit.stop)), "edge").astype(np.float32)
    changes = {"wavelengths_nm": solution.wavelengths_nm, "fwhm_nm": solution.fwhm_nm, "smile_nm": whole_smile_nm}
    return _outcome(solution, MAX_LAMP_RMS_NM if is_lamp else MAX_SUN_RMS_NM, smile_nm, profile.replace(**changes))


def _rough_range(profile: SensorProfile) -> tuple[float, float]:
    known_nm = profile.wavelengths_nm[np.isfinite(profile.wavelengths_nm)]
    return (float(known_nm.min()), float(known_nm.max())) if len(known_nm) else DESIGN_RANGE_NM


def _alike(signal: Floats) -> Bools:
    """The samples that see the same light as most others."""
    brightness = signal.mean(axis=0)
    bright = brightness > MIN_BRIGHTNESS * np.quantile(brightness, 0.9)
    shapes = np.log(gaussian_filter1d(signal, 6, axis=0).clip(min=0) / brightness.clip(min=1e-9) + 10 * FLOOR)
    difference = np.abs(shapes - np.median(shapes[:, bright], axis=1, keepdims=True)).max(axis=0)
    odd = difference > 3 * np.median(difference[bright]) + 0.05
    return np.asarray(bright & ~binary_dilation(odd, iterations=2))


def _outcome(solution: Solution, limit_nm: float, smile_nm: Floats, profile: SensorProfile) -> Outcome:
    wavelengths_nm, rms_nm = solution.wavelengths_nm, solution.rms_nm
    largest_smile_nm = float(np.abs(smile_nm).max())
    samples, middle = np.arange(*profile.slit), len(wavelengths_nm) // 2
    return Outcome(
        "wavelength",
        [f"{solution.source} fits only to {rms_nm:.1f} nm, not {limit_nm} nm"] if rms_nm > limit_nm else [],
        f"{wavelengths_nm[0]:.1f} to {wavelengths_nm[-1]:.1f} nm from {solution.source}, fitted to {rms_nm:.2f} nm;"
        f" bands {solution.fwhm_nm:.1f} nm wide, smile up to {largest_smile_nm:.1f} nm",
        {
            "source": solution.source,
            "first_nm": float(wavelengths_nm[0]),
            "last_nm": float(wavelengths_nm[-1]),
            "rms_nm": rms_nm,
            "smile_nm": largest_smile_nm,
        },
        [
            Chart(
                "Spectrum",
                "Wavelength (nm)",
                "Share of the brightest",
                {"measured": (wavelengths_nm, solution.measured), "fit": (wavelengths_nm, solution.model)},
            ),
            Chart(
                "Error of each feature",
                "Wavelength (nm)",
                "nm",
                points={"": (solution.features_nm, solution.residuals_nm)},
                limits=(-limit_nm, limit_nm),
            ),
            Chart(
                "Smile",
                "Sample",
                "nm",
                {f"{wavelengths_nm[band]:.0f} nm": (samples, smile_nm[band]) for band in (0, middle, -1)},
            ),
        ],
        profile,
    )
