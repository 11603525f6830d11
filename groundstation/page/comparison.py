"""Makes an item's spectrum comparable with its polymer's typical one, which was measured without sun or air."""

from functools import cache

import numpy as np

from wrackline.arrays import Floats
from wrackline.models import load_model
from wrackline.spectra.bands import GOOD_NM, LEVEL_BAND
from wrackline.spectra.sunlight import sunlight_at

THICKNESSES = np.geomspace(0.5, 3, 9)  # relative to the typical item's
DARKEST = 0.01  # of the level at 1030 nm; keeps the logarithm finite

_SMOOTH = np.polynomial.polynomial.polyvander((GOOD_NM - GOOD_NM.mean()) / np.ptp(GOOD_NM), 2)
_KEEP_SHARP = np.eye(len(GOOD_NM)) - _SMOOTH @ np.linalg.pinv(_SMOOTH)


def compared_spectra(spectrum: Floats, polymer: str) -> dict[str, list[float]]:
    """`item` with the best-fitting sunlight and smooth tint divided out, and `typical` at the best-fitting thickness.

    Neither step can put a polymer's bands into an item that lacks them.
    """
    typical, lights = _references()
    reference = typical.get(polymer, np.zeros(len(GOOD_NM)))
    if spectrum.shape != GOOD_NM.shape or not np.isfinite(spectrum).all():
        return {"item": [], "typical": _plain(reference)}
    references = THICKNESSES[:, None] * reference
    misfits = (np.log(spectrum.clip(min=DARKEST)) - lights[:, None] - references) @ _KEEP_SHARP
    light, thickness = np.unravel_index(np.abs(misfits).sum(axis=2).argmin(), misfits.shape[:2])
    return {"item": _plain(references[thickness] + misfits[light, thickness]), "typical": _plain(references[thickness])}


@cache
def _references() -> tuple[dict[str, Floats], Floats]:
    """Logarithms. The last light is none, for data that is reflectance already."""
    typical = {name: np.log(spectrum) for name, spectrum in load_model().typical_spectra.items()}
    return typical, np.vstack([np.log(sunlight_at(GOOD_NM)), np.zeros(len(GOOD_NM))])


def _plain(logarithms: Floats) -> list[float]:
    return list(np.exp(logarithms.astype(float) - logarithms[LEVEL_BAND]).round(3).tolist())
