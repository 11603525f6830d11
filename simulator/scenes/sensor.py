"""The line camera: a spectrograph on a 320 x 256 InGaAs sensor, with the faults that calibration must find."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simulator.scenes.materials import GRID_NM
from simulator.scenes.optics import Pinhole
from wrackline.arrays import Array, Bools, Floats

BANDS, SAMPLES = 320, 256
FULL_SCALE_DN = 65535
OFFSET_DN = 11000.0
DARK_DN_PER_US = 0.12  # at REFERENCE_C and no gain
REFERENCE_C = 15.0
DOUBLING_C = 8.5
ELECTRONS_PER_DN = 4.0
WHITE_DN_PER_US = 10.0  # a perfect reflector under the reference sun, at the most sensitive band
GOOD, HOT, DEAD, FLICKERING = range(4)


@dataclass(frozen=True)
class Sensor:
    """The defaults are a camera exactly as designed. Pixel maps are (bands, samples)."""

    optics: Pinhole = Pinhole(20.4)  # noqa: RUF009 (it is frozen)
    delay_s: float = 0.0  # a line is really taken this long after the time that it carries
    lit_samples: tuple[int, int] = (8, 248)
    transposed: bool = True  # frames are sent with one row per sample
    first_nm: float = 901.25
    last_nm: float = 1698.75
    bow_nm: float = 0.0  # of the middle band, from a straight dispersion
    twist_nm: float = 0.0  # the largest departure from that parabola
    smile_nm: float = 0.0  # of the slit's ends, from its middle
    tilt_nm: float = 0.0  # of its starboard end, and the opposite at its port end
    fwhm_nm: float = 6.0
    defocus_samples: float = 0.0  # the lens's blur along the slit, as a standard deviation
    read_noise_dn: float = 45.0
    vignetting: float = 0.0  # light lost at the slit's ends
    gain_spread: float = 0.0  # from pixel to pixel
    bad_share: float = 0.0
    temperature_c: float = REFERENCE_C
    warming_c_per_s: float = 0.0
    drift_dn_per_s: float = 0.0  # of the offset; only the unlit margins reveal it
    seed: int = 0

    @classmethod
    def faulty(cls, seed: int = 0) -> "Sensor":
        """A camera as it comes off the workbench."""
        random = np.random.default_rng([seed, 1])
        first_nm, last_nm = np.array([cls.first_nm, cls.last_nm]) + random.choice([-1, 1]) * random.uniform(14, 24, 2)
        roll, pitch, yaw = random.uniform(-2, 2, 3).tolist()
        first_lit = int(random.integers(6, 14))
        sensor = cls(
            optics=Pinhole(20.4 * random.uniform(0.95, 1.05), (roll, pitch, yaw)),
            delay_s=random.uniform(-0.06, 0.06),
            lit_samples=(first_lit, first_lit + int(random.integers(228, 237))),
            first_nm=float(first_nm),
            last_nm=float(last_nm),
            bow_nm=random.uniform(-6, 6),
            smile_nm=random.uniform(1, 2.5) * random.choice([-1, 1]),
            tilt_nm=random.uniform(-1, 1),
            vignetting=random.uniform(0.15, 0.35),
            twist_nm=random.uniform(-0.5, 0.5),
            gain_spread=0.03,
            bad_share=0.006,
            seed=seed,
        )
        return replace(sensor, first_nm=sensor.last_nm, last_nm=sensor.first_nm) if seed % 2 else sensor

    @cached_property
    def wavelengths_nm(self) -> Floats:
        """At the middle of the slit."""
        place = np.linspace(-1, 1, BANDS)
        bend_nm = (self.bow_nm + 2.6 * self.twist_nm * place) * (1 - place**2)
        return np.asarray(np.linspace(self.first_nm, self.last_nm, BANDS) + bend_nm)

    @cached_property
    def slit_position(self) -> Floats:
        """Of each sample's middle, from -1 at the port end of the slit to 1 at the starboard end."""
        first, stop = self.lit_samples
        return (np.arange(SAMPLES) + 0.5 - first) / (stop - first) * 2 - 1

    @cached_property
    def shift_nm(self) -> Floats:
        """Each sample's wavelengths minus those at the middle of the slit."""
        place = self.slit_position.clip(-1, 1)
        return np.asarray(self.smile_nm * place**2 + self.tilt_nm * place)

    @cached_property
    def response(self) -> Floats:
        """Each pixel's gain, relative to an ideal pixel of its band."""
        gains = 1 + self.gain_spread * self._pattern(2)
        return np.asarray(gains * (1 - self.vignetting * self.slit_position.clip(-1, 1) ** 2), np.float32)

    @cached_property
    def offset_dn(self) -> Floats:
        stripes = self._pattern(3)[:, :1]
        return np.asarray(OFFSET_DN + 150 * stripes + 60 * self._pattern(4), np.float32)

    @cached_property
    def dark_dn_per_us(self) -> Floats:
        hot = np.where(self.defects == HOT, 15 + 30 * np.abs(self._pattern(6)), 1)
        return np.asarray(DARK_DN_PER_US * np.exp(0.12 * self._pattern(5)) * hot, np.float32)

    @cached_property
    def defects(self) -> Array:
        """GOOD, HOT, DEAD or FLICKERING."""
        random = np.random.default_rng([self.seed, 7])
        kinds = random.integers(HOT, FLICKERING + 1, (BANDS, SAMPLES))
        return np.where(random.random((BANDS, SAMPLES)) < self.bad_share, kinds, GOOD)

    @property
    def bad_pixels(self) -> Bools:
        return np.asarray(self.defects != GOOD)

    def blurred(self, spectrum: Floats, centres_nm: Floats) -> Floats:
        """A spectrum on GRID_NM as the spectrograph passes it to pixels at these wavelengths."""
        offsets_nm = np.arange(-30, 31) * (GRID_NM[1] - GRID_NM[0])
        slit = 0.5 ** np.square(2 * offsets_nm / self.fwhm_nm)
        return np.asarray(np.interp(centres_nm, GRID_NM, np.convolve(spectrum, slit / slit.sum(), "same")))

    def temperature_at(self, time_s: float) -> float:
        return self.temperature_c + self.warming_c_per_s * time_s

    def _pattern(self, stream: int) -> Floats:
        return np.random.default_rng([self.seed, stream]).standard_normal((BANDS, SAMPLES), np.float32)


def efficiency(wavelengths_nm: Floats) -> Floats:
    """Counts per unit of light: InGaAs gives more towards long waves, and is blind outside 900-1700 nm."""
    window = 1 / (1 + np.exp((915 - wavelengths_nm) / 14)) / (1 + np.exp((wavelengths_nm - 1692) / 9))
    return np.asarray(window * (wavelengths_nm / 1030) ** 1.2)
