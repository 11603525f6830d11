"""Writes simulated recordings straight to disk, with no devices, threads or detection."""

import secrets
from pathlib import Path

import cv2
import numpy as np

from simulator.simulation import START_UNIX_S, Simulation
from simulator.truth import TRUTH, write_truth
from wrackline.arrays import Floats
from wrackline.formats.cubes.headers import bil_header
from wrackline.formats.flights import Manifest
from wrackline.formats.flights.layout import FRAMES_HEADER
from wrackline.formats.flights.writer import FRAME_DTYPE, FlightWriter
from wrackline.formats.user_files.nav_csv import POSE_COLUMNS
from wrackline.models import model_path
from wrackline.spectra.profile import SensorProfile

POSE_RATE_HZ = 50
POSE_MARGIN_S = 0.3  # navigation runs this long before the first line and after the last
LABELS_SUFFIX = ".labels.png"


def write_flight(
    folder: Path,
    simulation: Simulation,
    *,
    profile: SensorProfile | None = None,
    picture_rate_hz: float = 0.0,
    truth: bool = True,
    model: str | Path | None = None,
) -> Path:
    """A flight folder without alerts. It holds the true profile unless given another."""
    manifest = Manifest(
        id=secrets.token_hex(8), name=folder.name, drone="simulator", started_unix_s=START_UNIX_S, simulated=True
    )
    seconds = simulation.lines / simulation.line_rate_hz
    with FlightWriter(folder, manifest, profile or simulation.profile, model_path(model)) as writer:
        for lines in simulation.blocks():
            writer.append_lines(simulation.frames(lines), simulation.stamps(lines))
        ticks = range(round(-POSE_MARGIN_S * POSE_RATE_HZ), round((seconds + POSE_MARGIN_S) * POSE_RATE_HZ))
        for start in range(0, len(ticks), 1000):
            writer.append_navigation(simulation.poses(np.array(ticks[start : start + 1000]) / POSE_RATE_HZ))
        for index in range(round(seconds * picture_rate_hz)):
            time_s = index / picture_rate_hz
            writer.append_picture(time_s, cv2.imencode(".jpg", simulation.picture(time_s))[1].tobytes())
    if truth:
        add_truth(folder, simulation, _line_times_s(simulation))
    return folder


def add_truth(folder: Path, simulation: Simulation, times_s: Floats) -> None:
    write_truth(simulation, times_s, folder / TRUTH, (folder / FRAMES_HEADER).with_suffix(LABELS_SUFFIX))


def write_cube(header: Path, simulation: Simulation, *, wavelengths_nm: Floats | None = None) -> Path:
    """Raw counts as an ENVI cube NAME.hdr, with NAME.labels.png, NAME.truth.geojson and NAME.nav.csv.

    It holds whole frames, unlit margins included. Its header states the true wavelengths unless given others.
    """
    header.parent.mkdir(parents=True, exist_ok=True)
    with header.with_suffix(".bil").open("wb") as data:
        for lines in simulation.blocks():
            data.write(simulation.frames(lines).astype(FRAME_DTYPE, copy=False).data)
    stated_nm = simulation.sensor.wavelengths_nm if wavelengths_nm is None else wavelengths_nm
    header.write_text(bil_header(simulation.lines, simulation.sensor.offset_dn.shape, FRAME_DTYPE, stated_nm))
    times_s = _line_times_s(simulation)
    write_truth(simulation, times_s, header.with_suffix(f".{TRUTH}"), header.with_suffix(LABELS_SUFFIX))
    poses = simulation.poses(times_s)
    fields = ("lat_deg", "lon_deg", "height_m", "roll_deg", "pitch_deg", "yaw_deg")
    rows = np.column_stack([START_UNIX_S + times_s, *(poses[name] for name in fields)])
    np.savetxt(
        header.with_suffix(".nav.csv"), rows, "%.10f", ",", header=",".join(["time", *POSE_COLUMNS]), comments=""
    )
    return header


def _line_times_s(simulation: Simulation) -> Floats:
    return np.arange(simulation.lines) / simulation.line_rate_hz
