"""`limpet text`: the chat in the terminal."""

import sys
from contextlib import aclosing

import click

from limpet.cli.common import blocking, is_interactive
from limpet.cli.connection import connect
from limpet.cli.options import agent_option, session_option
from limpet.cli.terminal.commands import Commands
from limpet.cli.terminal.screen import PlainScreen, Screen
from limpet.home import Home
from limpet.memory.records import OWNER_SPEAKER
from limpet.paths import Paths


@click.command()
@session_option
@agent_option
def text(session_id: str | None, agent: str | None) -> None:
    """Chat in the terminal. /help lists the commands."""
    converse(session_id, agent)


@blocking
async def converse(session_id: str | None, agent: str | None = None, *, is_prefix: bool = False) -> None:
    """With `is_prefix`, the id is the start of an existing chat's."""
    async with aclosing(Home(Paths.discover())) as home:
        screen = _screen(home)
        if is_prefix:
            session_id = home.parts().sessions.find(session_id or "").id
        async with connect(screen.report) as connection:
            commands = Commands(home, connection, screen, agent)
            await commands.open(session_id)
            while (line := await screen.read()) is not None and await commands.handle(line):
                pass


def _screen(home: Home) -> Screen:
    if not (is_interactive() and sys.stdout.isatty()):
        return PlainScreen()
    from limpet.cli.terminal.live import LiveScreen

    # From memory, not from a file of its own: what was forgotten must not come back with the up arrow.
    turns = home.parts().memory.list(kinds=["turn"], source="chat", limit=400)
    typed = [each.text for each in reversed(turns) if each.speaker == OWNER_SPEAKER]
    return LiveScreen(typed, lambda: _due_reminders(home))


def _due_reminders(home: Home) -> list[str]:
    from limpet.schedule.catching_up import take_due_reminders

    return [each.text for each in take_due_reminders(home.database)]
