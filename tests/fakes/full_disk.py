"""A full disk, for code that runs in the test's own thread."""

import sqlite3
from contextlib import contextmanager
from unittest.mock import patch

_WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)


@contextmanager
def full_disk(database):
    """SQLite refuses every write, and reading goes on."""
    database.connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_DENY * (action in _WRITES))
    try:
        with patch("limpet.database._NO_ROOM", (sqlite3.SQLITE_AUTH,)):
            yield
    finally:
        database.connection.set_authorizer(None)
