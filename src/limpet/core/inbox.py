"""Where the owner's message lands first, so that nothing that happens next can lose it."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import or_

import msgspec

from limpet.core.history import Stored
from limpet.core.messages import Message
from limpet.database import Database
from limpet.system.processes import is_alive


class Inbox:
    def __init__(self, database: Database, session_id: str) -> None:
        self._database = database
        self._session_id = session_id

    def post(self, message: Message, *, reserved: bool) -> int:
        """A reserved message waits for the turn that this process will run; any turn takes the others."""
        with self._database.transaction(durable=True):
            ticket: int = self._database.value(
                "INSERT INTO inbox (session, process, time, body) VALUES (?,?,?,?) RETURNING id",
                (
                    self._session_id,
                    os.getpid() if reserved else None,
                    time.time(),
                    msgspec.json.encode(message).decode(),
                ),
            )
        return ticket

    def due(self, ticket: int = 0) -> list[Stored]:
        """In order: the message with this ticket, and those that no living process has reserved."""
        rows = self._database.rows("SELECT * FROM inbox WHERE session = ? ORDER BY id", (self._session_id,))

        def is_due(number: int, process: int | None, posted: float) -> bool:
            if process == os.getpid():  # Its turns run in order, so an earlier ticket's turn is over.
                return number <= ticket
            return process is None or not is_alive(process, posted)

        return [
            Stored(row["id"], row["time"], msgspec.json.decode(row["body"], type=Message))
            for row in rows
            if is_due(row["id"], row["process"], row["time"])
        ]

    @contextmanager
    def taking(self, *tickets: int) -> Iterator[None]:
        """The messages leave the inbox only if what is done with them succeeds."""
        with self._database.transaction() as connection:
            yield
            connection.executemany("DELETE FROM inbox WHERE id = ?", [(ticket,) for ticket in tickets])


def joined(waiting: Sequence[Stored]) -> Message:
    """Messages that waited together become one, so that roles keep alternating."""
    parts = tuple(part for each in waiting for part in each.message.parts)
    return Message("user", parts, reduce(or_, (each.message.label for each in waiting)))
