"""All the labels of one cube or flight."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.labels.images import label_file, read_label_image
from training.labels.reviews import review_labels, reviews_of
from wrackline.arrays import Bools, Codes
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import Review

POLYGON_SUFFIXES = (".geojson", ".gpkg")


@dataclass(frozen=True, eq=False)
class Layers:
    drawn: Codes  # the label image, which the page edits
    beneath: Codes  # from polygons and reviews, which stay in their own files
    unnamed: Bools  # other plastic only because a review left its polymer open
    site: str

    def merged(self) -> Codes:
        return over(self.drawn, self.beneath)


def read_layers(recording: Recording, reviews: Sequence[Review] = ()) -> Layers:
    drawn, site = np.zeros((recording.lines, recording.samples), np.uint8), ""
    beneath = np.zeros_like(drawn)
    if (path := label_file(recording)).exists():
        drawn, site = read_label_image(path, recording)
    for suffix in POLYGON_SUFFIXES:
        if (path := label_file(recording, suffix)).exists():
            from training.labels.polygons import read_polygons  # GDAL is slow to import

            beneath = over(read_polygons(path, recording), beneath)
    unnamed = np.zeros(drawn.shape, bool)
    if reviews := reviews_of(recording, reviews):
        reviewed, unnamed = review_labels(recording, reviews)
        unnamed &= over(drawn, beneath) == 0
        beneath = over(beneath, reviewed)
    return Layers(drawn, beneath, unnamed, site)


def has_labels(recording: Recording) -> bool:
    return any(label_file(recording, suffix).exists() for suffix in (".png", *POLYGON_SUFFIXES))


def over(upper: Codes, lower: Codes) -> Codes:
    return np.where(upper != 0, upper, lower)
