"""The commands of `limpet jobs` that run one."""

import asyncio
import os
import sys
import threading
from typing import TYPE_CHECKING

import click

from limpet.cli.common import is_interactive, printable, say, with_assistant
from limpet.cli.completion import job_ids
from limpet.cli.passphrase import require_passphrase
from limpet.core.events import Answer, Approval
from limpet.core.wording import approval_details
from limpet.errors import LimpetError, UsageError
from limpet.notifications import Outbox
from limpet.schedule.runs import Run, Runs
from limpet.schedule.store import Schedule
from limpet.system.presence import find_service

if TYPE_CHECKING:
    from limpet.assistant import Assistant

FOLLOW_SECONDS = 0.1
_ANSWERS: dict[str, Answer] = {"yes": "once", "always": "always", "no": "no"}

job_argument = click.argument("job_id", metavar="ID", shell_complete=job_ids)


@click.command()
@job_argument
@with_assistant
async def run(assistant: "Assistant", job_id: str) -> None:
    """Run a job now, and print what comes of it. Its later runs stay as they are."""
    from limpet.jobs.watching import run_now

    home = assistant.home
    require_passphrase(home.paths, find_service(home.paths))
    job = Schedule(home.database).find(job_id)
    if started := await run_now(home, job):
        await _see_through(assistant, started)
    else:
        say("No change.")


@click.command()
@job_argument
@click.argument("reply", metavar="[yes|always|no]", type=click.Choice(list(_ANSWERS)), required=False)
@with_assistant
async def answer(assistant: "Assistant", job_id: str, reply: str | None) -> None:
    """Answer the question that a task is waiting on, and let it go on."""
    home = assistant.home
    require_passphrase(home.paths, find_service(home.paths))
    schedule = Schedule(home.database)
    parked = schedule.runs.open_of(schedule.find(job_id).id)
    if not (parked and parked.state == "asking" and parked.approval):
        raise UsageError("That job is not waiting for an answer.")
    if reply:
        schedule.runs.answer(parked.approval.id, _ANSWERS[reply])
    await _see_through(assistant, parked)


@click.command(hidden=True)
@with_assistant
async def work(assistant: "Assistant") -> None:
    """Run the waiting tasks, for as long as standard input stays open. The service starts this."""
    from limpet.jobs.running import run_waiting

    def end_with_the_service() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)  # As after any crash, the next process goes on from here.

    threading.Thread(target=end_with_the_service, daemon=True).start()
    await run_waiting(assistant)


async def _see_through(assistant: "Assistant", started: Run) -> None:
    runs = Runs(assistant.home.database)
    ended = await _follow(assistant, runs, started)
    while ended.state == "asking" and ended.approval:
        if not (reply := _ask(ended.approval)):
            say(f"It waits for `limpet jobs answer {ended.job} yes` or `no`.")
            return
        runs.answer(ended.approval.id, reply)
        ended = await _follow(assistant, runs, ended)
    if ended.state != "done":
        raise LimpetError(ended.text or "The run was cancelled.")
    if ended.text:
        click.echo(printable(ended.text))
    else:
        say("It had nothing to say.")
    if not find_service(assistant.home.paths):
        Outbox(assistant.home.database).withdraw(ended.id)  # The owner has just read it.


async def _follow(assistant: "Assistant", runs: Runs, known: Run) -> Run:
    """Shows its progress until it stops running. Without a service, the work is done here."""
    from limpet.jobs.running import run_waiting

    working: asyncio.Task[None] | None = None
    while (latest := runs.get(known.id) or known).state == "running":
        if latest.text and latest.text != known.text:
            say(latest.text)
        known = latest
        if working and working.done():
            working.result()  # Raises its failure, if it had one.
            working = None
        if not (working or find_service(assistant.home.paths)):
            working = asyncio.create_task(run_waiting(assistant))
        await asyncio.sleep(FOLLOW_SECONDS)
    if working:
        await working
    return latest


def _ask(approval: Approval) -> Answer | None:
    say(approval_details(approval))
    if not is_interactive():
        return None
    choices = [each for each in _ANSWERS if each != "always" or approval.always]
    return _ANSWERS[click.prompt("Allow it?", type=click.Choice(choices), default="no", err=True)]
