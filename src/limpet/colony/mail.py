"""What waits for a crab. A letter stays until a model has answered it, so no outage or crash loses one."""

from typing import Literal

from msgspec import Struct

from limpet.colony.roster import Crab, Roster
from limpet.database import Database

Kind = Literal["message", "topic", "file"]
"""A message is the owner's own voice; a topic was handed over by their assistant or by Limpet."""


class CrabLetter(Struct, frozen=True):
    id: int
    kind: Kind
    text: str
    """For a file, its name in the box."""
    changed: int | None
    """When the file last changed, in nanoseconds, if the crab is known to have had no hand in that."""
    read_to: int
    """How many of the file's characters it has been shown."""


class Mail:
    def __init__(self, database: Database, roster: Roster) -> None:
        self._database = database
        self._roster = roster

    def post(self, crab: Crab, kind: Kind, text: str, changed: int | None = None) -> None:
        with self._database.transaction(durable=True):
            if kind == "file":  # A new version is read from its start.
                self._database.execute(
                    "DELETE FROM crab_mail WHERE (crab, kind, text) = (?,?,?)", (crab.id, kind, text)
                )
            self._database.execute(
                "INSERT INTO crab_mail (crab, kind, text, changed) VALUES (?,?,?,?)",
                (crab.id, kind, text, changed),
            )
            self._roster.update(crab, rests_until=0)
            self._roster.orders.ring()

    def waiting(self, crab: Crab) -> list[CrabLetter]:
        rows = self._database.rows(
            "SELECT id, kind, text, changed, read_to FROM crab_mail WHERE crab = ? ORDER BY id", (crab.id,)
        )
        return [CrabLetter(*row) for row in rows]

    def kinds(self, crab: Crab) -> set[Kind]:
        rows = self._database.rows("SELECT DISTINCT kind FROM crab_mail WHERE crab = ?", (crab.id,))
        return {kind for (kind,) in rows}

    def settle(self, letter: CrabLetter, read_to: int | None) -> None:
        """With None, it has been heard or read to the end."""
        if read_to is None:
            self._database.execute("DELETE FROM crab_mail WHERE id = ?", (letter.id,))
        else:
            self._database.execute("UPDATE crab_mail SET read_to = ? WHERE id = ?", (read_to, letter.id))
