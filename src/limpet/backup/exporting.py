"""Writing an export, while other processes go on writing to the home."""

import io
import os
import shutil
import sqlite3
import stat
import tarfile
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

import msgspec

from limpet.backup.layout import FORMAT, MANIFEST, Manifest, current_schema, entries
from limpet.backup.settings import read_settings, server_setting, without_secrets
from limpet.errors import LimpetError
from limpet.home import Home
from limpet.paths import private_folder
from limpet.progress import Progress
from limpet.vault.credentials import Secrets

MAX_SEARCHED_BYTES = 20_000_000
# Old copies of files; MCP servers' logs and cached tool lists; the packages that crabs installed.
_NOT_EXPORTED = ("undo", "mcp", "crabs/.python")
_TEXT_COLUMNS = """
    SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.type = 'TEXT'
"""


@dataclass
class Exported:
    files: int = 0
    secrets: list[str] = field(default_factory=list)
    """The names of those that were taken out of the settings."""
    redacted: list[Path] = field(default_factory=list)


def export(home: Home, target: Path) -> Exported:
    if target.is_dir() or not target.parent.is_dir():
        raise LimpetError(f"Cannot write {target}. Name a file in a folder that exists.")
    if target.exists() and not _is_export(target):
        raise LimpetError(f"{target} exists and is not an export. Choose another name, or remove it.")
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name[:40]}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as archive:
                exported = _Writer(home, archive, {target, draft}).write()
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return exported


def _is_export(path: Path) -> bool:
    """An empty file counts, since nothing is lost with it."""
    if not path.is_file():
        return False
    try:
        with tarfile.open(path) as archive:
            return getattr(archive.next(), "name", None) == MANIFEST
    except (tarfile.TarError, EOFError):
        return not path.stat().st_size


class _Writer:
    def __init__(self, home: Home, archive: tarfile.TarFile, left_out: set[Path]) -> None:
        self._home = home
        self._archive = archive
        self._exported = Exported()
        self._scratch = private_folder(home.paths.run)
        secrets, document = Secrets(), read_settings(home.paths.settings)
        self._settings = without_secrets(document, secrets)
        self._exported.secrets = list(secrets.found)
        home.keys.hide(*secrets.beyond_doubt)
        self._redact = home.keys.redactor()
        self._left_out = left_out | {home.paths.data / name for name in _NOT_EXPORTED}
        self._left_out |= set(home.paths)  # Should a link lead to a folder around them.
        if tls_key := server_setting(document, "tls_key"):
            self._left_out.add((home.paths.config / Path(tls_key).expanduser()).resolve())

    def write(self) -> Exported:
        paths = self._home.paths
        stored = sorted(name for name, place in self._home.keys.places().items() if place != "environment")
        manifest = Manifest(
            FORMAT, current_schema(), str(paths.data), tuple(stored), paths.passphrase.exists()
        )
        self._add(tarfile.TarInfo(MANIFEST), io.BytesIO(msgspec.json.encode(manifest)))
        # The database goes first: a note that is saved meanwhile is then picked up from its file.
        self._add_database()
        if self._settings:
            content = io.BytesIO(self._redact(self._settings).encode())
            self._add(_member(f"config/{paths.settings.name}"), content)
        database = {paths.database.with_suffix(suffix) for suffix in (".db", ".db-wal", ".db-shm", ".lock")}
        for side, entry in entries(paths):
            if entry not in {paths.settings, *database}:
                # The owner may keep any part of the home elsewhere, behind a link.
                self._add_tree(entry.resolve(), PurePosixPath(side, entry.name))
        return self._exported

    def _add_database(self) -> None:
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            path = Path(folder, self._home.paths.database.name)
            with closing(sqlite3.connect(path, isolation_level=None)) as snapshot:
                self._home.database.connection.backup(snapshot)
                snapshot.executescript("PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON")
                snapshot.execute("DELETE FROM changes")  # Of no use without the undo store.
                _redact_tables(snapshot, self._redact)
            with path.open("rb") as file:
                self._add(_member(f"data/{path.name}"), file)

    def _add_tree(self, top: Path, name: PurePosixPath) -> None:
        waiting = [(top, name)]
        while waiting:
            path, name = waiting.pop()
            try:
                if path not in self._left_out:
                    waiting += ((child, name / child.name) for child in self._add_entry(path, str(name)))
            except FileNotFoundError:
                continue  # Removed since its folder was listed.

    def _add_entry(self, path: Path, name: str) -> list[Path]:
        """Returns what it holds. Sockets and pipes hold nothing, and are left out."""
        status = path.lstat()
        member = _member(name, status)
        if stat.S_ISREG(status.st_mode):
            self._add_file(path, member)
        elif stat.S_ISLNK(status.st_mode):
            member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
            self._archive.addfile(member)
        elif stat.S_ISDIR(status.st_mode):
            member.type = tarfile.DIRTYPE
            self._archive.addfile(member)
            return sorted(path.iterdir(), reverse=True)
        return []

    def _add_file(self, path: Path, member: tarfile.TarInfo) -> None:
        """From a copy, because tar states the size first and the file may be changing."""
        with (
            path.open("rb") as file,
            tempfile.SpooledTemporaryFile(MAX_SEARCHED_BYTES, dir=str(self._scratch)) as copy,
        ):
            start = file.read(MAX_SEARCHED_BYTES)
            if b"\0" not in start:
                text = start.decode(errors="surrogateescape")
                if (redacted := self._redact(text)) != text:
                    start = redacted.encode(errors="surrogateescape")
                    self._exported.redacted.append(path)
            copy.write(start)
            shutil.copyfileobj(file, copy)
            self._add(member, copy)
        self._exported.files += 1

    def _add(self, member: tarfile.TarInfo, content: IO[bytes]) -> None:
        member.size = content.seek(0, os.SEEK_END)
        content.seek(0)
        self._archive.addfile(member, content)
        self._home.report(Progress("Exporting", self._archive.offset, None, "bytes"))


def _member(name: str, status: os.stat_result | None = None) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.mode = stat.S_IMODE(status.st_mode) if status else 0o600
    member.mtime = status.st_mtime if status else time.time()
    return member


def _redact_tables(snapshot: sqlite3.Connection, redact: Callable[[str], str]) -> None:
    """A key may have been said in a chat before it was stored as one."""
    snapshot.create_function("redact", 1, redact, deterministic=True)
    for table, column in snapshot.execute(_TEXT_COLUMNS).fetchall():
        cell = f'"{column}"'
        snapshot.execute(
            f'UPDATE OR REPLACE "{table}" SET {cell} = redact({cell}) '
            f"WHERE typeof({cell}) = 'text' AND length({cell}) > 9 AND {cell} != redact({cell})"
        )
