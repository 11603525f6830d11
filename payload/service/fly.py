"""Puts the state folder, the real devices, the radio and systemd around the onboard loop."""

import logging
from collections.abc import Callable
from contextlib import suppress

from payload.devices.connect import line_camera, navigation, rgb_camera
from payload.onboard.clocks import SteadyClock
from payload.onboard.loop import Payload
from payload.onboard.navigation.phases import Interrupted
from payload.onboard.running import run_threaded
from payload.onboard.setup import Devices, Setup
from payload.onboard.status import Status
from payload.service.after_landing import AfterLanding
from payload.service.notify import Watchdog, notify
from payload.state import FlightNames, StateFolder
from payload.uplink.uplink import Uplink
from wrackline.errors import WracklineError
from wrackline.formats.flights import Flight
from wrackline.models import load_model, model_path

log = logging.getLogger(__name__)


def fly(state: StateFolder, until: Callable[[], bool], devices: Devices | None = None) -> Status:
    """Run until `until()` is true, on the devices that the settings name unless others are given."""
    settings, profile = state.load_settings(), state.load_profile()
    key, model_file = state.load_key(), model_path(state.model if state.model.exists() else None)
    devices = devices or Devices(
        line_camera(settings.camera), navigation(settings.navigation, settings.link), rgb_camera(settings.rgb)
    )
    with state.held():
        state.flights.mkdir(exist_ok=True)
        names, after_landing = FlightNames(state), AfterLanding(state)
        model, interrupted = load_model(model_file), interrupted_flight(state)
        setup = Setup(
            settings, profile, model, model_file, names.next_folder, disk=state.flights, interrupted=interrupted
        )
        uplink = Uplink(settings.link, key, settings.drone, state.outbox)
        chores: list[Callable[[Status], None]] = [
            _Publisher(state, uplink),
            lambda status: names.remember() if status.flight else None,
        ]
        if settings.recording.stitch_after_landing:
            chores.append(after_landing)
        with uplink:
            payload = Payload(setup, SteadyClock(), uplink)
            try:
                run_threaded(payload, devices, until, Watchdog().feed, chores)
            finally:
                notify("STOPPING=1")
                after_landing.stop()
    return payload.status()


def interrupted_flight(state: StateFolder) -> Interrupted | None:
    """The newest flight, if it never landed. A damaged one must not keep the payload from starting."""
    with suppress(WracklineError, OSError):
        for flight in map(Flight, state.flight_folders()[-1:]):
            if flight.manifest.launch and not flight.manifest.landed:
                return Interrupted(flight.manifest.launch, flight.last_unix_s())
    return None


class _Publisher:
    """Shows the status in the log, in `systemctl status`, and to `wrackline doctor`."""

    def __init__(self, state: StateFolder, uplink: Uplink) -> None:
        self._path = state.status
        self._uplink = uplink
        self._told = ""

    def __call__(self, status: Status) -> None:
        status = status.model_copy(update={"link_problem": self._uplink.status.problem})
        if (summary := status.summary()) != self._told:
            self._told = summary
            log.info("%s", status.summary("\n  - "))
            notify(f"STATUS={summary}")
        draft = self._path.with_suffix(".partial")
        draft.write_bytes(status.model_dump_json(indent=1).encode())  # not synced: it means nothing after a power cut
        draft.replace(self._path)
