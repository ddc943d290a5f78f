"""Running a crab's cycles so that no error ends its life: for the scheduler, or for `limpet crab run`."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from filelock import BaseFileLock, Timeout

from limpet.colony.feed import FeedEntry
from limpet.colony.keeping import Colony
from limpet.colony.roster import Crab
from limpet.core.caller import CutReplyError
from limpet.core.model import ContextOverflowError, ModelError, RejectedError
from limpet.crab.allowance import SPENT, is_local, local_now, share_left
from limpet.crab.life import Life
from limpet.crab.survey import SETTLE_SECONDS
from limpet.errors import BudgetError, LimpetError, one_line
from limpet.home import Home
from limpet.notifications import Outbox
from limpet.schedule.timing import next_midnight

FIRST_RETRY_SECONDS = 5
LAST_RETRY_SECONDS = 1800
MESSAGE_RETRY_SECONDS = 60
FAILURES_BEFORE_TELLING = 3
_ONE_OFF = CutReplyError | RejectedError | ContextOverflowError
_POLL_SECONDS = 0.1
_MOST_SHOWN = 200


async def attempt(home: Home, colony: Colony, life: Life, crab: Crab) -> Exception | None:
    """One cycle. If it fails, the crab goes to bed for a while, and the error is returned."""
    waited = {letter.id for letter in colony.mail.waiting(crab)}
    try:
        await life.cycle()
    except Exception as error:  # noqa: BLE001 - no error ends a crab's life
        _go_to_bed(home, colony, colony.roster.find(crab.id), error, waited)
        return error
    return None


def _go_to_bed(home: Home, colony: Colony, crab: Crab, error: Exception, waited: set[int]) -> None:
    reason, now = home.scrub(one_line(error)), local_now(home.parts().settings)
    letters = colony.mail.waiting(crab)
    pause = min(FIRST_RETRY_SECONDS * 2 ** min(crab.failures, 10), LAST_RETRY_SECONDS)
    is_lasting = isinstance(error, ModelError) and not (error.retryable or isinstance(error, _ONE_OFF))
    if any(letter.id not in waited for letter in letters):
        until = 0.0
    elif isinstance(error, BudgetError):
        until = next_midnight(time.time(), home.parts().settings.user.timezone)
    elif any(letter.kind == "message" for letter in letters):
        until = time.time() + (pause if is_lasting else min(pause, MESSAGE_RETRY_SECONDS))
    else:
        until = time.time() + (LAST_RETRY_SECONDS if is_lasting else pause)
    if not crab.failures:
        colony.feed.add(crab, "notice", reason)
    is_time_to_tell = crab.failures + 1 == (1 if is_lasting else FAILURES_BEFORE_TELLING)
    if is_time_to_tell and not isinstance(error, BudgetError):
        # The key has the other crabs, who meet the same trouble, keep quiet.
        Outbox(home.database).post(
            f"Your crabs are resting, and will keep trying. {reason}", key=f"crabs:{now.date()}:{reason}"
        )
    colony.roster.update(
        crab, state="asleep", location="bed", reason=reason, failures=crab.failures + 1, rests_until=until
    )


def full_box(life: Life, quota_mb: int) -> str:
    if life.survey.megabytes < quota_mb:
        return ""
    return f"Its box is full ({quota_mb:,} MB). Delete some files, or raise crab.disk_quota_mb."


async def run_now(home: Home, name: str, cycles: int, show: Callable[[FeedEntry], None]) -> None:
    """Exactly so many cycles, whatever the hour and the pace. The caps hold."""
    await home.choose_model()
    colony = Colony(home.parts().keeper)
    crab, last = colony.roster.find(name), colony.feed.last_id()
    failures = []
    async with holding(colony.lock(crab)), aclosing(Life(home, crab)) as life:
        try:
            await _await_gifts(life)
            for _ in range(cycles):
                await _listen(colony, crab, life)
                await _require_means(home, colony, crab, life)
                failure = await attempt(home, colony, life, crab)
                for entry in colony.feed.page(crab, _MOST_SHOWN):
                    if entry.id > last:
                        show(entry)
                        last = entry.id
                if isinstance(failure, BudgetError):
                    raise failure
                failures += [failure] if failure else []
        finally:
            colony.roster.update(crab, state="idle", activity=None)
    if len(failures) == cycles:
        raise failures[-1]


async def _require_means(home: Home, colony: Colony, crab: Crab, life: Life) -> None:
    parts = home.parts()
    if "message" in colony.mail.kinds(crab):
        return
    if full := full_box(life, parts.settings.crab.disk_quota_mb):
        raise LimpetError(full)
    if not share_left(parts) and not await is_local(parts):
        raise BudgetError(SPENT)


async def _await_gifts(life: Life) -> None:
    """A file that was dropped a moment ago still comes first."""
    deadline = time.monotonic() + 2 * SETTLE_SECONDS
    await asyncio.to_thread(life.survey.look)
    while life.survey.unsettled and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)
        await asyncio.to_thread(life.survey.look)


async def _listen(colony: Colony, crab: Crab, life: Life) -> None:
    while time.time() < life.listens_until and not colony.mail.kinds(crab):  # noqa: ASYNC110 - other processes
        await asyncio.sleep(_POLL_SECONDS)


async def let_go(colony: Colony, crab: Crab) -> Path:
    """Stop it, and then release it. Returns where its files are."""
    colony.adjust(crab, paused=True)
    async with holding(colony.lock(crab)):
        return colony.release(crab)


def try_lock(lock: BaseFileLock) -> bool:
    try:
        lock.acquire()
    except Timeout:
        return False
    return True


@asynccontextmanager
async def holding(lock: BaseFileLock) -> AsyncIterator[None]:
    while not try_lock(lock):  # noqa: ASYNC110 - another process sends no event
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
