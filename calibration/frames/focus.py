"""Focus, measured as the width of a sharp edge that lies across the slit."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

from calibration.captures import Capture
from calibration.frames.pixels import OUTLIER_SDS, robust_sd
from calibration.outcomes import Outcome
from calibration.plots import Chart, Picture
from wrackline.arrays import Floats
from wrackline.errors import UnsuitableInputError
from wrackline.spectra.profile import SensorProfile

MAX_EDGE_SAMPLES = 2.5  # a perfect edge measures 1 to 2, by where it falls within a sample
EDGE_REACH_SAMPLES = 41
END_SHARE = 0.1  # the slit's own ends are sharp whatever the lens does, so they are left out
MIN_CONTRAST = 0.25


def focus_view(capture: Capture, profile: SensorProfile | None) -> Floats:
    """The frame as (bands, samples), less its dark level. Without a profile, the slit is the shorter side."""
    if profile and profile.lit_samples:
        return capture.fitted_to(profile).signal(profile)[:, slice(*profile.slit)]
    frame = capture.mean - np.quantile(capture.mean, 0.01)
    return frame.T if capture.wavelengths_nm is None and frame.shape[0] < frame.shape[1] else frame


def edge_width(view: Floats) -> float:
    """The strongest edge's height over its steepest step, in samples. NaN if there is no edge."""
    brightness = _brightness(view)
    steps = np.abs(np.diff(brightness))
    steepest = int(steps.argmax())
    high, low = (rank(brightness, EDGE_REACH_SAMPLES)[steepest] for rank in (maximum_filter1d, minimum_filter1d))
    if high - low <= max(MIN_CONTRAST * high, 2 * OUTLIER_SDS * robust_sd(np.diff(brightness, 2))):
        return np.nan
    return float((high - low) / steps[steepest])


def judge_focus(capture: Capture, profile: SensorProfile | None) -> Outcome:
    view = focus_view(capture, profile)
    if np.isnan(width := edge_width(view)):
        raise UnsuitableInputError(f"{capture.name} shows no edge; lay black and white stripes across the slit.")
    brightness = _brightness(view)
    places = np.arange(len(brightness)) + round(END_SHARE * view.shape[1])
    findings = f"an edge is {width:.1f} samples wide"
    return Outcome(
        "focus",
        [f"{findings}, and {MAX_EDGE_SAMPLES} or less is sharp"] if width > MAX_EDGE_SAMPLES else [],
        findings,
        {"edge_samples": width},
        [Picture("The frame (counts)", view), Chart("Along the slit", "Sample", "Counts", {"": (places, brightness)})],
        profile,
    )


def _brightness(view: Floats) -> Floats:
    end = max(round(END_SHARE * view.shape[1]), 1)
    return np.asarray(median_filter(view[:, end:-end], (3, 1)).mean(axis=0))  # the median drops bad pixels
