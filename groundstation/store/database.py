"""One SQLite connection that threads share.

It keeps the rollback journal, not a write-ahead log, so that the one file is all that an operator has to copy.
"""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from wrackline.errors import FormatError
from wrackline.formats.archives import check_version

STORE_VERSION = 1
APPLICATION_ID = int.from_bytes(b"wrak")
BUSY_TIMEOUT_S = 60  # another process may be importing
CACHE_KB = 65536  # holds 200,000 alerts


class Database:
    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        """Open or create the file. Without a path, the database lives in memory."""
        self.path = path
        self._changed = threading.Condition()
        address = "file::memory:"
        if path:
            if not read_only:
                path.parent.mkdir(parents=True, exist_ok=True)
            # Even a reader needs write access to roll back what a crash left half done.
            address = f"{path.resolve().as_uri()}?mode={'rw' if read_only else 'rwc'}"
        with self._explained():
            self._connection = sqlite3.connect(
                address, BUSY_TIMEOUT_S, uri=True, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare(read_only)
        except FormatError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        with self._changed:
            self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All writes in the block reach the disk before it ends, or none does. Nested blocks join the outer one."""
        with self._changed, self._explained():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                self._connection.execute("UPDATE counters SET change = change + 1")
                yield self._connection
            self._changed.notify_all()

    def query(self, sql: str, values: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        with self._changed, self._explained():
            return self._connection.execute(sql, values).fetchall()

    def counters(self) -> tuple[int, int]:
        """The change and the epoch; see schema.sql."""
        change, epoch = self.query("SELECT change, epoch FROM counters")[0]
        return change, epoch

    def begin_epoch(self) -> None:
        with self.transaction() as connection:
            connection.execute("UPDATE counters SET epoch = epoch + 1")

    def wait_for_change(self, since: int, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.counters()[0] != since, timeout_s)

    def _prepare(self, read_only: bool) -> None:
        [(application, version, tables)] = self.query(
            "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (tables or read_only):
            raise FormatError(f"{self.path} is not a wrackline store.")
        check_version(self.path or Path(), version, STORE_VERSION)
        script = f"PRAGMA synchronous = EXTRA; PRAGMA cache_size = -{CACHE_KB}; PRAGMA query_only = {read_only};"
        if not tables:
            schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {STORE_VERSION};"
            script += f"BEGIN IMMEDIATE; {marks} {schema} COMMIT;"
        with self._explained():
            self._connection.executescript(script)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise FormatError(f"{self.path} cannot be used as a store ({error}).") from error
