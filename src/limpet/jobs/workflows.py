"""Runs as durable workflows. Importing this loads DBOS, so only a process with something to run does.

DBOS keeps the attempts, the waits between them and the count of crashes. What a task has said and done is in
its chat, and an errand's finished steps are in the database too. So DBOS holds ids alone, and a run loses
nothing when it moves between SQLite and Postgres.
"""

import asyncio
import logging
import socket
import zlib
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from sqlalchemy import URL, Engine

from limpet.assistant import Assistant
from limpet.core.events import Failed
from limpet.jobs.errands import ErrandRun
from limpet.jobs.tasks import TaskRun
from limpet.schedule.runs import Runs
from limpet.settings import SettingsError
from limpet.workers import durable
from limpet.workers.durable import DBOS, SetWorkflowID
from limpet.workers.outage import PostgresError

VERSION = "1"
"""Not Limpet's: DBOS recovers only workflows of the same version. It changes only with the steps."""
RETRY_SECONDS = (20, 120, 600)
MAX_RECOVERIES = 50
TASKS_AT_ONCE = 3
POLL_SECONDS = 0.1

Workflow = Callable[[str], Coroutine[Any, Any, None]]

log = logging.getLogger(__name__)


class Workflows:
    """One to a process, which holds the lock on runs."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._home = assistant, assistant.home
        self._runs = Runs(self._home.database)
        self._slots = asyncio.Semaphore(TASKS_AT_ONCE)
        self._turns: dict[str, asyncio.Task[bool]] = {}
        self._workflows: WeakSet[asyncio.Task[Any]] = WeakSet()

    async def drain(self) -> None:
        """Until nothing is running. If Postgres fails, the turns under way go on, followed from SQLite."""
        try:
            if address := self._postgres_address():
                return await self._drain_on_postgres(address)
        except PostgresError as error:
            log.warning("%s", error.for_the_owner)
        file = self._home.paths.data / "workflows.db"
        file.touch(mode=0o600)
        return await self._drain_on(URL.create("sqlite", database=str(file)), "limpet")

    def _postgres_address(self) -> str | None:
        with suppress(SettingsError):  # Each run meets it again, and tells the owner.
            return self._home.parts().settings.workers.postgres
        return None

    async def _drain_on_postgres(self, address: str) -> None:
        from limpet.workers.postgres import Postgres

        postgres = Postgres(address, self._home.keys)
        engine = postgres.engine()
        # Another home may use the same Postgres, and must not recover this one's workflows.
        place = zlib.crc32(f"{socket.gethostname()} {self._home.paths.data!a}".encode())
        try:
            with postgres.explained():
                await self._drain_on(engine, f"limpet-{place}")
        finally:
            engine.dispose()

    async def _drain_on(self, database: Engine | URL, name: str) -> None:
        durable.prepare(database, name=name, version=VERSION, executor="local", schema="limpet_jobs")

        @DBOS.workflow(name="task", max_recovery_attempts=MAX_RECOVERIES)
        async def task(run_id: str) -> None:
            self._workflows.update(filter(None, [asyncio.current_task()]))
            for pause in (*RETRY_SECONDS, 0):
                if await DBOS.run_step_async({"name": "advance"}, self._advance, run_id, bool(pause)):
                    return
                await DBOS.sleep_async(pause)

        following: dict[str, asyncio.Task[None]] = {}
        try:
            async with self._runs.doorbell.listening():
                DBOS.launch()
                while await self._follow_all(task, following):
                    await self._runs.doorbell.wait(None)
        finally:
            for each in (*following.values(), *self._workflows):
                each.cancel()
            await asyncio.gather(*following.values(), *self._workflows, return_exceptions=True)
            durable.finish()

    async def _follow_all(self, workflow: Workflow, following: dict[str, asyncio.Task[None]]) -> bool:
        """Says whether any is left."""
        running = {each.id for each in self._runs.running()}
        for run_id in [key for key, each in following.items() if each.done()]:
            if not (ended := following.pop(run_id)).cancelled():
                ended.result()  # Raises if Postgres has failed, or not even a failure could be recorded.
        for run_id in (running | self._turns.keys()) - following.keys():
            following[run_id] = asyncio.create_task(self._follow(workflow, run_id))
            following[run_id].add_done_callback(lambda _: self._runs.doorbell.ring())
        for run_id in following.keys() - running:
            await self._stop_if_cancelled(run_id, following[run_id])
        return bool(following)

    async def _follow(self, workflow: Workflow, run_id: str) -> None:
        """Starts its workflow, or joins the one that DBOS has recovered."""
        try:
            with SetWorkflowID(run_id):
                handle = await DBOS.start_workflow_async(workflow, run_id)
            await handle.get_result(polling_interval_sec=POLL_SECONDS)
        except PostgresError:
            raise
        except Exception as error:  # noqa: BLE001 - one run's failure must not end the others
            await self._fail(run_id, error)
        await DBOS.delete_workflow_async(run_id)  # A parked task goes on as a new one.

    async def _advance(self, run_id: str, may_retry: bool) -> bool:
        """Joins the turn if it began under Postgres."""
        if run_id not in self._turns:
            self._turns[run_id] = asyncio.create_task(self._turn(run_id, may_retry))
            self._turns[run_id].add_done_callback(lambda _: self._turns.pop(run_id))
        await asyncio.wait([turn := self._turns[run_id]])
        return turn.cancelled() or turn.result()

    async def _turn(self, run_id: str, may_retry: bool) -> bool:
        async with self._slots:
            try:
                return not (run := self._running(run_id)) or await run.advance(may_retry=may_retry)
            except Exception as error:  # noqa: BLE001 - DBOS would store its message, which may be private
                await self._fail(run_id, error)
                return True

    def _running(self, run_id: str) -> TaskRun | ErrandRun | None:
        return TaskRun.of(self._assistant, run_id) or ErrandRun.of(self._home, run_id)

    async def _fail(self, run_id: str, error: Exception) -> None:
        if (failure := Failed.of(error)).is_disk_full:
            await asyncio.sleep(RETRY_SECONDS[0])  # It is still running, so it is begun again.
        elif run := self._running(run_id):
            run.fail(failure)

    async def _stop_if_cancelled(self, run_id: str, follower: asyncio.Task[None]) -> None:
        run = self._runs.get(run_id)
        if not run or run.state != "cancelled":
            return
        if turn := self._turns.get(run_id):
            turn.cancel()
        else:  # It waits for another try.
            follower.cancel()
            await DBOS.cancel_workflow_async(run_id)
            await DBOS.delete_workflow_async(run_id)
