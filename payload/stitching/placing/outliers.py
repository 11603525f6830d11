"""Finds wild positions: those that the aircraft could not have flown to and back from."""

from itertools import pairwise

import numpy as np

from wrackline.arrays import Bools, Floats

MAX_SPEED_M_S = 30.0  # beyond any survey multirotor
MAX_STEP_RATIO = 5.0  # of the usual step, which lets faster aircraft through
MAX_PAUSE_S = 10.0  # a row with a wild position may have a wild time too, which must not excuse it
STEADY_LINES = 50  # a track that holds together for this long is believed after a jump...
MAX_HOP_M = 2000.0  # ...of up to this, as where two recordings of a site were joined


def believable(positions_m: Floats, times_s: Floats) -> Bools:
    """Cut the track (n, k) at every impossible jump, trust the longest piece, and keep the pieces within its reach."""
    steps_m = np.linalg.norm(np.diff(positions_m, axis=0), axis=1)
    if not len(steps_m):
        return np.ones(len(positions_m), bool)
    limits_m = np.fmax(MAX_SPEED_M_S * np.diff(times_s).clip(max=MAX_PAUSE_S), MAX_STEP_RATIO * np.median(steps_m))
    reach_m = np.concatenate([[0], limits_m.cumsum()])
    cuts = [0, *(np.flatnonzero(steps_m > limits_m) + 1).tolist(), len(positions_m)]
    pieces = [range(start, stop) for start, stop in pairwise(cuts)]
    longest = max(range(len(pieces)), key=lambda index: len(pieces[index]))

    kept = np.zeros(len(positions_m), bool)
    kept[pieces[longest]] = True
    for trusted, *others in (pieces[longest:], [piece[::-1] for piece in pieces[longest::-1]]):
        for piece in others:
            allowed_m = abs(reach_m[piece[-1]] - reach_m[trusted[-1]]) + MAX_HOP_M * (len(piece) >= STEADY_LINES)
            if np.linalg.norm(positions_m[piece[0]] - positions_m[trusted[-1]]) <= allowed_m:
                kept[piece], trusted = True, piece
    return kept
