"""Puts a simulated drone, the radio link and a ground station together, and keeps what they make."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

from groundstation.station import Station
from payload.uplink.uplink import Uplink
from simulator.demo.beach import demo_survey, write_photograph
from simulator.flying import simulate
from simulator.truth import Comparison, compare, read_truth
from wrackline.detection.alerts import Alert, current_alerts
from wrackline.errors import WracklineError
from wrackline.link.keys import new_key
from wrackline.link.settings import LinkSettings

RADIO_BYTES_PER_S = 2000  # a telemetry radio that the payload has to itself


class Demo:
    """The station runs from when this is made until its `with` block ends. Each demo has a new folder in `parent`."""

    def __init__(self, parent: Path, port: int = 0) -> None:
        self.folder = _new_folder(parent)
        self.flight = self.folder / "flight-0001"
        self.results = self.folder / "results"
        self.store = self.folder / "ground.sqlite"
        self.simulation = demo_survey()
        self._key = new_key()
        self._told: set[int] = set()
        write_photograph(self.simulation.scene, background := self.folder / "beach.tif")
        links = [LinkSettings(address="udp:127.0.0.1:0")]
        try:
            self.station = Station(self.store, links=links, keys=[self._key], port=port, backgrounds=[background])
        except (WracklineError, OSError):
            shutil.rmtree(self.folder)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.station.close()

    def fly(self, on_alert: Callable[[Alert], None], stopped: Callable[[], bool] = lambda: False) -> Comparison:
        """In real time. Both `on_alert` and the comparison see only what the station received by radio."""

        def tell(*_: int) -> None:
            for alert in current_alerts(self._received()):
                if alert.id not in self._told:
                    self._told.add(alert.id)
                    on_alert(alert)

        radio = LinkSettings(address=self.station.receiver.addresses[0], bytes_per_s=RADIO_BYTES_PER_S)
        with Uplink(radio, self._key, "simulator", self.folder / "outbox") as uplink:
            simulate(self.flight, self.simulation, real_time=True, reporter=uplink, progress=tell, stopped=stopped)
        tell()
        return compare(read_truth(self.flight), self._received())

    def export(self) -> None:
        """What follows a landing: import the flight folder, and write the survey's files."""
        from groundstation.exports.exporter import export  # slow to load, and the first alert should not wait for it

        self.station.add(self.flight, site="Simulated beach")
        export([self.store], self.results)

    def _received(self) -> list[Alert]:
        store = self.station.store
        return [alert for flight in store.flights() for alert in store.alerts(flight.id)]


def _new_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / f"run-{number}").mkdir()
            break
    return folder
