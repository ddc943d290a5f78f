"""Bringing an export back. It is unpacked and checked in full before anything in the home moves."""

import gzip
import io
import os
import shutil
import sqlite3
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

import msgspec
from filelock import FileLock, Timeout

from limpet.backup.layout import FORMAT, MANIFEST, SET_ASIDE, Manifest, current_schema, entries, stays
from limpet.backup.settings import with_secrets_of
from limpet.database import Database, StorageError
from limpet.documents import read_bytes
from limpet.errors import LimpetError
from limpet.files.labels import FileLabels
from limpet.paths import Paths, private_folder, write_private
from limpet.progress import Progress, Report, silent
from limpet.vault.keys import Keys
from limpet.writing.library import move_documents

_DAMAGE = (
    *(tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, sqlite3.DatabaseError, StorageError),
    *(FileExistsError, NotADirectoryError, ValueError, OverflowError, RecursionError),  # From odd headers.
)
_MAX_MANIFEST_BYTES = 100_000
_PIECE_BYTES = 1 << 20
_GZIP_START = b"\x1f\x8b"


class _Piecemeal(io.BufferedReader):
    """tarfile reads a header whole, however long it claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= 2 * _PIECE_BYTES:
            raise tarfile.ReadError
        return super().read(size)


@dataclass(frozen=True)
class Restored:
    aside: Path | None
    """The folder in which the home's earlier contents now lie, if it had any."""
    missing_keys: list[str]
    lacks_passphrase: bool


def restore(paths: Paths, file: Path, report: Report = silent) -> Restored:
    read_bytes(file, 1)  # Says why, if it cannot be read.
    with _service_kept_out(paths), tempfile.TemporaryDirectory(dir=paths.run) as folder:
        config = "data" if paths.config == paths.data else "config"
        staged = paths._replace(config=Path(folder, config), data=Path(folder, "data"))
        try:
            with file.open("rb") as raw:
                manifest = _unpack(raw, file, staged, report)
            _check_database(staged, Path(manifest.data), paths.data)
        except _DAMAGE as error:
            raise LimpetError(
                f"{file} is damaged or cut short. Copy it again, or use another export."
            ) from error
        with suppress(LimpetError):  # Broken settings are a reason to restore.
            if settings := with_secrets_of(paths.settings, staged.settings):
                write_private(staged.settings, settings)
        _require_unused(paths.database)
        missing = sorted(set(manifest.keys) - Keys(paths).places().keys())
        lacks_passphrase = manifest.has_passphrase and not paths.passphrase.exists()
        return Restored(_swap(paths, staged, file), missing, lacks_passphrase)


@contextmanager
def _service_kept_out(paths: Paths) -> Iterator[None]:
    private_folder(paths.run)
    try:
        held = FileLock(paths.service_lock, mode=0o600).acquire(timeout=1)
    except Timeout:
        raise LimpetError("The service is running. Run `limpet stop`, then restore.") from None
    with held:
        yield


def _require_unused(database: Path) -> None:
    """In WAL mode, every open connection holds a lock that stands in the way of this one."""
    if not database.exists():
        return
    try:
        with closing(sqlite3.connect(database, timeout=1, isolation_level=None)) as connection:
            connection.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            raise LimpetError("Another Limpet command is using the database. End it, then restore.") from None


def _unpack(raw: io.BufferedReader, file: Path, staged: Paths, report: Report) -> Manifest:
    size = file.stat().st_size
    # Some browsers take the gzip off a download.
    opened = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_START) else raw
    with _Piecemeal(opened) as stream:
        if not stream.peek(len(MANIFEST)).startswith(MANIFEST.encode()):
            raise LimpetError(f"{file} is not a Limpet export. For other files, see `limpet import --help`.")
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            members = iter(archive)
            manifest = _manifest(archive, next(members), file)
            for member in members:
                if member.size > shutil.disk_usage(private_folder(staged.data)).free:
                    raise LimpetError(f"The disk has no room for all that {file} holds. Free some space.")
                _extract(archive, member, _place(member, staged, file))
                report(Progress("Restoring", raw.tell() - 1, size, "bytes"))
        _read_padding(stream)
    return manifest


def _read_padding(stream: _Piecemeal) -> None:
    """tarfile takes a cut or a spoilt header for the end, and gzip's checksum comes last of all."""
    if not stream.peek(1):
        raise EOFError
    while padding := stream.read(_PIECE_BYTES):
        if padding.strip(b"\0"):
            raise tarfile.ReadError


def _manifest(archive: tarfile.TarFile, member: tarfile.TarInfo, file: Path) -> Manifest:
    content = archive.extractfile(member) if member.isreg() else None
    try:
        manifest = msgspec.json.decode(content.read(_MAX_MANIFEST_BYTES) if content else b"", type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise tarfile.ReadError from None
    if manifest.format > FORMAT or manifest.schema > current_schema():
        raise LimpetError(f"{file} was written by a newer Limpet. Upgrade Limpet, then restore.")
    return manifest


def _place(member: tarfile.TarInfo, staged: Paths, file: Path) -> Path:
    """Where a member goes, if it is one that an export can hold."""
    side, *names = member.name.split("/")
    root = {"config": staged.config, "data": staged.data}.get(side)
    plain = names and all(name not in ("", "..") and PurePath(name).name == name for name in names)
    allowed = member.isreg() or member.isdir() or (member.issym() and len(names) > 1)
    if root and plain and allowed and not stays(names[0], staged):
        path = root.joinpath(*names)
        if not any(each.is_symlink() for each in (path, *path.parents[: len(names) - 1])):
            return path
    raise LimpetError(f"{file} holds {member.name[:200]!r}, which no export holds. Use another export.")


def _extract(archive: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    private_folder(path if member.isdir() else path.parent)
    if member.issym():
        path.symlink_to(member.linkname)
    elif content := archive.extractfile(member):
        with path.open("xb") as copy:
            shutil.copyfileobj(content, copy, _PIECE_BYTES)
        path.chmod(member.mode & 0o755)
        os.utime(path, (member.mtime, member.mtime))


def _check_database(staged: Paths, old_data: Path, new_data: Path) -> None:
    if not staged.database.is_file():
        raise tarfile.ReadError
    with closing(Database(staged.database)) as database:
        if database.value("PRAGMA quick_check") != "ok":
            raise sqlite3.DatabaseError
        FileLabels(database).move(old_data, new_data)
        move_documents(database, old_data, new_data)


def _swap(paths: Paths, staged: Paths, file: Path) -> Path | None:
    """The earlier contents become a home of their own, which LIMPET_HOME can name."""
    earlier = [entry for _, entry in entries(paths) if entry != file]
    aside = None
    moves = []
    if earlier:
        aside = Path(tempfile.mkdtemp(prefix=time.strftime(f"{SET_ASIDE}%Y-%m-%d-"), dir=paths.data))
        moves += [(entry, aside / entry.name) for entry in earlier]
    for source, root in {staged.config: paths.config, staged.data: paths.data}.items():
        moves += [(entry, private_folder(root) / entry.name) for entry in private_folder(source).iterdir()]
    _move_all(moves)
    return aside


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """All or none, and never onto something else."""
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            if os.path.lexists(target):
                raise LimpetError(
                    f"Two things would be named {target}. Move {target.name} out of the home first."
                )
            shutil.move(source, target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            shutil.move(target, source)
        raise
