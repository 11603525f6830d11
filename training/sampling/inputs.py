"""What `train`, `evaluate` and `bands` are given: cubes, flights, spectral libraries and reviews."""

import glob
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from training.labels.images import label_file
from training.labels.layers import has_labels
from training.labels.reviews import reviews_of
from training.library import read_library
from training.sampling.cubes import PIXELS_PER_CLASS, LabelledCube
from training.sampling.samples import Samples
from training.sampling.sites import name_sites
from wrackline.classes import LABEL_NAMES
from wrackline.errors import UnsuitableInputError
from wrackline.formats.flights.layout import MANIFEST
from wrackline.formats.recordings import ReadOptions, Recording
from wrackline.formats.reviews import Review, read_reviews

LIBRARY_SUFFIXES = (".csv", ".tsv", ".txt")
CUBE_SUFFIXES = (".hdr", ".tif", ".tiff")
READING_THREADS = 2  # one can work while the other waits for the disk


@dataclass(frozen=True, eq=False)
class Inputs:
    cubes: list[LabelledCube]
    libraries: list[Samples]

    def samples(self, white: bool = False) -> Samples:
        """Every cube's training set, and all rows of the libraries."""
        with threadpool_limits(1, "blas"):
            sets = Parallel(READING_THREADS, backend="threading")(delayed(cube.samples)(white) for cube in self.cubes)
        samples = Samples.joined([training for training, _ in sets] + self.libraries)
        if not len(samples):
            raise UnsuitableInputError(f"{self}: every labelled pixel is blank, saturated or too dark.")
        return samples

    @property
    def notes(self) -> list[str]:
        return [note for cube in self.cubes for note in cube.recording.notes]

    def require_two_classes(self) -> None:
        """One class is a slip in labelling. But reviews may well hold nothing but false alarms."""
        if len(classes := np.unique(self.samples().labels)) < 2 and not any(cube.reviews for cube in self.cubes):
            raise UnsuitableInputError(
                f"{self}: only one class ({LABEL_NAMES[classes[0]]}) has usable labels; label both plastics and"
                " what lies around them."
            )

    def __str__(self) -> str:
        return ", ".join([str(cube.recording.path) for cube in self.cubes] + [one.sources[0] for one in self.libraries])


def read_inputs(
    paths: Sequence[Path], options: ReadOptions | None = None, pixels_per_class: int = PIXELS_PER_CLASS
) -> Inputs:
    """A `.json` file holds reviews. A folder that is not a flight stands for the labelled inputs in it."""
    paths = [each for path in paths for each in _or_its_libraries(path)]
    paths = list({path.resolve(): path for path in paths if ".labels." not in path.name}.values())
    review_files = [path for path in paths if path.suffix.lower() == ".json" and path.name != MANIFEST]
    library_files = [path for path in paths if path.suffix.lower() in LIBRARY_SUFFIXES]
    reviews = {path: read_reviews(path) for path in review_files}
    all_reviews = [review for some in reviews.values() for review in some]
    found = (
        one
        for path in paths
        if path not in review_files + library_files
        for one in _recordings(path, options, all_reviews)
    )
    recordings = list({recording.cube.path.resolve(): recording for recording in found}.values())
    if not recordings and not library_files:
        raise UnsuitableInputError("Give at least one labelled cube, flight or spectral library.")
    for path, some in reviews.items():
        if not any(reviews_of(recording, some) for recording in recordings):
            raise UnsuitableInputError(f"{path} holds no review of the flights or cubes given.")
    for recording in recordings:
        if not has_labels(recording) and not reviews_of(recording, all_reviews):
            raise UnsuitableInputError(
                f"{recording.path} has no labels ({label_file(recording).name}); run wrackline label on it."
            )
    names = _names([one.flight.folder if one.flight else one.cube.path.with_suffix("") for one in recordings])
    cubes = [
        LabelledCube(name, recording, reviews_of(recording, all_reviews), pixels_per_class)
        for name, recording in zip(names, recordings, strict=True)
    ]
    name_sites(cubes)
    named_files = zip(library_files, _names(library_files), strict=True)
    return Inputs(cubes, [Samples.of_library(read_library(path), name) for path, name in named_files])


def _or_its_libraries(path: Path) -> list[Path]:
    """Beside cubes or flights, a CSV file is more likely their navigation."""
    if not _is_collection(path) or _cubes_and_flights(path):
        return [path]
    return sorted(each for each in path.iterdir() if each.suffix.lower() == ".csv") or [path]


def _recordings(path: Path, options: ReadOptions | None, reviews: Sequence[Review]) -> list[Recording]:
    if not _is_collection(path):
        return [Recording(path, options)]
    likely = (
        Recording(each, options)
        for each in _cubes_and_flights(path)
        if each.is_dir() or any(path.glob(f"{glob.escape(Path(each.stem).stem)}*.labels.*"))
    )
    if not (recordings := [one for one in likely if has_labels(one) or reviews_of(one, reviews)]):
        raise UnsuitableInputError(f"{path} is not a flight folder, and holds no labelled cube or flight.")
    return recordings


def _is_collection(path: Path) -> bool:
    return path.is_dir() and not (path / MANIFEST).exists()


def _cubes_and_flights(folder: Path) -> list[Path]:
    inside = sorted(folder.iterdir())
    return [each for each in inside if each.suffix.lower() in CUBE_SUFFIXES or (each / MANIFEST).exists()]


def _names(paths: Sequence[Path]) -> list[str]:
    """The last part of each path, with as many folders before it as tell it from the others."""
    parts, depths = [path.resolve().parts for path in paths], [1] * len(paths)
    for _ in range(max(map(len, parts), default=0)):
        counts = Counter(some[-depth:] for some, depth in zip(parts, depths, strict=True))
        depths = [depth + (counts[some[-depth:]] > 1) for some, depth in zip(parts, depths, strict=True)]
    return ["/".join(some[-depth:]) for some, depth in zip(parts, depths, strict=True)]
