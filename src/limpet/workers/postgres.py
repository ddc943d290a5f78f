"""Connecting to the Postgres that `workers.postgres` names."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.rows import TupleRow
from sqlalchemy import Engine, create_engine
from sqlalchemy.exc import SQLAlchemyError

from limpet.vault.keys import Keys
from limpet.workers.outage import PostgresError

PASSWORD = "LIMPET_POSTGRES_PASSWORD"
CONNECT_SECONDS = 3
SILENT_SECONDS = 15
"""After this long without an answer, the machine at the other end counts as gone."""

Connection = psycopg.Connection[TupleRow]


class Postgres:
    def __init__(self, address: str, keys: Keys) -> None:
        self.address = address
        self._keys = keys

    def connect(self) -> Connection:
        with self.explained():
            return psycopg.connect(
                self.address,
                password=self._keys.get(PASSWORD),
                application_name="limpet",
                options="-c synchronous_commit=off",  # All that is kept there can be made again.
                connect_timeout=CONNECT_SECONDS,
                keepalives_idle=SILENT_SECONDS // 3,
                keepalives_interval=SILENT_SECONDS // 3,
                keepalives_count=2,
                tcp_user_timeout=SILENT_SECONDS * 1000,
            )

    def engine(self) -> Engine:
        """For DBOS, which never sees the password, and would wait for ever on the driver's own errors."""
        return create_engine(
            "postgresql+psycopg://",
            creator=self.connect,
            pool_size=2,
            max_overflow=0,
            pool_pre_ping=True,
            hide_parameters=True,
        )

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, SQLAlchemyError) as error:
            raise self.failure(getattr(error, "orig", error)) from None

    def failure(self, cause: object) -> PostgresError:
        said = self._keys.redact(str(cause).partition("\n")[0].rpartition(": ")[2].strip().rstrip("."))
        cure = (
            f"Store it with `limpet keys set {PASSWORD}`."
            if "password" in said
            else "Check that it is running, and `workers.postgres`."
        )
        return PostgresError(f"Cannot use Postgres at {self.address}: {said}. {cure}")
