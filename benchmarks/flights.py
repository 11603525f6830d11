"""Long flights, made quickly."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from simulator.recorder import POSE_RATE_HZ
from simulator.scenes.routes import Route, straight
from simulator.scenes.sites import make_scene
from simulator.simulation import Simulation
from simulator.truth import true_labels
from wrackline.formats.flights import Manifest
from wrackline.formats.flights.jpegs import encode_jpeg
from wrackline.formats.flights.writer import FlightWriter
from wrackline.models import model_path
from wrackline.spectra.profile import PIXEL_MAPS

SPEED_M_S = 2.0
RENDERED_LINES = 512  # longer flights repeat these, at a distance that no compressor sees
RENDERED_PICTURES = 8
PICTURE_RATE_HZ = 2


def long_flight(
    folder: Path, route: Route, lines: int | None = None, pictures: bool = False, samples: slice | None = None
) -> Path:
    """True navigation, with raw frames, labels and 1280 x 1024 pictures that repeat."""
    rendered = Simulation(make_scene("beach", 1), straight(RENDERED_LINES / 12.5, SPEED_M_S))
    simulation, profile = replace(rendered, route=route), rendered.profile
    lines = lines or simulation.lines
    frames = rendered.frames(range(min(lines, RENDERED_LINES)))
    if samples:
        maps = {name: values[:, samples] for name in PIXEL_MAPS if (values := getattr(profile, name)) is not None}
        mount = profile.mount.model_copy(update={"fov_deg": profile.mount.fov_deg / 4})
        profile = profile.replace(**maps, samples=samples.stop, lit_samples=(8, samples.stop), mount=mount)
        frames = np.ascontiguousarray(frames[:, :, samples])
    seconds = lines / simulation.line_rate_hz
    with FlightWriter(folder, Manifest(id="0" * 16, name=folder.name, drone="-"), profile, model_path()) as writer:
        for start in range(0, lines, RENDERED_LINES):
            part = range(start, min(start + RENDERED_LINES, lines))
            writer.append_lines(frames[: len(part)], simulation.stamps(part))
        writer.append_navigation(simulation.poses(np.arange(-1, seconds + 1, 1 / POSE_RATE_HZ)))
        if pictures:
            sharp = replace(rendered, rgb=replace(rendered.rgb, width=1280, height=1024))
            jpegs = [encode_jpeg(sharp.picture(2.0 * index)) for index in range(RENDERED_PICTURES)]
            for index in range(round(seconds * PICTURE_RATE_HZ)):
                writer.append_picture(index / PICTURE_RATE_HZ, jpegs[index % RENDERED_PICTURES])
    labels = true_labels(rendered, range(len(frames)))[:, samples or slice(None)]
    Image.fromarray(np.resize(labels, (lines, labels.shape[1]))).save(folder / "lines.labels.png")
    return folder
