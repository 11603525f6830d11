"""How a recording is drawn, on the page and in the report."""

import numpy as np

from wrackline.formats.cubes.profiles import probe_lines
from wrackline.formats.recordings import Recording

MAX_STRETCH = 32
SHORTEST_SHARE = 0.25  # of its width: a cube of very few lines is stretched to this height


def stretch(recording: Recording) -> int:
    """How much taller than wide to draw a pixel, so that things keep their shape on the ground."""
    ratio = recording.samples * SHORTEST_SHARE / recording.lines
    if recording.poses(range(0)) is not None and recording.lines > 1:
        starts = [min(line, recording.lines - 2) for line in probe_lines(recording.cube)]
        pairs = np.array([recording.footprints(range(line, line + 2)) for line in starts])
        pixel_m = 2 * np.linalg.norm(pairs["across"][:, 0], axis=1) / len(range(*recording.profile.slit))
        ratios = np.linalg.norm(np.diff(pairs["camera"], axis=1)[:, 0], axis=1) / pixel_m
        if np.isfinite(ratios).any():
            ratio = float(np.nanmedian(ratios))
    return int(np.clip(round(ratio), 1, MAX_STRETCH))
