"""Noticing cheaply that something under a folder has changed."""

import os
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

QUICK_SCAN_SECONDS = 0.005
REST_FACTOR = 40
"""After a slow scan, the next waits this many times as long: under two seconds at 10,000 files."""

_SUFFIXES = (".md", ".markdown", ".txt")
_EDITORS_PREFIXES = (".", "#", "~")


def stamp(name: str, status: os.stat_result) -> int:
    return zlib.crc32(f"{name} {status.st_size} {status.st_mtime_ns}".encode(errors="replace"))


class Scanner:
    """A save in place shows only on the file itself, so a scan must ask about each. While a large folder
    rests between scans, a file that is added, removed, renamed or replaced still shows on its folder."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder_times: dict[str, int] = {}
        self._rests_until = 0.0
        self.totals = (0, 0)
        """The count and the sum of the last scan's stamps."""
        self.explained: object = None
        """For the caller: a difference that it has looked into, such as a file that is no note."""

    def is_resting(self, *, hurried: bool) -> bool:
        """For a caller in a hurry, a large folder's rest does not run out."""
        with suppress(OSError):
            return (0 if hurried else time.monotonic()) < self._rests_until and all(
                os.stat(folder).st_mtime_ns == changed  # noqa: PTH116 - a Path for each would double the time
                for folder, changed in self._folder_times.items()
            )
        return False

    def wake(self) -> None:
        self._rests_until = 0

    def scan(self) -> dict[str, int]:
        """Each note file's stamp, by its path under the root."""
        started = time.thread_time()
        stamps: dict[str, int] = {}
        folder_times, waiting = {}, [(str(self._root), "")]
        for folder, prefix in waiting:
            with suppress(OSError), os.scandir(folder) as entries:
                folder_times[folder] = os.stat(folder).st_mtime_ns  # noqa: PTH116
                for entry in entries:
                    name = prefix + entry.name
                    if entry.name.startswith(_EDITORS_PREFIXES):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append((entry.path, f"{name}/"))
                    elif name.lower().endswith(_SUFFIXES) and entry.is_file():
                        stamps[name] = stamp(name, entry.stat())
        took = time.thread_time() - started
        self._folder_times, self.totals = folder_times, (len(stamps), sum(stamps.values()))
        self._rests_until = time.monotonic() + REST_FACTOR * took if took > QUICK_SCAN_SECONDS else 0
        return stamps


scanner = cache(Scanner)
"""One for each folder, as long as the process lasts."""
