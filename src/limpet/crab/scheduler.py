"""Decides, in the service, which crabs work now and which sleep."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from functools import cached_property

from filelock import BaseFileLock

from limpet.colony.keeping import Colony
from limpet.colony.mail import Kind
from limpet.colony.roster import SCOPE_PREFIX, Crab
from limpet.crab.allowance import SPENT, is_local, is_quiet, rest_seconds, share_left
from limpet.crab.digest import Digest
from limpet.crab.life import Life
from limpet.crab.running import LAST_RETRY_SECONDS, attempt, full_box, try_lock
from limpet.home import Home, Parts
from limpet.schedule.timing import ClockWatch, next_midnight
from limpet.settings import Settings
from limpet.system.doorbell import LONGEST_NAP_SECONDS

LOOK_SECONDS = 2.0
GIVE_WAY_SECONDS = 60
"""After the owner's last call to a local model."""
LOCAL_AT_ONCE = 2
BED_FROM_SECONDS = 90
"""A shorter rest is spent pottering about."""
_WATCH_SECONDS = 0.25
_LEAST_PAUSE_SECONDS = 0.15  # Lets `limpet crab run`, which polls, get the lock.
_RESTING = "Resting, so that its allowance lasts the day."


def on_battery() -> bool:
    import psutil

    battery = psutil.sensors_battery()
    return battery is not None and battery.power_plugged is False


@dataclass
class Duty:
    """Holds all crabs together to their share of a local model's time."""

    working: set[str] = field(default_factory=set)
    free_at: float = 0.0
    _counted_to: float = 0.0

    def start(self, crab_id: str, now: float) -> None:
        if not self.working:
            self._counted_to = now
        self.working.add(crab_id)

    def stop(self, crab_id: str, now: float, share: float) -> None:
        self.working.remove(crab_id)
        self.free_at = max(self.free_at, self._counted_to) + (now - self._counted_to) / share
        self._counted_to = now


@dataclass
class Conditions:
    """What holds for every crab at this moment. Each is looked up once, and only if it is needed."""

    parts: Parts
    is_local: bool | None = None

    @cached_property
    def hindrance(self) -> str:
        if not self.is_local:
            return "" if share_left(self.parts) else SPENT
        if on_battery():
            return "Asleep until the computer is plugged in."
        ledger = self.parts.ledger
        if ledger.owner_is_waiting() or ledger.seconds_since_owner(SCOPE_PREFIX) < GIVE_WAY_SECONDS:
            return "Leaving the model to you while you chat."
        return ""


