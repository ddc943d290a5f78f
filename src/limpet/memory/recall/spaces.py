"""Each embedding model's vectors, as they are stored."""

import struct
from collections.abc import Collection, Sequence
from typing import NamedTuple

from limpet.database import Database
from limpet.memory.recall.search import Search
from limpet.memory.recall.shelves import Shelf
from limpet.memory.table import AMONG, listed

_UNEMBEDDED = """memories WHERE number > coalesce((SELECT complete_to FROM spaces WHERE id = :space), 0)
    AND NOT EXISTS (SELECT 1 FROM vectors WHERE memory = number AND space = :space)"""
_FULL_TEXT = "iif(title = '', text, title || char(10) || text)"


class Space(NamedTuple):
    id: int
    dimensions: int

    @property
    def sign_words(self) -> int:
        return -(-self.dimensions // 64)

    @property
    def sign_fields(self) -> dict[str, str]:
        """A record on its shelf: a passage's memory, and one bit for each dimension."""
        return {"memory": "I"} | {f"word{word}": "Q" for word in range(self.sign_words)}


class Packed(NamedTuple):
    """One passage's vector."""

    values: bytes
    signs: bytes


class Unembedded(NamedTuple):
    number: int
    text: str


class Spaces:
    """Vectors of earlier models are kept, so that two processes with different settings never fight."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, model: str) -> Space | None:
        rows = self._database.rows("SELECT id, dimensions FROM spaces WHERE model = ?", (model,))
        return Space(*rows[0]) if rows else None

    def create(self, model: str, dimensions: int, background: bytes) -> Space:
        with self._database.transaction():
            if space := self.find(model):
                return space
            insert = "INSERT INTO spaces (model, dimensions) VALUES (?, ?) RETURNING id"
            space = Space(self._database.value(insert, (model, dimensions)), dimensions)
            self._database.execute("INSERT INTO backgrounds VALUES (?, ?)", (space.id, background))
            return space

    def pending(self, space: Space | None) -> int:
        return int(self._database.value(f"SELECT count(*) FROM {_UNEMBEDDED}", {"space": space and space.id}))

    def waiting(self, space: Space | None, limit: int) -> list[Unembedded]:
        """Oldest first."""
        rows = self._database.rows(
            f"SELECT number, {_FULL_TEXT} FROM {_UNEMBEDDED} ORDER BY number LIMIT :limit",
            {"space": space and space.id, "limit": limit},
        )
        return [Unembedded(*row) for row in rows]

    def waiting_for(self, space: Space | None, search: Search, limit: int) -> list[Unembedded]:
        """Of the first `limit` that wait, those in the search's scopes that it does not leave out."""
        rows = self._database.rows(
            f"""SELECT number, {_FULL_TEXT} FROM (SELECT * FROM {_UNEMBEDDED} ORDER BY number LIMIT :limit)
            WHERE scope IN (SELECT value FROM json_each(:scopes))
            AND (message_id IN (SELECT value FROM json_each(:left_out))) IS NOT TRUE""",
            {
                "space": space and space.id,
                "limit": limit,
                "scopes": listed(search.audience.scopes),
                "left_out": listed(search.exclude_messages),
            },
        )
        return [Unembedded(*row) for row in rows]

    def store(self, space: Space, embedded: dict[Unembedded, Sequence[Packed]]) -> None:
        """Leaves out what was edited, removed or embedded by another process in the meantime."""
        with self._database.transaction() as connection:
            signs = self._signs(space)
            slot = self._database.value("SELECT slots FROM spaces WHERE id = ?", (space.id,))
            for (number, text), vectors in embedded.items():
                unchanged = f"SELECT 1 FROM {_UNEMBEDDED} AND number = :number AND {_FULL_TEXT} = :text"
                if self._database.value(unchanged, {"space": space.id, "number": number, "text": text}):
                    for vector in vectors:
                        connection.execute(
                            "INSERT INTO vectors VALUES (?, ?, ?, ?)", (number, space.id, slot, vector.values)
                        )
                        signs.record(slot)[:] = struct.pack("<I", number) + vector.signs
                        slot += 1
            signs.save()
            connection.execute(
                f"""UPDATE spaces SET slots = :slots, complete_to = coalesce(
                    (SELECT number - 1 FROM {_UNEMBEDDED} ORDER BY number LIMIT 1),
                    (SELECT max(number) FROM memories), 0) WHERE id = :space""",
                {"space": space.id, "slots": slot},
            )

    def remove(self, numbers: Collection[int]) -> None:
        """In every space."""
        for row in self._database.rows("SELECT id, dimensions FROM spaces"):
            space = Space(*row)
            signs = self._signs(space)
            delete = f"DELETE FROM vectors WHERE memory {AMONG} AND space = ? RETURNING slot"
            for (slot,) in self._database.rows(delete, (listed(numbers), space.id)):
                signs.clear(slot)
            signs.save()

    def reopen(self, number: int) -> None:
        """Have an edited memory embedded again."""
        self.remove([number])
        self._database.execute("UPDATE spaces SET complete_to = min(complete_to, ?)", (number - 1,))

    def _signs(self, space: Space) -> Shelf:
        return Shelf(self._database, space.id, struct.calcsize(f"<{''.join(space.sign_fields.values())}"))
