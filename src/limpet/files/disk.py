"""File operations that follow no link.

The policy judges a path with its links resolved. A command could put a link on that path a moment later,
so each folder on the way is opened by itself, and a link there is an error.
"""

import errno
import hashlib
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from limpet.documents import require_readable_size, require_regular

_NO_LINK = getattr(os, "O_NOFOLLOW", 0)
_BINARY = getattr(os, "O_BINARY", 0)
_FOLDER = getattr(os, "O_DIRECTORY", 0)
_PASS_THROUGH = getattr(os, "O_PATH", os.O_RDONLY) | _FOLDER | _NO_LINK
_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | _NO_LINK | _BINARY
_NAMES_LISTED = 10
_HAS_FOLDER_HANDLES = os.open in os.supports_dir_fd


@contextmanager
def _inside(path: Path) -> Iterator[tuple[int | None, str]]:
    """The folder that holds a path, and the name to use with it."""
    if not _HAS_FOLDER_HANDLES:
        if path.parent.resolve() != path.parent:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
        yield None, str(path)
        return
    folder = os.open(path.anchor, _PASS_THROUGH)
    try:
        for part in path.parts[1:-1]:
            outer, folder = folder, os.open(part, _PASS_THROUGH, dir_fd=folder)
            os.close(outer)
        yield folder, path.name or "."
    finally:
        os.close(folder)


def status(path: Path) -> os.stat_result | None:
    with suppress(FileNotFoundError, NotADirectoryError), _inside(path) as (folder, name):
        return os.lstat(name, dir_fd=folder)
    return None


def open_file(path: Path) -> BinaryIO:
    with _inside(path) as (folder, name):
        require_regular(os.lstat(name, dir_fd=folder), path)
        return os.fdopen(os.open(name, _READ, dir_fd=folder), "rb")


def content_of(path: Path) -> bytes:
    with open_file(path) as file:
        require_readable_size(os.fstat(file.fileno()), path)
        return file.read()


def read_link(path: Path) -> bytes:
    with _inside(path) as (folder, name):
        return os.fsencode(os.readlink(name, dir_fd=folder))


def entries(path: Path) -> list[tuple[Path, os.stat_result]]:
    """What a folder holds, in order of name."""
    found = []
    with _inside(path) as (folder, name):
        handle = name if folder is None else os.open(name, _READ | _FOLDER, dir_fd=folder)
    try:
        for entry in sorted(os.scandir(handle), key=lambda entry: entry.name.casefold()):
            with suppress(FileNotFoundError):
                found.append((path / entry.name, entry.stat(follow_symlinks=False)))
    finally:
        if isinstance(handle, int):
            os.close(handle)
    return found


def write_file(path: Path, content: BinaryIO, mode: int | None) -> None:
    """Replace a file in one step, keeping its owner. With no mode, it gets that of any new file."""
    with _drafting(path) as (folder, draft):
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        with os.fdopen(os.open(draft, flags, 0o666 if mode is None else 0o600, dir_fd=folder), "wb") as file:
            shutil.copyfileobj(content, file)
            file.flush()
            if sys.platform != "win32" and mode is not None:
                if old := status(path):
                    with suppress(PermissionError):
                        os.fchown(file.fileno(), old.st_uid, old.st_gid)
                os.fchmod(file.fileno(), stat.S_IMODE(mode))
            os.fsync(file.fileno())


def append_file(path: Path, data: bytes) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | _NO_LINK | _BINARY
    with _inside(path) as (folder, name), os.fdopen(os.open(name, flags, 0o666, dir_fd=folder), "ab") as file:
        require_regular(os.fstat(file.fileno()), path)
        file.write(data)


def write_link(path: Path, target: bytes) -> None:
    with _drafting(path) as (folder, draft):
        os.symlink(os.fsdecode(target), draft, dir_fd=folder)


def make_folder(path: Path) -> None:
    with suppress(FileExistsError), _inside(path) as (folder, name):
        os.mkdir(name, dir_fd=folder)


def set_folder_mode(path: Path, mode: int) -> None:
    with _inside(path) as (folder, name):
        if sys.platform != "win32":
            handle = os.open(name, _READ | _FOLDER, dir_fd=folder)
            try:
                os.fchmod(handle, stat.S_IMODE(mode))
            finally:
                os.close(handle)


def rename(path: Path, new_name: str) -> None:
    with _inside(path) as (folder, name):
        os.rename(name, Path(name).with_name(new_name), src_dir_fd=folder, dst_dir_fd=folder)


def remove(path: Path) -> None:
    """Remove a file, a link or an empty folder."""
    with suppress(FileNotFoundError), _inside(path) as (folder, name):
        is_folder = stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
        (os.rmdir if is_folder else os.unlink)(name, dir_fd=folder)


@contextmanager
def _drafting(path: Path) -> Iterator[tuple[int | None, str]]:
    """A fresh name beside a path. What is made under it then takes the path's place."""
    with _inside(path) as (folder, name):
        draft = str(Path(name).with_name(f".limpet-{os.urandom(6).hex()}"))
        try:
            yield folder, draft
            os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft, dir_fd=folder)


def name_for(folder: str | Path) -> str:
    """For a file elsewhere that stands for the folder."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def shown(path: str | Path) -> str:
    """A path as one line of valid text, whatever its name holds."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in str(path))


def listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - _NAMES_LISTED:,} more" if len(paths) > _NAMES_LISTED else ""
    return ", ".join(map(shown, paths[:_NAMES_LISTED])) + more
