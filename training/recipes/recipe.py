"""What to train, and the three training cases of Balsi, Moroni and Bouchelaghem (2025, section 2.3)."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from wrackline.arrays import Array, Codes
from wrackline.classes import OTHER_PLASTIC, POLYMER_NAMES, is_plastic
from wrackline.models.features import WHITE_NORMALISATIONS, Normalisation

Case = Literal["all", "polymer", "only"]
PAPER_BANDS = 30  # where the paper's kappa stops rising


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str = "svm"  # a key of `training.recipes.kinds.KINDS`
    case: Case = "polymer"
    polymer: int | None = None  # fit this polymer's classifier alone
    normalisation: Normalisation = "level"
    bands: int | None = Field(default=None, ge=1)  # how many mRMR chooses; None for the kind's own default
    wavelengths_nm: tuple[float, ...] | None = None  # the standard bands that it may choose from; None for all
    augment: bool = True
    starter: bool = True  # add the starters' knowledge, which comes as augmented spectra
    seed: int = Field(default=0, ge=0)

    @property
    def needs_white(self) -> bool:
        return self.normalisation in WHITE_NORMALISATIONS

    @property
    def title(self) -> str:
        origin = "" if self.starter else " without starter" if self.augment else " plain"
        return f"{self.kind.upper()}{origin}"

    def codes(self, labels: Codes) -> tuple[int, ...]:
        """The polymer that each classifier names."""
        if self.case == "all":
            return (OTHER_PLASTIC,)
        return tuple(code for code in POLYMER_NAMES if code in labels and self.polymer in (None, code))

    def sides(self, labels: Codes, codes: tuple[int, ...]) -> Array:
        """(rows, classifiers): 1 for the positive class, -1 for the negative, and 0 for "don't care"."""
        plastic, labels = is_plastic(labels)[:, None], labels[:, None]
        if self.case == "all":
            return np.where(plastic, 1, -1).astype(np.int8)
        against = ~plastic | ((self.case == "only") & (labels != OTHER_PLASTIC))
        return np.where(labels == codes, 1, np.where(against, -1, 0)).astype(np.int8)


PAPER_LDA = Recipe(kind="lda", case="all", augment=False, starter=False)
