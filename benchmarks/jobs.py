"""An idle day with ten watchers, and the real service with 10,000 jobs: `python -m benchmarks.jobs`."""

import argparse
import asyncio
import os
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.harness import Limpet
from limpet import Assistant
from limpet.database import Database
from limpet.jobs.scheduler import Scheduler
from limpet.notifications import Outbox
from limpet.schedule.store import Schedule
from limpet.schedule.timing import DAY, Cron, Every, Once
from limpet.schedule.watchers import PageWatcher, Site
from limpet.schedule.work import Reminder, Rights, Task
from limpet.settings.saving import save_settings
from limpet.settings.schema import PermissionSettings
from limpet.system.presence import find_service
from tests.fakes.command import wait_for
from tests.fakes.model_server import ModelServer
from tests.fakes.site import serve_site

REST_SECONDS = 20


async def idle_day(program, server):
    """The scheduler and the checks are real; the wall clock jumps a minute at a time."""
    async with serve_site() as site, Assistant(home=program.paths.data) as assistant:
        save_settings(program.paths, {"web": {"allow_hosts": [site.address]}})
        database, start = assistant.home.database, time.time()
        for number in range(10):
            site.pages[f"/{number}"] = f"<h1>PageWatcher {number}</h1>" + "<p>The tide is out.</p>" * 100
            watcher = (PageWatcher, Site)[number % 2](f"{site.url}/{number}")
            Schedule(database).add(watcher, Every("UTC", 300, start))
        scheduler = Scheduler(assistant.home, lambda: None)
        for seconds in range(1, DAY, 60):
            with patch("time.time", lambda now=start + seconds: now):
                scheduler.tick()
                while scheduler.is_busy:
                    await asyncio.sleep(0.001)
        print(
            f"An idle day, ten watchers: {len(site.requests):,} checks, {len(server.requests)} model calls, "
            f"{len(Outbox(database).recent())} messages"
        )


def at_rest(title, service):
    before = sum(service.cpu_times()[:2])
    time.sleep(REST_SECONDS)
    share = (sum(service.cpu_times()[:2]) - before) / REST_SECONDS
    memory = sum(each.memory_info().rss for each in (service, *service.children(recursive=True)))
    print(f"At rest, {title}: {memory / 1e6:.0f} MB, {share:.2%} of a processor", flush=True)


def punctuality(database, count, spread):
    """From a job's time until another process can read its message in the outbox."""
    schedule, first = Schedule(database), time.time() + 5 + count / 2000
    due = [first + spread * number / count for number in range(count)]
    earlier = database.value("SELECT coalesce(max(number), 0) FROM notifications")
    with database.transaction():
        for number, moment in enumerate(due):
            schedule.add(Reminder(str(number)), Once("UTC", moment))
    assert time.time() < first, "Adding them took too long."
    delays = []
    while len(delays) < count:
        time.sleep(0.01)
        new = database.rows("SELECT text FROM notifications WHERE number > ?", (earlier + len(delays),))
        seen = time.time()
        delays += [seen - due[int(text.split()[-1])] for (text,) in new]
    assert len(delays) == count
    assert min(delays) >= 0
    print(
        f"{count:,} reminders over {spread} s: median {median(delays) * 1000:.0f} ms late, "
        f"worst {max(delays) * 1000:.0f} ms",
        flush=True,
    )


def one_task(database):
    schedule, due = Schedule(database), time.time() + 0.5
    job = schedule.add(Task("Say hello.", Rights(PermissionSettings(), "owner")), Once("UTC", due))
    wait_for(lambda: not schedule.get(job.id))
    print(f"A task, from its time to its message, with an instant model: {time.time() - due:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    count = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as folder, ModelServer() as server:
        os.environ.update(server.env())
        asyncio.run(idle_day(Limpet(Path(folder, "day"), server), server))
        program = Limpet(Path(folder, "service"), server)
        save_settings(program.paths, {"memory": {"embed_provider": "none"}})
        service = program.start("serve", "--port", "0", "--no-browser")
        try:
            wait_for(lambda: find_service(program.paths))
            database = Database(program.paths.database)
            at_rest("nothing set up", service)
            punctuality(database, count, spread=20)
            punctuality(database, count, spread=0)
            one_task(database)
            with database.transaction():
                for number in range(count):
                    Schedule(database).add(Reminder(str(number)), Cron("UTC", "0 9 29 2 *"))
            at_rest(f"{count:,} jobs to come", service)
        finally:
            service.terminate()
            service.wait()


if __name__ == "__main__":
    main()
