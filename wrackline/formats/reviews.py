"""`reviews.json`: what people decided about alerts, tied to lines and samples so that it can become labels."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, NonNegativeInt, ValidationError

from wrackline.classes import POLYMER_CODES
from wrackline.errors import FormatError, first_problem
from wrackline.formats.archives import check_version
from wrackline.formats.outputs import write_atomically
from wrackline.formats.user_files.text import read_text

REVIEWS_VERSION = 1


def _known_polymer(name: str) -> str:
    if name not in POLYMER_CODES:
        raise ValueError(f"a polymer is one of {', '.join(POLYMER_CODES)}")
    return name


Polymer = Annotated[str, AfterValidator(_known_polymer)]
Reason = Literal["not plastic", "not litter", "duplicate"]


class Review(BaseModel):
    model_config = ConfigDict(frozen=True)

    flight: str  # the manifest's id
    line: NonNegativeInt
    sample: NonNegativeInt
    box: tuple[int, int, int, int]  # first line, first sample, last line, last sample
    verdict: Literal["confirmed", "rejected"]
    reason: Reason | None = None
    polymer: Polymer | None = None  # only if a person chose it; confirming an alert does not check its polymer
    detected_polymer: Polymer
    note: str = ""

    @property
    def is_plastic(self) -> bool:
        """A deck chair, or a second sighting of a bottle, is rejected and still plastic."""
        return self.reason != "not plastic"


class _Header(BaseModel):
    format: Literal["wrackline reviews"]
    version: int


class _ReviewsFile(_Header):
    reviews: list[Review]


def cube_id(source: Path, lines: int, samples: int) -> str:
    """A plain cube's stand-in for a flight's id. `source` is the resolved path that `detect` was given."""
    return hashlib.sha256(f"{source} {lines} {samples}".encode()).hexdigest()[:16]


def write_reviews(path: Path, reviews: Iterable[Review]) -> None:
    content = _ReviewsFile(format="wrackline reviews", version=REVIEWS_VERSION, reviews=list(reviews))
    write_atomically(path, content.model_dump_json(indent=1))


def read_reviews(path: Path) -> list[Review]:
    text = read_text(path)
    try:
        check_version(path, _Header.model_validate_json(text).version, REVIEWS_VERSION)
        return _ReviewsFile.model_validate_json(text).reviews
    except ValidationError as error:
        raise FormatError(f"{path} is damaged or is not a reviews file ({first_problem(error)}).") from error
