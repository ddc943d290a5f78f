"""`limpet crab`."""

import time
from typing import TYPE_CHECKING

import click

from limpet.cli.common import (
    confirm,
    is_interactive,
    print_json,
    print_table,
    printable,
    say,
    typed,
    when,
    with_home,
)
from limpet.cli.completion import crab_names
from limpet.cli.options import json_lines_option, limit_option, yes_option
from limpet.errors import LimpetError

if TYPE_CHECKING:
    from limpet.colony.feed import FeedEntry
    from limpet.colony.genome import Keystroke
    from limpet.colony.keeping import Colony
    from limpet.colony.roster import Crab
    from limpet.home import Home

REPLY_SECONDS = 60
_name = click.argument("name", shell_complete=crab_names)


@click.group()
def crab() -> None:
    """Crabs: researchers that live in a folder and work while you are away."""


@crab.command()
@click.argument("name")
@click.option("--interest", default="", help="A subject that it should keep coming back to.")
@with_home
async def new(home: "Home", name: str, interest: str) -> None:
    """Hatch a crab. The keys that you mash decide its personality."""
    colony = _colony(home, gated=True)
    colony.roster.require_free(name)
    born = colony.hatch(name, _mashed_keys() if is_interactive() else [], interest)
    traits = born.traits
    click.echo(f"{born.name} has hatched, {traits.temperament}, in {colony.box(born).root}")
    click.echo(f"Curious about: {'; '.join(traits.domains)}")
    click.echo(f"Thinks by: {'; '.join(traits.thinking_styles)}")
    if not _is_served(home):
        say(_how_to_run(born))


@crab.command("list")
@json_lines_option
@with_home
async def list_(home: "Home", as_json: bool) -> None:
    """List the crabs."""
    colony, is_served = _colony(home), _is_served(home)
    crabs = colony.roster.all()

    def state(each: "Crab") -> str:
        doing = "paused" if each.paused else each.state.replace("_", " ") if is_served else "no service"
        return f"{doing}, in focus" if each.focus else doing

    if as_json:
        for each in crabs:
            print_json(each.shown)
    elif crabs:
        rows = [
            (each.name, state(each), each.cycles, len(colony.shelf.reports(each)), each.subjects)
            for each in crabs
        ]
        print_table(("Name", "State", "Cycles", "Reports", "Curious about"), rows)
        for each in crabs:
            if is_served and each.reason and not each.paused:
                say(f"{each.name}: {each.reason}")
    else:
        say("There are no crabs. Hatch one with `limpet crab new NAME`.")


@crab.command()
@_name
@click.option("--cycles", type=click.IntRange(min=1), default=1, show_default=True, help="How many.")
@with_home
async def run(home: "Home", name: str, cycles: int) -> None:
    """Do so many cycles now, whatever the hour and the pace. The caps still hold."""
    from limpet.crab.running import run_now

    _colony(home, gated=True).roster.find(name)
    await run_now(home, name, cycles, lambda entry: click.echo(_line(entry)))


@crab.command("say")
@_name
@click.argument("text", nargs=-1, required=True)
@with_home
async def say_(home: "Home", name: str, text: tuple[str, ...]) -> None:
    """Tell it something ("-" reads standard input). On a terminal, wait for its answer."""
    colony = _colony(home, gated=True)
    found, last = colony.roster.find(name), colony.feed.last_id()
    colony.say(found, typed(text))
    if found.paused:
        say(f"Saved. {found.name} is paused, and will hear it when you resume it.")
    elif not _is_served(home):
        say(f"Saved. {_how_to_run(found)}")
    elif is_interactive() and (answer := await _answer(colony, found, last)):
        click.echo(printable(answer))
    else:
        say(f"Saved. The answer will be in `limpet crab feed {found.id}`.")


