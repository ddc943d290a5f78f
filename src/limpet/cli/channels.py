"""Chat apps: setting them up, their state, and who may use them."""

import click

from limpet.channels.pairing import Pairing, PairingRequest
from limpet.channels.registry import CHAT_APPS, chat_app
from limpet.channels.setup import remove as remove_channel
from limpet.channels.setup import set_up
from limpet.channels.states import Status, statuses
from limpet.cli.common import (
    confirm,
    is_interactive,
    print_json,
    print_table,
    printable,
    say,
    standard_input,
    with_home,
)
from limpet.cli.options import json_option, yes_option
from limpet.errors import LimpetError, UsageError
from limpet.home import Home
from limpet.paths import Paths
from limpet.settings import SettingsError
from limpet.system.presence import find_service


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def channels(context: click.Context, as_json: bool) -> None:
    """Chat with Limpet in Telegram, Discord, Slack, Feishu, DingTalk or WeCom."""
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


@channels.command("list")
@json_option
@with_home
async def list_(home: Home, as_json: bool) -> None:
    """Show each channel's state, who is paired, and who has asked to be."""
    found, requests = statuses(home, running=_is_running(home)), Pairing(home).requests()
    if as_json:
        print_json({"channels": found, "requests": requests})
    elif not found:
        say(f"None is set up. `limpet channels add` takes {', '.join(app.name for app in CHAT_APPS)}.")
    else:
        print_table(
            ("Channel", "State", "Paired", "Detail"),
            [(each.name, each.state, _paired(each), each.detail) for each in found],
        )
        if requests:
            click.echo()
            _print_requests(requests)


@channels.command()
@click.argument("name")
@click.option("--base-url", help="Another address than the platform's usual one.")
@with_home
async def add(home: Home, name: str, base_url: str | None) -> None:
    """Ask for a channel's credentials, try them and keep them. With no terminal, give one on each line."""
    from limpet.channels.checking import check

    app, lines = chat_app(name), standard_input()
    say(app.guide)
    values = {
        field.name: click.prompt(field.title, hide_input=field.secret, err=True)
        if is_interactive()
        else lines.readline()
        for field in app.fields
    } | ({"base_url": base_url} if base_url else {})
    running = _is_running(home)
    bot = await check(home, app, values, running=running)
    set_up(home, app, values)
    is_paired = any(each.paired for each in statuses(home, running=running) if each.name == app.name)
    write = "Write" if running else "Run `limpet start`, then write"
    say(f"Connected as {bot}. {write} to it{'' if is_paired else ' to pair'}.")


@channels.command()
@click.argument("name")
@with_home
async def remove(home: Home, name: str) -> None:
    """Remove a channel, its credentials and its pairings. Its chats stay."""
    remove_channel(home, chat_app(name))
    say("Removed.")


@channels.command()
@click.argument("names", nargs=-1)
@with_home
async def test(home: Home, names: tuple[str, ...]) -> None:
    """Try the credentials of these channels, or of all that are set up."""
    from limpet.channels.checking import check

    running, failed = _is_running(home), False
    apps = [chat_app(name) for name in names or [each.name for each in statuses(home, running=running)]]
    if not apps:
        raise UsageError("No channel is set up. Add one with `limpet channels add NAME`.")
    for app in apps:
        try:
            click.echo(printable(f"{app.name}: connected as {await check(home, app, {}, running=running)}"))
        except LimpetError as error:
            say(f"{app.name}: {error}")
            failed = True
    if failed:
        raise click.exceptions.Exit(1)


@channels.command()
@with_home
async def requests(home: Home) -> None:
    """Show who has asked to be paired in the last hour."""
    if waiting := Pairing(home).requests():
        _print_requests(waiting)
    else:
        say("Nobody has asked. Write to the bot, and it answers with a code.")


@channels.command()
@click.argument("code")
@yes_option
@with_home
async def approve(home: Home, code: str, yes: bool) -> None:
    """Pair the account or group that got this code. An account then counts as you."""
    pairing = Pairing(home)
    request = pairing.find(code)
    rights = (
        "ask Limpet things, at your cost" if request.is_group else "act as you, with your memory and files"
    )
    confirm(f"Let {_who(request)} on {request.channel} {rights}?", yes or not is_interactive())
    pairing.approve(code)
    say(f"Paired {_who(request)}.")


@channels.command(context_settings={"ignore_unknown_options": True})  # A group's id can start with a minus.
@click.argument("name")
@click.argument("party", metavar="ID")
@with_home
async def revoke(home: Home, name: str, party: str) -> None:
    """Unpair an account or a group."""
    Pairing(home).revoke(chat_app(name).name, party)
    say("Revoked.")


def channel_states(paths: Paths) -> list[Status]:
    """For `limpet status`, while the service is running."""
    home = Home(paths)
    try:
        return statuses(home, running=True)
    except SettingsError as error:
        say(str(error))
        return []
    finally:
        home.database.close()


def state_line(status: Status) -> str:
    return printable(f"{status.name}: {status.state}{f' ({status.detail})' if status.detail else ''}")


def _is_running(home: Home) -> bool:
    return find_service(home.paths) is not None


def _paired(status: Status) -> str:
    return ", ".join(_named(each.name, each.id) for each in status.paired) or "nobody"


def _who(request: PairingRequest) -> str:
    return f"{'the group ' if request.is_group else ''}{_named(request.name, request.party)}"


def _named(name: str, party: str) -> str:
    return f"{name} ({party})" if name else party


def _print_requests(waiting: list[PairingRequest]) -> None:
    print_table(("Code", "Channel", "Asked by"), [(each.code, each.channel, _who(each)) for each in waiting])
    say("Approve only a code that the bot gave to you: `limpet channels approve CODE`.")
