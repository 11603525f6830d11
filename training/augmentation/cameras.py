"""Cameras that we have never met: their bands, response, faults and noise."""

from dataclasses import dataclass

import numpy as np

from training.augmentation.draws import GRID_NM, RAMP, Draws
from wrackline.arrays import Floats
from wrackline.spectra.bands import FWHM_PER_SIGMA, GOOD_NM, resampling_matrix

WAVELENGTH_ERRORS_NM = (1.5, 1.5, 2.0, 2.5, 4.5)  # sigmas; lamplight and reflectance cannot be corrected by the sun


@dataclass(frozen=True, eq=False)
class Faults:
    """What stays the same down a column, and so does not average out over an item. Rows are in the camera's bands."""

    shared_gain: Floats  # with all other columns
    own_gain: Floats | float
    dark: Floats  # in units of the signal: a level that was guessed, or never taken off
    full_well: Floats | None = None  # in units of the highest signal

    def elsewhere(self, draws: Draws) -> "Faults":
        """In the mean of other columns, which are brighter or darker."""
        return Faults(self.shared_gain, 1.0, self.dark * np.exp(draws.normal(0.7)))


@dataclass(frozen=True, eq=False)
class Spectrometer:
    stated_nm: Floats
    passbands: Floats  # (wavelengths, its bands), at their true centres
    resampling: Floats  # (its bands, 60 bands), as the front end does it

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Spectrometer":
        spacing_nm = rng.choice([5.0, 7.0, 10.0, rng.uniform(5, 20)])
        first_nm = rng.uniform(980, 1055) if rng.random() < 0.2 else 950
        last_nm = rng.uniform(1635, 1690) if rng.random() < 0.25 else 1715
        stated_nm = np.arange(first_nm - rng.uniform(0, spacing_nm), last_nm + spacing_nm / 2, spacing_nm)
        for chance, low_nm, high_nm in (
            (0.2, rng.uniform(1310, 1360), rng.uniform(1420, 1510)),  # products drop the water vapour bands
            (0.03, rng.uniform(1100, 1120), rng.uniform(1140, 1165)),
            (0.08, start_nm := rng.uniform(1000, 1600), start_nm + rng.uniform(15, 60)),
        ):
            if rng.random() < chance:
                stated_nm = stated_nm[(stated_nm < low_nm) | (stated_nm > high_nm)]
        stretch_nm = rng.normal(0, 1.2) * np.interp(stated_nm, GRID_NM, RAMP)
        true_nm = stated_nm + rng.normal(0, rng.choice(WAVELENGTH_ERRORS_NM)) + stretch_nm
        fwhm_nm = max(spacing_nm * rng.uniform(1, 1.4), rng.uniform(6, 32 if rng.random() < 0.3 else 13))
        passbands = np.exp(-0.5 * np.minimum(np.square((GRID_NM[:, None] - true_nm) * FWHM_PER_SIGMA / fwhm_nm), 50))
        passbands /= passbands.sum(axis=0)
        return cls(stated_nm, passbands.astype(np.float32), resampling_matrix(stated_nm).T.astype(np.float32))

    def measure(self, seen: Floats, divisor: Floats, faults: Faults, signal_to_noise: Floats, draws: Draws) -> Floats:
        """Spectra on the 60 bands, of the light `seen`. `divisor` is what calibration divides by."""
        signal = seen @ self.passbands
        if faults.full_well is not None:
            filled = np.square(np.square(signal / (signal.max(axis=1, keepdims=True) * faults.full_well)))
            signal /= np.sqrt(np.sqrt(np.sqrt(1 + filled * filled + 1e-6)))
        level = (signal @ self.resampling).mean(axis=1, keepdims=True)
        signal = signal / level * faults.shared_gain * faults.own_gain + faults.dark
        shot_share = draws.uniform(0, 1)
        noise = np.sqrt(1 - shot_share + shot_share * np.abs(signal)) / signal_to_noise
        noise /= np.linalg.norm(self.resampling[:, len(GOOD_NM) // 2])
        signal += draws.normal(noise, len(self.stated_nm))
        return np.asarray((signal / (divisor @ self.passbands)) @ self.resampling)

    def faults(self, draws: Draws) -> Faults:
        stated_nm = self.stated_nm.astype(np.float32)
        stripes = draws.normal(draws.sometimes(0.4) * draws.log_uniform(0.0005, 0.015), len(stated_nm))
        # Two detectors, or two filters, meet in a step or a narrow bump.
        from_seam_nm = stated_nm - draws.uniform(980, 1680)
        bump = 1 / (1 + np.square(np.square(from_seam_nm / draws.uniform(5, 15))))
        seam = np.where(draws.sometimes(0.7), from_seam_nm > 0, bump)
        seam *= draws.sometimes(0.12) * draws.normal(draws.log_uniform(0.01, 0.15))
        # A finer camera's dead or hot pixel is only a part of one of these bands.
        faulty = np.arange(len(stated_nm)) == draws.rows(np.arange(len(stated_nm)))[:, None]
        fault = draws.sometimes(0.07) * draws.log_uniform(0.03, 1) * (2 * draws.sometimes(0.35) - 1)
        shared = draws.sometimes(0.3) * stripes + draws.sometimes(0.7) * seam
        dark = draws.sometimes(0.3) * draws.normal(draws.log_uniform(0.003, 0.06))
        dark += draws.sometimes(0.08) * draws.log_uniform(0.05, 3)
        # A nearly full detector flattens the brightest bands before any of them reads as saturated.
        full_well = np.where(draws.sometimes(0.08), draws.uniform(0.7, 1.3), np.float32(3))
        return Faults(np.exp(shared), np.exp(stripes + seam - shared) * (1 + faulty * fault), dark, full_well)


def response(draws: Draws) -> Floats:
    """Of an InGaAs camera without a flat field: a hump with ripples, which ends near 1700 nm."""
    shape = draws.normal(0.3) * RAMP - draws.uniform(-0.1, 0.7) * RAMP**2 + draws.curves(100, draws.uniform(0, 0.12))
    cut_on = draws.edge(draws.uniform(860, 975), draws.uniform(5, 25))
    # The band gap sets the edge, earlier in a cooled sensor. Filters and windows give it a knee and a shoulder.
    end_nm = 1645 + 100 * draws.uniform(0, 1) ** 1.4
    knee = draws.uniform(0, 0.4) * draws.edge(end_nm - draws.uniform(10, 45), draws.log_uniform(4, 15))
    cut_off = draws.edge(end_nm, -draws.log_uniform(5, 22)) * (1 - draws.sometimes(0.5) * knee)
    return np.asarray(np.exp(shape + ripples(draws, 0.02)) * cut_on * cut_off + 1e-4)


def ripples(draws: Draws, largest: float) -> Floats:
    """Coatings, gratings and calibration leave these."""
    fringes = np.sin(2 * np.pi * (GRID_NM / draws.log_uniform(30, 200) + draws.uniform(0, 1)))
    size = draws.log_uniform(largest / 50, largest)
    return size * (draws.curves(45, 1) + draws.curves(15, 0.25) + draws.sometimes(0.2) * draws.uniform(0, 1) * fringes)
