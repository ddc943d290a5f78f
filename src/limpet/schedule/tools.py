"""The model's tools for jobs. It passes on the owner's words for a time; code does the sums."""

import time
from collections.abc import Callable
from functools import reduce
from operator import or_

from limpet.core.effects import Action, Effect
from limpet.core.grants import Grants
from limpet.core.messages import PRIVATE
from limpet.core.sessions import Sessions
from limpet.core.tool import Function, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.database import Database
from limpet.notifications import Outbox
from limpet.paths import Paths
from limpet.schedule.phrases import EXAMPLES, read_spoken_timing
from limpet.schedule.runs import title_of
from limpet.schedule.store import Schedule
from limpet.schedule.timing import following_owner, spoken
from limpet.schedule.watchers import USUAL_TIMING, WatcherKind, watcher
from limpet.schedule.wording import confirmation, timetable
from limpet.schedule.work import Briefing, Reminder, Rights, Task, Work, kind_of
from limpet.settings import Settings

JOBS_LISTED = 100
NOTIFICATIONS_LISTED = 10
_WHEN = f"`when` is in the owner's time zone, as they said it; do no date sums. Such as {EXAMPLES}."


def changes_the_schedule(arguments: object, context: ToolContext) -> Action:
    if context.origin.background or context.origin.guest:
        raise ToolError("Jobs can be changed only in the owner's own chat.")
    return Action(Effect.CONFIGURE, ("your schedule",))


def _changing(description: str) -> Callable[[Function], Tool]:
    return tool(description=description, effect=Effect.CONFIGURE, assess=changes_the_schedule)


def add_job(
    database: Database,
    sessions: Sessions,
    settings: Settings,
    paths: Paths,
    context: ToolContext,
    work: Work,
    when: str,
) -> str:
    timing = following_owner(read_spoken_timing(when, settings.user.timezone, time.time()))
    asker = sessions.lineage(context.session_id)[-1]
    return confirmation(Schedule(database).add(work, timing, chat=asker, label=context.label), paths)


def job_tools(database: Database, sessions: Sessions, settings: Settings, paths: Paths) -> list[Tool]:
    def add(context: ToolContext, work: Work, when: str) -> str:
        return add_job(database, sessions, settings, paths, context, work, when)

    @_changing(f"Set a reminder, alarm or timer, once or recurring: tell the owner `text` later. {_WHEN}")
    async def remind(context: ToolContext, when: str, text: str) -> str:
        return add(context, Reminder(text), when)

    @_changing(
        "Schedule a task: a job that you carry out later, once or recurring, in a new chat that sees only "
        f"`prompt`. {_WHEN}"
    )
    async def schedule_task(context: ToolContext, when: str, prompt: str) -> str:
        return add(
            context, Task(prompt, Rights.of(context.origin, settings.permissions, Grants(database))), when
        )

    @_changing(
        "Watch and monitor, to notify the owner when a web page changes, a site is down or slow, a TLS "
        'certificate expires or the battery is low. `when` is optional, such as "every 10 minutes".'
    )
    async def watch(context: ToolContext, kind: WatcherKind, url: str = "", when: str = "") -> str:
        return add(context, watcher(kind, url, settings.web.allow_hosts), when or USUAL_TIMING[kind])

    @_changing('Schedule a morning briefing of the day. `when` is such as "every day at 07:30".')
    async def schedule_briefing(context: ToolContext, when: str) -> str:
        return add(context, Briefing(), when)

    adding = [remind, schedule_task, watch, schedule_briefing]
    return [*adding, *_keeping_tools(database, settings.user.timezone)]


def _keeping_tools(database: Database, zone: str) -> list[Tool]:
    schedule = Schedule(database)

    @_changing("Cancel, stop or delete a reminder, scheduled task or watcher, by its id from list_jobs.")
    async def remove_job(job_id: str) -> str:
        job = schedule.find(job_id)
        schedule.remove(job)
        return f"Removed the {kind_of(job.work)} {job.id}."

    @_changing("Pause a reminder, scheduled task or watcher, or resume one, by its id from list_jobs.")
    async def pause_job(job_id: str, paused: bool = True) -> ToolResult:
        (schedule.pause if paused else schedule.resume)(schedule.find(job_id))
        job = schedule.find(job_id)
        return ToolResult(f"The {kind_of(job.work)} {job.id} is now: {timetable(job)}", label=job.label)

    @tool(effect=Effect.READ)
    async def list_jobs() -> ToolResult:
        """List the reminders, scheduled tasks and watchers, with their ids and next times."""
        jobs = schedule.listed(JOBS_LISTED)
        lines = [f"{each.id} {kind_of(each.work)}, {timetable(each)}: {title_of(each.work)}" for each in jobs]
        if more := schedule.count() - len(jobs):
            lines.append(f"And {more} later ones.")
        label = reduce(or_, (each.label for each in jobs), PRIVATE)
        return ToolResult("\n".join(lines) or "There are no jobs.", label=label)

    @tool(effect=Effect.READ)
    async def read_notifications() -> ToolResult:
        """Read the latest notifications that the owner was sent."""
        recent = Outbox(database).recent(NOTIFICATIONS_LISTED)
        text = "\n\n".join(f"[{spoken(each.time, zone, time.time())}] {each.text}" for each in recent)
        return ToolResult(
            text or "There are none.", label=reduce(or_, (each.label for each in recent), PRIVATE)
        )

    return [remove_job, pause_job, list_jobs, read_notifications]
