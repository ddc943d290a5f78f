"""What is kept between requests for one token: GitHub's replies, and the rate limits that were reached."""

import hashlib
import time
from typing import NamedTuple

from limpet.database import Database

MAX_REPLIES = 2000
KEPT_SECONDS = 30 * 86400
EVERYTHING = "*"
"""The resource that a secondary rate limit holds up."""


class Cached(NamedTuple):
    time: float
    etag: str
    next: str | None
    body: str


class Store:
    def __init__(self, database: Database, base_url: str, token: str) -> None:
        self._database = database
        self._account = hashlib.sha256(f"{base_url} {token}".encode()).hexdigest()[:16]

    def reply(self, url: str) -> Cached | None:
        rows = self._database.rows(
            "SELECT time, etag, next, body FROM github_replies WHERE account = ? AND url = ?",
            (self._account, url),
        )
        return Cached(*rows[0]) if rows else None

    def keep(self, url: str, reply: Cached) -> None:
        with self._database.transaction() as connection:
            connection.execute(
                "REPLACE INTO github_replies VALUES (?,?,?,?,?,?)", (self._account, url, *reply)
            )
            connection.execute(
                """DELETE FROM github_replies WHERE time <= max(?, coalesce(
                (SELECT time FROM github_replies ORDER BY time DESC LIMIT 1 OFFSET ?), 0))""",
                (time.time() - KEPT_SECONDS, MAX_REPLIES),
            )

    def hold(self, resource: str, until: float) -> None:
        self._database.execute("REPLACE INTO github_holds VALUES (?,?,?)", (self._account, resource, until))

    def held_until(self, resource: str) -> float:
        until: float | None = self._database.value(
            "SELECT max(until) FROM github_holds WHERE account = ? AND resource IN (?, ?)",
            (self._account, resource, EVERYTHING),
        )
        return until or 0
