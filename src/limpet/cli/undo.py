"""`limpet undo`."""

from typing import TYPE_CHECKING

import click

from limpet.cli.common import print_table, printable, when, with_home
from limpet.errors import LimpetError

if TYPE_CHECKING:
    from limpet.home import Home

_LISTED = 50


@click.command()
@click.argument("change", metavar="[ID]", type=int, required=False)
@click.option("--list", "listing", is_flag=True, help="List recent changes or, with an ID, its files.")
@click.option("--force", is_flag=True, help="Also put back files that were edited since.")
@with_home
async def undo(home: "Home", change: int | None, listing: bool, force: bool) -> None:
    """Take back what a write or a command did to files: the latest change, or the one with this ID."""
    from limpet.files.undo.log import UndoLog
    from limpet.tools.shell.interrupted import settle_all

    settle_all(home.database, home.paths)
    undo_log = UndoLog(home.database, home.paths)
    if listing and change is None:
        zone = home.parts().settings.user.zone
        rows = [
            (each.id, when(each.time, zone), each.file_count, "yes" if each.undone else "", each.summary)
            for each in undo_log.recent(_LISTED)
        ]
        print_table(("ID", "When", "Files", "Undone", "What"), rows)
    elif listing:
        click.echo(printable("\n".join(undo_log.targets(undo_log.find(change)))))
    else:
        undone = undo_log.undo(undo_log.find(change), session="", force=force)
        click.echo(printable(undone.report))
        if not undone.is_whole:
            raise LimpetError("Not everything was put back.")
