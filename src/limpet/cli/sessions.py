"""`limpet sessions`."""

import click

from limpet.cli.common import confirm, print_json, print_table, say, when, with_home
from limpet.cli.completion import chat_ids
from limpet.home import Home, Parts


@click.group(invoke_without_command=True)
@click.option("--limit", type=click.IntRange(min=1), default=30, show_default=True)
@click.option("--json", "as_json", is_flag=True)
@click.pass_context
def sessions(context: click.Context, limit: int, as_json: bool) -> None:
    """List chats, newest first."""
    if context.invoked_subcommand is None:
        _list(limit, as_json)


@with_home
async def _list(home: Home, limit: int, as_json: bool) -> None:
    if as_json:
        print_json(home.parts().sessions.recent(limit))
    else:
        print_sessions(home.parts(), limit)


def print_sessions(parts: Parts, limit: int) -> None:
    waiting = {entry.session for entry in parts.home.audit.waiting()}
    zone = parts.settings.user.zone
    rows = [
        (each.id, when(each.updated, zone), each.title + " (waits for your approval)" * (each.id in waiting))
        for each in parts.sessions.recent(limit)
    ]
    if rows:
        print_table(("ID", "LAST USED", "TITLE"), rows)
    else:
        say("No chats yet.")


@sessions.command()
@click.argument("session_id", metavar="ID", shell_complete=chat_ids)
@click.pass_context
def resume(context: click.Context, session_id: str) -> None:
    """Go on with a chat in the terminal. Any unique start of its id will do."""
    from limpet.cli.terminal import text

    context.invoke(text, resume=session_id)


@sessions.command()
@click.argument("session_id", metavar="ID", shell_complete=chat_ids)
@click.option("--yes", is_flag=True, help="Don't ask.")
@with_home
async def delete(home: Home, session_id: str, yes: bool) -> None:
    """Delete a chat, and what was learned from it."""
    parts = home.parts()
    found = parts.sessions.find(session_id)
    confirm(f"Delete “{found.title}” for good?", yes)
    parts.keeper.delete_chat(found.id)
    say("Deleted.")
