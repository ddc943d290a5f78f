"""Which files hold outside text, so that saving a page and reading it back does not make it the owner's."""

import os
import sys
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from limpet.core.messages import Label
from limpet.core.tool import ToolContext
from limpet.database import Database

_MAIL_SUFFIXES = (".eml", ".emlx", ".mbox")
_SEPARATOR = os.sep.encode()


def file_label(context: ToolContext, *, outside: bool) -> Label:
    """The label of what was read from files. A guest reads only its own, which are no secret to it."""
    return Label(outside=outside, private=not context.origin.guest)


class FileLabels:
    def __init__(self, database: Database) -> None:
        self._database = database

    def is_outside(self, path: Path) -> bool:
        return self.is_marked(path) or _downloads_folder() in path.parents or looks_received(str(path))

    def is_marked(self, path: Path) -> bool:
        keys = [_key(path), *map(_folder_key, (path, *path.parents))]
        marks = ",".join("?" * len(keys))
        return bool(self._database.value(f"SELECT 1 FROM outside_files WHERE path IN ({marks})", keys))

    def any_within(self, folder: Path) -> bool:
        """Whether it holds a marked file or the downloads folder, or lies in such a folder."""
        downloads = _downloads_folder()
        if self.is_marked(folder) or folder.is_relative_to(downloads):
            return True
        if downloads.is_relative_to(folder) and downloads.exists():
            return True
        rows = self._database.execute(
            "SELECT path FROM outside_files WHERE path > ? AND path < ?", _keys_within(folder)
        )
        try:
            return any(os.path.lexists(path) for (path,) in rows)
        finally:
            rows.close()

    def set(self, paths: Iterable[str | Path], *, outside: bool) -> None:
        add = "INSERT OR IGNORE INTO outside_files (path) VALUES (?)"
        remove = "DELETE FROM outside_files WHERE path = ?"
        with self._database.transaction() as connection:
            connection.executemany(add if outside else remove, ((_key(path),) for path in paths))

    def mark_folder(self, folder: Path, *, since: int | None = None) -> None:
        """All that it holds is outside: for good, or, given `since`, until `release` is called."""
        self._database.execute(
            "INSERT OR IGNORE INTO outside_files VALUES (?, ?)", (_folder_key(folder), since)
        )

    def unmark_folder(self, folder: Path) -> None:
        self._database.execute("DELETE FROM outside_files WHERE path = ?", (_folder_key(folder),))

    def held_since(self, folder: Path) -> int | None:
        since: int | None = self._database.value(
            "SELECT since FROM outside_files WHERE path = ?", (_folder_key(folder),)
        )
        return since

    def release(self, folder: Path) -> None:
        self._database.execute(
            "DELETE FROM outside_files WHERE path = ? AND since IS NOT NULL", (_folder_key(folder),)
        )

    def marked(self) -> list[Path]:
        """The marked files and folders that still exist."""
        rows = self._database.rows("SELECT path FROM outside_files WHERE since IS NULL ORDER BY path")
        return list(dict.fromkeys(Path(os.fsdecode(key)) for (key,) in rows if os.path.lexists(key)))

    def clear(self, path: Path) -> None:
        """Drop the marks on a path and on all that lies in it, but not a running command's."""
        self._database.execute(
            "DELETE FROM outside_files WHERE since IS NULL AND (path = ? OR path >= ? AND path < ?)",
            (_key(path), *_keys_within(path)),
        )

    def move(self, old: Path, new: Path) -> None:
        """Have the marks follow a folder to its new place."""
        start = _folder_key(old)
        with self._database.transaction() as connection:
            for (key,) in connection.execute("SELECT path FROM outside_files").fetchall():
                if key.startswith(start):
                    moved = _folder_key(new) + key.removeprefix(start)
                    connection.execute(
                        "UPDATE OR REPLACE outside_files SET path = ? WHERE path = ?", (moved, key)
                    )


def looks_received(path: str) -> bool:
    """Whether it is saved mail, or bears the mark that browsers and mail programs put on a download."""
    if path.lower().endswith(_MAIL_SUFFIXES):
        return True
    if sys.platform == "linux":
        try:
            return "user.xdg.origin.url" in os.listxattr(path, follow_symlinks=False)
        except OSError:
            return False
    elif sys.platform == "darwin":
        import ctypes

        no_follow = 1
        size = ctypes.CDLL(None).getxattr(os.fsencode(path), b"com.apple.quarantine", None, 0, 0, no_follow)
        return bool(size >= 0)
    else:
        return os.path.lexists(f"{path}:Zone.Identifier")


@cache
def _downloads_folder() -> Path:
    import platformdirs

    folder = platformdirs.user_downloads_path().resolve()
    # A desktop with no downloads folder names the home folder instead.
    return folder / "Downloads" if folder == Path.home().resolve() else folder


def _key(path: str | Path) -> bytes:
    # On macOS and Windows, another spelling opens the same file.
    return os.fsencode(path if sys.platform == "linux" else unicodedata.normalize("NFC", str(path)).lower())


def _folder_key(folder: Path) -> bytes:
    return _key(folder).rstrip(_SEPARATOR) + _SEPARATOR


def _keys_within(folder: Path) -> tuple[bytes, bytes]:
    start = _folder_key(folder)
    return start, start[:-1] + bytes([start[-1] + 1])
