"""Which workers are alive, and what each offers.

A worker's lease is an advisory lock. Postgres frees it when the worker's connection closes or falls silent,
so a killed worker is missed at once, and no two machines' clocks are compared.
"""

from contextlib import suppress

import msgspec
from psycopg import errors, sql

from limpet.errors import LimpetError
from limpet.workers.postgres import SILENT_SECONDS, Connection, Postgres
from limpet.workers.steps import Offer

_LOCKS = 0x4C494D50  # Sets Limpet's advisory locks apart from any other program's.
_TABLE = """CREATE TABLE IF NOT EXISTS limpet_workers (
    number integer GENERATED ALWAYS AS IDENTITY, name text PRIMARY KEY, offer text)"""
_ALIVE = f"""SELECT offer FROM limpet_workers WHERE offer IS NOT NULL AND number::oid IN (
    SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND classid = {_LOCKS} AND granted
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) ORDER BY name"""


class NameTakenError(LimpetError):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"A worker called {name} is running, or was until {SILENT_SECONDS} seconds ago. "
            "Give this one another --name."
        )


def queue_of(worker: str) -> str:
    """Also the channel on which it hears that the queue has something new."""
    return f"limpet:{worker}"


def offers(postgres: Postgres) -> list[Offer]:
    """Of the workers that are alive, by name."""
    found = []
    with postgres.explained(), suppress(errors.UndefinedTable), postgres.connect() as connection:
        for (offer,) in connection.execute(_ALIVE):
            with suppress(msgspec.DecodeError):
                found.append(msgspec.json.decode(offer, type=Offer))
    return found


class Lease:
    """One worker's place in the roster, for as long as the connection lasts."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection, self._name = connection, name
        connection.autocommit = True
        connection.execute(f"SET idle_session_timeout = '{SILENT_SECONDS}s'")
        with connection.transaction():
            connection.execute(f"SELECT pg_advisory_xact_lock({_LOCKS}, 0)")  # Two may start at once.
            connection.execute(_TABLE)
            connection.execute("INSERT INTO limpet_workers (name) VALUES (%s) ON CONFLICT DO NOTHING", [name])
            take = f"SELECT pg_try_advisory_lock({_LOCKS}, number) FROM limpet_workers WHERE name = %s"
            if connection.execute(take, [name]).fetchone() != (True,):
                raise NameTakenError(name)
            connection.execute("UPDATE limpet_workers SET offer = NULL WHERE name = %s", [name])
        connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(queue_of(name))))

    def publish(self, offer: Offer) -> None:
        text = msgspec.json.encode(offer).decode()
        self._connection.execute("UPDATE limpet_workers SET offer = %s WHERE name = %s", [text, self._name])

    def renew(self) -> bool:
        """Waits a while for news of a step, and says whether there was any."""
        self._connection.execute("SELECT")
        return bool(list(self._connection.notifies(timeout=SILENT_SECONDS / 5, stop_after=1)))
