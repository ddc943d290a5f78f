"""Writing and editing text files: in one step, in the file's own style, and with a way back."""

import re
import threading
from pathlib import Path

from limpet.core.tool import ToolContext, ToolError
from limpet.documents import plain_text
from limpet.files import disk
from limpet.files.saving import save
from limpet.files.undo.log import UndoLog

_NOT_TEXT = (".pdf", ".docx", ".xlsx", ".pptx")
_BOM = "\ufeff"
# Two chats that edit one file must not each start from the same old text.
_ONE_AT_A_TIME = threading.Lock()


def write(path: Path, content: str, undo_log: UndoLog, context: ToolContext) -> str:
    if path.suffix.lower() in _NOT_TEXT:
        raise ToolError(f"This writes plain text, which is no valid {path.suffix} file. Name it .md or .txt.")
    with _ONE_AT_A_TIME:
        old = disk.content_of(path).decode(errors="replace") if disk.status(path) else ""
        if old.startswith(_BOM):
            content = _BOM + content.removeprefix(_BOM)
        data = _with_line_ends_of(old, content).encode()
        change = save(path, data, "write", undo_log, context.session_id, context.label)
    return f"Wrote {path} (change {change})." if change else f"{path} holds exactly that already."


def edit(path: Path, old: str, new: str, undo_log: UndoLog, context: ToolContext, *, every: bool) -> str:
    if not old:
        raise ToolError("`old` is empty. Give the text to replace, or use write_file.")
    # The model reads every line end as "\n".
    pattern = re.compile(r"\r?\n".join(map(re.escape, old.replace("\r\n", "\n").split("\n"))))
    with _ONE_AT_A_TIME:
        text = plain_text(disk.content_of(path), path)
        replacement = _with_line_ends_of(text, new)
        edited, count = pattern.subn(lambda _: replacement, text)
        if not count:
            raise ToolError(f"`old` is not in {path}. Read the file and copy the text exactly.")
        if count > 1 and not every:
            raise ToolError(f"`old` is in {path} {count} times. Add the lines around it, or set every=true.")
        change = save(path, edited.encode(), "edit", undo_log, context.session_id, context.label)
    return f"Replaced {count} in {path}" + (f" (change {change})." if change else ", which changed nothing.")


def _with_line_ends_of(model: str, text: str) -> str:
    if "\n" not in model:
        return text
    text = text.replace("\r\n", "\n")
    return text.replace("\n", "\r\n") if 2 * model.count("\r\n") > model.count("\n") else text
