"""The one exception to append-only: taking text out of stored chats. Calls and results still pair."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from limpet.core.history import Segment
from limpet.core.messages import Message, Note, Part, Text, Thinking, ToolCall, ToolOutput
from limpet.core.recovery import CUT_OFF, NO_REPLY
from limpet.database import Database
from limpet.memory.forgetting.trace import FORGOTTEN, Redact, Trace
from limpet.memory.quoting import without
from limpet.memory.table import AMONG, listed

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Message).decode


def chats_quoting(database: Database, memory_ids: Collection[str]) -> set[str]:
    """In a message or among the pinned facts."""
    rows = database.rows(
        f"""SELECT session FROM quotations JOIN messages ON id = message WHERE memory {AMONG}
        UNION SELECT session FROM segments, json_each(body, '$.pinned.memories') AS pin
        WHERE pin.value {AMONG}""",
        (listed(memory_ids),) * 2,
    )
    return {session for (session,) in rows}


def chats_touched(database: Database, scope: str, trace: Trace) -> set[str]:
    """Those that may repeat it without ever having been given it, as in a file that was read."""
    rows = database.execute(
        """SELECT session, text FROM (
            SELECT session, body AS text FROM messages UNION ALL SELECT session, body FROM inbox
            UNION ALL SELECT session, body FROM segments UNION ALL SELECT session, text FROM long_results
        ) JOIN sessions ON id = session WHERE scope = ?""",
        (scope,),
    )
    return {session for session, text in rows if trace.may_touch(text)}


def with_delegates(database: Database, session_ids: Collection[str]) -> set[str]:
    rows = database.rows(
        f"""WITH RECURSIVE family (id) AS (
            SELECT id FROM sessions WHERE id {AMONG}
            UNION SELECT sessions.id FROM sessions JOIN family ON parent = family.id
        ) SELECT id FROM family""",
        (listed(session_ids),),
    )
    return {session for (session,) in rows}


def delete_chat(database: Database, session_id: str) -> None:
    """All that is stored with it goes too, except its rows in the ledger."""
    database.execute("DELETE FROM sessions WHERE id = ?", (session_id,))


def redacted_value(value: Any, redact: Redact) -> Any:
    if isinstance(value, dict):
        return {name: redacted_value(each, redact) for name, each in value.items()}
    if isinstance(value, list):
        return [redacted_value(each, redact) for each in value]
    redacted = redact(str(value))
    return value if redacted == str(value) else redacted


@dataclass(frozen=True)
class Redaction:
    """Of one chat, inside the caller's transaction."""

    database: Database
    session_id: str
    owners: Redact
    """For the owner's words."""
    others: Redact
    quoted: Collection[str]
    """The memories whose quotations go."""
    rewritten: Mapping[int, str]
    """What is left of the words of particular messages."""

    def run(self) -> dict[int, str]:
        """Returns what is left of the words of each message whose words changed."""
        rows = self.database.rows("SELECT id, body FROM messages WHERE session = ? ORDER BY id", self._key)
        before = {number: _decode(body) for number, body in rows}
        after = {number: self._message(each, self.rewritten.get(number)) for number, each in before.items()}
        self._retitle(before, after)
        self._records()
        if self._reopen(after != before):
            for number, message in after.items():
                # Signed thinking cannot be read, so it may hold anything.
                if (message := replace(message, replay=None)) != before[number]:
                    self._update("messages", "body", "id", number, _encode(message).decode())
        self.database.execute(
            f"DELETE FROM quotations WHERE memory {AMONG} AND message {AMONG}",
            (listed(self.quoted), listed(before)),
        )
        return {number: each.text for number, each in after.items() if each.text != before[number].text}

    @property
    def _key(self) -> tuple[str]:
        return (self.session_id,)

    def _message(self, message: Message, words: str | None) -> Message:
        parts = message.parts
        if words is not None and message.text:
            parts = (*(part for part in parts if not isinstance(part, Text)), Text(words))
        kept = filter(None, (self._part(part, message.role == "user") for part in parts))
        return replace(message, parts=tuple(kept) or (Note(FORGOTTEN, "status"),))

    def _part(self, part: Part, is_owners: bool) -> Part | None:
        match part:
            case Text():
                return replace(part, text=(self.owners if is_owners else self.others)(part.text))
            case Note(kind="memory"):
                text, memories = without(part.text, part.memories, self.quoted)
                return replace(part, text=text, memories=memories) if memories else None
            case Note() if part.kind in ("time", "guidance") or part in (CUT_OFF, NO_REPLY):
                return part
            case Note(kind="attachment"):
                return replace(part, text=self.owners(part.text))
            case ToolOutput() if part.memories:
                text, memories = without(part.text, part.memories, self.quoted)
                return replace(part, text=text, memories=memories)
            case Note() | Thinking() | ToolOutput():
                return replace(part, text=self.others(part.text))
            case ToolCall():
                unparsed = part.unparsed and self.others(part.unparsed)
                arguments = {
                    # The name that call_tool passes on is the tool's own.
                    name: value
                    if (part.name, name) == ("call_tool", "name")
                    else redacted_value(value, self.others)
                    for name, value in part.arguments.items()
                }
                return replace(part, arguments=arguments, unparsed=unparsed)
        return part

    def _reopen(self, messages_changed: bool) -> bool:
        """If the chat held any of it, one segment with no persona is left, which the window opens anew."""
        rows = self.database.rows("SELECT body FROM segments WHERE session = ? ORDER BY id", self._key)
        segments = [msgspec.json.decode(body, type=Segment) for (body,) in rows]
        notes = [note for each in segments for note in (each.pinned, each.summary) if note]
        if not messages_changed and all(self._part(note, False) == note for note in notes):
            return False
        self.database.execute("DELETE FROM segments WHERE session = ?", self._key)
        for last in segments[-1:]:
            summary = last.summary and replace(last.summary, text=self.others(last.summary.text))
            body = _encode(replace(last, persona="", pinned=None, summary=summary)).decode()
            self.database.execute("INSERT INTO segments (session, body) VALUES (?,?)", (*self._key, body))
        return True

    def _retitle(self, before: dict[int, Message], after: dict[int, Message]) -> None:
        """A title that was made of the first message may end in half a word, which no trace would know."""
        title = self.database.value("SELECT title FROM sessions WHERE id = ?", self._key) or ""
        first = next((number for number, each in before.items() if each.role == "user" and each.text), None)
        if first is None or not " ".join(before[first].text.split()).startswith(title.removesuffix("…")):
            left = self.others(title)
        else:
            kept = " ".join(after[first].text.split())
            left = title if kept.startswith(title.removesuffix("…")) else kept[: len(title) + len(FORGOTTEN)]
        if left != title:
            self._update("sessions", "title", "id", self.session_id, left)

    def _records(self) -> None:
        def waiting(body: str) -> str:
            return _encode(self._message(_decode(body), None)).decode()

        def targets(body: str) -> str:
            return _encode(redacted_value(msgspec.json.decode(body), self.others)).decode()

        for table, column, redact in (
            ("inbox", "body", waiting),
            ("long_results", "text", self.others),
            ("actions", "targets", targets),
            ("actions", "reason", self.owners),
            ("changes", "summary", self.others),
        ):
            for row, text in self.database.rows(
                f"SELECT rowid, {column} FROM {table} WHERE session = ?", self._key
            ):
                if (left := redact(text)) != text:
                    self._update(table, column, "rowid", row, left)
        for (url,) in self.database.rows("SELECT url FROM seen_links WHERE session = ?", self._key):
            if self.others(url) != url:
                self.database.execute(
                    "DELETE FROM seen_links WHERE session = ? AND url = ?", (*self._key, url)
                )

    def _update(self, table: str, column: str, key: str, row: object, value: str) -> None:
        self.database.execute(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", (value, row))
