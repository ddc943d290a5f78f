"""The record of every model call, and the caps that are checked against it."""

import math
import os
import time
from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct

from limpet.core.events import Done
from limpet.core.model import FREE, Price, Usage
from limpet.core.origin import GROUP_SCOPES
from limpet.database import Database
from limpet.errors import BudgetError
from limpet.settings import Settings
from limpet.system.processes import is_alive

UNPRICED_DAILY_TOKENS = 2_000_000
_LONGEST_CALL_SECONDS = 600
_CLOCK_ERROR_SECONDS = 2 * 86400
_GROUPS = f"SELECT id FROM sessions WHERE scope GLOB '{GROUP_SCOPES}*'"
_SUMS = """count(*) AS calls,
    coalesce(sum(input_tokens), 0) AS input_tokens, coalesce(sum(output_tokens), 0) AS output_tokens,
    coalesce(sum(cache_read_tokens), 0) AS cache_read_tokens,
    coalesce(sum(cache_write_tokens), 0) AS cache_write_tokens,
    total(cost) AS cost, total(saved) AS saved,
    coalesce(sum(iif(cost IS NULL, input_tokens + output_tokens, 0)), 0) AS unpriced_tokens"""


class Charge(Struct, frozen=True):
    """What a call is for, and whose account it goes on."""

    purpose: str
    session_id: str | None = None
    background: bool = False


class Total(Struct, frozen=True):
    calls: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost: float
    saved: float
    unpriced_tokens: int
    """Tokens of models with no known price, which `cost` leaves out."""

    def as_done(self, text: str) -> Done:
        cost = None if self.unpriced_tokens else self.cost
        return Done(text, self.input_tokens, self.output_tokens, self.cache_read_tokens, cost)


