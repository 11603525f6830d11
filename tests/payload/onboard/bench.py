"""The real loop on simulated devices, with a script of faults and a radio that remembers what it was given."""

import time
from dataclasses import replace

from payload.onboard.clocks import SimulatedClock
from payload.onboard.loop import Payload
from payload.onboard.running import run_stepped, run_threaded
from payload.onboard.setup import Devices, Setup
from payload.service.fly import interrupted_flight
from payload.settings import GroundSettings, Settings
from payload.state import FlightNames, StateFolder
from simulator.devices.rig import Rig
from simulator.scenes.items import Item
from simulator.scenes.materials import material
from simulator.scenes.routes import straight
from simulator.scenes.scene import Scene
from simulator.simulation import Simulation
from wrackline.detection.alerts import current_alerts
from wrackline.formats.flights import Flight
from wrackline.models import load_model, model_path

STATED_GROUND = Settings(ground=GroundSettings(surface_m=Scene().ground_m))


def crate(north_m, east_m=0.5, polymer="PE"):
    return Item(material(polymer), north_m, east_m, 0.5, 0.3)


def crates(seconds, **changes):
    """A pass at 1 m/s with an item 1.5 m along, and then every 2 m."""
    scene = Scene(items=tuple(crate(north_m - 0.5) for north_m in range(2, seconds, 2)))
    return replace(Simulation(scene, straight(seconds)), **changes)


class Radio:
    def __init__(self, now):
        self.now = now
        self.manifests, self.alerts, self.track, self.health = [], [], [], []

    def announce(self, manifest):
        self.manifests.append(manifest)

    def send_alert(self, flight_id, alert, crop=None):
        self.alerts.append(alert)

    def send_track(self, flight_id, point):
        self.track.append(point)

    def send_health(self, flight_id, health):
        self.health.append((self.now(), health))


class Bench:
    """Times are seconds from the start of the route."""

    def __init__(self, folder, simulation, settings=STATED_GROUND, clock=None, start_s=None, rgb=False, profile=None):
        self.clock = clock or SimulatedClock()
        self.state = StateFolder(folder)
        self.state.flights.mkdir(parents=True, exist_ok=True)
        self.rig = rig = Rig(simulation, self.clock.now, self.clock.sleep, start_s)
        self.devices = Devices(rig.camera, rig.navigation, rig.rgb if rgb else None)
        self.radio = Radio(self.now)
        setup = Setup(
            settings,
            profile or simulation.profile,
            load_model(),
            model_path(),
            FlightNames(self.state).next_folder,
            simulated=profile is None,
            disk=self.state.flights,
            interrupted=interrupted_flight(self.state),
        )
        self.payload = Payload(setup, self.clock, self.radio)

    def now(self):
        return self.clock.now() - self.rig.start_s

    def fly(self, script=(), until_s=float("inf")):
        """`script` holds (time, object, attribute, value) in order of time."""
        steps = list(script)

        def until():
            while steps and self.now() >= steps[0][0]:
                setattr(*steps.pop(0)[1:])
            return self.rig.finished() or self.now() >= until_s

        run_stepped(self.payload, self.devices, until)
        return self

    def fly_in_real_time(self, until, **options):
        run_threaded(self.payload, self.devices, until, **options)
        return self

    @property
    def flights(self):
        return [Flight(folder) for folder in self.state.flight_folders()]

    @property
    def flight(self):
        (flight,) = self.flights
        return flight

    @property
    def counts(self):
        return self.payload.status().counts

    @property
    def found(self):
        return current_alerts(self.radio.alerts)

    def health_at(self, time_s):
        return [health for at_s, health in self.radio.health if at_s <= time_s][-1]

    def told_at(self, time_s):
        health = self.health_at(time_s)
        return " ".join([*health.problems, *health.warnings])

    def north_m(self, alert):
        return self.place_m(alert).real

    def place_m(self, alert):
        """North + east * j."""
        return complex(*self.rig.simulation.scene.to_north_east(alert.lat_deg, alert.lon_deg))


def within(seconds, condition):
    deadline_s = time.monotonic() + seconds
    return lambda: condition() or time.monotonic() > deadline_s


def all_stamps(flight):
    return flight.stamps(range(flight.cube.lines))
