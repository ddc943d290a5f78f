"""Keeps the files under notes/ and the database in step. The database's write lock covers both."""

import logging
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from limpet.database import Database
from limpet.documents import DocumentError, read_document
from limpet.memory.notes.markdown import NoteFile, file_name, name_ending, render
from limpet.memory.notes.scanning import scanner, stamp
from limpet.memory.records import Memory
from limpet.memory.table import AMONG, MemoryTable, listed
from limpet.paths import write_private

SAVE_SECONDS = 0.1
"""Some editors move a file away before they write the new one."""
MAX_NOTE_CHARACTERS = 1_000_000
_WRITES_PER_TRANSACTION = 500

log = logging.getLogger(__name__)


class _Entry(NamedTuple):
    memory: str
    stamp: int


@dataclass
class Changes:
    """What the owner did."""

    added: list[Memory] = field(default_factory=list)
    edited: list[Memory] = field(default_factory=list)
    deleted: list[Memory] = field(default_factory=list)
    read: dict[str, tuple[str, int]] = field(default_factory=dict)
    """The path and stamp of each file that was read, by its memory's id."""


@dataclass(frozen=True)
class NoteFolder:
    database: Database
    memories: MemoryTable
    root: Path
    zone: tzinfo

    def has_changed(self, *, hurried: bool) -> bool:
        folder = scanner(self.root)
        if folder.is_resting(hurried=hurried):
            return False
        folder.scan()
        recorded = self._recorded()
        if folder.totals == recorded or (folder.totals, recorded) == folder.explained:
            return False
        if folder.totals[0] < recorded[0]:
            time.sleep(SAVE_SECONDS)
        return True

    def any_edited(self, memory_ids: Iterable[str]) -> bool:
        """A look at these memories' files alone. If it finds an edit, the next sync looks at all."""
        for path, mark in self.database.rows(
            f"SELECT path, stamp FROM note_files WHERE path NOT NULL AND memory {AMONG}",
            (listed(memory_ids),),
        ):
            name = os.fsdecode(path)
            with suppress(OSError):
                if stamp(name, (self.root / name).stat()) != mark:
                    scanner(self.root).wake()
                    return True
        return False

    def changes(self) -> Changes:
        """Call it in a transaction, apply what it finds, and then `settle`."""
        stamps, changes = scanner(self.root).scan(), Changes()
        rows = self.database.rows("SELECT path, memory, stamp FROM note_files WHERE path IS NOT NULL")
        known = {os.fsdecode(path): _Entry(*entry) for path, *entry in rows}
        missing = {
            memory.id: memory
            for name in known.keys() - stamps.keys()
            if (memory := self.memories.get(known[name].memory))
        }
        for name, mark in stamps.items():
            entry = known.get(name)
            if (not entry or entry.stamp != mark) and (note := self._read(name)):
                memory = self.memories.get(entry.memory) if entry else self._moved(note, missing)
                self._record(changes, name, mark, note, memory)
                missing.pop(memory.id if memory else "", None)
        for name, entry in known.items():
            if entry.memory in missing and self._was_deleted(name):
                changes.deleted.append(missing[entry.memory])
            elif entry.memory in missing and not os.path.lexists(self.root / name):
                self._set(entry.memory, None, None, "write")
        return changes

    def settle(self, read: dict[str, tuple[str, int]]) -> None:
        """The files that were read need no writing, which also leaves them alone in the owner's editor."""
        for memory_id, (name, mark) in read.items():
            self._set(memory_id, name, mark, None)
        folder = scanner(self.root)
        folder.explained = (folder.totals, self._recorded())

    def flush(self) -> None:
        """Write and remove the files that changes to the database call for."""
        if self.database.connection.in_transaction:  # They may yet be rolled back. The next sync does it.
            return
        due = [memory for (memory,) in self.database.rows("SELECT memory FROM note_files WHERE due NOT NULL")]
        problem = None
        for start in range(0, len(due), _WRITES_PER_TRANSACTION):
            with self.database.transaction(durable=True):
                for memory_id in due[start : start + _WRITES_PER_TRANSACTION]:
                    try:
                        self._flush_one(memory_id)
                    except (OSError, UnicodeError) as error:  # The database has it, so chats can go on.
                        problem = error
        if problem:
            log.warning("Cannot update the files in %s (%s). Check its space and rights.", self.root, problem)

    def path_of(self, memory: Memory) -> Path | None:
        path = self.database.value("SELECT path FROM note_files WHERE memory = ?", (memory.id,))
        return self.root / os.fsdecode(path) if path else None

    def _recorded(self) -> tuple[int, int]:
        count, total = self.database.rows("SELECT count(stamp), coalesce(sum(stamp), 0) FROM note_files")[0]
        return count, total

    def _flush_one(self, memory_id: str) -> None:
        memory = self.memories.get(memory_id)
        for path, mark in self.database.rows(
            "SELECT path, stamp FROM note_files WHERE memory = ? AND due NOT NULL", (memory_id,)
        ):
            name = os.fsdecode(path) if path else None
            if memory:
                self._write(memory, name, mark)
                continue
            if name:
                self._remove(name)
            self.database.execute("DELETE FROM note_files WHERE memory = ?", (memory_id,))

    def _write(self, memory: Memory, old_name: str | None, old_stamp: int | None) -> None:
        name, foreign = file_name(memory, self.zone), []
        if old_name and (self.root / old_name).exists():
            if stamp(old_name, (self.root / old_name).stat()) != old_stamp:
                return  # The owner has edited it, and the next sync takes that first.
            foreign = note.foreign if (note := self._read(old_name)) else []
            own_name = old_name.endswith(name_ending(memory))
            name = f"{old_name[: old_name.rfind('/') + 1]}{name.partition('/')[2]}" if own_name else old_name
        if name != old_name and (other := self._read(name)) and other.fields.get("id") != memory.id:
            name = f"{name.removesuffix('.md')}-{os.urandom(4).hex()}{name_ending(memory)}"
        write_private(self.root / name, render(memory, self.zone, foreign))
        if old_name and old_name != name:
            self._remove(old_name)
        self._set(memory.id, name, stamp(name, (self.root / name).stat()), None)

    def _remove(self, name: str) -> None:
        """With the copies that editors leave beside it."""
        path = self.root / name
        for form in ("{}", "{}~", "{}.bak", "#{}#", ".{}.swp", ".{}.swo", ".{}.un~"):
            path.with_name(form.format(path.name)).unlink(missing_ok=True)

    def _read(self, name: str) -> NoteFile | None:
        """None also for an empty file: a save that failed, or is under way, leaves one."""
        if not (self.root / name).exists():
            return None
        try:
            content = read_document(self.root / name)
            if len(content) > MAX_NOTE_CHARACTERS:
                raise DocumentError(f"{self.root / name} is too long for a note. Use `limpet import notes`.")
        except DocumentError as error:
            log.warning("%s", error)
            return None
        note = NoteFile.parse(content)
        return note if note.text else None

    def _moved(self, note: NoteFile, missing: dict[str, Memory]) -> Memory | None:
        """The memory of a file at a new path. A crash can also leave one written but not recorded."""
        memory = self.memories.get(note.fields.get("id", ""))
        if memory and memory.kind in ("note", "fact") and (memory.id in missing or not self.path_of(memory)):
            return memory
        return next((each for each in missing.values() if each.text == note.text), None)

    def _record(self, changes: Changes, name: str, mark: int, note: NoteFile, memory: Memory | None) -> None:
        if memory is None:
            # Only `flush` can have been due to remove a file at this path, and the owner has written it anew.
            self.database.execute("DELETE FROM note_files WHERE path = ?", (os.fsencode(name),))
            memory = note.as_new((self.root / name).stat().st_mtime, self.zone)
            changes.added.append(memory)
        elif note.applied_to(memory) != memory:
            changes.edited.append(note.applied_to(memory))
        changes.read[memory.id] = (name, mark)

    def _was_deleted(self, name: str) -> bool:
        """A folder that is gone or cannot be read may be on a disk that is not there, or in a backup."""
        path = self.root / name
        return os.access(path.parent, os.R_OK | os.X_OK) and not os.path.lexists(path)

    def _set(self, memory_id: str, name: str | None, mark: int | None, due: str | None) -> None:
        self.database.execute(
            "UPDATE note_files SET path = ?, stamp = ?, due = ? WHERE memory = ?",
            (os.fsencode(name) if name else None, mark, due, memory_id),
        )
