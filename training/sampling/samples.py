"""Labelled spectra, one a row, wherever they came from."""

import hashlib
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from training.columns import Columns
from training.library import LIBRARY_NM, Library
from wrackline.arrays import Array, Bools, Codes, Floats

UNNAMED = "unnamed plastic"  # the material of an alert that was confirmed without a look at its polymer


@dataclass(frozen=True, eq=False)
class Samples(Columns):
    spectra: Floats  # (rows, 60 bands), in the source's own unit
    labels: Codes
    measured: Bools  # (rows, 60 bands): those that the row's source really has
    sources: Array  # the name of the cube or library
    groups: Array  # a cube's site or a library's object: rows of one group stay on one side of any split
    objects: Array  # a library's object, or a stretch of a cube's pixels of one class
    materials: Array  # a library's finer label; for a pixel, its class
    reflectance: Floats  # (rows, LIBRARY_NM) for a library; NaN for pixels, which hold their light and camera
    surroundings: Floats  # (rows, 60 bands), as the pipeline gives them; NaN for a row that has none

    @classmethod
    def of_library(cls, library: Library, source: str) -> "Samples":
        # A source lacks a band when most of its rows do; a few rows' gaps are bridged.
        measured = np.broadcast_to(library.measured.mean(axis=0) > 0.5, library.measured.shape)
        sources, groups = np.full(len(library), source), np.char.add("object ", _distinct_objects(library))
        columns = (library.labels, measured, sources, groups, library.objects, library.materials, library.reflectance)
        return cls(library.on_bands(), *columns, np.full(measured.shape, np.nan, np.float32))

    @property
    def is_pixel(self) -> Bools:
        return np.asarray(np.isnan(self.reflectance[:, 0]))

    def library(self) -> Library:
        """The rows that came from libraries."""
        rows = self[~self.is_pixel]
        return Library(rows.reflectance, rows.measured, rows.labels, rows.objects, rows.materials, rows.objects)

    def digest(self) -> str:
        """Names the spectra and their labels."""
        return hashlib.sha256(self.spectra.tobytes() + self.labels.tobytes()).hexdigest()[:16]


def no_reflectance(rows: int) -> Floats:
    return np.full((rows, len(LIBRARY_NM)), np.nan, np.float32)


def _distinct_objects(library: Library) -> Array:
    """Objects that share an identical spectrum are one object under two names."""
    names, objects = np.unique(library.objects, return_inverse=True)
    _, first_rows, spectra = np.unique(library.reflectance, axis=0, return_index=True, return_inverse=True)
    links = coo_array((np.ones(len(objects)), (objects, objects[first_rows[spectra]])), shape=(len(names),) * 2)
    _, components = connected_components(links, directed=False)
    return np.asarray(names[np.unique(components, return_index=True)[1]][components[objects]])
