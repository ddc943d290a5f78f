"""Homes as a demanding owner's would be after a year. The words and the vectors are made up."""

import asyncio
import json
import random
import shutil
import time
from contextlib import aclosing, closing
from itertools import accumulate

import msgspec
import numpy as np

from limpet.colony.box import STREAM
from limpet.colony.files import stamp_of
from limpet.colony.keeping import Colony
from limpet.core.history import Segment, Stored
from limpet.core.messages import PRIVATE, Message, Note, Text, ToolCall, ToolOutput
from limpet.database import Database
from limpet.files.undo.log import Edit, UndoLog
from limpet.home import Home
from limpet.memory.recall.meaning import Meaning
from limpet.memory.recall.spaces import Spaces
from limpet.memory.records import Memory
from limpet.memory.turns import turn_memories
from limpet.notifications import Outbox
from limpet.paths import Paths, write_private
from limpet.schedule.store import Schedule
from limpet.schedule.timing import DAY, Every
from limpet.schedule.work import Reminder, Rights, Task
from limpet.settings.schema import PermissionSettings
from limpet.writing.library import Library

SCALES = {"empty": 0, "year": 1, "tenfold": 10}
"""Ten times is ten times as much in the same year. The empty store has one of each thing, to act upon."""
A_YEAR = {
    "chats": 2000,
    "turns": 16_000,  # One in four calls a tool, which makes 40,000 messages.
    "notes": 3000,
    "cycles": 20_000,
    "reports": 250,
    "jobs": 30,
    "runs": 900,  # Runs and the outbox are kept for a month.
    "files": 1000,
    "documents": 200,
}
CRABS = ("Pinch", "Barnacle", "Scuttle", "Whelk", "Cockle")
_TOPICS = ("boiler", "Porto", "lease", "cello", "accountant", "harbour", "garden", "sister", "landlord")
_SMALL_WORDS = ("the", "a", "and", "of", "to", "in", "for", "with", "on", "that", "is", "was", "we", "my")
_YEAR, _MONTH = 365 * DAY, 29 * DAY
_TURNS_A_SEGMENT = 150
_BATCH = 5000

SUBJECTS = {
    "chat": "SELECT id FROM sessions WHERE NOT background AND parent IS NULL ORDER BY created DESC",
    "note": "SELECT id FROM memories WHERE kind = 'note' ORDER BY number DESC",
    "job": "SELECT id FROM jobs ORDER BY created DESC",
    "change": "SELECT id FROM changes ORDER BY id DESC",
    "grant": "SELECT id FROM grants ORDER BY id DESC",
}
"""The newest of each, so that a step can act on what the one before it made."""


def newest(paths, kind):
    with closing(Database(paths.database)) as database:
        return database.value(f"{SUBJECTS[kind]} LIMIT 1")


def fresh_copy(home, kept, scale):
    """Puts the store in `home`. It is built there too, since its rows hold paths, and kept for a day."""
    if not kept.exists() or time.time() - kept.stat().st_mtime > DAY:
        shutil.rmtree(kept, ignore_errors=True)
        asyncio.run(_build(Paths.discover(home), scale))
        home.rename(kept)
    shutil.copytree(kept, home)
    Database(Paths.discover(home).database).close()  # A migration must not count against the first command.


async def _build(paths, scale):
    async with aclosing(Home(paths)) as home:
        year = _Year(home.parts(), scale)
        year.write_files()
        for part in (year.chat, year.raise_crabs, year.schedule):
            with home.database.transaction():
                part()
        year.take_notes()
        await year.embed()


