"""The workers, as the owner's machine sees them: who gets a step, and what happens when one fails."""

import asyncio
import logging
import time
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from limpet.vault.keys import Keys
from limpet.workers.outage import PostgresError
from limpet.workers.steps import Offer, Step, own_version

if TYPE_CHECKING:
    from limpet.workers.exchange import Exchange

R = TypeVar("R")

STEPS_EACH = 4
"""How many one process gives a worker at a time."""
MAX_STEP_BYTES = 30_000_000
ROSTER_SECONDS = 1
OUTAGE_SECONDS = 15
BENCH_SECONDS = 300
TRIES = 2
"""A step that kills its worker must not go on to kill them all."""

log = logging.getLogger(__name__)


class _GoneError(Exception):
    pass


class Crew:
    """It keeps nothing that matters: whatever does not come back, the caller does on this machine."""

    def __init__(self, address: str | None, keys: Keys) -> None:
        self._address, self._keys = address or "", keys
        self._alive: list[Offer] = []
        self._fresh_until = 0.0
        self._asking = asyncio.Lock()
        self._load: Counter[bytes] = Counter()
        self._freed = asyncio.Condition()
        self._benched_until: dict[tuple[bytes, str], float] = {}

    async def offers(self) -> list[Offer]:
        """Of the workers that can be used. With no Postgres set, nothing is loaded or asked."""
        if not self._address:
            return []
        async with self._asking:
            if time.monotonic() >= self._fresh_until:
                try:
                    self._alive = [
                        each for each in await self._exchange.offers() if each.version == self._version
                    ]
                    self._fresh_until = time.monotonic() + ROSTER_SECONDS
                except PostgresError as error:
                    self._note_outage(error)
        return self._alive

    async def room(self, skill: str) -> int:
        """How many such steps are worth having under way at once. None at all, if no worker offers it."""
        return STEPS_EACH * len(await self._able(skill))

    async def hand_over(self, step: Step[R]) -> R | None:
        """The checked result. None if no worker gave one, and the step is for the caller to do."""
        if not await self._able(step.skill) or len(encoded := msgspec.json.encode(step)) > MAX_STEP_BYTES:
            return None
        for _ in range(TRIES):
            if not (worker := await self._reserve(step.skill)):
                break
            try:
                return await self._result(step, encoded, worker)
            except _GoneError:
                log.info("The worker %s has gone, and its step is taken back.", worker.name)
            finally:
                await self._release(worker)
        return None

    async def aclose(self) -> None:
        if "_exchange" in vars(self):
            await self._exchange.aclose()

    @cached_property
    def _exchange(self) -> "Exchange":
        from limpet.workers.exchange import Exchange
        from limpet.workers.postgres import Postgres

        return Exchange(Postgres(self._address, self._keys))

    @cached_property
    def _version(self) -> str:
        return own_version()

    async def _able(self, skill: str) -> list[Offer]:
        return [
            each
            for each in await self.offers()
            if skill in each.skills and self._benched_until.get((each.key, skill), 0) <= time.monotonic()
        ]

    async def _reserve(self, skill: str) -> Offer | None:
        """The least busy, once one has room."""
        async with self._freed:
            while able := await self._able(skill):
                worker = min(able, key=lambda each: self._load[each.key])
                if self._load[worker.key] < STEPS_EACH:
                    self._load[worker.key] += 1
                    return worker
                await self._freed.wait()
        return None

    async def _release(self, worker: Offer) -> None:
        self._load[worker.key] -= 1
        async with self._freed:
            self._freed.notify_all()

    async def _result(self, step: Step[R], encoded: bytes, worker: Offer) -> R | None:
        try:
            async with asyncio.timeout(step.patience):
                answer = await self._answer(encoded, worker)
            if answer is not None:
                return step.checked(answer)
            if not step.may_fail:
                self._bench(worker, step, "failed")
        except TimeoutError:
            self._bench(worker, step, "took too long")
        except ValueError:
            self._bench(worker, step, "gave a result that does not check out")
        except PostgresError as error:
            self._note_outage(error)
        return None

    async def _answer(self, encoded: bytes, worker: Offer) -> bytes | None:
        sending = asyncio.create_task(self._exchange.send(encoded, worker))
        try:
            while not (await asyncio.wait([sending], timeout=ROSTER_SECONDS))[0]:
                if all(each.key != worker.key for each in await self.offers()):
                    raise _GoneError
            return sending.result()
        finally:
            sending.cancel()
            await asyncio.wait([sending])

    def _bench(self, worker: Offer, step: Step[Any], why: str) -> None:
        log.warning("The worker %s %s (%s), so it is passed over for now.", worker.name, why, step.skill)
        self._benched_until[worker.key, step.skill] = time.monotonic() + BENCH_SECONDS

    def _note_outage(self, error: PostgresError) -> None:
        log.warning("%s", error.for_the_owner)
        self._alive, self._fresh_until = [], time.monotonic() + OUTAGE_SECONDS
