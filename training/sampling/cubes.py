"""A labelled cube or flight, sampled as Balsi, Moroni and Bouchelaghem (2025, section 2.3) did."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from training.labels.layers import read_layers
from training.sampling.reader import SpectraReader
from training.sampling.samples import UNNAMED, Samples, no_reflectance
from wrackline.arrays import Array, Codes
from wrackline.classes import BACKGROUND, LABEL_NAMES, NON_PLASTIC, WHITE
from wrackline.errors import UnsuitableInputError
from wrackline.formats.recordings import Recording
from wrackline.formats.reviews import Review
from wrackline.models import load_model
from wrackline.spectra.bands import covered_bands
from wrackline.spectra.quality import usable_pixels

PIXELS_PER_CLASS = 100
MULTIPLES = {NON_PLASTIC: 3, BACKGROUND: 3}  # these vary the most
STRETCHES = 3  # of each class, which stand in for sites when a search has only one
WHITE_PIXELS = 100


@dataclass(eq=False)
class LabelledCube:
    """It keeps its samples, but not its labels, so that memory does not grow with the cubes."""

    name: str
    recording: Recording
    reviews: Sequence[Review] = ()
    pixels_per_class: int = PIXELS_PER_CLASS
    site: str = field(init=False)  # as its labels state it, until `name_sites` has settled it
    counts: dict[int, int] = field(init=False)  # labelled pixels, by class

    def __post_init__(self) -> None:
        layers = read_layers(self.recording, self.reviews)
        labels = layers.merged()
        self.site = layers.site
        self.counts = {code: count for code in LABEL_NAMES if (count := int(np.count_nonzero(labels == code)))}
        if not self.counts:
            raise UnsuitableInputError(f"{self.recording.path} has no labelled pixel; run wrackline label on it.")
        self._places = {code: self._evenly_spaced(labels, code) for code in self.counts}
        self._unnamed = layers.unnamed[tuple(np.hstack(list(self._places.values())))]
        self._samples: dict[bool, tuple[Samples, Samples]] = {}

    def labels(self) -> Codes:
        return read_layers(self.recording, self.reviews).merged()

    def samples(self, white: bool = False) -> tuple[Samples, Samples]:
        """The training set, and the test set that lies halfway between its pixels. Dark pixels are dropped."""
        if white not in self._samples:
            self._samples[white] = self._read(SpectraReader(self.view(white), needs_white=white))
        return self._samples[white]

    def view(self, white: bool) -> Recording:
        """The recording, with a white reference if the model needs one."""
        return self._with_white if white else self.recording

    @property
    def has_white(self) -> bool:
        return self.recording.options.white is not None or WHITE in self.samples()[0].labels

    def _evenly_spaced(self, labels: Codes, code: int) -> Array:
        """Lines and samples (2, pixels): the even ones train and the odd ones test."""
        per_line = np.count_nonzero(labels == code, axis=1)
        ends = per_line.cumsum()
        count = min(2 * self.pixels_per_class * MULTIPLES.get(code, 1), ends[-1])
        ranks = ((np.arange(count) + 0.5) * ends[-1] / count).astype(int)
        lines = np.searchsorted(ends, ranks, side="right")
        samples = [
            np.flatnonzero(labels[line] == code)[rank - ends[line]] for line, rank in zip(lines, ranks, strict=True)
        ]
        return np.array([lines, samples])

    def _read(self, reader: SpectraReader) -> tuple[Samples, Samples]:
        lines, samples = np.hstack(list(self._places.values()))
        spectra, surroundings = reader.pixels_in_surroundings(lines, samples, load_model())
        counts = [places.shape[1] for places in self._places.values()]
        labels = np.repeat(np.array(list(self._places), np.uint8), counts)
        order = np.concatenate([np.arange(count) for count in counts])
        stretches = order * STRETCHES // np.repeat(counts, counts)
        wavelengths_nm = self.recording.profile.wavelengths_nm
        rows = Samples(
            spectra,
            labels,
            np.broadcast_to(covered_bands(wavelengths_nm[np.isfinite(wavelengths_nm)]), spectra.shape),
            np.full(len(labels), self.name),
            np.full(len(labels), self.site or self.name),
            np.array([f"{self.name} {code} {stretch}" for code, stretch in zip(labels, stretches, strict=True)]),
            np.where(self._unnamed, UNNAMED, [LABEL_NAMES[code] for code in labels.tolist()]),
            no_reflectance(len(labels)),
            surroundings,
        )
        usable = usable_pixels(spectra.T)
        return rows[usable & (order % 2 == 0)], rows[usable & (order % 2 == 1)]

    @cached_property
    def _with_white(self) -> Recording:
        recording, profile = copy.copy(self.recording), self.recording.profile
        if recording.options.white:  # but not a profile's own, which saw another day's light
            return recording
        lines, samples = self._places.get(WHITE, np.zeros((2, 0), int))[:, ::2][:, :WHITE_PIXELS]
        usable = usable_pixels(SpectraReader(recording).pixels(lines, samples).T)
        if not usable.any():
            raise UnsuitableInputError(
                f"{recording.path} has no usable pixels labelled white, which a white normalisation needs;"
                " label a white tile, give --white, or choose another --normalisation."
            )
        whites = [
            self._flat_fielded(line)[:, sample] for line, sample in zip(lines[usable], samples[usable], strict=True)
        ]
        # A median of shapes, as a hot pixel would spoil a mean, and one of counts would keep a single pixel's noise.
        levels = np.nanmean(whites, axis=1, keepdims=True)
        white = np.median(whites / levels, axis=0) * levels.mean()
        recording.profile = profile.replace(white=np.nan_to_num(white)[:, None])
        return recording

    def _flat_fielded(self, line: int) -> Array:
        """One frame in the camera's own bands, as a profile's white reference is."""
        profile, (stamp,) = self.recording.profile, self.recording.stamps(range(line, line + 1))
        dark = profile.dark_frame(stamp["exposure_us"], stamp["gain_db"], stamp["temperature_c"])
        signal: Array = self.recording.frames(range(line, line + 1))[0] - dark
        return signal if profile.flat is None else signal * profile.flat
