"""The folder in which the board keeps its settings, key, profile, model and flights."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from payload.settings import Settings, load_settings, settings_text
from wrackline.errors import UnsuitableInputError
from wrackline.formats.locks import is_locked, lock
from wrackline.formats.outputs import refuse_existing, write_atomically
from wrackline.link.keys import new_key, read_key, write_key
from wrackline.spectra.profile import SensorProfile, load_profile

_FLIGHT_NAME = re.compile(r"flight-(\d+)")


@dataclass(frozen=True)
class StateFolder:
    path: Path

    @property
    def settings(self) -> Path:
        return self.path / "settings.toml"

    @property
    def key(self) -> Path:
        return self.path / "link.key"

    @property
    def profile(self) -> Path:
        return self.path / "profile.npz"

    @property
    def model(self) -> Path:
        """Without this file, the default starter flies."""
        return self.path / "model.npz"

    @property
    def flights(self) -> Path:
        return self.path / "flights"

    @property
    def outbox(self) -> Path:
        """Where alerts wait until the ground station has them."""
        return self.path / "outbox"

    @property
    def status(self) -> Path:
        """What a running `wrackline fly` last reported."""
        return self.path / "status.json"

    def initialise(self, overwrite: bool = False, settings: Settings | None = None) -> None:
        """Write what is missing. A key is never overwritten, since the ground stations hold copies of it."""
        if self.key.exists():
            refuse_existing([self.settings], overwrite)
        self.flights.mkdir(parents=True, exist_ok=True)
        if not self.key.exists():
            write_key(self.key, new_key())
        if overwrite or not self.settings.exists():
            write_atomically(self.settings, settings_text(settings or Settings(drone=f"drone-{secrets.token_hex(2)}")))

    def load_settings(self) -> Settings:
        return load_settings(_initialised(self.settings))

    def load_key(self) -> bytes:
        return read_key(_initialised(self.key))

    def load_profile(self) -> SensorProfile:
        if not self.profile.exists():
            raise UnsuitableInputError(
                f"{self.profile} is missing; make a sensor profile with `wrackline calibrate dark`, then `flat` and"
                " `wavelength`, or install one with `wrackline deploy`."
            )
        return load_profile(self.profile)

    def flight_folders(self) -> list[Path]:
        """Oldest first."""
        folders = (each for each in self.flights.glob("flight-*") if _FLIGHT_NAME.fullmatch(each.name))
        return sorted(folders, key=_number)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep a second `wrackline fly` out."""
        try:
            handle = lock(self._lock_file.open("ab"))
        except BlockingIOError as error:
            raise UnsuitableInputError(f"{self.path} is in use by another `wrackline fly`.") from error
        with handle:
            yield

    def in_use(self) -> bool:
        return is_locked(self._lock_file)

    @property
    def _lock_file(self) -> Path:
        return self.path / ".lock"


class FlightNames:
    """Numbers flights, as a board has no calendar. A number is not used again after its flight is offloaded."""

    def __init__(self, state: StateFolder) -> None:
        self._flights = state.flights
        self._counter = state.flights / ".last-number"
        remembered = self._counter.read_bytes().strip() if self._counter.exists() else b""
        self._last = self._remembered = max(
            [int(remembered) if remembered.isdigit() else 0, *map(_number, state.flight_folders())]
        )

    def next_folder(self) -> Path:
        """Touches no disk, so a take-off never waits for one."""
        self._last += 1
        return self._flights / f"flight-{self._last:04d}"

    def remember(self) -> None:
        if (last := self._last) != self._remembered:
            write_atomically(self._counter, str(last))
            self._remembered = last


def _initialised(path: Path) -> Path:
    if not path.exists():
        raise UnsuitableInputError(f"{path} is missing; `wrackline init` writes it.")
    return path


def _number(folder: Path) -> int:
    return int(folder.name.removeprefix("flight-"))
