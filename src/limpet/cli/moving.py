"""Moving in and out: import, export and restore."""

from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from limpet.cli.common import printable, say, with_home
from limpet.errors import LimpetError

if TYPE_CHECKING:
    from limpet.home import Home
    from limpet.importers.transfer import Transfer

_RESOLVED = click.Path(resolve_path=True, readable=False, path_type=Path)
_path = click.argument("path", type=_RESOLVED)
_file = click.argument("file", type=_RESOLVED)


@click.group("import")
def import_() -> None:
    """Bring in chats, notes or another assistant's data.

    The source is never changed, and a second run adds nothing.
    """


@import_.command()
@_path
@click.option("--day-first/--month-first", default=None, help="How to read a date such as 01/02/2024.")
@with_home
async def chat(home: "Home", path: Path, day_first: bool | None) -> None:
    """A file with one {"id", "session", "speaker", "time", "text"} a line."""
    from limpet.importers.chat import import_chat

    await _import(home, path, partial(import_chat, day_first=day_first))


@import_.command()
@_path
@with_home
async def notes(home: "Home", path: Path) -> None:
    """A folder, or one file, of Markdown, text, PDF or Word."""
    from limpet.importers.notes import import_notes

    await _import(home, path, import_notes)


@import_.command()
@_path
@with_home
async def hushclaw(home: "Home", path: Path) -> None:
    """HushClaw's data folder, the one with memory.db."""
    from limpet.importers.hushclaw import import_hushclaw

    await _import(home, path, import_hushclaw)


@import_.command()
@_path
@with_home
async def hermitclaw(home: "Home", path: Path) -> None:
    """A HermitClaw box, NAME_box, or the folder that holds several."""
    from limpet.importers.hermitclaw import import_hermitclaw

    await _import(home, path, import_hermitclaw)


@import_.command()
@_path
@with_home
async def clawspan(home: "Home", path: Path) -> None:
    """Clawspan's memory, usually ~/.mempalace."""
    from limpet.importers.clawspan import import_clawspan

    await _import(home, path, import_clawspan)


@import_.command()
@_path
@with_home
async def openclaw(home: "Home", path: Path) -> None:
    """The workspace of OpenClaw, nanobot or Hermes."""
    from limpet.importers.openclaw import import_openclaw

    await _import(home, path, import_openclaw)


@click.command()
@_file
@with_home
async def export(home: "Home", file: Path) -> None:
    """Write everything but secrets to one file."""
    from limpet.backup import exporting

    exported = exporting.export(home, file)
    click.echo(printable(f"Exported the database, the settings and {exported.files:,} more files to {file}."))
    if exported.secrets:
        say(f"Secrets left out of the settings: {', '.join(exported.secrets)}.")
    for path in exported.redacted:
        say(f"A key was left out of the copy of {path}.")


@click.command()
@_file
def restore(file: Path) -> None:
    """Bring back an export. What the home held is set aside, and this machine's keys stay."""
    from limpet.backup import restoring
    from limpet.cli.progress import ProgressBars
    from limpet.paths import Paths

    with ProgressBars() as report:
        restored = restoring.restore(Paths.discover(), file, report)
    click.echo(printable(f"Restored {file}."))
    if aside := restored.aside:
        click.echo(printable(f"What was here before is in {aside}. Delete it once you no longer need it."))
    if restored.missing_keys:
        say(
            f"An export holds no keys, and this machine lacks {', '.join(restored.missing_keys)}. Give each "
            "again as you did before: with `limpet keys set`, `limpet channels add` or `limpet connect`."
        )
    if restored.lacks_passphrase:
        say("The passphrase did not come along. `limpet passphrase set` sets one.")
    say("`limpet start` sets its jobs, crabs and chat apps going. Stop any other Limpet that runs them.")


async def _import(home: "Home", path: Path, importer: Callable[["Transfer", Path], Awaitable[None]]) -> None:
    from limpet.importers.transfer import FORGOTTEN, Transfer

    transfer = Transfer(home.parts())
    await importer(transfer, path)
    tally = await transfer.finish()
    click.echo(f"Imported {_counted(tally.taken) or 'nothing new'}.")
    if known := _counted(tally.known):
        click.echo(f"Already here: {known}.")
    for reason, skipped in tally.skipped.items():
        more = ", ..." if skipped.count > len(skipped.examples) else ""
        examples = f" ({', '.join(skipped.examples)}{more})" if skipped.examples else ""
        click.echo(printable(transfer.scrub(f"Skipped {skipped.count:,}: {reason}{examples}")))
    for notice in tally.notices:
        say(notice)
    if not (tally.taken.total() or tally.known.total() or FORGOTTEN in tally.skipped):
        cause = max(tally.skipped, key=lambda reason: tally.skipped[reason].count, default="it is empty")
        raise LimpetError(f"Nothing in {path} could be imported: {cause}.")


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
