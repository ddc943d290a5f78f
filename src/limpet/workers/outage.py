"""Trouble with Postgres. It is apart from `postgres.py`, so that naming it loads no driver."""

from limpet.errors import LimpetError


class PostgresError(LimpetError):
    @property
    def for_the_owner(self) -> str:
        return f"{self} Until then, this machine does the work."
