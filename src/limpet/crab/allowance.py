"""The crabs' part of the background budget. Amounts are shares of that budget, since it may be in tokens."""

import time
from contextlib import suppress
from datetime import datetime, timedelta

from msgspec import Struct

from limpet.colony.roster import SCOPE_PREFIX
from limpet.core.model import FREE
from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.settings import Settings
from limpet.settings.notifications import is_within
from limpet.staging import first_profile

KEPT_FOR_JOBS = 0.2
"""At least. If other background work used more yesterday, that much is kept."""
SPENT = (
    "The crabs have spent today's allowance. They go on tomorrow, or raise it with "
    "`limpet config set budget.background_daily_usd NUMBER`."
)
_STEP = timedelta(minutes=10)


class Allowance(Struct, frozen=True):
    spent: float
    cap: float
    left: float
    """Of the crabs' part, from 0 to 1."""


def allowance(parts: Parts) -> Allowance:
    left = share_left(parts) / (1 - KEPT_FOR_JOBS)
    return Allowance(
        parts.ledger.today(background=True).cost, parts.settings.budget.background_daily_usd, left
    )


def share_left(parts: Parts) -> float:
    ledger = parts.ledger
    yesterday, today = (ledger.background_share(ledger.unasked(ago, SCOPE_PREFIX)) for ago in (1, 0))
    kept = max(0, max(KEPT_FOR_JOBS, yesterday) - today)
    return max(0, 1 - kept - ledger.background_share(ledger.today(background=True)))


def rest_seconds(parts: Parts, used: float, crabs: int) -> float:
    """The pause after a cycle that used so much, at which so many crabs make the rest last until midnight."""
    waking = _waking_seconds_left(parts.settings)
    return waking * used * crabs / max(share_left(parts), used * crabs) if used else 0


async def is_local(parts: Parts) -> bool:
    """Whether the model is paid for in this computer's time."""
    with suppress(LimpetError):  # The cycle will meet the same trouble, and report it.
        return (await first_profile(parts.chat_models(None))).price == FREE
    return False


def is_quiet(settings: Settings) -> bool:
    return is_within(settings.crab.quiet_hours, local_now(settings).time())


def local_now(settings: Settings) -> datetime:
    return datetime.fromtimestamp(time.time(), settings.user.zone)


def _waking_seconds_left(settings: Settings) -> float:
    moment = now = local_now(settings)
    waking = timedelta()
    while (moment := moment + _STEP).date() == now.date():
        waking += _STEP * (not is_within(settings.crab.quiet_hours, moment.time()))
    return waking.total_seconds()
