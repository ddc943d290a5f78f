"""The list of chats."""

import secrets
import time
from collections.abc import Callable

import msgspec
from msgspec import Struct

from limpet.core.history import History, Stored
from limpet.core.origin import Origin
from limpet.database import Database
from limpet.errors import LimpetError, UsageError

MAX_ID_LENGTH = 200
_LISTED = "parent IS NULL AND NOT background"


class SessionInfo(Struct, frozen=True):
    id: str
    title: str
    channel: str
    scope: str
    guest: bool
    background: bool
    agent: str | None
    model: str | None
    parent: str | None
    created: float
    updated: float


def new_session_id() -> str:
    return secrets.token_hex(6)


class Sessions:
    def __init__(self, database: Database, on_append: Callable[[SessionInfo, Stored], object]) -> None:
        """`on_append` runs inside the transaction that stores each message."""
        self._database = database
        self._on_append = on_append

    def ensure(self, session_id: str, origin: Origin, parent: str | None = None) -> None:
        if not (0 < len(session_id) <= MAX_ID_LENGTH and session_id.isprintable()):
            raise UsageError(f"A chat's id takes 1 to {MAX_ID_LENGTH} printable characters. Choose another.")
        now = time.time()
        self._database.execute(
            "INSERT OR IGNORE INTO sessions (id, channel, scope, guest, background, parent, "
            "created, updated) VALUES (?,?,?,?,?,?,?,?)",
            (session_id, origin.channel, origin.scope, origin.guest, origin.background, parent, now, now),
        )

    def get(self, session_id: str) -> SessionInfo | None:
        return next(iter(self._select("WHERE id = ?", session_id)), None)

    def find(self, prefix: str) -> SessionInfo:
        """The chat with this id, or the only one whose id starts so."""
        if exact := self.get(prefix):
            return exact
        matches = self._select("WHERE substr(id, 1, ?) = ? LIMIT 2", len(prefix), prefix)
        if len(matches) != 1:
            problem = "More than one chat's id starts" if matches else "No chat's id starts"
            raise LimpetError(f"{problem} with {prefix!r}. `limpet sessions` lists them.")
        return matches[0]

    def recent(self, limit: int = 50, offset: int = 0) -> list[SessionInfo]:
        return self._select(f"WHERE {_LISTED} ORDER BY updated DESC LIMIT ? OFFSET ?", limit, offset)

    def titled(self, words: str, limit: int) -> list[SessionInfo]:
        return self._select(
            f"WHERE {_LISTED} AND instr(lower(title), lower(?)) ORDER BY updated DESC LIMIT ?",
            words,
            limit,
        )

    def children(self, session_id: str) -> list[SessionInfo]:
        return self._select("WHERE parent = ?", session_id)

    def latest_child(self, session_id: str) -> SessionInfo | None:
        """By the order in which they were made, since the clock may have been put back."""
        return next(iter(self._select("WHERE parent = ? ORDER BY rowid DESC LIMIT 1", session_id)), None)

    def lineage(self, session_id: str) -> list[str]:
        """The chat, then those that delegated it, ending with the owner's."""
        parent = self._database.value("SELECT parent FROM sessions WHERE id = ?", (session_id,))
        return [session_id, *(self.lineage(parent) if parent else ())]

    def history(self, session_id: str) -> History:
        def appended(stored: Stored) -> None:
            self._on_append(self.find(session_id), stored)

        return History(self._database, session_id, appended)

    def set_title(self, session_id: str, title: str) -> None:
        self._database.execute("UPDATE sessions SET title = ? WHERE id = ?", (title, session_id))

    def set_model(self, session_id: str, model: str | None) -> None:
        self._database.execute("UPDATE sessions SET model = ? WHERE id = ?", (model, session_id))

    def set_agent(self, session_id: str, agent: str | None) -> None:
        self._database.execute("UPDATE sessions SET agent = ? WHERE id = ?", (agent, session_id))

    def _select(self, clause: str, *parameters: object) -> list[SessionInfo]:
        return [
            msgspec.convert(dict(row), SessionInfo, strict=False)
            for row in self._database.rows(f"SELECT * FROM sessions {clause}", parameters)
        ]
