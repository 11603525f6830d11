"""The outbox on disk: an SQLite file that a power cut at any moment leaves whole."""

import sqlite3
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from payload.uplink.outbox import Slot
from wrackline.link.packets import LINK_VERSION

JOURNAL_NAME = f"queue-v{LINK_VERSION}.sqlite"  # it holds records as sent, so each version has its own
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS waiting (
    lane INTEGER, flight_id TEXT, number INTEGER, record BLOB NOT NULL, UNIQUE (lane, flight_id, number)
);
"""


class Journal:
    """A failing disk sets `problem` and raises nothing: the link goes on from memory."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / JOURNAL_NAME
        self.problem: str | None = None
        self._database: sqlite3.Connection | None = None

    def load(self) -> list[tuple[Slot, bytes]]:
        try:
            rows = self._open().execute("SELECT lane, flight_id, number, record FROM waiting ORDER BY rowid")
            return [(Slot(*slot), record) for *slot, record in rows]
        except (OSError, sqlite3.Error) as error:
            self._fail(error)
            return []

    def save(self, changes: Mapping[Slot, bytes | None]) -> bool:
        """All of them or none."""
        try:
            with self._open() as database:
                cleared = [slot for slot, record in changes.items() if not record]
                database.executemany("DELETE FROM waiting WHERE (lane, flight_id, number) = (?, ?, ?)", cleared)
                filled = [(*slot, record) for slot, record in changes.items() if record]
                database.executemany("INSERT OR REPLACE INTO waiting VALUES (?, ?, ?, ?)", filled)
        except (OSError, sqlite3.Error) as error:
            self._fail(error)
            return False
        self.problem = None
        return True

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _open(self) -> sqlite3.Connection:
        if not self._database:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, check_same_thread=False)
            self._database.executescript(_SCHEMA)
        return self._database

    def _fail(self, error: OSError | sqlite3.Error) -> None:
        self.problem = f"{self.path} cannot keep the link's queue: {getattr(error, 'strerror', error)}."
        self.close()
        if getattr(error, "sqlite_errorcode", None) in _DAMAGED:
            with suppress(OSError):
                self.path.replace(self.path.with_suffix(".damaged"))
