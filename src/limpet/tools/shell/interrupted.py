"""Closing the books of commands that were running when Limpet was killed."""

from collections.abc import Sequence
from pathlib import Path

from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.database import Database
from limpet.paths import Paths
from limpet.tools.shell.locks import locked_if_free
from limpet.tools.shell.unfinished import Unfinished, unfinished


def settle_all(database: Database, paths: Paths) -> None:
    """A command whose folder is locked is still running, and is left alone."""
    for root in [Path(each.root) for each in unfinished(paths)]:
        with locked_if_free([root], paths) as is_ours:
            if is_ours:
                settle_around([root], database, paths)


def settle_around(folders: Sequence[Path], database: Database, paths: Paths) -> None:
    """The caller holds the locks of the folders, so no command that could write to one is still running."""
    for command in unfinished(paths):
        root = Path(command.root)
        if any(root.is_relative_to(folder) or folder.is_relative_to(root) for folder in folders):
            try:
                _settle(command, database, paths)
            except OSError:  # It would fail again, and keep every later command from running.
                command.remove(paths)
                raise
            command.remove(paths)


def _settle(command: Unfinished, database: Database, paths: Paths) -> None:
    # Every start of the service looks for such commands, and nearly none finds one.
    from limpet.files.undo.log import UndoLog
    from limpet.notifications import Outbox
    from limpet.tools.shell.guard import blocked_note
    from limpet.tools.shell.tracking import Tracker

    if blocked := Tracker(UndoLog(database, paths)).after_kill(command).blocked:
        text = f"Limpet was stopped during a command. {blocked_note(blocked)}"
        Outbox(database).post(text, label=OUTSIDE | PRIVATE)  # The command chose the names.
