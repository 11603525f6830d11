"""What the onboard loop is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from payload.devices.interfaces import LineCamera, Navigation, RgbCamera
from payload.onboard.navigation.phases import Interrupted
from payload.settings import Settings
from wrackline.detection.alerts import Alert
from wrackline.detection.classifier import Classifier
from wrackline.formats.flights import Manifest
from wrackline.link.messages import Health, TrackPoint
from wrackline.spectra.profile import SensorProfile


@dataclass(frozen=True)
class Devices:
    camera: LineCamera
    navigation: Navigation
    rgb: RgbCamera | None = None


@dataclass(frozen=True)
class Setup:
    settings: Settings
    profile: SensorProfile
    model: Classifier
    model_file: Path
    new_folder: Callable[[], Path]  # called at each take-off; it must not wait for a disk
    simulated: bool = False
    disk: Path | None = None  # where flights will go, so that its free space is known before the first
    interrupted: Interrupted | None = None


class Reporter(Protocol):
    """The radio's side. Every call returns at once, from any thread."""

    def announce(self, manifest: Manifest) -> None: ...

    def send_alert(self, flight_id: str, alert: Alert, crop: bytes | None = None) -> None: ...

    def send_track(self, flight_id: str | None, point: TrackPoint) -> None: ...

    def send_health(self, flight_id: str | None, health: Health) -> None: ...