class _Year:
    def __init__(self, parts, scale):
        self._parts, self._home, self._database = parts, parts.home, parts.home.database
        self._counts = {name: max(1, scale * count) for name, count in A_YEAR.items()}
        self._crabs = CRABS if scale else CRABS[:1]
        self._now, self._dice = time.time(), random.Random(1)
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
        made_up = ["".join(self._dice.choices(syllables, k=3)) for _ in range(30_000)]
        self._words = [*_SMALL_WORDS, *made_up[:100], *_TOPICS, *made_up[100:]]
        self._zipf = list(accumulate(1 / rank for rank in range(3, len(self._words) + 3)))
        self._segment = Segment(persona=self._text(450))

    def chat(self):
        """A twentieth of the turns are in one long chat, as they are when it is in a chat app."""
        chats, turns = self._counts["chats"], self._counts["turns"]
        memories, sessions = [], {}
        for number, moment in self._moments("turns"):
            name = "long" if number % 20 == 0 else f"chat-{number * chats // turns}"
            if name not in sessions:
                sessions[name] = self._open_chat(name, moment, "app")
            quoted = self._dice.sample(memories, min(len(memories), 3 * (number % 2)))
            for stored in self._turn(name, moment, with_tool=number % 4 == 0, quoted=quoted):
                memories += turn_memories(sessions[name], stored)
            if name == "long" and number // 20 % _TURNS_A_SEGMENT == _TURNS_A_SEGMENT - 1:
                summary = Note(self._text(400), "summary")
                self._open_segment(name, summary=summary, first=stored.id + 1, opened_after=stored.id)
        self._remember(memories)
        self._database.execute("UPDATE learning SET read_to = ?", (stored.id,))

    def raise_crabs(self):
        colony = Colony(self._parts.keeper)
        crabs = [colony.hatch(name) for name in self._crabs]
        thoughts = []
        for number, moment in self._moments("cycles"):
            crab, is_reflection = crabs[number % len(crabs)], number % 11 == 10
            if moment > self._now - _MONTH:  # The rest has been tidied away.
                self._open_chat(f"cycle-{number}", moment, "crab", scope=crab.scope, parent=crab.scope)
                self._turn(f"cycle-{number}", moment, with_tool=True, account=crab.scope)
                colony.feed.add(crab, "tool", self._text(8), "read_file")
            else:
                self._bill(crab.scope, moment, "chat", calls=2, background=True)
            kind = "summary" if is_reflection else "turn"
            said = Memory(kind=kind, text=self._text(50), time=moment, scope=crab.scope, speaker="assistant")
            thoughts.append((crab, "reflection" if is_reflection else "thought", said))
        self._remember([memory for *_, memory in thoughts])
        for crab in crabs:
            colony.roster.update(crab, paused=True)  # Or their work would count in every figure.
            own = [(kind, memory) for each, kind, memory in thoughts if each is crab]
            for kind, memory in own:
                colony.feed.add_memory(crab, kind, memory)
            colony.box(crab).write(STREAM, "".join(colony.stream_line(*each, 0, ()) for each in own))
        for number, moment in self._moments("reports"):
            crab, name, text = crabs[number % len(crabs)], f"research/{number}.md", self._document()
            colony.box(crab).write(name, text)
            status = colony.box(crab).status(name)
            colony.files.note(crab, name, stamp_of(status.st_size, status.st_mtime_ns), given=False)
            colony.shelf.put(crab, name, text, moment)

    def schedule(self):
        schedule, rights = Schedule(self._database), Rights(PermissionSettings(), "owner")
        timing = Every("", 7 * DAY, self._now + 3 * DAY)
        jobs = [
            schedule.add(Reminder(self._text(8)) if number % 3 else Task(self._text(20), rights), timing)
            for number in range(self._counts["jobs"])
        ]
        for number, moment in self._moments("runs", _MONTH):
            job, run, text = jobs[number % len(jobs)], f"run-{number}", self._text(40)
            row = (run, job.id, str(job.work)[:60], moment, moment, text)
            self._database.execute("INSERT INTO runs VALUES (?,?,?,?,?,'done',?,NULL,NULL)", row)
            Outbox(self._database).post(text, key=run)
            if isinstance(job.work, Task):
                self._open_chat(run, moment, "job", scope="owner")
                self._turn(run, moment, with_tool=True, account=run)
        self._database.execute("UPDATE notifications SET delivered = time, told = TRUE")

    def take_notes(self):
        notes = [
            Memory(kind=("note", "fact", "fact")[number % 3], text=self._text(14), time=moment, source="chat")
            for number, moment in self._moments("notes")
        ]
        keeper = self._parts.keeper
        with keeper.changing():
            keeper.keep(notes)
            for note in notes[::3]:
                subject, target = self._dice.choices(self._words[50:2000], k=2)
                keeper.graph.relate(subject, "knows", target, note.time, memory_id=note.id)

    def write_files(self):
        paths = self._home.paths
        history, library = UndoLog(self._database, paths), Library(self._database, paths)
        write_private(paths.skills / "tides" / "SKILL.md", "---\ndescription: Tide tables\n---\nAsk.\n")
        with self._database.transaction():
            for number in range(self._counts["documents"]):
                library.save(paths.workspace, f"Report {number}", self._document(), "long", PRIVATE)
            for number in range(self._counts["files"]):
                file = paths.workspace / f"project-{number // 50}" / f"{number}.txt"
                file.parent.mkdir(exist_ok=True)
                before = history.copies.keep(file)
                file.write_text(self._document())
                edit = Edit(file, before, history.copies.keep(file), False)
                history.record("long", f"write {file.name}", [edit], outside=False)

    async def embed(self):
        """The real encoder opens the space, so that a question can be embedded."""
        store, spaces = self._parts.memory, Spaces(self._database)
        indexing = asyncio.create_task(store.index())
        while not (indexing.done() or spaces.find(store.local_encoder.name)):
            await asyncio.wait([indexing], timeout=0.05)
        indexing.cancel()
        space = spaces.find(store.local_encoder.name)
        assert space, "Download the encoder first, with `limpet remember hello`."
        meaning, noise = Meaning(self._database, space), np.random.default_rng(1)
        while waiting := spaces.waiting(space, _BATCH):
            vectors = noise.standard_normal((len(waiting), space.dimensions), np.float32)
            packed = meaning.pack((vectors / space.dimensions**0.5).tobytes())
            spaces.store(space, {memory: [vector] for memory, vector in zip(waiting, packed, strict=True)})

    def _moments(self, name, span=_YEAR):
        count = self._counts[name]
        return ((number, self._now - 3600 - span * (1 - (number + 1) / count)) for number in range(count))

    def _text(self, words):
        chosen = self._dice.choices(self._words, cum_weights=self._zipf, k=words)
        return " ".join(" ".join(chosen[at : at + 14]).capitalize() + "." for at in range(0, words, 14))

    def _document(self):
        return f"# {self._text(5)}\n\n" + "\n\n".join(self._text(80) for _ in range(6))

    def _remember(self, memories):
        for start in range(0, len(memories), _BATCH):
            self._parts.memory.add(memories[start : start + _BATCH])

    def _open_chat(self, name, moment, channel, scope=None, parent=None):
        """With a scope, it is unasked work."""
        self._database.execute(
            "INSERT INTO sessions (id, title, channel, scope, background, parent, created, updated) "
            "VALUES (?,?,?,?,?,?,?,?)",
            (name, self._text(7), channel, scope or "owner", bool(scope), parent, moment, moment),
        )
        self._open_segment(name)
        return self._parts.sessions.get(name)

    def _open_segment(self, chat, **changes):
        body = msgspec.json.encode(msgspec.structs.replace(self._segment, **changes)).decode()
        self._database.execute("INSERT INTO segments (session, body) VALUES (?,?)", (chat, body))

    def _turn(self, chat, moment, *, with_tool, quoted=(), account=None):
        lines = "\n".join(["[Memories]", *(f"- {each.text[:200]}" for each in quoted)])
        notes = [Note(lines, "memory", memories=tuple(each.id for each in quoted))] if quoted else []
        messages = [Message("user", (*notes, Text(self._text(20))))]
        if with_tool:
            call = ToolCall(f"call-{moment}", "read_file", {"path": "project-0/0.txt"})
            output = ToolOutput(call.id, call.name, self._text(200))
            messages += [Message("assistant", (call,)), Message("tool", (output,))]
            self._database.execute(
                "INSERT INTO actions VALUES (NULL,?,?,?,'app',?,'read_file',?,'in the workspace','done')",
                (moment, chat, call.id, call.name, json.dumps([call.arguments["path"]])),
            )
        messages.append(Message("assistant", (Text(self._text(80)),)))
        self._bill(account or chat, moment, "chat", calls=1 + with_tool, background=bool(account))
        self._database.execute("UPDATE sessions SET updated = ? WHERE id = ?", (moment, chat))
        return [self._append(chat, moment, message) for message in messages]

    def _append(self, chat, moment, message):
        row = (chat, moment, msgspec.json.encode(message).decode())
        number = self._database.execute("INSERT INTO messages VALUES (NULL,?,?,?)", row).lastrowid
        for memory in message.memories:
            self._database.execute("INSERT INTO quotations VALUES (?,?)", (memory, number))
        return Stored(number, moment, message)

    def _bill(self, chat, moment, purpose, *, calls, background):
        for _ in range(calls):
            self._database.execute(
                "INSERT INTO ledger VALUES (NULL,?,?,?,?,'test-model',3000,150,2400,0,0.0002,0.0001,NULL)",
                (moment, chat, purpose, background),
            )
