"""The sets of filters that each method puts forward. Filters are known by their columns in `values`."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from training.bands.conditions import quiet_and_distinct, signal_to_noise
from training.bands.filters import evenly_spread
from training.bands.search import fast_binary_search, spectral_angles
from training.bands.trials import Trials
from training.fitting.mrmr import discretise, mrmr
from wrackline.arrays import Floats

Method = Literal["mrmr", "intervals", "uniform", "fbs", "cfbs", "hfbs"]
SNR_THRESHOLDS = (25.0, 35.0)  # the ends of the range in which the paper found its best


def candidate_sets(
    method: Method, values: Floats, trials: Trials, counts: Sequence[int], min_snr: float | None
) -> list[list[int]]:
    """Of each count that the method can reach, from the rows of `values` (rows, filters) that a selection may see."""
    seen, total = ~trials.unseen, values.shape[1]
    values = values[seen]
    if method == "uniform":
        return [evenly_spread(total, count) for count in counts]
    if method == "mrmr":
        ranked = mrmr(discretise(values), trials.fine[seen], total)
        return [ranked[:count] for count in counts]
    pools = [list(range(total))]
    if method != "fbs":
        ratios = signal_to_noise(values, trials.objects[seen])
        thresholds = SNR_THRESHOLDS if min_snr is None else [min_snr]
        pools = [quiet_and_distinct(values, ratios, least) for least in thresholds]
    angles = spectral_angles(values.astype(float))
    found = (
        tuple(pool[index] for index in fast_binary_search(angles[np.ix_(pool, pool)], count))
        for count in counts
        for pool in pools
        if count <= len(pool)
    )
    return [list(each) for each in dict.fromkeys(found)]
