"""What the pipeline asks of a model."""

from typing import NamedTuple, Protocol

from wrackline.arrays import Bools, Codes, Floats

DEFAULT_SENSITIVITY = 0.5


class Verdict(NamedTuple):
    code: int  # a polymer's code, or NO_PLASTIC to reject the item
    confidence: float  # the chance that the item is plastic and of this polymer


class Classifier(Protocol):
    """Spectra are on the 60 good bands, dark-free, in any unit: a model does its own normalising.

    `surroundings` (bands,) is the mean spectrum of the bare ground nearby, if any has been seen.
    """

    @property
    def name(self) -> str: ...

    @property
    def needs_white(self) -> bool:
        """Whether spectra must first be divided by a white reference."""

    def bare(self, spectra: Floats, usable: Bools, surroundings: Floats | None) -> Bools:
        """Which pixels (lines, samples) hold no plastic, and so may join the surroundings."""

    def classify(self, spectra: Floats, usable: Bools, sensitivity: float, surroundings: Floats | None) -> Codes:
        """Classes (lines, samples) of float32 spectra (lines, bands, samples), with UNUSABLE where not `usable`.

        A line's result must not depend, even in rounding, on the other lines of the block.
        """

    def judge(self, spectrum: Floats, pixels: int, sensitivity: float, surroundings: Floats | None) -> Verdict:
        """Confirm and name an item from the mean spectrum (bands,) of its `pixels` pixels."""
