"""The record of what each write and command changed, and the way back."""

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from limpet.database import Database
from limpet.errors import LimpetError
from limpet.files import disk
from limpet.files.labels import FileLabels
from limpet.files.undo.copies import ABSENT, Copies, Version
from limpet.files.undo.pruning import prune_if_due
from limpet.paths import Paths

_SUMMARY_LENGTH = 120
_CHANGES = (
    "SELECT id, time, summary, outside, undone, (SELECT count(*) FROM changed_files WHERE change = id) "
    "FROM changes"
)


class Edit(NamedTuple):
    path: Path
    old: Version
    new: Version
    was_outside: bool


class Change(NamedTuple):
    id: int
    time: float
    summary: str
    outside: bool
    undone: bool
    file_count: int


class Undone(NamedTuple):
    report: str
    is_whole: bool


class UndoLog:
    def __init__(self, database: Database, paths: Paths) -> None:
        self.database = database
        self.copies = Copies(paths)
        self.labels = FileLabels(database)

    def record(
        self, session: str, summary: str, edits: Sequence[Edit], *, outside: bool, undoes: int | None = None
    ) -> int:
        line = " ".join(summary.encode(errors="replace").decode().split())[:_SUMMARY_LENGTH]
        with self.database.transaction() as connection:
            row = (time.time(), session, line, outside, undoes)
            (change,) = connection.execute(
                "INSERT INTO changes VALUES (NULL,?,?,?,?,?,0) RETURNING id", row
            ).fetchone()
            connection.executemany(
                "INSERT INTO changed_files VALUES (?,?,?,?,?,?,?)",
                ((change, os.fsencode(edit.path), *edit.old, *edit.new, edit.was_outside) for edit in edits),
            )
        return int(change)

    def prune(self) -> None:
        prune_if_due(self.database, self.copies)

    def recent(self, limit: int) -> list[Change]:
        return [Change(*row) for row in self.database.rows(f"{_CHANGES} ORDER BY id DESC LIMIT ?", (limit,))]

    def find(self, change: int | None, session: str | None = None) -> Change:
        """That change, or else the latest write or command that stands. With a session, only its own."""
        rows = self.database.rows(
            f"{_CHANGES} WHERE (id = ?1 OR ?1 IS NULL AND NOT undone AND undoes IS NULL) "
            "AND (session = ?2 OR ?2 IS NULL) ORDER BY id DESC LIMIT 1",
            (change if change is None else str(change), session),
        )
        if not rows:
            problem = "There is nothing to undo" if change is None else f"There is no change {change}"
            raise LimpetError(f"{problem}. `limpet undo --list` shows what is kept.")
        return Change(*rows[0])

    def edits(self, change: Change) -> list[Edit]:
        """A folder comes before what it holds."""
        rows = self.database.rows("SELECT * FROM changed_files WHERE change = ? ORDER BY path", (change.id,))
        return [
            Edit(Path(os.fsdecode(row[1])), Version(*row[2:4]), Version(*row[4:6]), bool(row[6]))
            for row in rows
        ]

    def targets(self, change: Change) -> list[str]:
        """The paths that undoing it would write, for the policy."""
        return [os.fsencode(edit.path).decode(errors="replace") for edit in self.edits(change)]

    def undo(self, change: Change, session: str, *, force: bool = False) -> Undone:
        """Put back each file that nobody has changed since. The undo is recorded, so it can be undone too."""
        steps, edited, lost = self._plan(change, force=force)
        lines, failed = [], []
        if steps:
            redo = self.record(
                session, f"undo of {change.id}", steps, outside=change.outside, undoes=change.id
            )
            was_outside = {edit.path for edit in self.edits(change) if edit.was_outside}
            self.labels.set(was_outside, outside=True)
            failed = self._apply(steps)
            self.labels.set({step.path for step in steps} - was_outside - set(failed), outside=False)
            lines.append(f"Undid change {change.id} ({change.summary}). To redo it, undo {redo}.")
        elif not edited and not lost:
            lines.append(f"The files of change {change.id} are already as they were.")
        if steps or not edited:
            self._mark_undone(change.id)
        problems = {
            f"Changed since, so left alone (the owner can run `limpet undo --force {change.id}`)": edited,
            "No copy was kept of": lost,
            "Could not put back or remove": failed,
        }
        lines += [f"{problem}: {disk.listed(paths)}" for problem, paths in problems.items() if paths]
        return Undone("\n".join(lines), is_whole=not any(problems.values()))

    def _mark_undone(self, change: int | None) -> None:
        """Taking back an undo makes what it undid stand again, and so on down the line."""
        undone = True
        with self.database.transaction():
            while change is not None:
                change = self.database.value(
                    "UPDATE changes SET undone = ? WHERE id = ? RETURNING undoes", (undone, change)
                )
                undone = not undone

    def _plan(self, change: Change, *, force: bool) -> tuple[list[Edit], list[Path], list[Path]]:
        steps, edited, lost = [], [], []
        for edit in self.edits(change):
            now = self.copies.keep(edit.path)
            if now == edit.old:
                continue
            if not (force or now == edit.new or _has_stamp(edit.path, edit.new)):
                edited.append(edit.path)
            elif not self.copies.has(edit.old):
                lost.append(edit.path)
            else:
                steps.append(Edit(edit.path, now, edit.old, self.labels.is_outside(edit.path)))
        return steps, edited, lost

    def _apply(self, steps: list[Edit]) -> list[Path]:
        """Returns the paths that failed, such as a folder that has gained other files."""
        failed = []
        for step in reversed(steps):
            if step.old != ABSENT and (step.new == ABSENT or step.old.is_folder != step.new.is_folder):
                try:
                    disk.remove(step.path)
                except OSError:
                    failed.append(step.path)
        for step in steps:
            if step.new != ABSENT and step.path not in failed:
                try:
                    self.copies.restore(step.path, step.new)
                except (OSError, LimpetError):
                    failed.append(step.path)
        for step in reversed(steps):
            if step.new.is_folder and ~step.new.mode & stat.S_IRWXU:
                with suppress(OSError):
                    disk.set_folder_mode(step.path, step.new.mode)
        return failed


def _has_stamp(path: Path, version: Version) -> bool:
    now = disk.status(path)
    return now is not None and version == Version.uncopied(now.st_mode, now.st_size, now.st_mtime_ns)
