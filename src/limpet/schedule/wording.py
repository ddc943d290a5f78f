"""Jobs in plain words, the same in a chat, the terminal and the app."""

import time

from limpet.paths import Paths
from limpet.schedule.runs import Run, title_of
from limpet.schedule.store import Job
from limpet.schedule.timing import Once, spoken, zone_named
from limpet.schedule.watchers import Watcher
from limpet.schedule.work import kind_of
from limpet.system.presence import find_service

NO_SERVICE = (
    "The service is not running, so nothing happens by itself: a reminder that falls due is held and "
    "shown in your next chat. `limpet start` starts it."
)


def timetable(job: Job) -> str:
    """Such as "every 2 hours, next today at 19:26"."""
    if job.paused:
        return f"paused: {job.paused}"
    if job.due is None:
        return "now"
    next_run = spoken(job.due, job.timing.zone, time.time())
    return next_run if isinstance(job.timing, Once) else f"{job.timing}, next {next_run}"


def confirmation(job: Job, paths: Paths) -> str:
    now, zone = time.time(), job.timing.zone
    if isinstance(job.work, Watcher):
        said = f"Set: {job.work}, {job.timing}. You will hear only of changes."
    else:
        first = f"{spoken(job.due or now, zone, now)} ({zone_named(zone)})"
        then = "" if isinstance(job.timing, Once) else f", and from then on {job.timing}"
        said = f"{kind_of(job.work).capitalize()} set for {first}{then}: {title_of(job.work)}"
    return said if find_service(paths) else f"{said}\n\n{NO_SERVICE}"


def lateness(run: Run, job: Job) -> str:
    return f" (late: it was due {spoken(run.due, job.timing.zone, run.started)})" if run.is_late else ""
