"""Runs the real onboard loop on simulated devices."""

import shutil
from collections.abc import Callable
from pathlib import Path

from payload.devices.settings import CameraSettings
from payload.onboard.clocks import SimulatedClock, SteadyClock
from payload.onboard.loop import Payload
from payload.onboard.running import run_stepped, run_threaded
from payload.onboard.setup import Devices, Reporter, Setup
from payload.settings import GroundSettings, Settings
from simulator.devices.rig import Rig
from simulator.recorder import add_truth
from simulator.simulation import Simulation
from simulator.truth import Comparison, compare, read_truth
from wrackline.errors import OutputExistsError, UnsuitableInputError
from wrackline.formats.flights import Flight
from wrackline.formats.flights.layout import MANIFEST
from wrackline.formats.outputs import refuse_existing
from wrackline.models import load_model, model_path
from wrackline.progress import Progress, no_progress
from wrackline.spectra.profile import SensorProfile

NAVIGATION_HEAD_START_S = 0.6  # the driver has set up the INS before the first line


def simulate(
    out: Path,
    simulation: Simulation,
    *,
    real_time: bool = False,
    model: str | Path | None = None,
    profile: SensorProfile | None = None,
    reporter: Reporter | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
    stopped: Callable[[], bool] = lambda: False,
) -> Comparison:
    """Fly a route with one take-off at most into the flight folder `out`, and add its truth and labels.

    Unless in real time, nothing is dropped, and the same inputs give the same lines and alerts.
    """
    settings = Settings(
        drone="simulator",
        camera=CameraSettings(line_rate_hz=simulation.line_rate_hz, exposure_us=simulation.exposure_us),
        ground=GroundSettings(surface_m=simulation.scene.ground_m),
    )
    setup = Setup(settings, profile or simulation.profile, load_model(model), model_path(model), lambda: out, True)
    clock = SteadyClock() if real_time else SimulatedClock()
    payload = Payload(setup, clock, reporter)
    _make_room(out, overwrite)
    rig = Rig(simulation, clock.now, clock.sleep, clock.now() + NAVIGATION_HEAD_START_S)

    def until() -> bool:
        progress(max(round((clock.now() - rig.start_s) * simulation.line_rate_hz), 0), simulation.lines)
        return rig.finished() or stopped() or payload.recorder.failure is not None

    (run_threaded if real_time else run_stepped)(payload, Devices(rig.camera, rig.navigation, rig.rgb), until)
    if failure := payload.recorder.failure:
        raise UnsuitableInputError(f"{out} could not be written ({failure}).")
    if not (out / MANIFEST).exists() or not (flight := Flight(out)).cube.lines:
        raise UnsuitableInputError(f"{out}: the simulated aircraft recorded no line, as it never flew.")
    add_truth(out, simulation, flight.stamps(range(flight.cube.lines))["frame_number"] / simulation.line_rate_hz)
    return compare(read_truth(out), flight.alerts())


def _make_room(out: Path, overwrite: bool) -> None:
    if out.is_dir() and not any(out.iterdir()):
        return
    if out.exists() and not ((out / MANIFEST).exists() and Flight(out).manifest.simulated):
        raise OutputExistsError(f"{out} already exists and is not a simulated flight; choose another folder.")
    refuse_existing([out], overwrite)
    if out.exists():
        shutil.rmtree(out)
    out.parent.mkdir(parents=True, exist_ok=True)
