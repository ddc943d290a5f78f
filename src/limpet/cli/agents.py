"""`limpet agents` and `limpet route`."""

from typing import TYPE_CHECKING

import click

from limpet.cli.approval import terminal_approver
from limpet.cli.chat import chat
from limpet.cli.common import (
    blocking,
    print_json,
    print_table,
    printable,
    queries,
    say,
    typed,
    with_home,
)
from limpet.cli.connection import connect
from limpet.cli.display import show_turn
from limpet.cli.options import events_option, json_lines_option, session_option
from limpet.cli.progress import ProgressBars
from limpet.errors import LimpetError

if TYPE_CHECKING:
    from limpet.agents.matching import Matcher
    from limpet.home import Home

_task = click.argument("task", nargs=-1, required=True)


@click.group(invoke_without_command=True)
@click.pass_context
def agents(context: click.Context) -> None:
    """List specialists, or run one or a pipeline."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@agents.command("list")
@json_lines_option
@with_home
async def list_(home: "Home", as_json: bool) -> None:
    """List the specialists and the named pipelines."""
    specialists = home.parts().specialists
    if as_json:
        for each in specialists.all():
            print_json(each)
        return
    rows = [(each.name, specialists.entry(each.name).source, each.description) for each in specialists.all()]
    pipelines = [(name, "pipeline", " → ".join(steps)) for name, steps in specialists.pipelines().items()]
    print_table(("NAME", "KIND", "WHAT IT DOES"), [*rows, *pipelines])


@agents.command()
@click.argument("name")
@with_home
async def show(home: "Home", name: str) -> None:
    """Print a specialist as a file that you can change and keep as your own."""
    from limpet.agents.specialists import as_toml

    entry = home.parts().specialists.entry(name)
    click.echo(printable(as_toml(entry.definition, named=False)), nl=False)
    say(f"From {entry.path}. Your own go in {home.paths.agents}, as NAME.toml.")


@agents.command()
@session_option
@events_option
@click.argument("name")
@_task
@click.pass_context
def run(
    context: click.Context, session_id: str | None, as_json: bool, name: str, task: tuple[str, ...]
) -> None:
    """Give TASK to the specialist NAME. "-" reads the task from standard input."""
    context.invoke(chat, session_id=session_id, agent=name, as_json=as_json, message=task)


@agents.command()
@session_option
@events_option
@click.argument("steps", metavar="A,B|PIPELINE")
@_task
@blocking
async def pipeline(session_id: str | None, as_json: bool, steps: str, task: tuple[str, ...]) -> None:
    """Pass TASK through specialists in order. Each gets the task and what the one before made."""
    text = typed(task)
    with ProgressBars() as report:
        async with connect(report) as connection:
            events = connection.session(session_id).pipeline(steps, text, approver=terminal_approver())
            await show_turn(events, as_json=as_json)


@click.command()
@json_lines_option
@click.option("--after", multiple=True, metavar="TEXT", help="A request made earlier in the same chat.")
@click.argument("text", nargs=-1, required=True)
@with_home
async def route(home: "Home", as_json: bool, after: tuple[str, ...], text: tuple[str, ...]) -> None:
    """Show which specialist TEXT would go to, with no model call. "-" reads one request a line."""
    from limpet.agents.commands import plain_command

    matcher = await _matcher(home)
    for request in map(home.scrub, queries(" ".join(text))):
        command = plain_command(request)
        names = [] if command else await matcher.match(request, after)
        if as_json:
            later = {"then": names[1:]} if names[1:] else {}
            print_json({"text": request, "agent": names[0] if names else None, **later})
        else:
            nobody = f"none (answered by {command.name}, with no model)" if command else "none"
            click.echo(printable(", then ".join(names) or nobody))


async def _matcher(home: "Home") -> "Matcher":
    """As a chat has it once it is warm, even if that means waiting for the encoder now."""
    from limpet.agents.matching import Matcher
    from limpet.agents.training import Trainer

    parts = home.parts()
    trainer, encoder = Trainer(parts.specialists.all(), home.paths.cache), parts.memory.local_encoder
    if encoder:
        try:
            await encoder.install(home.report)
        except LimpetError as error:
            say(f"Routing by keyword only for now. {error}")
            encoder = None
    return Matcher(await trainer.fit(encoder), encoder)
