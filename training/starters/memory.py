"""What the starters know, in a small file, so that a new model can keep it without the starters' source data."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

from training.augmentation.materials import Materials
from wrackline.arrays import Floats
from wrackline.formats.archives import read_archive, write_archive

MEMORY_PATH = Path(__file__).with_name("memory.npz")
MEMORY_VERSION = 1
GROUND_CLUSTERS = 160
CLUSTERS_PER_POLYMER = 8


def starter_memory() -> Materials:
    """Materials for `synthesise`, to which a user's own can be added."""
    _, arrays = read_archive(MEMORY_PATH, "memory", MEMORY_VERSION)
    arrays |= {name: array.astype(np.float32) for name, array in arrays.items() if array.dtype == np.float16}
    return Materials(**arrays)


def save_memory(materials: Materials, path: Path, seed: int = 0) -> None:
    """Keep only the centres of clusters of similar shapes, each with the weight of its members."""
    logarithm = np.log(materials.reflectance)
    grounds, ground_weights = _clusters(logarithm, materials.reflectance_weights, GROUND_CLUSTERS, seed)
    memory = Materials(
        materials.absorbance[:0], materials.polymers[:0], materials.polymer_weights[:0], np.exp(grounds), ground_weights
    )
    for code in np.unique(materials.polymers):
        rows = materials.polymers == code
        absorbance, weights = materials.absorbance[rows], materials.polymer_weights[rows]
        for centre, weight in zip(*_clusters(absorbance, weights, CLUSTERS_PER_POLYMER, seed), strict=True):
            memory = memory.with_polymer(centre, code, weight)
    arrays = {name: array.astype(np.float16) if array.ndim == 2 else array for name, array in asdict(memory).items()}
    write_archive(path, "memory", MEMORY_VERSION, {}, arrays)


def _clusters(values: Floats, weights: Floats, count: int, seed: int) -> tuple[Floats, Floats]:
    # Slopes are compared, because narrow bands matter more than tilt, which augmentation varies anyway.
    slopes = np.diff(values[:, ::4], axis=1)
    cluster = KMeans(min(count, len(values)), random_state=seed).fit_predict(slopes, sample_weight=weights)
    members = (cluster == np.unique(cluster)[:, None]) * weights
    return members @ values / members.sum(axis=1, keepdims=True), members.sum(axis=1)
