"""Reading other programs' files without leaving a trace beside them."""

import io
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from limpet.documents import DocumentError, read_document
from limpet.errors import LimpetError, one_line
from limpet.importers.transfer import Transfer
from limpet.paths import private_folder

MAX_LINE_CHARACTERS = 10_000_000
LONG_LINE = f"longer than {MAX_LINE_CHARACTERS:,} characters"
LINK = "a link; import what it leads to instead"
_VENDOR_FOLDERS = {
    "node_modules",
    "bower_components",
    "site-packages",
    "__pycache__",
    "__MACOSX",
    "vendor",
    "venv",
}
_COPY_TRIES = 5
_PROGRESS_LINES = 1000

Row = dict[str, Any]


class SourceError(LimpetError):
    pass


class _Record(Row):
    def __missing__(self, column: str) -> NoReturn:
        raise SourceError(f"the database is of another kind or version (it has no column {column})")


def files_in(transfer: Transfer, folder: Path) -> Iterator[Path]:
    """In order of name, without what is hidden, other people's code, and links."""

    def unreadable(error: OSError) -> None:
        transfer.tally.skip("the folder cannot be read; check its permissions", error.filename)

    def is_wanted(path: Path) -> bool:
        if path.name.startswith((".", "~$")) or path.name in _VENDOR_FOLDERS:
            transfer.tally.skip("hidden, or other people's code", path.relative_to(folder))
        elif os.path.islink(path):  # noqa: PTH114 - never raises
            transfer.tally.skip(LINK, path.relative_to(folder))
        else:
            return path != transfer.home.paths.notes
        return False

    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [name for name in sorted(folders) if is_wanted(Path(parent, name))]
        yield from filter(is_wanted, (Path(parent, name) for name in sorted(names)))


def text_of(transfer: Transfer, path: Path) -> str | None:
    """None if there is no such file, or if it had to be skipped."""
    if not os.path.lexists(path):
        return None
    try:
        return read_document(path).replace("\r", "\n")
    except DocumentError as error:
        transfer.tally.skip_file(path, error)
        return None


def lines_of(transfer: Transfer, path: Path, errors: str) -> Iterator[tuple[str, str]]:
    """Those that are not blank, each with its place. One that is too long is cut, but still too long."""
    size = path.stat().st_size
    with path.open("rb") as raw, io.TextIOWrapper(raw, "utf-8-sig", errors) as file:
        read = partial(file.readline, MAX_LINE_CHARACTERS + 1)
        for number, line in enumerate(iter(read, ""), 1):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = read()
            if len(line.removesuffix("\n")) > MAX_LINE_CHARACTERS or (line := line.strip("\ufeff \t\n")):
                yield f"line {number}", line
            if number % _PROGRESS_LINES == 0:
                transfer.progress(raw.tell(), size, "bytes")


def is_own(transfer: Transfer, path: Path, folder: Path) -> bool:
    """Whether it exists and really lies in the folder."""
    inside = Path(os.path.realpath(path)).is_relative_to(folder)
    if not inside and os.path.lexists(path):
        transfer.tally.skip(LINK, path)
    return inside and path.exists()


class Tables:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def has(self, table: str) -> bool:
        return any(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def all(self, table: str, order: str = "rowid") -> Iterator[Row]:
        """Nothing, where an older version lacks the table."""
        return self.rows(f"SELECT * FROM {table} ORDER BY {order}") if self.has(table) else iter(())

    def rows(self, sql: str, *values: object) -> Iterator[Row]:
        cursor = self._connection.execute(sql, values)
        names = [column[0] for column in cursor.description]
        for row in cursor:
            cells = (_decoded(cell) if isinstance(cell, bytes) else cell for cell in row)
            yield _Record(zip(names, cells, strict=True))


@contextmanager
def tables_of(transfer: Transfer, path: Path) -> Iterator[Tables]:
    """Reads a copy: even read-only, SQLite writes files beside a database in WAL mode."""
    with tempfile.TemporaryDirectory(dir=private_folder(transfer.home.paths.run)) as folder:
        copy = Path(folder, path.name)
        _copy_database(path.resolve(), copy)
        with closing(sqlite3.connect(copy)) as connection:
            connection.text_factory = _decoded
            yield Tables(connection)


@contextmanager
def costing_only(transfer: Transfer, path: Path) -> Iterator[None]:
    """A source file that fails is counted as skipped, and the import goes on."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        transfer.tally.skip(f"the database is damaged or of another kind ({error})", path)
    except SourceError as error:
        transfer.tally.skip(str(error), path)


def _copy_database(path: Path, copy: Path) -> None:
    """New writes only lengthen the log, so the copy is whole unless the main file changed meanwhile."""
    try:
        for _ in range(_COPY_TRIES):
            before = path.stat().st_mtime_ns
            shutil.copyfile(path, copy)
            for suffix in ("-wal", "-journal"):
                Path(f"{copy}{suffix}").unlink(missing_ok=True)
                with suppress(FileNotFoundError):
                    shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
            if path.stat().st_mtime_ns == before:
                return
    except OSError as error:
        raise SourceError(one_line(error).rstrip(".")) from None
    raise SourceError("the database keeps changing; stop the program that uses it")


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace")
