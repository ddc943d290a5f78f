"""What the crabs thought and did, in order. The entries that are memories make up a crab's memory stream."""

import time
from collections.abc import Collection, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from limpet.colony.roster import Crab, Roster
from limpet.database import Database
from limpet.memory.records import Memory
from limpet.memory.table import AMONG, listed

_LAST_ID = 2**63 - 1

Kind = Literal[
    "thought", "reflection", "planning", "heard", "said", "nudge", "tool", "file", "report", "notice"
]


class FeedEntry(Struct, frozen=True, kw_only=True):
    id: int
    crab: str
    time: float
    kind: Kind
    text: str
    tool: str | None
    memory: str | None
    importance: int | None
    depth: int
    """0, but for a reflection: one more than the deepest of its sources."""
    sources: tuple[str, ...]


class Feed:
    def __init__(self, database: Database, roster: Roster) -> None:
        self._database = database
        self._roster = roster

    def add(self, crab: Crab, kind: Kind, text: str, tool: str | None = None) -> None:
        self._insert(crab.id, time.time(), kind, text, tool, None, 0, "[]")

    def add_memory(
        self, crab: Crab, kind: Kind, memory: Memory, depth: int = 0, sources: Sequence[str] = ()
    ) -> None:
        self._insert(crab.id, memory.time, kind, "", None, memory.id, depth, listed(sources))

    def page(self, crab: Crab, limit: int, before: int | None = None) -> list[FeedEntry]:
        """Like every list here, the last so many, oldest first."""
        return self._last(limit, "crab = ? AND f.id < ?", crab.id, before or _LAST_ID)

    def of_kind(self, crab: Crab, kind: Kind, limit: int) -> list[FeedEntry]:
        return self._last(limit, "crab = ? AND f.kind = ?", crab.id, kind)

    def memories(self, crab: Crab, limit: int) -> list[FeedEntry]:
        return self._last(limit, "crab = ? AND +memory IS NOT NULL", crab.id)

    def with_memories(self, ids: Collection[str]) -> list[FeedEntry]:
        return self._last(len(ids), f"memory {AMONG}", listed(ids))

    def after(self, entry_id: int, limit: int) -> list[FeedEntry]:
        """Of every crab."""
        return self._last(limit, "f.id > ?", entry_id)

    def between(self, crab: Crab, kind: Kind, start: float, end: float) -> list[FeedEntry]:
        return self._last(
            -1, "crab = ? AND f.kind = ? AND f.time >= ? AND f.time < ?", crab.id, kind, start, end
        )

    def last_id(self) -> int:
        return self._database.value("SELECT max(id) FROM crab_feed") or 0

    def prune(self, before: float) -> None:
        self._database.execute("DELETE FROM crab_feed WHERE memory IS NULL AND time < ?", (before,))

    def _insert(self, *values: object) -> None:
        self._database.execute("INSERT INTO crab_feed VALUES (NULL,?,?,?,?,?,?,?,?)", values)
        self._roster.news.ring()

    def _last(self, limit: int, condition: str, *parameters: object) -> list[FeedEntry]:
        rows = self._database.rows(
            "SELECT f.id, crab, f.time, f.kind, coalesce(m.text, f.text) AS text, tool, memory, importance, "
            "depth, sources FROM crab_feed f LEFT JOIN memories m ON m.id = memory "
            f"WHERE {condition} ORDER BY f.id DESC LIMIT ?",
            (*parameters, limit),
        )
        return [
            msgspec.convert(dict(row) | {"sources": msgspec.json.decode(row["sources"])}, FeedEntry)
            for row in reversed(rows)
        ]
