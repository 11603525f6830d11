"""What augmentation draws on: each plastic's absorption bands, and the reflectance of all that is not plastic."""

from collections import Counter
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from training.augmentation.draws import STEP_NM
from training.library import LIBRARY_NM, Library
from wrackline.arrays import Array, Bools, Codes, Floats
from wrackline.classes import PE, POLYMER_NAMES, PP, PS, PVC
from wrackline.formats.user_files.tables import read_table

BASELINE_NM = (1070, 1300)  # polymers are nearly clear here
# The C-H overtones, as far as a camera sees them: the second, and the start of the first.
IN_BANDS = ((LIBRARY_NM >= 1120) & (LIBRARY_NM <= 1230)) | ((LIBRARY_NM >= 1640) & (LIBRARY_NM <= 1668))
MIN_SOURCE_DEPTH = 0.03  # a fainter band, as of a black plastic, is too close to its source's noise to be scaled up
SHOULDER_STEPS = 15  # of the grid: 60 nm from its centre, a band has ended
MIN_REFLECTANCE = 0.002
RESIN_BLURS_NM = (6.0, 14.0)  # sigmas
CLEAR_BELOW_NM = 1090  # published optical constants are only noise here


@dataclass(frozen=True, eq=False)
class Materials:
    """Rows on `LIBRARY_NM`. The weights say how often each row is drawn, among its own kind."""

    absorbance: Floats  # of plastics, scaled to 1 at the deepest point of `IN_BANDS`
    polymers: Codes
    polymer_weights: Floats
    reflectance: Floats  # of everything else
    reflectance_weights: Floats

    @classmethod
    def of(cls, library: Library) -> "Materials":
        """Plastics without visible bands are left out: to learn them would be to call anything flat plastic."""
        is_plastic = np.isin(library.labels, list(POLYMER_NAMES))
        plastics, rest = library[is_plastic & shows_bands(library.reflectance)], library[~is_plastic]
        # A thick sample's bands are flattened. In its inverse reflectance they are not (Kubelka and Munk).
        inverse = 1 / np.maximum(plastics.reflectance, MIN_REFLECTANCE)
        return cls(
            _to_unit_depth(_less_baseline(np.concatenate([np.log(inverse), inverse]))),
            np.tile(plastics.labels, 2),
            np.tile(_balanced(plastics.materials), 2) / 2,
            np.maximum(rest.reflectance, MIN_REFLECTANCE),
            _balanced(rest.materials),
        )

    @cached_property
    def chains(self) -> Floats:
        """The absorbance of plain hydrocarbon chains."""
        return self.absorbance[np.isin(self.polymers, (PE, PP))]

    @cached_property
    def resins(self) -> Floats:
        """Nature's hydrocarbons mix the C-H groups of these polymers, in so many settings that their bands blur."""
        means = [self.mean_absorbance(code) for code in (PE, PP, PVC, PS) if code in self.polymers]
        blurred = [gaussian_filter1d(mean, nm / STEP_NM, mode="nearest") for mean in means for nm in RESIN_BLURS_NM]
        return np.array(blurred or [0 * LIBRARY_NM], np.float32)

    def mean_absorbance(self, code: int) -> Floats:
        rows = self.polymers == code
        return np.asarray(np.average(self.absorbance[rows], axis=0, weights=self.polymer_weights[rows]))

    def __add__(self, other: "Materials") -> "Materials":
        return Materials(*map(np.concatenate, zip(astuple(self), astuple(other), strict=True)))

    def with_polymer(self, absorbance: Floats, code: int, weight: float) -> "Materials":
        """Add rows of absorbance, in any unit, which together are drawn as often as `weight` single spectra."""
        rows = _to_unit_depth(np.atleast_2d(absorbance))
        codes, weights = np.full(len(rows), code, np.uint8), np.full(len(rows), weight / len(rows))
        return self + Materials(rows, codes, weights, self.reflectance[:0], self.reflectance_weights[:0])


def _less_baseline(absorbance: Floats) -> Floats:
    """Without the straight line that pigment and scattering add."""
    short, long = (absorbance[:, np.abs(LIBRARY_NM - nm) <= 12].mean(axis=1, keepdims=True) for nm in BASELINE_NM)
    # The polymer's own absorption rises a little between the two, so the line is not carried on beyond them.
    return np.asarray(absorbance - short - (long - short) * np.interp(LIBRARY_NM, BASELINE_NM, (0, 1)), np.float32)


def shows_bands(reflectance: Floats, min_depth: float = MIN_SOURCE_DEPTH) -> Bools:
    """Whether each plastic has a C-H band that stands out from the wavelengths beside it."""
    logarithm, centres = np.log(np.maximum(reflectance, MIN_REFLECTANCE)), np.flatnonzero(IN_BANDS)
    beside = (logarithm[:, centres - SHOULDER_STEPS] + logarithm[:, centres + SHOULDER_STEPS]) / 2
    return np.asarray((beside - logarithm[:, centres]).max(axis=1) >= min_depth)


def read_absorption(path: Path) -> Floats:
    """The absorption coefficient on `LIBRARY_NM`, per nm, from a table of optical constants."""
    table = read_table(path, ["wavelength_nm", "k"])
    columns = [table.columns.index(name) for name in ("wavelength_nm", "k")]
    nm, k = np.array([[table.number(cells[column], line) for column in columns] for line, cells in table.rows()]).T
    absorption = np.exp(CubicSpline(nm, np.log(4 * np.pi * k / nm))(LIBRARY_NM))
    return np.asarray(
        np.where(LIBRARY_NM < CLEAR_BELOW_NM, 0, absorption - np.interp(CLEAR_BELOW_NM, LIBRARY_NM, absorption))
    )


def _to_unit_depth(absorbance: Floats) -> Floats:
    return np.asarray(absorbance / absorbance[:, IN_BANDS].max(axis=1, keepdims=True), np.float32)


def _balanced(materials: Array) -> Floats:
    """A material with a hundred spectra is drawn ten times as often as one with a single spectrum."""
    counts = Counter(materials.tolist())
    return np.array([counts[material] ** -0.5 for material in materials.tolist()])
