"""From scores to decisions: which pixels to follow up, and which items to believe."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from wrackline.classes import NO_PLASTIC, OTHER_PLASTIC
from wrackline.detection.classifier import DEFAULT_SENSITIVITY, Verdict

SENSITIVITY_LOG_ODDS = 8.0  # from sensitivity 0 to 1, the odds that are asked for fall about 3,000-fold
MIN_NAMING_SHARE = 0.5  # a polymer that is less likely than the rest together is not named


class Decision(BaseModel):
    """The defaults are the plain rule: plastic wherever any score is positive."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # gain x score + offset is the log-odds of a polymer against no plastic.
    gain: float = Field(default=1.0, gt=0)
    offset: float = 0.0
    pixel_log_odds: float = 0.0  # that a pixel needs at the default sensitivity
    item_log_odds: float = 0.0
    # A few pixels may have been picked for their noise alone. An item loses this much log-odds, divided by its pixels.
    chance_log_odds: float = 0.0

    def pixel_threshold(self, sensitivity: float) -> float:
        """The score that a pixel must pass."""
        return (self.pixel_log_odds - _leniency(sensitivity) - self.offset) / self.gain

    @property
    def item_threshold(self) -> float:
        """The score that a large item must pass at the default sensitivity."""
        return (self.item_log_odds - self.offset) / self.gain

    def verdict(self, scores: Sequence[float], codes: Sequence[int], pixels: int, sensitivity: float) -> Verdict:
        best = max(scores)
        if not math.isfinite(best):
            return Verdict(NO_PLASTIC, 0.0)
        share = 1 / sum(math.exp(self.gain * (score - best)) for score in scores)
        log_odds = self.gain * best + self.offset - math.log(share) - self.chance_log_odds / pixels
        plastic = (1 + math.tanh(log_odds / 2)) / 2
        if log_odds <= self.item_log_odds - _leniency(sensitivity):
            return Verdict(NO_PLASTIC, plastic * share)
        code = codes[scores.index(best)]
        if share < MIN_NAMING_SHARE and code != OTHER_PLASTIC:
            return Verdict(OTHER_PLASTIC, plastic * (1 - share))
        return Verdict(code, plastic * share)


def _leniency(sensitivity: float) -> float:
    return SENSITIVITY_LOG_ODDS * (sensitivity - DEFAULT_SENSITIVITY)
