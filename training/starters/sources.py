"""The starters' materials, from `spectra/train/` and `optical-constants/` and nothing else."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from training.augmentation.materials import Materials, read_absorption
from training.library import LIBRARY_NM, Library, read_libraries
from wrackline.classes import OTHER_PLASTIC, PE, PET, PP, PS, PVC

TRAINING_FILES = ("usgs.csv", "nist.csv", "soils.csv")
# Oil has the bands of PE, and a blend those of its two polymers: neither can be taught as something else.
LEFT_OUT = ("oil", "PE/PP-blend")
# The source names only the product, but each has the bands of the polymer that such products are made of.
NAMED_BY_BANDS = {"Tarp": PE, "Tyvek": PE, "Visqueen": PE, "Pipe_GDS344": PVC}
# Their C-H bands lie beside those of the polymers. Protein stands in for wool, silk and feathers.
HARD_NEGATIVES = "Protein|Cellulose|Lignin|Starch|Cotton|Paper|Terrycloth|Wood|Plywood|Cedar|dry|Dry|Dead|wrack|Lichen"
HARD_NEGATIVE_WEIGHT = 2.0
OPTICAL_CONSTANTS = {"PET": PET, "PS": PS, "PVC": PVC, "PC": OTHER_PLASTIC}
# An ester group draws C-H overtones to shorter waves: those of PMMA and PLA lie this far below these polymers'.
ESTER_SHIFTS_NM = ((PP, 22), (PP, 27), (PVC, 20), (PVC, 26), (PE, 38), (PE, 43))
# Rubber and acrylonitrile have C-H groups much like PVC's. High-impact PS holds a little of them, and ABS so much that
# its band near 1200 nm is as deep as the ring's at 1143 nm. The shares are of styrene's depth at 1668 nm.
VINYL_SHARES = {PS: (0.04, 0.08, 0.12), OTHER_PLASTIC: (0.22, 0.27, 0.33)}


def training_library(data: Path) -> Library:
    library = read_libraries([data / "spectra" / "train" / name for name in TRAINING_FILES])
    library = library[~np.isin(library.materials, LEFT_OUT)]
    labels = library.labels.copy()
    for product, code in NAMED_BY_BANDS.items():
        labels[_named(library, product)] = code
    return replace(library, labels=labels)


def starter_materials(library: Library, data: Path) -> Materials:
    materials = Materials.of(library)
    hard = Materials.of(library[_named(library, HARD_NEGATIVES)])
    materials += replace(hard, reflectance_weights=hard.reflectance_weights * HARD_NEGATIVE_WEIGHT)
    for name, code in OPTICAL_CONSTANTS.items():
        materials = materials.with_polymer(read_absorption(data / "optical-constants" / f"{name}.csv"), code, 1.5)
    esters = [np.interp(LIBRARY_NM + nm, LIBRARY_NM, materials.mean_absorbance(code)) for code, nm in ESTER_SHIFTS_NM]
    styrene, vinyl = materials.mean_absorbance(PS), materials.mean_absorbance(PVC)
    for code, shares in VINYL_SHARES.items():
        materials = materials.with_polymer(styrene + np.outer(shares, vinyl), code, 1.5)
    return materials.with_polymer(np.array(esters), OTHER_PLASTIC, 3)


def _named(library: Library, words: str) -> np.ndarray:
    return np.array([any(word in name for word in words.split("|")) for name in library.names])
