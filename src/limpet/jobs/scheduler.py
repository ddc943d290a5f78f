"""The service's clock: it sleeps until a job is due, or some process has changed the schedule."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from limpet.errors import one_line
from limpet.home import Home
from limpet.jobs.watching import brief, check
from limpet.notifications import Outbox
from limpet.schedule.firing import Firing
from limpet.schedule.process import run_jobs_process
from limpet.schedule.store import Job, Schedule
from limpet.schedule.timing import DAY
from limpet.schedule.watchers import Watcher
from limpet.schedule.work import Briefing
from limpet.settings import SettingsError

BATCH = 500
CHECKS_AT_ONCE = 8
PROCESS_RETRY_SECONDS = (1, 5, 30, 300)
_PROCESS = "process"

log = logging.getLogger(__name__)


class Scheduler:
    def __init__(self, home: Home, on_change: Callable[[], None]) -> None:
        self._home = home
        self._on_change = on_change
        self._schedule = Schedule(home.database)
        self._checking = asyncio.Semaphore(CHECKS_AT_ONCE)
        self._going: dict[str, asyncio.Task[object]] = {}
        self._pruned = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._going)

    async def run(self) -> None:
        schedule = self._schedule
        async with schedule.doorbell.listening():
            try:
                while True:
                    self.tick()
                    due = schedule.next_due()
                    if await schedule.doorbell.wait(due and max(0, due - time.time())):
                        self._on_change()
            finally:
                for task in self._going.values():
                    task.cancel()
                await asyncio.gather(*self._going.values(), return_exceptions=True)

    def tick(self) -> None:
        """Start what is due."""
        with suppress(SettingsError):  # Reminders go on while the file is broken.
            self._schedule.wake_capped(lambda: self._home.parts().settings.budget)
            self._schedule.follow_zone(self._home.parts().settings.user.timezone)
        self._schedule.follow_clock()
        fired = Firing(self._home.database).fire_due(BATCH, leaving=(Watcher, Briefing))
        for job in fired:
            if isinstance(job.work, Watcher) and job.id not in self._going:
                self._start(job.id, self._check(job, job.work))
            elif isinstance(job.work, Briefing) and job.id not in self._going:
                self._start(job.id, brief(self._home, job, job.due or time.time()))
        if _PROCESS not in self._going and self._schedule.runs.running():
            self._start(_PROCESS, self._keep_process())
        if fired:
            self._on_change()
        if abs(time.time() - self._pruned) > DAY:
            self._pruned = time.time()
            self._schedule.runs.prune()
            Outbox(self._home.database).prune()

    def _start(self, name: str, work: Coroutine[Any, Any, object]) -> None:
        def ended(task: asyncio.Task[object]) -> None:
            del self._going[name]
            if not task.cancelled() and (error := task.exception()):
                log.info("Job %s failed: %s", name, one_line(error))
            self._schedule.doorbell.ring()

        self._going[name] = asyncio.create_task(work)
        self._going[name].add_done_callback(ended)

    async def _check(self, job: Job, watcher: Watcher) -> None:
        async with self._checking:
            await check(self._home, job, watcher)

    async def _keep_process(self) -> None:
        for pause in PROCESS_RETRY_SECONDS:
            if await run_jobs_process(self._home.paths):
                return
            log.warning("The process that runs tasks failed, and will start again. See `limpet logs`.")
            await asyncio.sleep(pause)
