"""A model's preprocessing: from spectra on the 60 good bands to the numbers that its scorer reads."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from wrackline.arrays import Floats
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND

# The five of Balsi, Moroni and Bouchelaghem (2025, section 3). The front end divides by the white reference.
Normalisation = Literal["raw", "level", "white", "white-level", "continuum"]
NORMALISATIONS: tuple[Normalisation, ...] = get_args(Normalisation)
WHITE_NORMALISATIONS = ("white", "white-level")

CONTINUUM_NM = (980.0, 1080.0, 1290.0, 1340.0, 1460.0, 1590.0)  # clear of the polymers' bands
DARKEST = np.float32(0.002)  # of the level; below this, the logarithm would only magnify noise
_ANCHORS = np.searchsorted(GOOD_NM, CONTINUUM_NM)
_CONTINUUM = np.array([np.interp(GOOD_NM, CONTINUUM_NM, one) for one in np.eye(len(_ANCHORS))], np.float32).T


def normalise(spectra: Floats, normalisation: Normalisation, logarithm: bool = False) -> Floats:
    """A normalised copy of spectra (..., 60 bands, pixels)."""
    values: Floats
    with np.errstate(all="ignore"):
        if normalisation == "continuum":
            values = spectra / (_CONTINUUM @ spectra[..., _ANCHORS, :])
        elif normalisation in ("level", "white-level"):
            values = spectra / spectra[..., LEVEL_BAND : LEVEL_BAND + 1, :]
        else:
            values = spectra.copy()
        if logarithm:
            np.log(np.maximum(values, DARKEST, out=values), out=values)
    return values


@dataclass(frozen=True, eq=False)
class Features:
    """Normalise, then one affine map, which holds the choice of bands and their scaling or whitening."""

    normalisation: Normalisation
    logarithm: bool
    weights: Floats  # (features, 60 bands), zero for a band that is not used
    offsets: Floats  # (features,)
    # Split the result into its direction and the logarithm of its length. A film and a crate of one polymer
    # then differ in one feature instead of all.
    polar: bool = False
    # (features, 60 bands): a second map, of how a pixel differs from its surroundings. Light and camera cancel in it.
    contrast: Floats | None = None

    def __post_init__(self) -> None:
        if self.offsets.ndim != 1 or self.weights.shape != (len(self.offsets), len(GOOD_NM)):
            raise ValueError(f"its features do not fit the {len(GOOD_NM)} bands")
        if self.contrast is not None and self.contrast.shape[1:] != GOOD_NM.shape:
            raise ValueError(f"its contrast does not fit the {len(GOOD_NM)} bands")

    def __len__(self) -> int:
        return self.own_count + (0 if self.contrast is None else len(self.contrast) + self.polar)

    @property
    def own_count(self) -> int:
        """How many features are of the spectrum alone; those of the contrast follow them."""
        return len(self.offsets) + self.polar

    @property
    def bands_nm(self) -> Floats:
        return GOOD_NM[self.weights.any(axis=0)]

    def arrays(self) -> dict[str, Floats]:
        contrast = {} if self.contrast is None else {"contrast": self.contrast}
        return {"weights": self.weights, "offsets": self.offsets, **contrast}

    def __call__(self, spectra: Floats, surroundings: Floats | None = None) -> Floats:
        """Features (..., features, pixels) of float32 spectra (..., 60 bands, pixels).

        `surroundings` is (60 bands,), or (60 bands, pixels) if each has its own. Without it the contrast is all zeros.
        """
        values = normalise(spectra, self.normalisation, self.logarithm)
        features = np.empty((*spectra.shape[:-2], len(self), spectra.shape[-1]), np.float32)
        own = self.own_count
        self._map(self.weights, values, self.offsets[:, None], features[..., :own, :])
        if self.contrast is None or surroundings is None:
            features[..., own:, :] = 0
        else:
            around = normalise(surroundings.reshape(len(GOOD_NM), -1), self.normalisation, self.logarithm)
            self._map(self.contrast, values, -(self.contrast @ around), features[..., own:, :])
        return features

    def _map(self, weights: Floats, values: Floats, offsets: Floats, out: Floats) -> None:
        mapped = out[..., : len(weights), :]
        np.matmul(weights, values, out=mapped)
        mapped += offsets
        if self.polar:
            power = np.einsum("...fp,...fp->...p", mapped, mapped) / len(weights) + np.float32(1e-6)
            mapped *= 1 / np.sqrt(power)[..., None, :]
            np.log(power, out=out[..., -1, :])
            out[..., -1, :] /= 2
