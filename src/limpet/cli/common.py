"""What commands share. Standard output holds the result alone; all else goes to standard error."""

import re
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import wraps
from typing import IO, TYPE_CHECKING, Concatenate, ParamSpec

import click

from limpet.errors import UsageError

if TYPE_CHECKING:
    from limpet.assistant import Assistant
    from limpet.home import Home

P = ParamSpec("P")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def with_home(command: Callable[Concatenate["Home", P], Awaitable[None]]) -> Callable[P, None]:
    """For a command that runs no turn: it gets the owner's data, and none of the loop is imported."""

    async def run(*arguments: P.args, **options: P.kwargs) -> None:
        from contextlib import aclosing

        from limpet.cli.progress import ProgressBars
        from limpet.home import Home
        from limpet.paths import Paths

        with ProgressBars() as report:
            async with aclosing(Home(Paths.discover(), report)) as home:
                await command(home, *arguments, **options)

    return wraps(command)(blocking(run))


def with_assistant(command: Callable[Concatenate["Assistant", P], Awaitable[None]]) -> Callable[P, None]:
    async def run(*arguments: P.args, **options: P.kwargs) -> None:
        from limpet.assistant import Assistant
        from limpet.cli.progress import ProgressBars

        with ProgressBars() as report:
            async with Assistant(channel="terminal", report=report) as assistant:
                await command(assistant, *arguments, **options)

    return wraps(command)(blocking(run))


def blocking(function: Callable[P, Awaitable[None]]) -> Callable[P, None]:
    @wraps(function)
    def run(*arguments: P.args, **options: P.kwargs) -> None:
        import asyncio

        async def call() -> None:
            await function(*arguments, **options)

        asyncio.run(call())

    return run


def is_interactive() -> bool:
    """With no terminal, nothing prompts."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def printable(text: str) -> str:
    """Text from a model, a file or the web, without the characters that would command the terminal."""
    return _CONTROL.sub("", text)


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def print_json(value: object) -> None:
    import msgspec

    click.echo(msgspec.json.encode(value, enc_hook=str))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Plain columns, which read well and also suit grep. The last column is not padded."""
    cells = [[" ".join(printable(str(cell)).split()) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    for number, row in enumerate(cells):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        click.echo(line if number else click.style(line, bold=True))


def when(time: float, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(time, zone):%Y-%m-%d %H:%M}"


def confirm(question: str, already: bool) -> None:
    """Returns only if the owner agrees, now or through --yes."""
    if already:
        return
    if not is_interactive():
        raise UsageError("There is no terminal to confirm on. Add --yes.")
    click.confirm(printable(question), err=True, abort=True)


def standard_input() -> IO[str]:
    return click.open_file("-", encoding="utf-8-sig", errors="replace")


def typed(words: Sequence[str]) -> str:
    """The words as one text or, for "-", all of standard input."""
    return _bounded(standard_input().read).strip() if list(words) == ["-"] else " ".join(words)


def queries(argument: str) -> Iterator[str]:
    """The argument itself or, for "-", each line of standard input."""
    if argument != "-":
        yield argument
        return
    read_line = standard_input().readline
    while line := _bounded(read_line):
        yield line.rstrip("\r\n")


def _bounded(read: Callable[[int], str]) -> str:
    """Standard input may never end."""
    from limpet.attachments import MAX_MESSAGE_CHARACTERS

    if len(text := read(MAX_MESSAGE_CHARACTERS + 1)) > MAX_MESSAGE_CHARACTERS:
        raise UsageError(f"That is over {MAX_MESSAGE_CHARACTERS:,} characters. Give it as a file.")
    return text
