"""Reminders, tasks and watchers, and what they have sent."""

import time
from typing import Literal

from limpet.jobs.watching import run_now
from limpet.notifications import Outbox
from limpet.schedule.overview import overview, summaries
from limpet.schedule.phrases import read_spoken_timing
from limpet.schedule.store import Schedule
from limpet.schedule.timing import following_owner
from limpet.schedule.watchers import USUAL_TIMING, WatcherKind, watcher
from limpet.schedule.wording import confirmation
from limpet.schedule.work import Briefing, Reminder, Rights, Task, Work
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Limit, Offset, Service
from limpet.server.courier import notification_frame


def _schedule(service: Service) -> Schedule:
    return Schedule(service.assistant.home.database)


class ListJobs(Command):
    limit: Limit = 50
    offset: Offset = 0

    async def run(self, service: Service, client: Client) -> Frame:
        zone = service.assistant.parts.settings.user.timezone
        return {"type": "jobs", "items": overview(_schedule(service), zone, self.limit, self.offset)}


class ListRuns(Command):
    id: str | None = None
    limit: Limit = 50
    offset: Offset = 0

    async def run(self, service: Service, client: Client) -> Frame:
        runs = _schedule(service).runs
        return {"type": "runs", "items": summaries(runs, runs.history(self.id, self.limit, self.offset))}


class ListNotifications(Command):
    limit: Limit = 50

    async def run(self, service: Service, client: Client) -> Frame:
        recent = Outbox(service.assistant.home.database).recent(self.limit)
        return {"type": "notifications", "items": [notification_frame(each) for each in recent]}


class AddJob(Command):
    kind: Literal["reminder", "task", "briefing", WatcherKind]
    when: str = ""
    text: str = ""
    """The reminder, the prompt or the address."""

    async def run(self, service: Service, client: Client) -> Frame:
        home, settings = service.assistant.home, service.assistant.parts.settings
        text, when = home.scrub(self.text), self.when.strip()
        work: Work
        if self.kind == "reminder":
            work = Reminder(text)
        elif self.kind == "task":
            work = Task(text, Rights.of(home.origin("app"), settings.permissions, home.grants), typed=True)
        elif self.kind == "briefing":
            work = Briefing()
        else:
            work, when = watcher(self.kind, text, settings.web.allow_hosts), when or USUAL_TIMING[self.kind]
        timing = following_owner(read_spoken_timing(when, settings.user.timezone, time.time()))
        job = _schedule(service).add(work, timing)
        return {"type": "job_added", "id": job.id, "confirmation": confirmation(job, home.paths)}


class ChangeJob(Command):
    id: str
    action: Literal["pause", "resume", "cancel", "remove"]

    async def run(self, service: Service, client: Client) -> None:
        schedule = _schedule(service)
        getattr(schedule, self.action)(schedule.find(self.id))


class RunJob(Command):
    id: str

    async def run(self, service: Service, client: Client) -> None:
        home, job = service.assistant.home, _schedule(service).find(self.id)
        await run_now(home, job)
        service.hub.changed("jobs")


class Attend(Command):
    """Say whether the owner can see this client. A tab in the background must not swallow a reminder."""

    visible: bool

    async def run(self, service: Service, client: Client) -> None:
        client.attentive = self.visible
        client.watching |= self.visible
        Outbox(service.assistant.home.database).doorbell.ring()
