"""Documents: saved as Markdown, revised, exported and shown."""

import asyncio
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Literal

from limpet.core.effects import Action, Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.results import Page, page_of
from limpet.tools.files import judged

if TYPE_CHECKING:
    from limpet.writing.library import Library

LISTED_AT_ONCE = 30
_SUFFIXES = {"pdf": ".pdf", "word": ".docx", "docx": ".docx"}


def tools(parts: Parts) -> list[Tool]:
    @cache
    def library() -> "Library":
        from limpet.writing.library import Library

        return Library(parts.home.database, parts.home.paths)

    return [*_writing_tools(library), *_showing_tools(library)]


def _new_document(arguments: Arguments, context: ToolContext) -> Action:
    from limpet.writing.library import place_for

    return Action(Effect.WRITE_FILE, (str(place_for(context.origin.workspace, arguments["title"])),))


def _export(arguments: Arguments, context: ToolContext) -> Action:
    source = context.resolve(arguments["path"])
    # The right to write in a folder includes reading there. The source counts too: it may be a secret.
    export = source.parent / f"{source.stem}{_SUFFIXES[arguments['to']]}"
    return Action(Effect.WRITE_FILE, (str(source), str(export)))


def _writing_tools(library: Callable[[], "Library"]) -> list[Tool]:
    @tool(effect=Effect.WRITE_FILE, assess=_new_document)
    async def save_document(context: ToolContext, title: str, markdown: str) -> str:
        """Save a new document, report or doc, named after its title and never over another."""
        with judged(title, context):
            path = await asyncio.to_thread(
                library().save, context.origin.workspace, title, markdown, context.session_id, context.label
            )
        return f"Saved {path}"

    @tool(effect=Effect.WRITE_FILE, target="path")
    async def revise_document(context: ToolContext, path: str, new: str, old: str = "") -> str:
        """Revise a saved document: replace the exact text `old` with `new`, or without `old`, all of it."""
        with judged(path, context) as file:
            if not library().is_known(file):
                raise ToolError("Limpet did not make that document. Change it with edit_file.")
            text = await asyncio.to_thread(library().read, file)
            revised = _replaced(text.replace("\r\n", "\n"), old, new) if old else new
            await asyncio.to_thread(library().revise, file, revised, context.session_id, context.label)
        return f"Revised {file}. Earlier exports still hold the old text."

    @tool(effect=Effect.WRITE_FILE, assess=_export)
    async def export_document(context: ToolContext, path: str, to: Literal["pdf", "word", "docx"]) -> str:
        """Export or convert a Markdown document to a PDF or Word file beside it."""
        with judged(path, context) as file:
            export = await asyncio.to_thread(
                library().export, file, _SUFFIXES[to], context.session_id, context.label
            )
        return f"Exported {export}"

    return [save_document, revise_document, export_document]


def _replaced(text: str, old: str, new: str) -> str:
    if (times := text.count(old)) != 1:
        raise ToolError(f"`old` is in the document {times} times. Read it, and copy text that occurs once.")
    return text.replace(old, new)


def _showing_tools(library: Callable[[], "Library"]) -> list[Tool]:
    def showing(arguments: Arguments, context: ToolContext) -> Action:
        file = context.resolve(arguments["path"])
        if context.origin.guest or context.origin.background:
            raise ToolError("A document is opened only when the owner asks. Say where it is instead.")
        if not (library().is_known(file) and file.is_file()):
            raise ToolError("Only documents that Limpet made can be opened. list_documents shows them.")
        # Whatever changed it since could have put in something that the viewer would run or fetch.
        return Action(Effect.DESKTOP if library().is_as_made(file) else Effect.CONTROL, (str(file),))

    @tool(effect=Effect.DESKTOP, assess=showing)
    async def open_document(context: ToolContext, path: str) -> str:
        """Open and show on the owner's screen a document, report or export that Limpet made."""
        from limpet.system.opener import open_on_screen

        with judged(path, context) as file:
            await open_on_screen(file)
        return f"Opened {file.name}."

    @tool(effect=Effect.READ)
    def list_documents(name: str = "", page: Page = 1) -> ToolResult:
        """List the documents and research reports that Limpet made, newest first. `name` narrows it."""
        found = [each for each in library().recent() if name.casefold() in each.name.casefold()]
        shown, more = page_of(found, page, LISTED_AT_ONCE)
        label = PRIVATE
        for each in shown:  # An outsider may have chosen its name.
            label |= library().label_of(each)
        return ToolResult("\n".join([*map(str, shown), *more]) or "There are none.", label=label)

    return [open_document, list_documents]
