"""Sets a model's thresholds, and makes its confidence a probability."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from wrackline.arrays import Array, Floats
from wrackline.models.decisions import Decision

CHANCE_LOG_ODDS = 10.0  # noise reaches about 7 once in 10 million pixels of bare ground


def calibrate(
    pixel_scores: Floats, item_scores: Floats, targets: Array, false_share: float, false_pixel_share: float
) -> Decision:
    """From a model's scores (rows, polymers) on spectra that it was not fitted to; `targets` is True for the polymer.

    The gain is that of the best likelihood. The offset then lowers the odds, since plastic is rarer outdoors than
    in training, until even odds let only `false_share` of the non-plastics through.
    """
    is_plastic, scores = targets.any(axis=1), item_scores.astype(float)

    def surprise(fit: Floats) -> float:
        log_odds = np.exp(fit[0]) * scores + fit[1]
        return float(np.logaddexp(0, logsumexp(log_odds, axis=1)).sum() - log_odds[targets].sum()) / len(scores)

    gain = float(np.exp(minimize(surprise, np.zeros(2), bounds=[(-5, 5), (None, None)]).x[0]))
    offset = -np.quantile(logsumexp(gain * scores[~is_plastic], axis=1), 1 - false_share)
    pixel_score = np.quantile(pixel_scores[~is_plastic].max(axis=1), 1 - false_pixel_share)
    return Decision(
        gain=gain, offset=offset, pixel_log_odds=gain * pixel_score + offset, chance_log_odds=CHANCE_LOG_ODDS
    )
