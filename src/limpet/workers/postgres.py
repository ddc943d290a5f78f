"""Connecting to the Postgres that `workers.postgres` names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg.rows import TupleRow
from sqlalchemy import Engine, create_engine
from sqlalchemy.exc import SQLAlchemyError

from limpet.vault.keys import Keys
from limpet.workers.outage import PostgresError

T = TypeVar("T")

PASSWORD = "LIMPET_POSTGRES_PASSWORD"
CONNECT_SECONDS = 3
SILENT_SECONDS = 15
"""After this long without an answer, the machine at the other end counts as gone."""
NO_ANSWER = "it does not answer"

_PREAMBLE = re.compile(r"^.*(?:failed|is bad|FATAL): ")
_CURES = {
    "pg_hba.conf": "Allow this machine in the server's pg_hba.conf, and reload it.",
    "password": f"Check the user in `workers.postgres`, and run `limpet keys set {PASSWORD}`.",
    "certificate": "Use the host name that is on the server's certificate, and add `&sslrootcert=FILE` for "
    "the authority that signed it, or `&sslrootcert=system` for a public one.",
    "does not support SSL": "Turn on `ssl` in the server, or take `sslmode` out of `workers.postgres`.",
    "does not exist": "Create it, or correct `workers.postgres`.",
    "permission denied": "Make that user the owner of the database.",
    "too many": "Raise the server's max_connections.",
    "invalid ": "Correct `workers.postgres`.",
    "": "Check `workers.postgres`, and that the server is running and listens at that address.",
}
"""By a part of the driver's message: a failure to connect comes with no error code. The first that fits."""


class Connection(psycopg.Connection[TupleRow]):
    """No query waits for ever. Keepalives miss a frozen server, because its kernel still answers them."""

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, SILENT_SECONDS)
        except psycopg.OperationalError:
            if self.info.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.close()
            raise psycopg.OperationalError(NO_ANSWER) from None


class Postgres:
    def __init__(self, address: str, keys: Keys) -> None:
        self.address = address
        self._keys = keys

    def connect(self) -> Connection:
        with self.explained():
            return Connection.connect(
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
        said = self._keys.redact(_PREAMBLE.sub("", str(cause).partition("\n")[0]).strip().rstrip("."))
        cure = next(cure for sign, cure in _CURES.items() if sign in said)
        return PostgresError(f"Cannot use Postgres at {self.address.partition('?')[0]}: {said}. {cure}")
