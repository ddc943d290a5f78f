"""Reading the `memories` table."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import Any, TypedDict, Unpack

import msgspec

from limpet.core.messages import Label
from limpet.database import Database
from limpet.errors import LimpetError
from limpet.memory.records import Kind, Memory, Wing

_FIELDS = tuple(name for name in Memory.__struct_fields__ if name != "label")
COLUMNS = (*_FIELDS, "outside", "private")
AMONG = "IN (SELECT value FROM json_each(?))"
"""Takes `listed(values)`, however many there are."""

Memories = list[Memory]


class Filter(TypedDict, total=False):
    """What is left out or None does not narrow the choice."""

    kinds: Collection[Kind] | None
    scopes: Collection[str] | None
    wing: Wing | None
    thread: str | None
    source: str | None
    message_ids: Collection[int] | None


def listed(values: Iterable[str | int]) -> str:
    return msgspec.json.encode(list(values)).decode()


def to_row(memory: Memory) -> tuple[Any, ...]:
    return (*(getattr(memory, name) for name in _FIELDS), memory.label.outside, memory.label.private)


def from_row(row: sqlite3.Row) -> Memory:
    label = Label(bool(row["outside"]), bool(row["private"]))
    return Memory(label=label, **{name: row[name] for name in _FIELDS})


class MemoryTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, memory_id: str) -> Memory | None:
        return next(iter(self._select("id = ?", memory_id)), None)

    def find(self, prefix: str) -> Memory:
        """The one memory whose id starts so."""
        found = self._select("id >= ?1 AND id < ?1 || char(0x10FFFF) ORDER BY id LIMIT 2", prefix)
        if not (prefix and found):
            raise LimpetError(f"No memory's id starts with {prefix!r}. `limpet memories --all` lists them.")
        if len(found) > 1 and found[0].id != prefix:
            raise LimpetError(f"More than one memory's id starts with {prefix!r}. Give more of the id.")
        return found[0]

    def list(self, *, limit: int | None = None, offset: int = 0, **only: Unpack[Filter]) -> Memories:
        """Newest first."""
        condition, values = _condition(only)
        page = (-1 if limit is None else limit, offset)
        return self._select(f"{condition} ORDER BY time DESC, number DESC LIMIT ? OFFSET ?", *values, *page)

    def count(self, **only: Unpack[Filter]) -> int:
        condition, values = _condition(only)
        return int(self._database.value(f"SELECT count(*) FROM memories WHERE {condition}", values))

    def most_important(self, scope: str, limit: int) -> Memories:
        """The notes and facts that may be pinned: current ones, in which no outsider had a hand."""
        # Spelled as in the index `memories_to_pin`, or SQLite would not use that.
        condition = "kind IN ('note', 'fact') AND superseded_at IS NULL AND NOT outside"
        order = "importance DESC, time DESC, number DESC"
        return self._select(f"scope = ? AND {condition} ORDER BY {order} LIMIT ?", scope, limit)

    def _select(self, clauses: str, *values: Any) -> Memories:
        return [
            from_row(row) for row in self._database.rows(f"SELECT * FROM memories WHERE {clauses}", values)
        ]


def _condition(only: Filter) -> tuple[str, list[str]]:
    among = {"kind": only.get("kinds"), "scope": only.get("scopes"), "message_id": only.get("message_ids")}
    equal = {"wing": only.get("wing"), "thread": only.get("thread"), "source": only.get("source")}
    tests = {f"{column} {AMONG}": listed(values) for column, values in among.items() if values is not None}
    tests |= {f"{column} = ?": value for column, value in equal.items() if value is not None}
    return " AND ".join(tests) or "TRUE", list(tests.values())
