"""Starting an errand from a chat, and seeing it through when no service will."""

import asyncio
import time
import zlib
from collections.abc import Callable

from limpet.core.messages import Label
from limpet.database import Database
from limpet.errors import LimpetError
from limpet.notifications import Outbox
from limpet.paths import Paths
from limpet.schedule import process
from limpet.schedule.firing import Firing
from limpet.schedule.runs import Run
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Once
from limpet.schedule.work import Errand
from limpet.system.presence import find_service

FOLLOW_SECONDS = 0.2
PARTING_SECONDS = 2
MAX_CRASHES = 3


def news_key(run: Run) -> str:
    """What the message about an ended run is known by in the outbox. A failed run may go on later."""
    return run.id if run.state == "done" else f"{run.id}:{zlib.crc32(run.text.encode())}"


class Errands:
    def __init__(self, database: Database, paths: Paths) -> None:
        self._database = database
        self._paths = paths
        self._schedule = Schedule(database)

    def start(self, errand: Errand, zone: str, chat: str, label: Label) -> Run:
        """If this chat has asked for the same before and it is not finished, that one goes on."""
        schedule, now = self._schedule, time.time()
        with self._database.transaction(durable=True):
            job = schedule.twin(errand, chat) or schedule.add(errand, Once(zone, now), chat=chat, label=label)
            schedule.claim(job)
            return Firing(self._database).fire(job, now)

    async def see_through(self, run: Run, show: Callable[[str], None]) -> Run:
        """Waits for its end, which the caller then tells. With no service, to stop waiting cancels it."""
        standing_in = asyncio.create_task(self._stand_in(run))
        try:
            ended = await self._follow(run, show, standing_in)
            Outbox(self._database).withdraw(news_key(ended))
            await asyncio.wait([standing_in], timeout=PARTING_SECONDS)
            return ended
        except asyncio.CancelledError:
            if not find_service(self._paths) and (job := self._schedule.get(run.job)):
                self._schedule.cancel(job)
            raise
        finally:
            standing_in.cancel()
            await asyncio.wait([standing_in])

    async def _follow(self, known: Run, show: Callable[[str], None], standing_in: asyncio.Task[None]) -> Run:
        while (latest := self._schedule.runs.get(known.id) or known).state == "running":
            if latest.text != known.text:
                show(latest.text)
            if standing_in.done():
                raise LimpetError(
                    f"The process that does the work keeps failing; `limpet logs` may say why. "
                    f"Then `limpet jobs run {known.job}` goes on."
                )
            known = latest
            await asyncio.sleep(FOLLOW_SECONDS)
        return latest

    async def _stand_in(self, run: Run) -> None:
        """Keeps the process for jobs going whenever there is no service to."""
        crashes = 0
        while crashes < MAX_CRASHES and self._schedule.runs.open_of(run.job):
            if find_service(self._paths):
                await asyncio.sleep(FOLLOW_SECONDS)
            elif not await process.run_jobs_process(self._paths):
                crashes += 1
