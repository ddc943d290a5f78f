"""The books kept around a command: what it changed, and whether outside text had a hand in that."""

import os
import time
from collections.abc import Iterable, Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from limpet.files.labels import looks_received
from limpet.files.scanning import CLOCK_TICK_NS, Landmarks, changed_since
from limpet.files.undo.copies import ABSENT
from limpet.files.undo.log import Edit, UndoLog
from limpet.files.undo.snapshots import Snapshot, Snapshots
from limpet.tools.sandbox.reach import Reach
from limpet.tools.shell.guard import Guard, guarded_paths, repositories, set_aside
from limpet.tools.shell.unfinished import Unfinished

_SECONDS_TO_STOP = 30


class Before(NamedTuple):
    reach: Reach
    snapshots: dict[Path, Snapshot]
    holds_outside: bool
    """Whether any file within reach holds outside text."""
    absent: list[Path]
    """Hidden places, such as ~/.ssh, that are not there yet and that a command could create."""
    obeyed: frozenset[str]
    time: int

    @property
    def is_complete(self) -> bool:
        return all(snapshot.is_complete for snapshot in self.snapshots.values())

    def unfinished(self, session: str, command: str, seconds: float, *, outside: bool) -> list[Unfinished]:
        """For a command that may take so many seconds."""
        return [
            Unfinished(
                root=str(root),
                borders=self.reach.borders,
                absent=[str(path) for path in self.absent if path.is_relative_to(root)],
                obeyed=self.obeyed,
                session=session,
                command=command,
                outside=outside,
                since=self.time,
                until=time.time_ns() + int((seconds + _SECONDS_TO_STOP) * 1e9),
            )
            for root in self.snapshots
        ]


class Aftermath(NamedTuple):
    change: int | None
    blocked: list[Path]


