"""The file tools. Each imports its workings only when it is called.

Those that write use `asyncio.to_thread`, which the exit waits for, so that no write is left half recorded.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from limpet.core.effects import Action, Effect
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.database import Database
from limpet.paths import Paths

if TYPE_CHECKING:
    from limpet.files.undo.log import Change, UndoLog


def file_tools(database: Database, paths: Paths) -> list[Tool]:
    @cache
    def undo_log() -> "UndoLog":
        from limpet.files.undo.log import UndoLog

        return UndoLog(database, paths)

    return [*_reading_tools(undo_log), *_writing_tools(undo_log), _undo_tool(undo_log, paths)]


def _reading_tools(undo_log: Callable[[], "UndoLog"]) -> list[Tool]:
    @tool(effect=Effect.READ_FILE, target="path")
    def read_file(context: ToolContext, path: str, line: int = 1, column: int = 1) -> ToolResult:
        """Read a text, PDF, Word or image file."""
        from limpet.tools.files.reading import read_page

        with judged(path, context) as file:
            return read_page(file, line, column, undo_log().labels, context)

    @tool(effect=Effect.READ_FILE, target="path")
    def list_dir(context: ToolContext, path: str = ".") -> ToolResult:
        """List a folder."""
        from limpet.tools.files.reading import list_folder

        with judged(path, context) as folder:
            return list_folder(folder, undo_log().labels, context)

    @tool(effect=Effect.READ_FILE, target="path")
    def search_files(
        context: ToolContext, query: str = "", path: str = ".", glob: str = "*", regex: bool = False
    ) -> ToolResult:
        """Find files by name or content."""
        from limpet.tools.files.searching import Search

        with judged(path, context) as folder:
            return Search(query, glob, undo_log().labels, context, is_regex=regex).run(folder)

    return [read_file, list_dir, search_files]


def _writing_tools(undo_log: Callable[[], "UndoLog"]) -> list[Tool]:
    @tool(effect=Effect.WRITE_FILE, target="path")
    async def write_file(context: ToolContext, path: str, content: str) -> str:
        """Create or replace a text file."""
        from limpet.tools.files.writing import write

        if path.endswith("/"):
            raise ToolError("That names a folder. Write a file in it, and the folder is made too.")
        with judged(path, context) as file:
            return await asyncio.to_thread(write, file, content, undo_log(), context)

    @tool(effect=Effect.WRITE_FILE, target="path")
    async def edit_file(context: ToolContext, path: str, old: str, new: str, every: bool = False) -> str:
        """Replace exact text in a file."""
        from limpet.tools.files.writing import edit

        with judged(path, context) as file:
            return await asyncio.to_thread(edit, file, old, new, undo_log(), context, every=every)

    return [write_file, edit_file]


def _undo_tool(undo_log: Callable[[], "UndoLog"], paths: Paths) -> Tool:
    def find(change: int | None, context: ToolContext) -> tuple["Change", Action]:
        only_own = change is None or context.origin.guest
        found = undo_log().find(change, context.session_id if only_own else None)
        return found, Action(Effect.WRITE_FILE, tuple(undo_log().targets(found)))

    def assess(arguments: Arguments, context: ToolContext) -> Action:
        from limpet.tools.shell.interrupted import settle_all

        settle_all(undo_log().database, paths)  # Or else the change before a killed command would be undone.
        return find(arguments["change"], context)[1]

    @tool(effect=Effect.WRITE_FILE, assess=assess)
    async def undo(context: ToolContext, change: int | None = None) -> ToolResult:
        """Take back this chat's last write or command, or the numbered change."""
        from limpet.files.labels import file_label

        found, action = await asyncio.to_thread(find, change, context)
        if context.action not in (None, action):
            await context.permit(action)
        undone = await asyncio.to_thread(undo_log().undo, found, context.session_id)
        label = file_label(context, outside=bool(found.outside))
        return ToolResult(undone.report, is_error=not undone.is_whole, label=label)

    return undo


@contextmanager
def judged(path: str, context: ToolContext) -> Iterator[Path]:
    """The very path that the policy allowed. What the system then refuses becomes one line."""
    file = Path(context.action.targets[0]) if context.action else context.resolve(path)
    try:
        yield file
    except FileNotFoundError:
        raise ToolError(f"There is no {file}. Look for it with list_dir or search_files.") from None
    except OSError as error:
        raise ToolError(f"Cannot use {file}: {error.strerror}.") from None
