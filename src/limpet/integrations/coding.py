"""The diff of a chat's work. It comes from the copies kept for undo, so it needs no Git."""

import io
from collections.abc import Iterator
from difflib import unified_diff
from pathlib import Path
from typing import TYPE_CHECKING

from limpet.core.effects import Action, Effect
from limpet.core.tool import Arguments, Tool, ToolContext, ToolResult, tool
from limpet.files.labels import file_label
from limpet.home import Parts

if TYPE_CHECKING:
    from limpet.files.undo.copies import Copies, Version
    from limpet.files.undo.log import Edit, UndoLog

MAX_FILES = 200
MAX_FILE_BYTES = 500_000


def tools(parts: Parts) -> list[Tool]:
    def undo_log() -> "UndoLog":
        from limpet.files.undo.log import UndoLog

        return UndoLog(parts.home.database, parts.home.paths)

    def assess(arguments: Arguments, context: ToolContext) -> Action:
        root = context.resolve(arguments["path"])
        files = list(_first_edits(parts, undo_log(), context.session_id, root))[:MAX_FILES]
        return Action(Effect.READ_FILE, tuple(map(str, files or [root])))

    @tool(effect=Effect.READ_FILE, assess=assess)
    def show_diff(context: ToolContext, path: str = ".") -> ToolResult:
        """Show the diff of the files that this chat has changed, without the owner's earlier edits."""
        record, workspace = undo_log(), context.origin.workspace.resolve()
        allowed = (context.action or assess({"path": path}, context)).targets
        edits = _first_edits(parts, record, context.session_id, context.resolve(path))
        shown = [edit for edit in edits.values() if str(edit.path) in allowed]
        text = "".join(_diff(edit, record.copies, workspace) for edit in shown)
        if left_out := len(edits) - len(shown):
            text = f"[{left_out} more files are left out. Narrow it down with `path`.]\n{text}"
        outside = any(edit.was_outside or record.labels.is_outside(edit.path) for edit in shown)
        return ToolResult(
            text or "This chat has changed nothing.", label=file_label(context, outside=outside)
        )

    return [show_diff]


def _first_edits(parts: Parts, undo_log: "UndoLog", chat: str, root: Path) -> dict[Path, "Edit"]:
    """For each file under the root, the edit that knows how it was before the chat and its delegates."""
    first: dict[Path, Edit] = {}
    query = "SELECT id FROM changes WHERE session = ?"
    changes = [
        row[0] for each in _with_delegates(parts, chat) for row in undo_log.database.rows(query, (each,))
    ]
    for change in sorted(changes):
        for edit in undo_log.edits(undo_log.find(change)):
            is_folder = edit.old.is_folder or edit.new.is_folder
            if edit.path.is_relative_to(root) and ".git" not in edit.path.parts and not is_folder:
                first.setdefault(edit.path, edit)
    return dict(sorted(first.items()))


def _with_delegates(parts: Parts, chat: str) -> Iterator[str]:
    yield chat
    for child in parts.sessions.children(chat):
        yield from _with_delegates(parts, child.id)


def _diff(edit: "Edit", copies: "Copies", workspace: Path) -> str:
    from limpet.files import disk

    old, new = edit.old, copies.keep(edit.path)
    if old.digest == new.digest:
        return ""
    name = disk.shown(edit.path.relative_to(workspace) if edit.path.is_relative_to(workspace) else edit.path)
    before, after = _lines(old, copies), _lines(new, copies)
    if before is None or after is None:
        return f"{name} changed, but is binary or too large to show.\n"
    names = (f"a/{name}" if old.mode else "/dev/null", f"b/{name}" if new.mode else "/dev/null")
    lines = unified_diff(before, after, *names)
    text = "".join(
        each if each.endswith("\n") else f"{each}\n\\ No newline at end of file\n" for each in lines
    )
    return text or f"{name}, which is empty, was {'made' if new.mode else 'deleted'}.\n"


def _lines(version: "Version", copies: "Copies") -> list[str] | None:
    if not version.digest:
        return []
    copy = copies.folder / version.digest
    if not copies.has(version) or copy.stat().st_size > MAX_FILE_BYTES:
        return None
    data = copy.read_bytes()
    return None if b"\0" in data else [line.decode(errors="replace") for line in io.BytesIO(data)]
