"""The ground station: a store, a receiver that fills it, and a page that shows it."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from groundstation.backgrounds import Background
from groundstation.page.api import ONLINE_ORIGIN, Api
from groundstation.receiver import Receiver
from groundstation.store import Store
from wrackline.formats.user_files.shapes import read_lines
from wrackline.link.settings import LinkSettings
from wrackline.web.server import Server

PAGES = Path(__file__).parent / "page" / "static"


class Station:
    """It runs from when it is made until it is closed, or its `with` block ends. Port 0 takes any free one.

    `site` and `survey` name the flights that arrive meanwhile.
    """

    def __init__(
        self,
        store: Path,
        *,
        links: Sequence[LinkSettings] = (),
        keys: Sequence[bytes] = (),
        site: str | None = None,
        survey: str | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
        backgrounds: Sequence[Path] = (),
        shoreline: Path | None = None,
        online_tiles: bool = False,
    ) -> None:
        self._backgrounds: list[Background] = []
        with ExitStack() as self._parts:
            for path in backgrounds:
                self.add_background(path)
            shore = read_lines(shoreline) if shoreline else None
            self.store = self._parts.enter_context(Store(store))
            self.store.new_flights_place = (site, survey)
            self.receiver = self._parts.enter_context(Receiver(self.store, links, keys))
            routes = Api(self.store, self.receiver, self._backgrounds, shore, online_tiles).routes()
            server = Server(routes, PAGES, host, port, [ONLINE_ORIGIN] if online_tiles else [])
            self._server = self._parts.enter_context(server)
            self._parts = self._parts.pop_all()
        self.url = server.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        self._parts.close()

    def wait(self) -> None:
        """Block the main thread until Ctrl-C."""
        self._server.wait()

    def add(self, path: Path, site: str | None = None, survey: str | None = None) -> list[str]:
        """Import a flight folder, `detect` results or another store. Returns the ids of its flights."""
        from groundstation.importing import import_paths  # slow to load, and the page should open at once

        return import_paths(self.store, [path], site, survey)

    def add_background(self, path: Path) -> None:
        """Later ones lie on top. Open pages show it at once."""
        self._backgrounds.append(background := Background(path))
        self._parts.callback(background.close)
