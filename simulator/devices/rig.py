"""A whole payload's devices on one clock. Navigation is real VN-200 bytes, read by the real driver."""

import math
import time
from collections.abc import Callable

import numpy as np

from payload.devices.settings import Vn200Settings
from payload.devices.vn200 import Vn200
from simulator.devices.cameras import SimulatedLineCamera, SimulatedRgbCamera
from simulator.devices.ports import InProcessPort
from simulator.devices.vn200 import InsErrors, Truth, Vn200Peer
from simulator.simulation import START_UNIX_S, Simulation


class Rig:
    """The route starts at `start_s` on the clock, by default on the next frame.

    Inject faults through `camera`, `rgb`, `ins` and `has_fix`.
    """

    def __init__(
        self,
        simulation: Simulation,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
        start_s: float | None = None,
        picture_rate_hz: float = 2.0,
    ) -> None:
        self.simulation = simulation
        self.has_fix = True
        self._clock = clock
        period_s = 1 / simulation.line_rate_hz
        self.start_s = math.ceil(clock() / period_s) * period_s if start_s is None else start_s
        self.camera = SimulatedLineCamera(simulation, clock, sleep, self.start_s)
        self.rgb = SimulatedRgbCamera(simulation, clock, sleep, self.start_s, picture_rate_hz)
        errors = simulation.navigation
        heading_deg = errors.heading_deg
        ins_errors = InsErrors(errors.position_m, errors.height_m, errors.tilt_deg, heading_deg, min(heading_deg, 0.2))
        self.ins = Vn200Peer(self.truth, ins_errors, simulation.seed, START_UNIX_S - self.start_s, period_s)
        self.navigation = Vn200(Vn200Settings(), clock, connect=lambda _: InProcessPort(self.ins, clock, sleep))

    def finished(self) -> bool:
        return self._clock() >= self.start_s + self.simulation.route.seconds

    def truth(self, time_s: float) -> Truth:
        scene = self.simulation.scene
        position_m, attitude_deg, velocity_m_s = self.simulation.route.at(np.array([time_s - self.start_s]))
        lat_deg, lon_deg = scene.to_lat_lon(position_m[:, 0], position_m[:, 1])
        roll_deg, pitch_deg, yaw_deg = attitude_deg[0].tolist()
        height_m = scene.ground_m - position_m[0, 2]
        velocity = tuple(velocity_m_s[0].tolist())
        return Truth(lat_deg[0], lon_deg[0], height_m, roll_deg, pitch_deg, yaw_deg, velocity, self.has_fix)
