import pytest

from payload.onboard.clocks import SimulatedClock
from simulator.devices.cameras import SimulatedLineCamera, SimulatedRgbCamera
from simulator.simulation import Simulation
from tests.payload.devices.contracts import LineCameraContract, RgbCameraContract, Rig


def rig_for(kind):
    clock = SimulatedClock(100)
    camera = kind(Simulation(line_rate_hz=Rig.line_rate_hz), clock.now, clock.sleep)

    def plug(plugged):
        camera.plugged = plugged
        clock.sleep(2)

    return Rig(camera, plug, clock.now)


class TestLineCamera(LineCameraContract):
    @pytest.fixture
    def rig(self):
        return rig_for(SimulatedLineCamera)


class TestRgbCamera(RgbCameraContract):
    @pytest.fixture
    def rig(self):
        return rig_for(SimulatedRgbCamera)