class Tracker:
    def __init__(self, undo_log: UndoLog) -> None:
        self._undo_log = undo_log
        self._labels = undo_log.labels
        self._snapshots = Snapshots(undo_log.copies)
        self._landmarks = Landmarks()

    def fits(self, reach: Reach) -> bool:
        return all(self._snapshots.fits(root, reach.borders) for root in reach.writable)

    def before(self, reach: Reach) -> Before:
        snapshots, obeyed = {}, frozenset(map(str, reach.obeyed))
        for root in reach.writable:
            self._snapshots.resume(root)
            snapshots[root] = self._snapshots.take(root, reach.borders, precious=obeyed)
            self._snapshots.save(root)
            self._end_hold(root, snapshots[root])
        holds_outside = (
            any(snapshot.received for snapshot in snapshots.values())
            or any(map(self._labels.any_within, (*reach.writable, *reach.readable)))
            or any(looks_received(path) for root in reach.readable for path in self._under(root, reach))
        )
        frozen = [Path(path) for snapshot in snapshots.values() for path in guarded_paths(snapshot, obeyed)]
        pinned = [Path(path) for snapshot in snapshots.values() for path in repositories(snapshot)]
        absent = [path for path in reach.hidden if reach.could_create(path)]
        reach = replace(reach, frozen=tuple(frozen), pinned=tuple(pinned))
        return Before(reach, snapshots, holds_outside, absent, obeyed, time.time_ns() - CLOCK_TICK_NS)

    def hold(self, before: Before) -> None:
        """Until it is known what an outside command wrote, anything that it could write counts as outside."""
        with self._undo_log.database.transaction():
            for root in before.snapshots:
                self._labels.mark_folder(root, since=before.time)

    def after(self, before: Before, session: str, command: str, *, outside: bool, guarded: bool) -> Aftermath:
        blocked = [set_aside(path) for path in before.absent if guarded and os.path.lexists(path)]
        borders, changed = before.reach.borders, []
        rebuilt: list[str] = []
        for root, old in before.snapshots.items():
            new = self._snapshots.take(root, borders, unlock_since=before.time)
            paths = old.changed_in(new)
            if guarded:
                blocked += map(set_aside, self._planted_repositories(new, borders, before.time))
                if paths and (undone := Guard(old, new, self._undo_log.copies).enforce(paths, before.obeyed)):
                    blocked += undone
                    new = self._snapshots.take(root, borders)
                    paths = old.changed_in(new)
            changed += [(Path(path), old.version(path), new.version(path)) for path in paths]
            rebuilt += new.scan.rebuilt if outside else set(new.scan.rebuilt) - set(old.scan.rebuilt)
        change = None
        if changed or outside or rebuilt:
            with self._undo_log.database.transaction():
                for root in before.snapshots:
                    self._labels.release(root)
                edits = [
                    Edit(
                        path,
                        old,
                        new,
                        before.holds_outside and old != ABSENT and self._labels.is_outside(path),
                    )
                    for path, old, new in changed
                ]
                self._label(edits, outside=outside)
                self._label_rebuilt(rebuilt, before.time, outside=outside)
                change = self._undo_log.record(session, command, edits, outside=outside) if edits else None
        for root in before.snapshots:
            self._snapshots.save(root)
        self._undo_log.prune()
        return Aftermath(change, blocked)

    def after_kill(self, command: Unfinished) -> Aftermath:
        """Perhaps days later, so it takes only what changed in the command's time, and clears no label."""
        root, borders, since = Path(command.root), command.borders, command.since

        def in_its_time(paths: Iterable[str | Path]) -> list[str]:
            return [str(path) for path in paths if _changed_between(path, since, command.until)]

        blocked = [set_aside(Path(path)) for path in in_its_time(filter(os.path.lexists, command.absent))]
        if not (old := self._snapshots.resume(root)) or not old.scan.stamps:
            return Aftermath(None, blocked)
        new = self._snapshots.take(root, borders, unlock_since=since)
        paths = in_its_time(old.changed_in(new))
        planted = in_its_time(self._planted_repositories(new, borders, since))
        blocked += [set_aside(Path(path)) for path in planted]
        if paths and (undone := Guard(old, new, self._undo_log.copies).enforce(paths, command.obeyed)):
            blocked += undone
            new = self._snapshots.take(root, borders)
            paths = [path for path in paths if old.version(path) != new.version(path)]
        self._end_hold(root, new)
        edits = [
            Edit(path, old.version(str(path)), new.version(str(path)), self._labels.is_outside(path))
            for path in map(Path, paths)
        ]
        summary, outside = f"interrupted: {command.command}", command.outside
        change = self._undo_log.record(command.session, summary, edits, outside=outside) if edits else None
        self._snapshots.save(root)
        return Aftermath(change, blocked)

    def _label(self, edits: list[Edit], *, outside: bool) -> None:
        written = [edit.path for edit in edits if not _has_same_content(edit)]
        self._labels.set(written, outside=outside)
        self._labels.set((edit.path for edit in edits if edit.new == ABSENT), outside=False)

    def _label_rebuilt(self, folders: list[str], since: int, *, outside: bool) -> None:
        for folder in map(Path, folders):
            if not outside:
                self._labels.unmark_folder(folder)
            elif not self._labels.is_marked(folder) and changed_since(str(folder), since):
                self._labels.mark_folder(folder)

    def _end_hold(self, root: Path, snapshot: Snapshot) -> None:
        """If Limpet died during an outside command, all that has changed since may be that command's."""
        if (since := self._labels.held_since(root)) is not None:
            with self._undo_log.database.transaction():
                self._labels.release(root)
                stamps = snapshot.scan.stamps
                self._labels.set((path for path in stamps if stamps[path][3] >= since), outside=True)
                self._label_rebuilt(snapshot.scan.rebuilt, since, outside=True)

    def _planted_repositories(self, snapshot: Snapshot, borders: Set[str], since: int) -> list[Path]:
        """Git obeys the settings of a repository among installed packages too, once it is in the index."""
        found = [
            Path(path)
            for folder in snapshot.scan.rebuilt
            for path in self._landmarks.under(folder, borders, unlock_since=since)
        ]
        return [path for path in found if path.name.casefold() == ".git" and changed_since(str(path), since)]

    def _under(self, root: Path, reach: Reach) -> list[str]:
        return list(self._landmarks.under(str(root), reach.borders - {str(root)}))


def _has_same_content(edit: Edit) -> bool:
    return edit.old != ABSENT and edit.old.is_copied and edit.old.digest == edit.new.digest


def _changed_between(path: str | Path, start: int, end: int) -> bool:
    """Of a path that is gone, only its folder tells, and only that it went no earlier."""
    try:
        return start <= os.lstat(path).st_ctime_ns <= end
    except OSError:
        return next(filter(os.path.lexists, Path(path).parents)).lstat().st_ctime_ns >= start
