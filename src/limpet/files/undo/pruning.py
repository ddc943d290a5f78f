"""Keeps the copies within bounds, by letting the oldest changes and snapshots go."""

import os
import time
from contextlib import suppress
from pathlib import Path

from limpet.database import Database
from limpet.files.undo.copies import Copies
from limpet.files.undo.snapshots import Snapshots, load
from limpet.paths import private_folder

KEEP_SECONDS = 30 * 86400
MAX_CHANGES = 1000
MAX_BYTES = 3_000_000_000
IN_USE_SECONDS = 600
"""Another process may be about to record what it has just copied."""

_EVERY_SECONDS = 86400
_EVERY_BYTES = 200_000_000


def prune_if_due(database: Database, copies: Copies) -> None:
    marker = copies.home / "pruned"
    if copies.bytes_added < _EVERY_BYTES and time.time() - _modified(marker) < _EVERY_SECONDS:
        return
    private_folder(copies.folder)
    marker.touch()
    copies.bytes_added = 0
    prune(database, copies)


def prune(database: Database, copies: Copies) -> None:
    now = time.time()
    files = {}
    for entry in os.scandir(copies.folder):
        with suppress(FileNotFoundError):
            files[entry.name] = entry.stat()
    changes = database.rows("SELECT time, id FROM changes ORDER BY id DESC LIMIT ?", (MAX_CHANGES,))
    holders: list[tuple[float, int | Path]] = [(row["time"], row["id"]) for row in changes]
    holders += [(_modified(file), file) for file in Snapshots(copies).folder.glob("*")]

    wanted: set[str] = set()
    total, oldest_kept = 0, changes[0]["id"] + 1 if changes else 0
    for used, holder in sorted(holders, key=lambda each: -each[0]):
        digests = _digests(database, holder) - wanted
        total += sum(files[digest].st_size for digest in digests if digest in files)
        if now - used < IN_USE_SECONDS or (total <= MAX_BYTES and now - used < KEEP_SECONDS):
            wanted |= digests
            oldest_kept = min(oldest_kept, holder) if isinstance(holder, int) else oldest_kept
        elif isinstance(holder, Path):
            holder.unlink(missing_ok=True)
    database.execute("DELETE FROM changes WHERE id < ?", (oldest_kept,))
    for digest in files.keys() - wanted:
        if now - _modified(copies.folder / digest) >= IN_USE_SECONDS:
            (copies.folder / digest).unlink(missing_ok=True)


def _digests(database: Database, holder: int | Path) -> set[str]:
    if isinstance(holder, int):
        return {
            row[0]
            for row in database.rows("SELECT old_digest FROM changed_files WHERE change = ?", (holder,))
        }
    with suppress(FileNotFoundError):
        return set(load(holder).digests.values())
    return set()


def _modified(path: Path) -> float:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime
    return 0
