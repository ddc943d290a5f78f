"""What the owner does with crabs: hatching, talking, giving, pausing and letting go."""

import hashlib
import io
import re
import shutil
import time
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePosixPath

import msgspec
from filelock import BaseFileLock, FileLock

from limpet.colony.box import FOLDERS, IDENTITY, PLAN, STREAM, Box, is_bookkeeping
from limpet.colony.feed import Feed, Kind
from limpet.colony.files import KnownFiles, stamp_of
from limpet.colony.genome import Keystroke, genome_of, traits_of
from limpet.colony.mail import Mail
from limpet.colony.reports import ReportShelf
from limpet.colony.roster import SCOPE_PREFIX, Crab, Roster, checked_interest, one_line_of
from limpet.core.messages import Label
from limpet.core.origin import Origin
from limpet.errors import LimpetError, UsageError
from limpet.files.labels import FileLabels
from limpet.memory.keeper import Keeper
from limpet.memory.records import ASSISTANT_SPEAKER, OWNER_SPEAKER, Memory
from limpet.paths import private_folder
from limpet.prompts import prompt

MAX_MESSAGE_CHARACTERS = 20_000
HEARD_IMPORTANCE = 8
KEPT_SECONDS = 30 * 86400


class Colony:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self.database = keeper.database
        self.roster = Roster(self.database)
        self.feed = Feed(self.database, self.roster)
        self.mail = Mail(self.database, self.roster)
        self.files = KnownFiles(self.database)

    @cached_property
    def shelf(self) -> ReportShelf:
        return ReportShelf(self.database, self._keeper.store)

    def box(self, crab: Crab) -> Box:
        return Box(self._keeper.paths, crab.id)

    def origin(self, crab: Crab) -> Origin:
        """Its rights: a guest's, in its box and its own memory."""
        return Origin(
            channel=f"crab {crab.name}",
            workspace=self.box(crab).root,
            scope=crab.scope,
            guest=True,
            background=True,
            purpose="crab",
        )

    def lock(self, crab: Crab) -> BaseFileLock:
        """Whoever holds it runs the crab."""
        name = hashlib.sha256(crab.id.encode()).hexdigest()[:16]
        file = private_folder(self._keeper.paths.run) / f"crab-{name}.lock"
        return FileLock(file, mode=0o600, blocking=False, thread_local=False)

    def hatch(self, name: str, keystrokes: Sequence[Keystroke] = (), interest: str = "") -> Crab:
        genome = genome_of(keystrokes)
        with self.database.transaction(durable=True):
            crab = self.roster.add(name, genome, traits_of(genome), self._keeper.keys.redact(interest))
            self.furnish(crab)
        return crab

    def furnish(self, crab: Crab) -> None:
        """Set up whatever is missing, in the box and in the database."""
        box, sessions = self.box(crab), self._keeper.sessions
        for folder in FOLDERS:
            box.make_folder(folder)
        born = datetime.fromtimestamp(crab.born, self._keeper.settings.user.zone).isoformat(
            timespec="seconds"
        )
        identity = {"name": crab.name, "genome": crab.genome, "traits": crab.traits, "born": born}
        starts = {
            IDENTITY: msgspec.json.format(msgspec.json.encode(identity)).decode() + "\n",
            PLAN: prompt("crab/first_plan") + "\n",
            STREAM: "",
        }
        for name, content in starts.items():
            if not box.status(name):
                box.write(name, content)
        # Whatever reads a file here has read outside text, and may no longer choose where data goes.
        FileLabels(self.database).mark_folder(box.root)
        sessions.ensure(crab.scope, self.origin(crab))
        sessions.set_title(crab.scope, f"{crab.name}, a crab")

    def say(self, crab: Crab, text: str) -> None:
        text = self._checked(text)
        with self.database.transaction(durable=True):
            self.mail.post(crab, "message", text)
            self.remember(crab, "heard", text, HEARD_IMPORTANCE)

    def hand_topic(self, crab: Crab, topic: str, label: Label) -> None:
        topic = self._checked(topic)
        with self.database.transaction(durable=True):
            if label.outside or label.private:
                self.roster.update(crab, exposed=True)
            self.mail.post(crab, "topic", topic)
            self.feed.add(crab, "notice", f"Your assistant handed it a topic: {topic}")

    def give(self, crab: Crab, name: str, data: bytes) -> str:
        """Put a file in the box, replacing none. Returns the name that it got."""
        box = self.box(crab)
        base = PurePosixPath(re.sub(r'[<>:"|?*]', "_", one_line_of(name).replace("\\", "/"))).name.strip(". ")
        path = PurePosixPath(base or "file")
        name = path.stem[:50] + path.suffix[:10]
        name = box.unused(f"given-{name}" if is_bookkeeping(name) else name)
        box.write(name, io.BytesIO(data))
        if status := box.status(name):
            with self.database.transaction(durable=True):
                self.files.note(crab, name, stamp_of(status.st_size, status.st_mtime_ns), given=True)
                self.announce(crab, name, status.st_ctime_ns)
        return name

    def announce(self, crab: Crab, name: str, changed: int | None) -> None:
        self.roster.update(crab, exposed=True)
        self.mail.post(crab, "file", name, changed)
        self.feed.add(crab, "file", name)

    def adjust(
        self,
        crab: Crab,
        *,
        paused: bool | None = None,
        focus: bool | None = None,
        interest: str | None = None,
    ) -> None:
        if paused is not None:
            self.roster.update(crab, paused=paused, rests_until=0, failures=0)
        if focus is not None:
            self.roster.update(crab, focus=focus)
        if interest is not None:
            self.roster.update(crab, interest=checked_interest(self._keeper.keys.redact(interest)))
        self.roster.orders.ring()

    def remember(
        self, crab: Crab, kind: Kind, text: str, importance: int, depth: int = 0, sources: Sequence[str] = ()
    ) -> None:
        memory = Memory(
            kind="summary" if kind in ("reflection", "planning") else "turn",
            text=text,
            scope=crab.scope,
            label=Label(outside=kind != "heard" and self.roster.find(crab.id).exposed),
            speaker=OWNER_SPEAKER if kind == "heard" else ASSISTANT_SPEAKER,
            source=f"{crab.name}, a crab",
            importance=importance,
        )
        with self.database.transaction():
            self._keeper.store.add([memory])
            self.enter(crab, kind, memory, depth, sources)

    def enter(
        self, crab: Crab, kind: Kind, memory: Memory, depth: int = 0, sources: Sequence[str] = ()
    ) -> None:
        """Put a stored memory into the crab's stream."""
        self.feed.add_memory(crab, kind, memory, depth, sources)
        self.box(crab).append(STREAM, self.stream_line(kind, memory, depth, sources))
        if kind == "thought":
            self.roster.add_importance(crab, memory.importance)

    def rewrite_stream(self, crab: Crab) -> None:
        """From what it remembers now. The transaction keeps the crab from adding a line meanwhile."""
        with self.database.transaction():
            stored = {each.id: each for each in self._keeper.store.list(scopes=(crab.scope,))}
            lines = [
                self.stream_line(entry.kind, stored[entry.memory or ""], entry.depth, entry.sources)
                for entry in self.feed.memories(crab, len(stored))
            ]
            self.box(crab).write(STREAM, "".join(lines))

    def stream_line(self, kind: Kind, memory: Memory, depth: int, sources: Sequence[str]) -> str:
        moment = datetime.fromtimestamp(memory.time, self._keeper.settings.user.zone)
        record = {
            "id": memory.id,
            "timestamp": moment.isoformat(timespec="seconds"),
            "kind": kind,
            "content": memory.text,
            "importance": memory.importance,
            "depth": depth,
            "references": sources,
        }
        return msgspec.json.encode(record).decode() + "\n"

    def tidy(self) -> None:
        """Crabs work day after day, so all but their memories and reports is let go in time."""
        old = "SELECT id FROM sessions WHERE parent IN (SELECT ? || id FROM crabs) AND updated < ?"
        yesterday, long_ago = time.time() - 86400, time.time() - KEPT_SECONDS
        with self.database.transaction():
            self.database.execute(
                f"DELETE FROM long_results WHERE session IN ({old})", (SCOPE_PREFIX, yesterday)
            )
            self.database.execute(f"DELETE FROM sessions WHERE id IN ({old})", (SCOPE_PREFIX, long_ago))
            self.feed.prune(long_ago)

    def release(self, crab: Crab) -> Path:
        """Remove the crab with its memories and chats. Returns where its box has been moved."""
        store, box = self._keeper.store, self.box(crab)
        kept = box.root.with_name(f"{box.root.name}-released-{time.strftime('%Y%m%d-%H%M%S')}")
        with self.database.transaction(durable=True):
            for report in self.shelf.reports(crab):
                self.shelf.remove(crab, report.path)
            store.remove(each.id for each in store.list(scopes=(crab.scope,)))
            self.database.execute("DELETE FROM sessions WHERE id = ?", (crab.scope,))
            self.database.execute("DELETE FROM crabs WHERE id = ?", (crab.id,))
            if box.root.exists():
                FileLabels(self.database).move(box.root, box.root.rename(kept))
        shutil.rmtree(box.python, ignore_errors=True)
        self.roster.news.ring()
        return kept

    def report(self, crab: Crab, name: str) -> str:
        if not self.shelf.holds(crab, name):
            raise LimpetError(
                f"{crab.name} has no report {name!r}. List its reports, and give a path from there."
            )
        return self.box(crab).read(name).decode(errors="replace")

    def _checked(self, text: str) -> str:
        if not 0 < len(text.strip()) <= MAX_MESSAGE_CHARACTERS:
            raise UsageError(
                f"A message to a crab takes 1 to {MAX_MESSAGE_CHARACTERS:,} characters. Drop more as a file."
            )
        return self._keeper.keys.redact(text.strip())


def rewrite_streams(keeper: Keeper, scopes: set[str]) -> None:
    colony = Colony(keeper)
    for crab in colony.roster.all():
        if crab.scope in scopes:
            colony.rewrite_stream(crab)
