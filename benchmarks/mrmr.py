"""Choosing 30 of 60 bands on as many spectra as the paper's: wrackline against pymrmr."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
import pymrmr
from threadpoolctl import threadpool_limits

from benchmarks.harness import Figure, race, silenced
from training.augmentation.synthesis import synthesise
from training.fitting.mrmr import discretise, mrmr
from training.starters.memory import starter_memory

ROWS, CHOSEN = 6350, 30


def figures() -> Iterator[Figure]:
    made = synthesise(starter_memory(), ROWS)
    levels, labels = discretise(made.spectra), (made.codes > 0).astype(int)
    table = pd.DataFrame({"class": labels, **{str(band): column for band, column in enumerate(levels.T)}})
    for criterion in ("MID", "MIQ"):
        with threadpool_limits(1), silenced():
            jobs = {
                "wrackline": partial(mrmr, levels, labels, CHOSEN, criterion),
                "pymrmr": partial(pymrmr.mRMR, table, criterion, CHOSEN),
            }
            seconds = race(jobs, rounds=2)
        yield Figure(f"mRMR ({criterion}), {CHOSEN} of 60 bands, {ROWS} spectra", 1000 * seconds["wrackline"], "ms")
        yield Figure(f"mRMR ({criterion}) against pymrmr", seconds["pymrmr"] / seconds["wrackline"], "x", 200)
