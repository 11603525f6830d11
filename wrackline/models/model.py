"""A model: preprocessing, a scorer and a decision rule, with where they came from."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wrackline.arrays import Array, Bools, Codes, Floats
from wrackline.classes import NO_PLASTIC, POLYMER_NAMES, UNUSABLE
from wrackline.detection.classifier import DEFAULT_SENSITIVITY, Verdict
from wrackline.models.decisions import Decision
from wrackline.models.features import WHITE_NORMALISATIONS, Features
from wrackline.models.scorers import Network, Scorer
from wrackline.spectra.bands import LEVEL_BAND

# A spectrograph scatters a little of a bright item's light, bands and all, along the whole line. A pixel may show no
# more than that if it is far darker than the line's brightest plastic, and its evidence times its brightness is a
# small share of the line's highest.
STRAY_LIGHT_DARKNESS, STRAY_LIGHT_SHARE = 1 / 3, 0.03
SURE_LOG_ODDS = 3.0  # film that shows only against its surroundings, but this plainly, is kept out of them
TILE_PIXELS = 1024  # lines are classified in batches whose layers stay in a core's own cache
DIGEST_CHARACTERS = 12


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    features: Features
    scorer: Scorer
    codes: tuple[int, ...]  # the polymer of each of the scorer's rows
    decision: Decision = field(default_factory=Decision)
    examiner: Network | None = None  # scores items in place of the scorer; items are few, so it may be larger
    typical_spectra: dict[str, Floats] = field(default_factory=dict)  # by polymer name: (60 bands,), 1 at 1030 nm
    provenance: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    screen: Network | None = None  # a cheap first stage: a pixel that it does not pass is spared the scorer
    network_features: Features | None = None  # those of the screen and the examiner, if not the scorer's own

    @property
    def needs_white(self) -> bool:
        return self.features.normalisation in WHITE_NORMALISATIONS

    @property
    def item_features(self) -> Features:
        return self.network_features or self.features

    def classify(
        self,
        spectra: Floats,
        usable: Bools,
        sensitivity: float = DEFAULT_SENSITIVITY,
        surroundings: Floats | None = None,
    ) -> Codes:
        """Classes (lines, samples) of float32 spectra (lines, 60 bands, samples); the strongest score names a pixel."""
        threshold = self.decision.pixel_threshold(sensitivity)
        return self._classes(spectra, usable, threshold, surroundings, has_stray_light=True)

    def bare(self, spectra: Floats, usable: Bools, surroundings: Floats | None) -> Bools:
        """The pixels (lines, samples) that may count as surroundings; none, if the model has no use for those.

        Each is judged alone. Otherwise a ground that once stood out from the surroundings could never join them.
        """
        if self.item_features.contrast is None:
            return np.zeros_like(usable)
        threshold = self.decision.item_threshold
        bare = self._classes(spectra, usable, threshold, None, has_stray_light=False) == NO_PLASTIC
        if surroundings is not None:
            threshold += SURE_LOG_ODDS / self.decision.gain
            bare &= self._classes(spectra, bare, threshold, surroundings, has_stray_light=False) == NO_PLASTIC
        return np.asarray(bare)

    def _classes(
        self, spectra: Floats, usable: Bools, threshold: float, surroundings: Floats | None, has_stray_light: bool
    ) -> Codes:
        classes = np.where(usable, np.uint8(NO_PLASTIC), np.uint8(UNUSABLE))
        step = max(1, TILE_PIXELS // spectra.shape[-1])
        with np.errstate(all="ignore"):
            for start in range(0, len(spectra), step):
                tile = slice(start, start + step)
                if usable[tile].any():
                    scores = self._pixel_scores(spectra[tile], usable[tile], surroundings, threshold)
                    margins = np.where(usable[tile], scores.max(axis=1) - threshold, 0)
                    plastic = margins > 0
                    if has_stray_light and plastic.any():
                        plastic &= ~_may_be_stray(margins, spectra[tile, LEVEL_BAND])
                    if plastic.any():
                        classes[tile][plastic] = self._codes[scores.transpose(0, 2, 1)[plastic].argmax(axis=1)]
        return classes

    def judge(
        self,
        spectrum: Floats,
        pixels: int,
        sensitivity: float = DEFAULT_SENSITIVITY,
        surroundings: Floats | None = None,
    ) -> Verdict:
        """Confirm and name an item from the mean spectrum (60 bands,) of its `pixels` pixels."""
        with np.errstate(all="ignore"):
            scores = self.item_scores(spectrum.astype(np.float32)[:, None], surroundings)
        return self.decision.verdict(scores[:, 0].tolist(), self.codes, pixels, sensitivity)

    def item_scores(self, spectra: Floats, surroundings: Floats | None = None) -> Floats:
        """Scores (polymers, items) of float32 mean spectra (60 bands, items)."""
        return (self.examiner or self.scorer)(self.item_features(spectra, surroundings))

    def predict(self, spectra: Floats, sensitivity: float = DEFAULT_SENSITIVITY) -> Codes:
        """The class of each row of spectra (rows, 60 bands), as single pixels that are all usable."""
        classes, threshold = np.empty(len(spectra), np.uint8), self.decision.pixel_threshold(sensitivity)
        for start in range(0, len(spectra), TILE_PIXELS):
            line = np.ascontiguousarray(spectra[start : start + TILE_PIXELS].T, np.float32)[None]
            usable = np.ones_like(line[:, 0], bool)
            [classes[start : start + TILE_PIXELS]] = self._classes(line, usable, threshold, None, has_stray_light=False)
        return classes

    def describe(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "digest": self.digest,
            "kind": self.scorer.kind,
            "polymers": [POLYMER_NAMES[code] for code in self.codes],
            "normalisation": self.features.normalisation,
            "bands_nm": self.features.bands_nm.tolist(),
            **self.scorer.describe(),
            "provenance": self.provenance,
            "scores": self.scores,
        }

    @cached_property
    def digest(self) -> str:
        """Names what the model computes: its name, provenance and scores do not count."""
        digest = hashlib.sha256(json.dumps(self.settings(), sort_keys=True).encode())
        for name, array in sorted(self.arrays().items()):
            digest.update(name.encode() + array.tobytes())
        return digest.hexdigest()[:DIGEST_CHARACTERS]

    def settings(self) -> dict[str, Any]:
        return {
            "kind": self.scorer.kind,
            "polymers": [POLYMER_NAMES[code] for code in self.codes],
            "normalisation": self.features.normalisation,
            "logarithm": self.features.logarithm,
            "polar": self.features.polar,
            "decision": self.decision.model_dump(),
        }

    def arrays(self) -> dict[str, Array]:
        parts = {
            "features": self.features.arrays(),
            "network_features": self.network_features.arrays() if self.network_features else {},
            "scorer": self.scorer.arrays(),
            "screen": self.screen.arrays() if self.screen else {},
            "examiner": self.examiner.arrays() if self.examiner else {},
        }
        return {f"{part}.{name}": array for part, arrays in parts.items() for name, array in arrays.items()}

    @cached_property
    def _codes(self) -> Codes:
        return np.array(self.codes, np.uint8)

    def _pixel_scores(self, spectra: Floats, usable: Bools, surroundings: Floats | None, threshold: float) -> Floats:
        if self.screen is None:
            return self.scorer(self.features(spectra, surroundings))
        screened = self.screen(self.item_features(spectra, surroundings))
        suspect = (screened.max(axis=1) > threshold) & usable
        scores = np.full((len(spectra), len(self.codes), spectra.shape[2]), -np.inf, np.float32)
        for line in np.flatnonzero(suspect.any(axis=1)):
            scores[line][:, suspect[line]] = self.scorer(self.features(spectra[line][:, suspect[line]], surroundings))
        return scores


def _may_be_stray(margins: Floats, levels: Floats) -> Bools:
    """For lines of pixels (lines, samples), from how far each passes the threshold and how bright it is."""
    levels = np.where(margins > 0, levels, 0)
    signal = np.fmax(margins * levels, 0)
    is_dark = levels < STRAY_LIGHT_DARKNESS * levels.max(axis=1, keepdims=True)
    return np.asarray(is_dark & (signal < STRAY_LIGHT_SHARE * signal.max(axis=1, keepdims=True)))