class Ledger:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def open(self, model: str, price: Price | None, input_tokens: int, charge: Charge) -> int:
        """Check the caps and book the estimated input in one step, so that parallel calls see each other."""
        estimate = Usage(input_tokens)
        with self._database.transaction():
            self._check(price, estimate, self.today(), "daily_usd")
            if charge.background:
                self._check(price, estimate, self.today(background=True), "background_daily_usd")
            if self._database.value(f"{_GROUPS} AND id = ?", (charge.session_id,)):
                groups = self._total(f"time >= ? AND session IN ({_GROUPS})", self._midnight().timestamp())
                self._check(price, estimate, groups, "groups_daily_usd")
            entry: int = self._database.value(
                "INSERT INTO ledger VALUES (NULL,?,?,?,?,?,?,0,0,0,?,0,?) RETURNING id",
                (
                    self._booking_time(),
                    charge.session_id,
                    charge.purpose,
                    charge.background,
                    model,
                    input_tokens,
                    price.of(estimate) if price else None,
                    os.getpid(),
                ),
            )
        return entry

    def close(self, entry: int, price: Price | None, usage: Usage) -> None:
        cost = price.of(usage) if price and usage.cost is None else usage.cost
        saved = price.of(Usage(usage.input_tokens, usage.output_tokens)) - price.of(usage) if price else 0
        self._database.execute(
            """UPDATE ledger SET input_tokens = :input_tokens, output_tokens = :output_tokens,
            cache_read_tokens = :cache_read_tokens, cache_write_tokens = :cache_write_tokens,
            cost = :cost, saved = :saved, process = NULL WHERE id = :id""",
            msgspec.structs.asdict(usage) | {"cost": cost, "saved": saved, "id": entry},
        )

    def void(self, entry: int) -> None:
        """For a call that was turned away, and so not billed."""
        self._database.execute("DELETE FROM ledger WHERE id = ?", (entry,))

    def owner_is_waiting(self) -> bool:
        """Whether any process is in the middle of a call that the owner asked for."""
        rows = self._database.rows(
            "SELECT process, time FROM ledger WHERE time > ? AND process IS NOT NULL AND NOT background",
            (time.time() - _LONGEST_CALL_SECONDS,),
        )
        return any(is_alive(*row) for row in rows)

    def today(self, *, background: bool = False) -> Total:
        sums = ", ".join(f"coalesce(sum({name}), 0)" for name in Total.__struct_fields__)
        rows = self._database.rows(
            f"SELECT {sums} FROM ledger_quarters WHERE time >= ? AND background >= ?",
            (self._midnight().timestamp(), background),
        )
        return Total(*rows[0])

    def unasked(self, days_ago: int, apart_from: str) -> Total:
        """One day's background work, without that of the chats whose ids start so."""
        start, end = (self._midnight(ago).timestamp() for ago in (days_ago, days_ago - 1))
        others = "background AND (session IS NULL OR session NOT LIKE ? || '%')"
        return self._total(f"time >= ? AND time < ? AND {others}", start, end, apart_from)

    def background_share(self, total: Total) -> float:
        """How much of a day's background budget it comes to, in dollars or in tokens, whichever is more."""
        caps = self._settings.budget
        used, tokens = total.input_tokens + total.output_tokens, caps.daily_tokens
        if tokens is None:
            used, tokens = total.unpriced_tokens, UNPRICED_DAILY_TOKENS
        dollars = max(total.cost, used / max(tokens, 1) * caps.daily_usd)
        return dollars / caps.background_daily_usd if caps.background_daily_usd else float(dollars > 0)

    def seconds_since_owner(self, apart_from: str) -> float:
        """Since a call that the owner asked for began, in a chat whose id does not start so."""
        last = self._database.value(
            "SELECT max(time) FROM ledger WHERE time > ? AND NOT background AND session NOT LIKE ? || '%'",
            (time.time() - _LONGEST_CALL_SECONDS, apart_from),
        )
        return time.time() - last if last else math.inf

    def of_session(self, session_id: str, since: float = 0, until: float = math.inf) -> Total:
        return self._total("session = ? AND time BETWEEN ? AND ?", session_id, since, until)

    def of_purpose(self, purpose: str, since: float) -> Total:
        return self._total("time >= ? AND purpose = ?", since, purpose)

    def by(self, column: Literal["session", "purpose", "model"], days: int) -> dict[str | None, Total]:
        """Totals over the last days, today included, dearest first."""
        return self._grouped(column, self._midnight(days - 1), self._midnight(-1))

    def by_day(self, days: int) -> dict[str, Total]:
        """The last days that had calls, by ISO date in the owner's zone, oldest first."""
        totals = {
            day: self._total("time >= ? AND time < ?", start.timestamp(), end.timestamp())
            for day, start, end in self._days(days)
        }
        return {day: total for day, total in totals.items() if total.calls}

    def by_day_and_purpose(self, days: int) -> dict[str, dict[str | None, Total]]:
        return {day: self._grouped("purpose", start, end) for day, start, end in self._days(days)}

    def _booking_time(self) -> float:
        """Not before the last call, so that what is spent with the clock put back counts afterwards too."""
        now = time.time()
        last = self._database.value(
            "SELECT max(time) FROM ledger WHERE time < ?", (now + _CLOCK_ERROR_SECONDS,)
        )
        return max(now, last or now)

    def _check(self, price: Price | None, estimate: Usage, spent: Total, key: str) -> None:
        """`key` names the cap. One for a part of the day's dollars gets the same part of its tokens."""
        caps, is_part = self._settings.budget, key != "daily_usd"
        dollars: float = getattr(caps, key)
        if price != FREE and spent.cost + (price.of(estimate) if price else 0) >= dollars:
            raise _reached(f"${spent.cost:,.2f} of ${dollars:,.2f} spent", key)

        if caps.daily_tokens is not None:
            used, tokens = spent.input_tokens + spent.output_tokens, caps.daily_tokens
        elif price is None:
            used, tokens = spent.unpriced_tokens, UNPRICED_DAILY_TOKENS
        else:
            return
        if is_part and caps.daily_usd:
            tokens = int(tokens * dollars / caps.daily_usd)
        if used + estimate.input_tokens > tokens:
            raise _reached(f"{used:,} of {tokens:,} tokens used", key if is_part else "daily_tokens")

    def _midnight(self, days_ago: int = 0) -> datetime:
        now = datetime.fromtimestamp(time.time(), self._settings.user.zone)
        return now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0) - timedelta(days_ago)

    def _days(self, count: int) -> list[tuple[str, datetime, datetime]]:
        starts = [self._midnight(ago) for ago in reversed(range(count))]
        return [(start.date().isoformat(), start, start + timedelta(1)) for start in starts]

    def _total(self, condition: str, *parameters: object) -> Total:
        return Total(*self._database.rows(f"SELECT {_SUMS} FROM ledger WHERE {condition}", parameters)[0])

    def _grouped(self, column: str, start: datetime, end: datetime) -> dict[str | None, Total]:
        rows = self._database.rows(
            f"SELECT {column}, {_SUMS} FROM ledger WHERE time >= ? AND time < ? "
            "GROUP BY 1 ORDER BY cost DESC, input_tokens DESC",
            (start.timestamp(), end.timestamp()),
        )
        return {key: Total(*sums) for key, *sums in rows}


def _reached(state: str, key: str) -> BudgetError:
    return BudgetError(
        f"The next call would pass today's cap ({state}). Nothing is lost: go on tomorrow, "
        f"or raise it with `limpet config set budget.{key} NUMBER`."
    )
