"""The one SQLite file, safe to use from several threads and processes."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from limpet.errors import DISK_FULL, LimpetError
from limpet.paths import private_folder

MIGRATIONS = Path(__file__).parent / "migrations"
BUSY_SECONDS = 30
# secure_delete: what the owner forgets must not linger in free pages.
_PRAGMAS = "PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON; PRAGMA synchronous=NORMAL"

Parameters = Sequence[Any] | Mapping[str, Any]


class StorageError(LimpetError):
    pass


class _Lease:
    """Kept in a thread's own storage, so that the connection closes when the thread ends."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.close = weakref.finalize(self, connection.close)
        self.close.atexit = False


class Database:
    """Each thread gets a connection of its own. Never hold a transaction across an `await`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._leases: weakref.WeakSet[_Lease] = weakref.WeakSet()
        private_folder(path.parent)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal files the same mode.
        self._migrate()

    @property
    def connection(self) -> sqlite3.Connection:
        lease: _Lease | None = getattr(self._local, "lease", None)
        if lease is None:
            lease = _Lease(
                sqlite3.connect(
                    self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
                )
            )
            lease.connection.row_factory = sqlite3.Row
            lease.connection.executescript(_PRAGMAS)
            self._leases.add(lease)
            self._local.lease = lease
        return lease.connection

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        with self._explained():
            return self.connection.execute(sql, parameters)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[sqlite3.Row]:
        with self._explained():
            return self.connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing. A nested use joins the outer one.

        Every commit survives a killed process. A `durable` one waits for the disk, and survives a power cut.
        """
        with self._explained():
            connection = self.connection
            if connection.in_transaction:
                yield connection
                return
            connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
            try:
                connection.execute("BEGIN IMMEDIATE")
                with connection:
                    yield connection
            finally:
                connection.execute("PRAGMA synchronous=NORMAL")

    def empty_log(self) -> None:
        """Empty the write-ahead log, which still holds old copies of deleted rows."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        for lease in list(self._leases):
            lease.close()
        self._local = threading.local()

    def _migrate(self) -> None:
        steps = {int(file.name.partition("_")[0]): file for file in MIGRATIONS.glob("*.sql")}
        found = self.value("PRAGMA user_version")
        if found > max(steps):
            self.close()
            raise StorageError(
                f"{self.path} was written by a newer Limpet. Upgrade with `limpet update --no-backup`."
            )
        if found == max(steps):
            return
        from filelock import FileLock

        # Switching to WAL ignores the busy timeout, so first starts take turns.
        with FileLock(self.path.with_suffix(".lock"), mode=0o600), self._explained():
            self.rows("PRAGMA journal_mode=WAL")
            found = self.value("PRAGMA user_version")
            script = "\n".join(steps[n].read_text(encoding="utf-8") for n in sorted(steps) if n > found)
            with self.connection as connection:
                connection.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version={max(steps)};")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0)
            if code in _NO_ROOM:
                raise StorageError(DISK_FULL) from error
            if (cure := _CURES.get(code & 0xFF)) is None:
                raise
            raise StorageError(f"Cannot use {self.path}: {error}. {cure}") from error


_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
_RESTORE = "Move the file aside, then bring back a backup with `limpet restore FILE`."
_CURES = {
    sqlite3.SQLITE_IOERR: "The disk may be full. Free some space and try again; what was saved is safe.",
    sqlite3.SQLITE_BUSY: "Another process is holding it. Try again when that has finished.",
    sqlite3.SQLITE_READONLY: "Make the file and its folder writable, or set LIMPET_HOME to another folder.",
    sqlite3.SQLITE_CANTOPEN: "Check the folder's permissions and free space, or set LIMPET_HOME elsewhere.",
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
}
