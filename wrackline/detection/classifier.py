"""What the pipeline asks of a model."""

from typing import NamedTuple, Protocol

from wrackline.arrays import Bools, Codes, Floats

DEFAULT_SENSITIVITY = 0.5


class Verdict(NamedTuple):
    code: int  # a polymer's code, or NO_PLASTIC to reject the item
    confidence: float  # the chance that the item is plastic and of this polymer


class Classifier(Protocol):
    """Spectra are on the 60 good bands, dark-free, in any unit: a model does its own normalising."""

    @property
    def name(self) -> str: ...

    @property
    def needs_white(self) -> bool:
        """Whether spectra must first be divided by a white reference."""

    def classify(self, spectra: Floats, usable: Bools, sensitivity: float = DEFAULT_SENSITIVITY) -> Codes:
        """Classes (lines, samples) of float32 spectra (lines, bands, samples), with UNUSABLE where not `usable`.

        A line's result must not depend, even in rounding, on the other lines of the block.
        """

    def judge(self, spectrum: Floats, pixels: int, sensitivity: float = DEFAULT_SENSITIVITY) -> Verdict:
        """Confirm and name an item from the mean spectrum (bands,) of its `pixels` pixels."""
