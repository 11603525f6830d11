"""What each fold holds out: a site's cubes, or a share of the libraries' objects."""

from dataclasses import dataclass

import numpy as np

from training.sampling.cubes import LabelledCube
from training.sampling.folds import deal
from training.sampling.inputs import Inputs
from training.sampling.samples import Samples
from wrackline.arrays import Bools
from wrackline.errors import UnsuitableInputError

LIBRARY_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    name: str
    cubes: list[LabelledCube]  # none for a fold of library objects
    objects: frozenset[str] = frozenset()

    def held_out(self, samples: Samples) -> Bools:
        of_cubes = samples.is_pixel & np.isin(samples.sources, [cube.name for cube in self.cubes])
        return np.asarray(of_cubes | (~samples.is_pixel & np.isin(samples.groups, list(self.objects))))


def split(inputs: Inputs, seed: int = 0) -> list[Fold]:
    """With one site only, its cubes are held out one by one, as nothing would be left otherwise."""
    sites = dict.fromkeys(cube.site for cube in inputs.cubes)
    if len(sites) > 1:
        folds = [Fold(site, [cube for cube in inputs.cubes if cube.site == site]) for site in sites]
    else:
        folds = [Fold(cube.name, [cube]) for cube in inputs.cubes]
    if inputs.libraries:
        rows = Samples.joined(inputs.libraries)
        numbers = deal(rows.groups, rows.labels, LIBRARY_FOLDS, seed)
        folds += [
            Fold(f"library fold {number + 1}", [], frozenset(rows.groups[numbers == number].tolist()))
            for number in np.unique(numbers)
        ]
    return folds


def require_two(folds: list[Fold], inputs: Inputs) -> None:
    if len(folds) < 2:
        single = "a single cube" if inputs.cubes else "a single object"
        raise UnsuitableInputError(
            f"{inputs} is {single}, and to leave one out takes at least two; add another, or score a given --model."
        )
