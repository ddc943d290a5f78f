"""The steps that one process of the owner's has out, and the one poll that brings their results back."""

import asyncio
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from typing import TYPE_CHECKING, TypeVar

from limpet.system.threads import in_thread
from limpet.workers import roster
from limpet.workers.outage import PostgresError
from limpet.workers.postgres import NO_ANSWER, SILENT_SECONDS, Postgres
from limpet.workers.sealing import KeyPair, seal
from limpet.workers.steps import Offer

if TYPE_CHECKING:
    from limpet.workers.queues import Queues

T = TypeVar("T")

POLL_SECONDS = 0.03


class Exchange:
    def __init__(self, postgres: Postgres) -> None:
        self._postgres = postgres
        self._queues: Queues | None = None
        self._opening = asyncio.Lock()
        self._awaited: dict[str, asyncio.Future[str | PostgresError]] = {}
        self._to_delete: set[str] = set()
        self._polling: asyncio.Task[None] | None = None

    async def offers(self) -> list[Offer]:
        return await self._call(lambda: roster.offers(self._postgres))

    async def send(self, step: bytes, worker: Offer) -> bytes | None:
        """The worker's answer, or None if the step failed there. To cancel this withdraws the step."""
        queues, step_id, keys = await self._open(), uuid.uuid4().hex, KeyPair()
        try:
            await self._call(lambda: queues.put(step_id, worker, seal(keys.public + step, worker.key)))
            self._awaited[step_id] = asyncio.get_running_loop().create_future()
            self._keep_polling(queues)
            sealed = await self._awaited[step_id]
        finally:
            self._awaited.pop(step_id, None)
            self._to_delete.add(step_id)
            self._keep_polling(queues)
        if isinstance(sealed, PostgresError):
            raise sealed
        return keys.unseal(sealed) if sealed else None

    async def aclose(self) -> None:
        if self._polling:
            await self._polling
        if self._queues:
            with suppress(PostgresError):
                await self._call(self._queues.close)

    async def _open(self) -> "Queues":
        """DBOS is loaded only once there is a worker to send something to."""

        def opened() -> "Queues":
            from limpet.workers.queues import Queues

            return Queues(self._postgres)

        async with self._opening:
            self._queues = self._queues or await in_thread(opened)
        return self._queues

    def _keep_polling(self, queues: "Queues") -> None:
        if not self._polling or self._polling.done():
            self._polling = asyncio.create_task(self._poll(queues))

    async def _poll(self, queues: "Queues") -> None:
        try:
            while self._awaited or self._to_delete:
                await asyncio.sleep(POLL_SECONDS)
                await self._collect(queues, set(self._awaited), set(self._to_delete))
        except PostgresError as error:
            for step_id in list(self._awaited):
                self._settle(step_id, error)

    async def _collect(self, queues: "Queues", awaited: set[str], over: set[str]) -> None:
        if over:
            await self._call(lambda: queues.delete(over))
            self._to_delete -= over
        if awaited:
            for step_id, sealed in (await self._call(lambda: queues.ended(awaited))).items():
                self._settle(step_id, sealed)

    def _settle(self, step_id: str, outcome: str | PostgresError) -> None:
        if (future := self._awaited.get(step_id)) and not future.done():
            future.set_result(outcome)

    async def _call(self, work: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(SILENT_SECONDS):
                # In a context of its own, or DBOS would take the call for a part of the job's workflow.
                return await in_thread(lambda: Context().run(work))
        except TimeoutError:
            raise self._postgres.failure(NO_ANSWER) from None
