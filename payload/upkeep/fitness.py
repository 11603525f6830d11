"""Whether this board can run a model on a camera's frames, and with how much time to spare."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from payload.upkeep.checks import Finding, Level
from wrackline.arrays import Array
from wrackline.detection.pipeline import Pipeline
from wrackline.geometry.footprints import unlocated
from wrackline.lines import Lines, nominal_stamps
from wrackline.models import Model
from wrackline.spectra.bands import GOOD_NM
from wrackline.spectra.profile import SensorProfile

TIMED_LINES = 40
SIGNAL_DN = 15000  # a well-exposed scene
MIN_MARGIN = 1.5  # recording, navigation and the radio share the processor
GOOD_MARGIN = 3.0  # a board that heats up in the sun slows to about half


def check_model(model: Model, profile: SensorProfile | None) -> Finding:
    if model.needs_white and profile and profile.white is None:
        message = f"The model {model.name} needs a white reference, which the sensor profile lacks."
        return Finding("model", Level.FAILURE, message, "Run `wrackline calibrate flat`, or deploy another model.")
    return Finding("model", Level.OK, f"{model.name} ({model.digest}) finds {', '.join(model.describe()['polymers'])}.")


def check_speed(model: Model, profile: SensorProfile, line_rate_hz: float) -> Finding:
    lines_per_s = measure_lines_per_s(model, profile)
    margin = lines_per_s / line_rate_hz
    message = f"Detection handles {lines_per_s:.0f} lines a second, {margin:.1f} times the line rate."
    if margin >= GOOD_MARGIN:
        return Finding("speed", Level.OK, message)
    fix = "Lower camera.line_rate_hz, or deploy a faster model, such as the starter lda."
    return Finding("speed", Level.WARNING if margin >= MIN_MARGIN else Level.FAILURE, message, fix)


def measure_lines_per_s(model: Model, profile: SensorProfile) -> float:
    """Line by line, as in flight. It counts this thread's own time, so a running payload does not spoil it."""
    pipeline, frames = Pipeline(profile, model), _busy_frame(model, profile)[None]
    took_s = []
    with threadpool_limits(1):
        for line in range(TIMED_LINES):
            lines = Lines(frames, nominal_stamps(range(line, line + 1)), unlocated(1))
            start_s = time.thread_time()
            pipeline.process(lines)
            took_s.append(time.thread_time() - start_s)
    return 1 / max(float(np.median(took_s)), 1e-6)


def _busy_frame(model: Model, profile: SensorProfile) -> Array:
    """Plastic from edge to edge, which is what costs a model most."""
    spectra = list(model.typical_spectra.values()) or [np.ones(len(GOOD_NM))]
    columns = np.array([np.interp(np.nan_to_num(profile.wavelengths_nm), GOOD_NM, each) for each in spectra]).T
    signal = SIGNAL_DN * columns[:, np.arange(profile.samples) * len(spectra) // profile.samples]
    signal[:, : profile.slit[0]] = signal[:, profile.slit[1] :] = 0
    return (profile.dark_frame(np.nan, np.nan, np.nan) + signal).clip(0, 65535).astype(np.uint16)
