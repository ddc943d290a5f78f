"""`limpet chat`: one message, for pipes and scripts."""

from pathlib import Path

import click

from limpet.cli.approval import terminal_approver
from limpet.cli.common import blocking, typed
from limpet.cli.connection import connect
from limpet.cli.display import show_turn
from limpet.cli.options import agent_option, events_option, session_option
from limpet.cli.progress import ProgressBars


@click.command()
@session_option
@agent_option
@click.option(
    "--attach",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A text, PDF, Word or image file. May be repeated.",
)
@click.option("--stream", is_flag=True, help="Print the reply as it is written.")
@events_option
@click.argument("message", nargs=-1, required=True)
@blocking
async def chat(
    session_id: str | None,
    agent: str | None,
    attach: tuple[Path, ...],
    stream: bool,
    as_json: bool,
    message: tuple[str, ...],
) -> None:
    """Send one MESSAGE and print the reply. "-" reads the message from standard input."""
    text = typed(message)
    with ProgressBars() as report:
        async with connect(report) as connection:
            conversation = connection.session(session_id, agent=agent)
            events = conversation.stream(text, attachments=attach, approver=terminal_approver())
            await show_turn(events, stream=stream, as_json=as_json)
