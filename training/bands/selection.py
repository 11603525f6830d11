"""`bands`: choose bands, an interval or filters, and score the choice on spectra that it never saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from joblib import Parallel, delayed
from pydantic import BaseModel, computed_field

from training.bands.conditions import quiet_and_distinct, signal_to_noise
from training.bands.filters import Filter, evenly_spread, read_filters, responses, standard_bands, virtual_filters
from training.bands.intervals import candidate_intervals
from training.bands.search import fast_binary_search, spectral_angles
from training.bands.trials import Trials
from training.fitting.mrmr import discretise, mrmr
from training.sampling.samples import Samples
from wrackline.arrays import Bools, Floats
from wrackline.errors import UnsuitableInputError

Method = Literal["mrmr", "intervals", "uniform", "fbs", "cfbs", "hfbs"]
SELECTION_VERSION = 1
PAPER_BANDS = 30
FILTER_COUNTS = range(2, 13)
BAND_COUNTS = (2, 3, 4, 6, 9, 12, 16, 20, 25, 30, 40, 60)
SNR_THRESHOLDS = (25.0, 35.0)  # the ends of the range in which the paper found its best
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


def select(samples: Samples, request: Request, compare: bool = False) -> Selection:
    """With `compare`, every number of filters is tried even when one is asked for, and mRMR beside it."""
    measured = np.asarray(samples.measured.all(axis=0))
    filters = _on_offer(request, measured)
    samples = samples[samples.spectra[:, measured].mean(axis=1) > 0]
    spectra = samples.spectra / samples.spectra[:, measured].mean(axis=1, keepdims=True)
    values = responses(filters, spectra, measured)
    of_bands, fused = request.method in ("mrmr", "intervals"), request.method == "hfbs"
    trials = Trials.of(samples, by_material=not of_bands, seed=request.seed)
    seen = ~trials.unseen
    count = request.count or (PAPER_BANDS if request.method == "mrmr" and request.score is None else None)
    counts = {*(BAND_COUNTS if of_bands else FILTER_COUNTS)} if compare or not count else set()
    counts = {min(number, len(filters)) for number in counts | {count or 2}}

    def scored(subsets: Sequence[list[int]], fused: bool) -> list[tuple[list[int], float]]:
        jobs = (delayed(trials.cross_validate)(values[:, sorted(subset)], fused) for subset in subsets)
        return list(zip(subsets, Parallel(-1, backend="threading")(jobs), strict=True))

    def listed(results: list[tuple[list[int], float]]) -> list[Choice]:
        return [Choice(centres_nm=[filters[i].centre_nm for i in subset], score=score) for subset, score in results]

    def subsets_by(method: Method) -> list[list[int]]:
        choosers = _choosers(method, values[seen], trials, request.min_snr)
        found = (subset for number in sorted(counts) for choose in choosers if (subset := choose(number)))
        return [list(subset) for subset in dict.fromkeys(map(tuple, found))]

    notes: list[str] = []
    if request.method == "intervals":
        intervals = candidate_intervals(spectra[seen], samples.labels[seen], measured)
        inside = [[i for i, one in enumerate(filters) if low <= one.centre_nm <= high] for low, high in intervals]
        tried = sorted(scored(inside, fused), key=lambda result: -result[1])
        if not tried:
            raise UnsuitableInputError("The inputs share too few neighbouring bands to form an interval.")
        chosen, score = tried[0]
    else:
        best_by_count = {len(s): (s, v) for s, v in sorted(scored(subsets_by(request.method), fused), key=_score)}
        tried = [best_by_count[number] for number in sorted(best_by_count)]
        chosen, score = _pick(tried, count and min(count, len(filters)), request.score, notes)
    outcome = trials.on_unseen(values[:, sorted(chosen)], fused)
    return Selection(
        method=request.method,
        filters=[filters[index] for index in chosen],
        score=score,
        unseen_score=outcome.accuracy,
        unseen_objects=outcome.objects,
        wrong_objects=outcome.wrong_objects,
        tried=listed(tried),
        mrmr=listed(scored(subsets_by("mrmr"), False)) if compare and not of_bands else [],
        notes=notes,
    )


def _on_offer(request: Request, measured: Bools) -> list[Filter]:
    if request.method in ("mrmr", "intervals"):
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


def _choosers(
    method: Method, values: Floats, trials: Trials, min_snr: float | None
) -> list[Callable[[int], list[int]]]:
    """Functions from a number of filters to those filters, or to none if there are not so many."""
    if method == "uniform":
        return [lambda count: evenly_spread(values.shape[1], count)]
    if method == "mrmr":
        ranked = mrmr(discretise(values), trials.fine[~trials.unseen], values.shape[1])
        return [lambda count: ranked[:count]]
    angles = spectral_angles(values.astype(float))

    def searching(pool: list[int]) -> Callable[[int], list[int]]:
        within = angles[np.ix_(pool, pool)]
        return lambda count: [pool[i] for i in fast_binary_search(within, count)] if count <= len(pool) else []

    if method == "fbs":
        return [searching(list(range(len(angles))))]
    ratios = signal_to_noise(values, trials.objects[~trials.unseen])
    return [
        searching(quiet_and_distinct(values, ratios, least))
        for least in ([min_snr] if min_snr is not None else SNR_THRESHOLDS)
    ]


def _score(result: tuple[list[int], float]) -> float:
    return result[1]


def _pick(
    tried: list[tuple[list[int], float]], count: int | None, goal: float | None, notes: list[str]
) -> tuple[list[int], float]:
    fitting = [result for result in tried if count in (None, len(result[0]))]
    if not fitting:
        raise UnsuitableInputError(
            f"Fewer than {count or 2} filters are both distinct and above the signal-to-noise threshold;"
            " lower --min-snr or --count."
        )
    best = max(map(_score, fitting))
    if goal is not None and goal > best:
        notes.append(f"No choice reaches a score of {goal:g}; this one comes closest.")
    enough = best - GOOD_ENOUGH if goal is None else min(goal, best)
    return next(result for result in fitting if _score(result) >= enough)
