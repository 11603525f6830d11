"""`bands`: choose bands, an interval or filters, and score the choice on spectra that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from pydantic import BaseModel, computed_field

from training.bands.candidates import Method, candidate_sets
from training.bands.filters import Filter, read_filters, responses, standard_bands, virtual_filters
from training.bands.intervals import candidate_intervals
from training.bands.trials import Trials
from training.recipes.recipe import PAPER_BANDS
from training.sampling.samples import Samples
from wrackline.arrays import Bools, Floats
from wrackline.errors import UnsuitableInputError

SELECTION_VERSION = 1
FILTER_COUNTS = range(2, 13)
BAND_COUNTS = (2, 3, 4, 6, 9, 12, 16, 20, 25, 30, 40, 60)
GOOD_ENOUGH = 0.01  # with no goal given: the fewest filters that come this close to the best score


@dataclass(frozen=True, kw_only=True)
class Request:
    method: Method = "mrmr"
    count: int | None = None  # the best score with this many
    score: float | None = None  # or the fewest that reach this
    catalogue: Path | None = None  # the filters on offer; otherwise virtual ones
    virtual_filters: int = 40
    fwhm_nm: float = 50.0
    min_snr: float | None = None  # for cfbs and hfbs; None tries each of SNR_THRESHOLDS
    seed: int = 0

    @property
    def of_bands(self) -> bool:
        """Whether it chooses among our camera's bands, and not filters for another."""
        return self.method in ("mrmr", "intervals")


class Choice(BaseModel):
    centres_nm: list[float]
    score: float  # cross-validated share of spectra named rightly


class Selection(BaseModel):
    version: int = SELECTION_VERSION
    method: Method
    filters: list[Filter]  # by wavelength; for mrmr, by rank
    score: float
    unseen_score: float
    unseen_objects: int
    wrong_objects: int
    tried: list[Choice]  # by number of filters; for intervals, best first
    mrmr: list[Choice] = []  # on the same filters, for comparison
    notes: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def centres_nm(self) -> list[float]:
        return [one.centre_nm for one in self.filters]


class _Scored(NamedTuple):
    columns: list[int]  # of the filters on offer
    score: float

    def choice(self, filters: Sequence[Filter]) -> Choice:
        return Choice(centres_nm=[filters[column].centre_nm for column in self.columns], score=self.score)


def select(samples: Samples, request: Request, compare: bool = False) -> Selection:
    """With `compare`, every number of filters is tried even when one is asked for, and mRMR beside it."""
    measured = np.asarray(samples.measured.all(axis=0))
    filters = _on_offer(request, measured)
    samples = samples[samples.spectra[:, measured].mean(axis=1) > 0]
    spectra = samples.spectra / samples.spectra[:, measured].mean(axis=1, keepdims=True)
    values = responses(filters, spectra, measured)
    trials = Trials.of(samples, by_material=not request.of_bands, seed=request.seed)
    wanted, counts = _counts(request, len(filters), compare)

    if request.method == "intervals":
        intervals = candidate_intervals(spectra[~trials.unseen], samples.labels[~trials.unseen], measured)
        tried = _ranked_intervals(intervals, filters, values, trials)
        chosen = tried[0]
    else:
        tried = _best_of_each_count(request, values, trials, counts)
        chosen = _pick(tried, wanted, request.score)
    rival = replace(request, method="mrmr")
    by_mrmr = _best_of_each_count(rival, values, trials, counts) if compare and not request.of_bands else []
    outcome = trials.on_unseen(values[:, sorted(chosen.columns)], request.method == "hfbs")
    falls_short = request.score is not None and chosen.score < request.score
    return Selection(
        method=request.method,
        filters=[filters[column] for column in chosen.columns],
        score=chosen.score,
        unseen_score=outcome.accuracy,
        unseen_objects=outcome.objects,
        wrong_objects=outcome.wrong_objects,
        tried=[each.choice(filters) for each in tried],
        mrmr=[each.choice(filters) for each in by_mrmr],
        notes=[f"No choice reaches a score of {request.score:g}; this one comes closest."] if falls_short else [],
    )


def _on_offer(request: Request, measured: Bools) -> list[Filter]:
    if request.of_bands:
        filters = standard_bands(measured)
    elif request.catalogue:
        filters = [one for one in read_filters(request.catalogue) if one.is_measured(measured)]
    else:
        filters = virtual_filters(measured, request.virtual_filters, request.fwhm_nm)
    if len(filters) < max(request.count or 0, 2):
        where = f"{request.catalogue}: only" if request.catalogue else "Only"
        raise UnsuitableInputError(
            f"{where} {len(filters)} filters or bands lie where every input is measured, too few to choose from."
        )
    return filters


def _counts(request: Request, on_offer: int, compare: bool) -> tuple[int | None, list[int]]:
    """The number of filters that is wanted, if any, and the numbers to try."""
    wanted = request.count or (PAPER_BANDS if request.method == "mrmr" and request.score is None else None)
    counts = [wanted] if wanted else []
    if compare or not wanted:
        counts += BAND_COUNTS if request.of_bands else FILTER_COUNTS
    return wanted and min(wanted, on_offer), sorted({min(count, on_offer) for count in counts})


def _scored(sets: Sequence[list[int]], values: Floats, trials: Trials, fused: bool = False) -> list[_Scored]:
    jobs = (delayed(trials.cross_validate)(values[:, sorted(columns)], fused) for columns in sets)
    return list(map(_Scored, sets, Parallel(-1, backend="threading")(jobs)))


def _ranked_intervals(
    intervals: Sequence[tuple[float, float]], bands: Sequence[Filter], values: Floats, trials: Trials
) -> list[_Scored]:
    if not intervals:
        raise UnsuitableInputError("The inputs share too few neighbouring bands to form an interval.")
    inside = [[column for column, band in enumerate(bands) if low <= band.centre_nm <= high] for low, high in intervals]
    return sorted(_scored(inside, values, trials), key=lambda each: -each.score)


def _best_of_each_count(request: Request, values: Floats, trials: Trials, counts: Sequence[int]) -> list[_Scored]:
    sets = candidate_sets(request.method, values, trials, counts, request.min_snr)
    worst_first = sorted(_scored(sets, values, trials, request.method == "hfbs"), key=lambda each: each.score)
    best = {len(each.columns): each for each in worst_first}
    return [best[count] for count in sorted(best)]


def _pick(tried: list[_Scored], count: int | None, goal: float | None) -> _Scored:
    """The fewest filters that reach the goal, or failing that the best score."""
    if not (fitting := [each for each in tried if count in (None, len(each.columns))]):
        raise UnsuitableInputError(
            f"Fewer than {count or 2} filters are both distinct and above the signal-to-noise threshold;"
            " lower --min-snr or --count."
        )
    best = max(each.score for each in fitting)
    enough = best - GOOD_ENOUGH if goal is None else min(goal, best)
    return next(each for each in fitting if each.score >= enough)