@crab.command()
@_name
@limit_option(most=10_000)
@with_home
async def feed(home: "Home", name: str, limit: int) -> None:
    """Show what it has been thinking and doing."""
    colony, zone = _colony(home), home.parts().settings.user.zone
    for entry in colony.feed.page(colony.roster.find(name), limit):
        click.echo(f"{when(entry.time, zone)}  {_line(entry)}")


@crab.command()
@_name
@click.argument("switch", type=click.Choice(["on", "off"], case_sensitive=False))
@with_home
async def focus(home: "Home", name: str, switch: str) -> None:
    """Hold it on the files and messages that you gave it, or let it roam again."""
    colony = _colony(home)
    colony.adjust(found := colony.roster.find(name), focus=switch == "on")
    say(f"Focus is {switch} for {found.name}.")


@crab.command()
@_name
@click.argument("text")
@with_home
async def interest(home: "Home", name: str, text: str) -> None:
    """Change its standing interest. An empty text removes it."""
    colony = _colony(home, gated=True)
    colony.adjust(found := colony.roster.find(name), interest=text)
    say(f"{found.name} is curious about {colony.roster.find(name).subjects}.")


@crab.command()
@_name
@with_home
async def pause(home: "Home", name: str) -> None:
    """Stop it until you resume it. Messages and files wait."""
    colony = _colony(home)
    colony.adjust(found := colony.roster.find(name), paused=True)
    say(f"{found.name} is paused.")


@crab.command()
@_name
@with_home
async def resume(home: "Home", name: str) -> None:
    """Let it work again."""
    colony = _colony(home, gated=True)
    colony.adjust(found := colony.roster.find(name), paused=False)
    say(f"{found.name} is back at work." if _is_served(home) else _how_to_run(found))


@crab.command()
@_name
@yes_option
@with_home
async def release(home: "Home", name: str, yes: bool) -> None:
    """Remove a crab and its memories for good. Its box stays, under another name."""
    from limpet.crab.running import let_go

    colony = _colony(home, gated=True)
    found = colony.roster.find(name)
    confirm(f"Let {found.name} go for good?", yes)
    say(f"{found.name} has gone. Its files are in {await let_go(colony, found)}")


def _colony(home: "Home", *, gated: bool = False) -> "Colony":
    """`gated` is for whatever sets a crab to work."""
    from limpet.cli.passphrase import require_passphrase
    from limpet.colony.keeping import Colony
    from limpet.system.presence import find_service

    if gated:
        require_passphrase(home.paths, find_service(home.paths))
    return Colony(home.parts().keeper)


def _is_served(home: "Home") -> bool:
    from limpet.system.presence import find_service

    return find_service(home.paths) is not None


def _how_to_run(found: "Crab") -> str:
    return f"{found.name} works while the service runs: `limpet start`. Or: `limpet crab run {found.id}`."


def _mashed_keys() -> list["Keystroke"]:
    from limpet.colony.genome import Keystroke

    say("Mash the keyboard, then press Enter. What you type, and its rhythm, become the crab.")
    keystrokes = []
    while True:
        try:
            keys = click.getchar()
        except EOFError:
            keys = "\n"
        keystrokes += [Keystroke(key, time.perf_counter() * 1000) for key in keys if key not in "\r\n"]
        if "\r" in keys or "\n" in keys:
            click.echo(err=True)
            return keystrokes
        click.echo("~", nl=False, err=True)


async def _answer(colony: "Colony", found: "Crab", after: int) -> str:
    import asyncio

    deadline = time.monotonic() + REPLY_SECONDS
    while time.monotonic() < deadline:
        await asyncio.sleep(0.2)
        if said := [each.text for each in colony.feed.of_kind(found, "said", 1) if each.id > after]:
            return said[0]
        if (now := colony.roster.find(found.id)).failures and now.rests_until:
            raise LimpetError(f"The message is saved, but {found.name} cannot answer yet. {now.reason}")
    return ""


def _line(entry: "FeedEntry") -> str:
    return printable(f"{entry.tool or entry.kind}: {' '.join(entry.text.split())}")