class CrabScheduler:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._lives: dict[tuple[str, float], Life] = {}
        self._working: dict[str, asyncio.Task[None]] = {}
        self._duty = Duty()
        self._clock = ClockWatch()
        self._settings: Settings | None = None
        self._next_look = 0.0
        self._last_work = -math.inf

    @property
    def is_busy(self) -> bool:
        return bool(self._working) or time.monotonic() - self._last_work < BED_FROM_SECONDS

    async def run(self) -> None:
        colony, digest = Colony(self._home.parts().keeper), Digest()
        try:
            async with colony.roster.orders.listening():
                while True:
                    parts = self._home.parts()
                    pause = await self._pass(parts)
                    digest.post_if_due(parts)
                    await colony.roster.orders.wait(pause)
        finally:
            tasks = list(self._working.values())
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await asyncio.gather(*(life.aclose() for life in self._lives.values()))
            self._lives.clear()

    async def _pass(self, parts: Parts) -> float | None:
        """Start whoever is due. Returns how long there is nothing more to do."""
        colony, conditions = Colony(parts.keeper), Conditions(parts)
        self._end_needless_rests(colony, parts.settings)
        crabs = sorted(colony.roster.all(), key=lambda crab: crab.rests_until)
        for key in self._lives.keys() - {(crab.id, crab.born) for crab in crabs}:
            await self._lives.pop(key).aclose()
        if looks := time.monotonic() >= self._next_look:
            self._next_look = time.monotonic() + LOOK_SECONDS
        for crab in crabs:
            if crab.id in self._working:
                if crab.paused:
                    self._working[crab.id].cancel()
            elif try_lock(lock := colony.lock(crab)):
                try:
                    await self._tend(colony, conditions, crab, lock, looks=looks)
                finally:
                    if crab.id not in self._working:
                        lock.release()
        waits = [self._duty.free_at - time.monotonic(), *(crab.rests_until - time.time() for crab in crabs)]
        pauses = [LOOK_SECONDS, *(each for each in waits if each > 0)]
        if all(crab.paused for crab in crabs):
            return LONGEST_NAP_SECONDS if crabs else None  # The digest still falls due.
        return min(pauses)

    def _end_needless_rests(self, colony: Colony, settings: Settings) -> None:
        if self._settings != settings:  # The cause of a failure may have been put right.
            self._settings = settings
            colony.roster.retry_failed()
        if self._clock.went_back(time.time()):
            midnight = next_midnight(time.time(), settings.user.timezone)
            colony.roster.end_rests_after(midnight + LAST_RETRY_SECONDS)  # None is meant to last longer.
            for life in self._lives.values():
                life.listens_until = 0

    async def _tend(
        self, colony: Colony, conditions: Conditions, crab: Crab, lock: BaseFileLock, *, looks: bool
    ) -> None:
        if crab.paused:
            return _show(colony, crab, "Paused.")
        if (life := self._lives.get((crab.id, crab.born))) is None:
            life = self._lives[crab.id, crab.born] = Life(self._home, crab)
        if looks and life.survey.is_due:
            is_full = full_box(life, conditions.parts.settings.crab.disk_quota_mb)
            await asyncio.to_thread(life.survey.measure if is_full else life.survey.look)
        crab, mail = colony.roster.find(crab.id), colony.mail.kinds(crab)
        reason = await self._reason_to_wait(conditions, crab, life, mail)
        if reason is not None:
            return _show(colony, crab, reason, is_listening=time.time() < life.listens_until)
        shares_model = bool(conditions.is_local) and "message" not in mail
        if shares_model:
            self._duty.start(crab.id, time.monotonic())
        task = self._working[crab.id] = asyncio.create_task(
            self._work(colony, crab, life, yields=shares_model)
        )
        task.add_done_callback(lambda _: self._ended(colony, crab, lock, conditions.parts.settings))
        return None

    async def _reason_to_wait(
        self, conditions: Conditions, crab: Crab, life: Life, mail: set[Kind]
    ) -> str | None:
        """None if it should work now; empty for a wait that is too short to sleep through."""
        settings, rest = conditions.parts.settings, crab.rests_until - time.time()
        if crab.failures and rest > 0:
            return crab.reason
        if "message" in mail:
            return None
        if full := full_box(life, settings.crab.disk_quota_mb):
            return full
        if not mail and is_quiet(settings):
            return "Asleep for the quiet hours."
        if rest > 0:
            return _RESTING if rest > BED_FROM_SECONDS or crab.reason == _RESTING else ""
        if conditions.is_local is None:
            await self._home.choose_model()
            conditions.is_local = await is_local(self._home.parts())
        if conditions.hindrance:
            return conditions.hindrance
        is_called = bool(mail) and not crab.rests_until
        has_had_its_share = time.monotonic() < self._duty.free_at and not is_called
        is_taken = len(self._duty.working) >= LOCAL_AT_ONCE or has_had_its_share
        return "" if conditions.is_local and is_taken else None

    async def _work(self, colony: Colony, crab: Crab, life: Life, *, yields: bool) -> None:
        started = time.time()
        cycle = asyncio.create_task(attempt(self._home, colony, life, crab))
        ledger = self._home.parts().ledger
        try:
            while (await asyncio.wait([cycle], timeout=_WATCH_SECONDS if yields else None))[1]:
                # A local model answers one caller at a time, and the owner comes first.
                if ledger.owner_is_waiting() and not (life.witness and life.witness.is_in_a_tool):
                    return
        finally:
            cycle.cancel()
            await asyncio.wait([cycle])
        if cycle.result() is None:
            self._rest(colony, crab, life, started)

    def _rest(self, colony: Colony, crab: Crab, life: Life, started: float) -> None:
        parts = self._home.parts()
        pause = max(parts.settings.crab.thinking_pace_seconds, _LEAST_PAUSE_SECONDS)
        if not colony.mail.kinds(crab):
            used = parts.ledger.background_share(parts.ledger.of_session(crab.scope, since=started))
            sharers = sum(not each.paused for each in colony.roster.all())
            pause = max(pause, rest_seconds(parts, used, sharers), life.listens_until - time.time())
        colony.roster.update(crab, rests_until=time.time() + pause)

    def _ended(self, colony: Colony, crab: Crab, lock: BaseFileLock, settings: Settings) -> None:
        del self._working[crab.id]
        lock.release()
        if crab.id in self._duty.working:
            self._duty.stop(crab.id, time.monotonic(), settings.crab.local_share)
        self._last_work = time.monotonic()
        colony.roster.orders.ring()


def _show(colony: Colony, crab: Crab, reason: str, *, is_listening: bool = False) -> None:
    if is_listening and not crab.failures:
        state, location, reason = "talking", crab.location, ""
    elif reason:
        state, location = "asleep", "bed"
    else:
        state, location = "idle", "rug" if crab.reason else crab.location
    if (crab.state, crab.location, crab.reason, crab.activity) != (state, location, reason, None):
        colony.roster.update(crab, state=state, location=location, reason=reason, activity=None)
