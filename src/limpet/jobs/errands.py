"""One run of an errand. Its finished steps are on disk, so it may be begun again after any failure."""

import time
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from limpet.core.events import Failed
from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.errors import LimpetError
from limpet.home import Home
from limpet.notifications import Outbox
from limpet.schedule.errands import news_key
from limpet.schedule.runs import Run, State
from limpet.schedule.store import Job, Schedule
from limpet.schedule.timing import next_midnight
from limpet.schedule.work import Errand, Research


class ErrandRun:
    def __init__(self, home: Home, run: Run, job: Job, errand: Errand) -> None:
        self._home, self._run, self._job, self._errand = home, run, job, errand
        self._schedule = Schedule(home.database)
        self._label = job.label | OUTSIDE | PRIVATE

    @classmethod
    def of(cls, home: Home, run_id: str) -> "ErrandRun | None":
        """None if it is no longer running, or is no errand."""
        schedule = Schedule(home.database)
        run = schedule.runs.get(run_id)
        job = schedule.get(run.job) if run and run.state == "running" else None
        return cls(home, run, job, job.work) if run and job and isinstance(job.work, Errand) else None

    async def advance(self, *, may_retry: bool) -> bool:
        """Go on until it ends. Returns False if an outage calls for another try."""
        self._schedule.claim(self._job)
        try:
            news = await self._carry_out()
        except LimpetError as error:
            failure = Failed.of(error)
            if (failure.kind == "outage" or failure.is_disk_full) and may_retry:
                self._schedule.runs.show_progress(self._run, f"Will try again. {failure.message}")
                return False
            self.fail(failure)
        else:
            with self._home.database.transaction(durable=True):
                self._end("done", news)
                self._schedule.retire_if_over(self._job)
        return True

    def fail(self, failure: Failed) -> None:
        job = self._job
        text = f"“{self._run.title}” has stopped. {failure.message} To go on: `limpet jobs run {job.id}`"
        with self._home.database.transaction(durable=True):
            if not self._end("failed", text):
                return
            if failure.kind == "budget":
                tomorrow = next_midnight(time.time(), job.timing.zone)
                self._schedule.put_off(job, tomorrow, self._home.parts().settings.budget)
            else:
                self._schedule.pause(job, failure.message)

    async def _carry_out(self) -> str:
        from limpet.research.crawling import Crawler
        from limpet.research.inquiry import Inquiry

        home, errand = self._home, self._errand
        origin = home.origin("job", Path(errand.project) if errand.project else None)
        show = partial(self._schedule.runs.show_progress, self._run)
        if not isinstance(errand, Research):
            return await Crawler(home.parts(origin.project), errand, self._run.id, show).crawl()
        await home.choose_model()
        inquiry = await Inquiry.of(home.parts(origin.project), errand, self._run, show)
        return await inquiry.deliver(origin.workspace, self._job.chat or self._run.id, self._label)

    def _end(self, state: State, text: str) -> bool:
        ended = replace(self._run, state=state, text=self._home.scrub(text))
        if not self._schedule.runs.end(self._run, state, ended.text):
            return False
        outbox = Outbox(self._home.database)
        outbox.post(ended.text, chat=self._job.chat, key=news_key(ended), label=self._label)
        return True
