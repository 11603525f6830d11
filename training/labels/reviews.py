"""The operator's reviews of alerts as labels."""

from collections.abc import Sequence

import numpy as np

from training.sampling.reader import SpectraReader
from wrackline.arrays import Bools, Codes
from wrackline.classes import NON_PLASTIC, OTHER_PLASTIC, POLYMER_CODES, is_plastic
from wrackline.detection.classifier import DEFAULT_SENSITIVITY
from wrackline.detection.surroundings import Surroundings
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import Review, cube_id
from wrackline.models import Model
from wrackline.results.search import model_for
from wrackline.spectra.quality import usable_pixels

_UNNAMED = 255


def _label(review: Review) -> int | None:
    """A rejection that gives no reason says nothing of the material."""
    if not review.is_plastic:
        return NON_PLASTIC
    if review.verdict == "rejected" and review.reason is None:
        return None
    return POLYMER_CODES[review.polymer] if review.polymer else _UNNAMED


def reviews_of(recording: Recording, reviews: Sequence[Review]) -> list[Review]:
    if recording.flight:
        ids = {recording.flight.manifest.id}
    else:  # a cube is known by the path that `detect` was given
        paths = (recording.cube.path, getattr(recording.cube, "data_path", recording.path))
        ids = {cube_id(path.resolve(), recording.lines, recording.samples) for path in paths}
    return [review for review in reviews if review.flight in ids]


def review_labels(recording: Recording, reviews: Sequence[Review]) -> tuple[Codes, Bools]:
    """The labels, and where they are plastic of a polymer that nobody checked.

    An alert's box holds ground too, so only the pixels in it that the model which flew marks are labelled.
    """
    labels = np.zeros((recording.lines, recording.samples), np.uint8)
    model = model_for(recording)
    reader = SpectraReader(recording, needs_white=model.needs_white)
    sensitivity = recording.flight.manifest.sensitivity if recording.flight else DEFAULT_SENSITIVITY
    # The box of a large item can hold a small one, which must be painted after it.
    for review in sorted(reviews, key=lambda one: (one.box[0] - one.box[2] - 1) * (one.box[3] - one.box[1] + 1)):
        if (label := _label(review)) is None:
            continue
        first_line, first_sample, last_line, last_sample = review.box
        if recording.flight and first_line > (last_line := min(last_line, recording.lines - 1)):
            continue  # the radio told of lines that a power cut or a full disk kept from the flight
        if not (0 <= first_line <= last_line < recording.lines and 0 <= first_sample <= last_sample < labels.shape[1]):
            raise UnsuitableInputError(f"{recording.path}: a review at line {review.line} lies outside it.")
        box = np.s_[first_line : last_line + 1, first_sample : last_sample + 1]
        marked = _marked(reader, model, sensitivity, range(first_line, last_line + 1))[:, box[1]]
        if marked.any():
            labels[box][marked] = label
        else:  # the alert came from another model, and only its middle is sure
            labels[review.line : review.line + 1, review.sample : review.sample + 1] = label
    return np.where(labels == _UNNAMED, np.uint8(OTHER_PLASTIC), labels), labels == _UNNAMED


def _marked(reader: SpectraReader, model: Model, sensitivity: float, lines: range) -> Bools:
    surroundings, classes = Surroundings(model), []
    for _, spectra in reader.blocks(lines):
        surroundings.add(spectra[0])
        classes.append(model.classify(spectra, usable_pixels(spectra), sensitivity, surroundings.spectrum))
    return is_plastic(np.concatenate(classes))
