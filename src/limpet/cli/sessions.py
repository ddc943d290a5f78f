"""`limpet sessions`."""

import click

from limpet.cli.common import confirm, print_json, say, with_home
from limpet.cli.completion import chat_ids
from limpet.cli.listings import print_sessions
from limpet.cli.options import json_option, limit_option, yes_option
from limpet.home import Home


@click.group(invoke_without_command=True)
@limit_option()
@json_option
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


@sessions.command()
@click.argument("session_id", metavar="ID", shell_complete=chat_ids)
def resume(session_id: str) -> None:
    """Go on with a chat in the terminal. Any unique start of its id will do."""
    from limpet.cli.terminal import converse

    converse(session_id, is_prefix=True)


@sessions.command()
@click.argument("session_id", metavar="ID", shell_complete=chat_ids)
@yes_option
@with_home
async def delete(home: Home, session_id: str, yes: bool) -> None:
    """Delete a chat, and what was learned from it."""
    parts = home.parts()
    found = parts.sessions.find(session_id)
    confirm(f"Delete “{found.title}” for good?", yes)
    parts.keeper.delete_chat(found.id)
    say("Deleted.")
