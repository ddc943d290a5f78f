"""What the owner does to memories on purpose: saving, editing, tracing and forgetting."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from msgspec.structs import replace

from limpet.core.messages import PRIVATE, Label
from limpet.core.origin import OWNER_SCOPE
from limpet.core.sessions import Sessions
from limpet.database import Database
from limpet.errors import LimpetError, UsageError
from limpet.memory.attribution import SAVED_BY_HAND, Attribution, attribution
from limpet.memory.graph import Graph
from limpet.memory.learning.facts import Facts
from limpet.memory.learning.statements import is_standing_wish
from limpet.memory.notes.folder import MAX_NOTE_CHARACTERS, NoteFolder
from limpet.memory.records import Memory, Wing
from limpet.memory.store import MemoryStore
from limpet.memory.table import AMONG, listed
from limpet.paths import Paths
from limpet.settings import Settings
from limpet.vault.keys import Keys

PINNED_FROM_IMPORTANCE = 7
MAX_TITLE_CHARACTERS = 500
REBUILT_UP_TO_BYTES = 500_000_000
"""Rebuilding a larger database would keep other processes waiting for too long."""


def is_pinned(memory: Memory) -> bool:
    """Whether new chats start with it, room allowing."""
    is_current = memory.kind in ("note", "fact") and not (memory.superseded_at or memory.label.outside)
    return is_current and memory.importance >= PINNED_FROM_IMPORTANCE


def _weighed(memory: Memory) -> Memory:
    """A standing wish is pinned, unless whoever wrote it down has already filed it."""
    if memory.kind == "note" and not (memory.wing or memory.label.outside) and is_standing_wish(memory.text):
        return replace(memory, wing="preference", importance=max(memory.importance, PINNED_FROM_IMPORTANCE))
    return memory


@dataclass(frozen=True)
class Keeper:
    database: Database
    store: MemoryStore
    sessions: Sessions
    paths: Paths
    settings: Settings
    keys: Keys
    renew_copies: Callable[["Keeper", set[str]], None] = lambda keeper, scopes: None
    """Called with the scopes that something was forgotten in, for copies that are kept outside memory."""

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.database)

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.database, self.store, self.graph)

    @cached_property
    def files(self) -> NoteFolder:
        return NoteFolder(self.database, self.store, self.paths.notes, self.settings.user.zone)

    def remember(
        self,
        text: str,
        *,
        title: str = "",
        scope: str = OWNER_SCOPE,
        label: Label = PRIVATE,
        turn: Memory | None = None,
    ) -> Memory:
        """`turn` is the message that the model saved it in answer to. Saving it twice makes one note."""
        note = Memory(
            kind="note",
            text=text,
            title=title,
            scope=scope,
            label=label,
            source="chat" if turn else SAVED_BY_HAND,
            message_id=turn.message_id if turn else None,
        )
        note = self._checked(note)
        with self.changing():
            if known := self._saved_before(note):
                note = known
            else:
                self._add(note)
            if turn and self.store.get(turn.id):
                self.facts.link(note, turn)
        return self.store.get(note.id) or note

    def keep(self, memories: Iterable[Memory]) -> list[Memory]:
        """Add notes and facts as they are, with their files. Returns those whose ids were new."""
        with self.changing():
            added = self.store.add(map(_weighed, memories))
            for memory in added:
                if memory.kind in ("note", "fact"):
                    self.facts.understand(memory, derive=False)
        return added

    def edit(
        self,
        memory: Memory,
        *,
        text: str | None = None,
        title: str | None = None,
        wing: Wing | None = None,
        importance: int | None = None,
    ) -> Memory:
        if memory.kind == "turn":
            raise UsageError("A chat's messages cannot be edited. Forget it, or save a note instead.")
        given = {"text": text, "title": title, "wing": wing, "importance": importance}
        self.sync()
        with self.changing():
            edited = replace(self.store.find(memory.id), **{k: v for k, v in given.items() if v is not None})
            self._revise(self._checked(edited))
        return self.store.find(memory.id)

    def pin(self, memory: Memory, *, pinned: bool = True) -> Memory:
        """Have every new chat start with it, or no longer."""
        if pinned == is_pinned(memory):
            return memory
        return self.edit(memory, importance=10 if pinned else PINNED_FROM_IMPORTANCE - 1)

    def forget(self, *memories: Memory) -> list[str]:
        """Remove them, their source, and every copy in memory, files and chats. Says what it leaves."""
        from limpet.memory.forgetting.leftovers import leftovers

        self.sync()
        with self.changing():
            self._forget(memories)
        self._erase_remains({each.scope for each in memories})
        return leftovers(self.database, memories)

    def forgotten(self, ids: Iterable[str]) -> set[str]:
        """Those of the ids that the owner has removed."""
        return {
            each
            for (each,) in self.database.rows(f"SELECT id FROM forgotten WHERE id {AMONG}", (listed(ids),))
        }

    def delete_chat(self, session_id: str) -> None:
        """With its turns, its quotations and what it alone taught. Saved notes and its bill stay."""
        from limpet.memory.forgetting.sweep import Sweep

        if not (chat := self.sessions.get(session_id)):
            raise LimpetError(f"There is no chat {session_id!r}. `limpet sessions` lists them.")
        self.sync()
        with self.changing():
            Sweep(self.facts, chat.scope).delete_chat(session_id)
        self._erase_remains({chat.scope})

    def attribution(self, memory: Memory) -> Attribution:
        return attribution(memory, self.facts, self.sessions, self.settings.user.zone)

    def sync(self, *, hurried: bool = False) -> None:
        """Pick up what the owner changed in the note files, and write those that are missing.

        Among thousands of files, a `hurried` sync leaves saves in place for the next one to find.
        """
        if not self.files.has_changed(hurried=hurried):
            self.files.flush()
            return
        with self.changing():
            changes = self.files.changes()
            for memory in changes.added:
                self._add(replace(memory, text=self.keys.redact(memory.text)))
            for memory in changes.edited:
                self._revise(replace(memory, text=self.keys.redact(memory.text)))
            self.files.settle(changes.read)
            self._forget(changes.deleted)
        if changes.deleted:
            self._erase_remains({each.scope for each in changes.deleted})

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A transaction, after which the files follow."""
        with self.database.transaction(durable=True):
            yield
        self.files.flush()

    def _add(self, memory: Memory) -> None:
        self.store.add([_weighed(memory)])
        self._understand(memory)

    def _revise(self, memory: Memory) -> None:
        """What was learned from the old text goes, unless it was also said elsewhere."""
        old = self.store.get(memory.id)
        self.store.replace(memory)
        if old and old.text != memory.text:
            self.facts.unlearn(old)
            self._understand(memory)

    def _understand(self, memory: Memory) -> None:
        self.facts.understand(memory, derive=memory.kind == "note" and self.settings.context.auto_extract)

    def _forget(self, memories: Iterable[Memory]) -> None:
        from limpet.memory.forgetting.sweep import Sweep

        current = [found for each in memories if (found := self.store.get(each.id))]
        for scope in {each.scope for each in current}:
            Sweep(self.facts, scope).forget([each for each in current if each.scope == scope])

    def _erase_remains(self, scopes: set[str]) -> None:
        """SQLite zeroes a deleted row, but not a copy left behind when rows moved between pages."""
        self.renew_copies(self, scopes)
        if self.database.connection.in_transaction:
            return
        if self.database.path.stat().st_size <= REBUILT_UP_TO_BYTES:
            self.database.execute("VACUUM")
        self.database.empty_log()

    def _saved_before(self, note: Memory) -> Memory | None:
        known = self.database.value(
            "SELECT id FROM memories WHERE kind = 'note' AND superseded_at IS NULL "
            "AND (text, title, scope, outside) = (?,?,?,?)",
            (note.text, note.title, note.scope, note.label.outside),
        )
        return self.store.get(known) if known else None

    def _checked(self, memory: Memory) -> Memory:
        text, title = (
            self.keys.redact(each.replace("\0", "").replace("\r\n", "\n").strip())
            for each in (memory.text, memory.title)
        )
        if not text:
            raise UsageError("There is nothing to remember. Give some text.")
        if len(text) > MAX_NOTE_CHARACTERS or len(title) > MAX_TITLE_CHARACTERS:
            raise UsageError(
                f"A note takes {MAX_NOTE_CHARACTERS:,} characters at most, its title {MAX_TITLE_CHARACTERS}. "
                "Bring longer texts in with `limpet import notes`."
            )
        if memory.wing not in (None, *get_args(Wing)) or memory.importance not in range(1, 11):
            raise UsageError(
                f"Give a wing among {', '.join(get_args(Wing))}, and an importance from 1 to 10."
            )
        return replace(memory, text=text, title=title)
