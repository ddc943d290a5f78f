"""`limpet jobs`."""

import re
import time
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import click

from limpet.cli.common import print_json, print_table, say, when, with_home
from limpet.cli.completion import job_ids
from limpet.cli.job_runs import answer, job_argument, run, work
from limpet.cli.options import json_option, limit_option, zone_name
from limpet.cli.passphrase import require_passphrase
from limpet.cli.wording import glimpse
from limpet.errors import UsageError
from limpet.home import Home
from limpet.integrations import watches
from limpet.schedule.overview import overview, summaries
from limpet.schedule.phrases import read_cron, read_timing
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Timing, following_owner, local, zone_named
from limpet.schedule.watchers import USUAL_TIMING, WatcherKind, watcher
from limpet.schedule.wording import NO_SERVICE, confirmation
from limpet.schedule.work import Briefing, Reminder, Rights, Task, Work
from limpet.system.presence import find_service


@click.group(invoke_without_command=True)
@click.pass_context
def jobs(context: click.Context) -> None:
    """Reminders, scheduled tasks and watchers."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@jobs.command()
@click.option("--cron", metavar="EXPR", help='Five fields, such as "30 8 * * 1-5".')
@click.option("--at", metavar="TIME", help='Such as 19:26, "tomorrow 9am" or 2031-03-14T09:00.')
@click.option("--in", "delay", metavar="DURATION", help="Such as 20m or 1h30m.")
@click.option("--every", metavar="INTERVAL", help='Such as 2h or "weekday at 08:30".')
@click.option("--tz", metavar="ZONE", help="Such as Europe/Lisbon. By default, it follows user.timezone.")
@click.option("--say", "text", metavar="TEXT", help="Remind you of this. No model is called.")
@click.option("--do", "prompt", metavar="PROMPT", help="Have the model do this.")
@click.option("--briefing", is_flag=True, help="Gather the day.")
@with_home
async def add(
    home: Home,
    cron: str | None,
    at: str | None,
    delay: str | None,
    every: str | None,
    tz: str | None,
    text: str | None,
    prompt: str | None,
    briefing: bool,
) -> None:
    """Add a job, and print its id."""
    given = {"at": at, "in": delay, "every": every}
    phrases = [_phrase(word, value) for word, value in given.items() if value]
    if len(phrases) + bool(cron) != 1:
        raise UsageError("Say when, with one of --cron, --at, --in and --every.")
    if bool(text) + bool(prompt) + briefing != 1:
        raise UsageError("Say what, with one of --say, --do and --briefing.")
    zone, now = _zone(home, tz), time.time()
    timing = read_cron(cron, zone, now) if cron else read_timing(phrases[0], zone, now)
    what: Work = Reminder(home.scrub(text)) if text else Briefing()
    if prompt:
        require_passphrase(home.paths, find_service(home.paths))
        origin = home.origin("terminal", Path())
        rights = Rights.of(origin, home.parts(origin.project).settings.permissions, home.grants)
        what = Task(home.scrub(prompt), rights, typed=True)
    _add(home, what, timing if tz else following_owner(timing))


@jobs.command()
@click.argument("kind", type=click.Choice([*get_args(WatcherKind), *watches()]))
@click.argument("subject", default="")
@click.option("--every", metavar="INTERVAL", help="Such as 10m.")
@with_home
async def watch(home: Home, kind: Any, subject: str, every: str | None) -> None:
    """Watch a page, a site's health, its certificate, the battery or a service, and print the job's id."""
    parts = home.parts()
    what: Work
    if brought := watches().get(kind):
        what, usually = await brought.watcher(parts, subject), brought.usually
    else:
        what, usually = watcher(kind, subject, parts.settings.web.allow_hosts), USUAL_TIMING[kind]
    timing = read_timing(
        _phrase("every", every) if every else usually, parts.settings.user.timezone, time.time()
    )
    _add(home, what, following_owner(timing))


def _phrase(option: str, value: str) -> str:
    """An option and its value as one phrase, so that `--at 19h` and `--in 19h` differ."""
    is_whole = value.lower().startswith(f"{option} ") or (
        option == "at" and not re.match(r"\d\d?(h|$)", value)
    )
    return value if is_whole else f"{option} {value}"


def _add(home: Home, what: Work, timing: Timing) -> None:
    job = Schedule(home.database).add(what, timing)
    click.echo(job.id)
    say(confirmation(job, home.paths))


def _zone(home: Home, name: str | None) -> str:
    if not name:
        return home.parts().settings.user.timezone
    if found := zone_name(name):
        return found
    raise UsageError(f"There is no time zone {name!r}. Give a name such as Europe/Lisbon.")


@jobs.command("list")
@json_option
@with_home
async def list_(home: Home, as_json: bool) -> None:
    """List the jobs, soonest first, with what each has cost in the last 30 days."""
    user = home.parts().settings.user
    rows = overview(Schedule(home.database), user.timezone)
    if as_json:
        print_json(rows)
    elif not rows:
        say("No jobs. `limpet jobs add --in 20m --say Tea` makes one.")
    else:
        cells = [
            (
                each.id,
                each.kind,
                each.repeats,
                when(each.due, user.zone) if each.due else "-",
                f"${each.cost:.4f}" if each.cost else "-",
                each.title + (f" [{each.status}]" if each.status else ""),
            )
            for each in rows
        ]
        print_table(("ID", "KIND", "WHEN", "NEXT", "COST", "WHAT"), cells)
        if not find_service(home.paths):
            say(NO_SERVICE)


@jobs.command("next")
@job_argument
@click.option("--after", metavar="TIME", help="An ISO 8601 time. By default, now.")
@click.option("--count", type=click.IntRange(1, 10_000), default=1, show_default=True, help="How many.")
@with_home
async def next_(home: Home, job_id: str, after: str | None, count: int) -> None:
    """Print when a job runs next."""
    timing = Schedule(home.database).find(job_id).timing
    try:
        start = datetime.fromisoformat(after) if after else local(time.time(), timing.zone)
    except ValueError:
        raise UsageError(f"Cannot read {after!r}. Give a time such as 2031-03-14T09:00.") from None
    moment: float | None = start.replace(tzinfo=start.tzinfo or zone_named(timing.zone)).timestamp()
    for _ in range(count):
        if moment is not None and (moment := timing.after(moment)) is not None:
            click.echo(local(moment, timing.zone).isoformat(timespec="seconds"))


@jobs.command()
@click.argument("job_id", metavar="[ID]", required=False, shell_complete=job_ids)
@limit_option()
@json_option
@with_home
async def history(home: Home, job_id: str | None, limit: int, as_json: bool) -> None:
    """Show what ran, newest first."""
    schedule = Schedule(home.database)
    # A job that is over has left the list, but its runs are still known by its whole id.
    runs = schedule.runs.history(job_id, limit) or schedule.runs.history(
        job_id and schedule.find(job_id).id, limit
    )
    rows = summaries(schedule.runs, runs)
    if as_json:
        print_json(rows)
    elif not rows:
        say("Nothing has run yet.")
    else:
        zone = home.parts().settings.user.zone
        cells = [
            (
                when(each.started, zone),
                each.job,
                each.state + ", late" * each.late,
                f"${each.cost:.4f}" if each.cost else "-",
                glimpse(each.text or each.title, 100),
            )
            for each in rows
        ]
        print_table(("TIME", "JOB", "OUTCOME", "COST", "TEXT"), cells)


@jobs.command()
@job_argument
@with_home
async def remove(home: Home, job_id: str) -> None:
    """Remove a job, and stop it if it is running."""
    schedule = Schedule(home.database)
    schedule.remove(schedule.find(job_id))
    say("Removed.")


@jobs.command()
@job_argument
@with_home
async def pause(home: Home, job_id: str) -> None:
    """Keep a job from running until it is resumed."""
    schedule = Schedule(home.database)
    schedule.pause(schedule.find(job_id))
    say("Paused.")


@jobs.command()
@job_argument
@with_home
async def resume(home: Home, job_id: str) -> None:
    """Let a paused job run again."""
    require_passphrase(home.paths, find_service(home.paths))
    schedule = Schedule(home.database)
    schedule.resume(schedule.find(job_id))
    say(confirmation(schedule.find(job_id), home.paths))


@jobs.command()
@job_argument
@with_home
async def cancel(home: Home, job_id: str) -> None:
    """Stop the run that is going on. Later runs still happen."""
    schedule = Schedule(home.database)
    say("Cancelled." if schedule.cancel(schedule.find(job_id)) else "It is not running.")


for _command in (run, answer, work):
    jobs.add_command(_command)
