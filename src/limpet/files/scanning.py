"""Looking through whole folders. It happens twice for each command, so paths are plain strings here."""

import os
import stat
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from typing import NamedTuple

from limpet.core.places import RUNS_LATER
from limpet.files.labels import looks_received

REBUILT = frozenset(
    {"node_modules", ".venv", "venv", ".tox", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
"""Folders of installed packages and caches: huge, and quicker to make again than to copy."""
GIT_SETTINGS = ("hooks", "config", "config.worktree", "commondir")
CLOCK_TICK_NS = 20_000_000
"""File times come from a coarse clock, so two changes this close together may bear the same time."""

_NOTABLE = frozenset({*RUNS_LATER, *GIT_SETTINGS, *REBUILT, "head", "objects"})

Stamp = tuple[int, int, int, int, int]
"""Mode, size, time modified, time changed, inode. No program can set the time changed."""


class Scan(NamedTuple):
    stamps: dict[str, Stamp]
    notable: list[str]
    """The paths among them whose names mean something to git or to the sandbox."""
    rebuilt: list[str]


def scan(root: str, skipped: Set[str], *, unlock_since: int | None = None) -> Scan:
    """Everything under a folder, except what is skipped or rebuilt. It follows no link."""
    found = Scan({}, [], [])
    stamps, folders = found.stamps, []
    with suppress(OSError):
        folders.append((root, os.lstat(root)))
    while folders:
        folder, status = folders.pop()
        if not stat.S_ISDIR(status.st_mode):  # A single file was granted.
            stamps[folder] = (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, 0)
            continue
        stamps[folder] = (_unlocked(folder, status, unlock_since), 0, 0, 0, status.st_ino)
        for entry in _entries(folder):
            path = entry.path
            if path in skipped or (entry.name.casefold() in _NOTABLE and not _note(entry, found)):
                continue
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            mode = status.st_mode
            if stat.S_ISDIR(mode):
                folders.append((path, status))
            else:
                stamps[path] = (mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return found


def _note(entry: os.DirEntry[str], found: Scan) -> bool:
    """File an entry under what its name makes it. Returns whether it belongs in the scan."""
    if entry.name.casefold() not in REBUILT:
        found.notable.append(entry.path)
    elif entry.is_dir(follow_symlinks=False) and not any(
        f"{os.sep}{part}{os.sep}" in entry.path.casefold() for part in RUNS_LATER
    ):
        found.rebuilt.append(entry.path)
        return False
    return True


def changed_since(folder: str, since: int) -> bool:
    """Whether anything in a folder was changed or moved there since then."""
    with suppress(OSError):
        if os.lstat(folder).st_ctime_ns >= since:
            return True
    folders = [folder]
    while folders:
        for entry in _entries(folders.pop()):
            with suppress(OSError):
                if entry.stat(follow_symlinks=False).st_ctime_ns >= since:
                    return True
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
    return False


class Landmarks:
    """Finds repositories and downloads where no full scan is needed, at one `stat` for each folder."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[int, list[str], list[str]]] = {}

    def under(self, root: str, skipped: Set[str], *, unlock_since: int | None = None) -> Iterator[str]:
        folders = [root]
        while folders:
            folder = folders.pop()
            if folder in skipped:
                continue
            try:
                status = os.lstat(folder)
            except OSError:
                continue
            known = self._folders.get(folder)
            if known is None or known[0] != status.st_ctime_ns:
                _unlocked(folder, status, unlock_since)
                is_settled = status.st_ctime_ns < time.time_ns() - CLOCK_TICK_NS
                known = self._folders[folder] = (
                    status.st_ctime_ns if is_settled else 0,
                    *_sorted_out(folder),
                )
            folders += known[1]
            yield from known[2]


def _sorted_out(folder: str) -> tuple[list[str], list[str]]:
    folders, landmarks = [], []
    for entry in _entries(folder):
        is_repository = entry.name.casefold() == ".git"
        if is_repository or looks_received(entry.path):
            landmarks.append(entry.path)
        if not is_repository and entry.is_dir(follow_symlinks=False):
            folders.append(entry.path)
    return folders, landmarks


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _unlocked(folder: str, status: os.stat_result, since: int | None) -> int:
    """Open up a folder that a command locked, since that would hide what it did there. Returns the mode."""
    if since is not None and status.st_ctime_ns >= since and ~status.st_mode & stat.S_IRWXU:
        with suppress(OSError):
            if stat.S_ISDIR(status.st_mode):
                os.chmod(folder, status.st_mode | stat.S_IRWXU)  # noqa: PTH101
                return status.st_mode | stat.S_IRWXU
    return status.st_mode
