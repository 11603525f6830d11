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

# A spectrograph scatters a little of a bright item's light, bands and all, along the whole line. A pixel whose evidence
# times its brightness is under this share of the line's highest may show no more than that.
STRAY_LIGHT_SHARE = 0.03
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

    def classify(self, spectra: Floats, usable: Bools, sensitivity: float = DEFAULT_SENSITIVITY) -> Codes:
        """Classes (lines, samples) of float32 spectra (lines, 60 bands, samples); the strongest score names a pixel."""
        return self._classes(spectra, usable, sensitivity, STRAY_LIGHT_SHARE)

    def _classes(self, spectra: Floats, usable: Bools, sensitivity: float, stray_share: float) -> Codes:
        classes = np.where(usable, np.uint8(NO_PLASTIC), np.uint8(UNUSABLE))
        threshold = self.decision.pixel_threshold(sensitivity)
        step = max(1, TILE_PIXELS // spectra.shape[-1])
        with np.errstate(all="ignore"):
            for start in range(0, len(spectra), step):
                tile = slice(start, start + step)
                if usable[tile].any():
                    scores = self._pixel_scores(spectra[tile], usable[tile], threshold)
                    margins = np.where(usable[tile], scores.max(axis=1) - threshold, 0)
                    signal = np.fmax(margins * spectra[tile, LEVEL_BAND], 0)
                    plastic = (margins > 0) & (signal >= stray_share * signal.max(axis=1, keepdims=True))
                    if plastic.any():
                        classes[tile][plastic] = self._codes[scores.transpose(0, 2, 1)[plastic].argmax(axis=1)]
        return classes

    def judge(self, spectrum: Floats, pixels: int, sensitivity: float = DEFAULT_SENSITIVITY) -> Verdict:
        """Confirm and name an item from the mean spectrum (60 bands,) of its `pixels` pixels."""
        with np.errstate(all="ignore"):
            scores = self.item_scores(spectrum.astype(np.float32)[:, None])
        return self.decision.verdict(scores[:, 0].tolist(), self.codes, pixels, sensitivity)

    def item_scores(self, spectra: Floats) -> Floats:
        """Scores (polymers, items) of float32 mean spectra (60 bands, items)."""
        return (self.examiner or self.scorer)((self.network_features or self.features)(spectra))

    def predict(self, spectra: Floats, sensitivity: float = DEFAULT_SENSITIVITY) -> Codes:
        """The class of each row of spectra (rows, 60 bands), as single pixels that are all usable."""
        classes = np.empty(len(spectra), np.uint8)
        for start in range(0, len(spectra), TILE_PIXELS):
            line = np.ascontiguousarray(spectra[start : start + TILE_PIXELS].T, np.float32)[None]
            usable = np.ones_like(line[:, 0], bool)
            classes[start : start + TILE_PIXELS] = self._classes(line, usable, sensitivity, stray_share=0)[0]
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

    def _pixel_scores(self, spectra: Floats, usable: Bools, threshold: float) -> Floats:
        if self.screen is None:
            return self.scorer(self.features(spectra))
        suspect = (self.screen((self.network_features or self.features)(spectra)).max(axis=1) > threshold) & usable
        scores = np.full((len(spectra), len(self.codes), spectra.shape[2]), -np.inf, np.float32)
        for line in np.flatnonzero(suspect.any(axis=1)):
            scores[line][:, suspect[line]] = self.scorer(self.features(spectra[line][:, suspect[line]]))
        return scores
