"""Reading a file a page at a time, and listing a folder."""

import os
import stat
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from limpet.core.messages import MAX_IMAGE_BYTES, Image
from limpet.core.tokens import clip, text_tokens
from limpet.core.tool import ToolContext, ToolError, ToolResult
from limpet.documents import document_text, media_type
from limpet.files import disk
from limpet.files.labels import FileLabels, file_label

MAX_LISTED = 2000
_FOOTER_TOKENS = 40
_CACHED_BYTES = 20_000_000

# Paging through a PDF must not parse it again for each page.
_parsed = lru_cache(maxsize=1)(document_text)


def read_page(path: Path, line: int, column: int, labels: FileLabels, context: ToolContext) -> ToolResult:
    data = disk.content_of(path)
    label = file_label(context, outside=labels.is_outside(path))
    if kind := media_type(data):
        if len(data) > MAX_IMAGE_BYTES:
            raise ToolError(
                f"{path} is over {MAX_IMAGE_BYTES / 1e6:g} MB. Make a smaller copy and read that."
            )
        return ToolResult(f"The image {path.name}.", images=(Image(kind, data),), label=label)
    is_slow = path.suffix.lower() in (".pdf", ".docx") and len(data) <= _CACHED_BYTES
    text = (_parsed if is_slow else document_text)(data, path)
    page = (
        _page(text, max(line, 1), max(column, 1), context.result_tokens) if text else "(The file is empty.)"
    )
    return ToolResult(page, label=label)


def _page(text: str, line: int, column: int, tokens: int) -> str:
    """The text from a place on. A page ends with a whole line, unless one line fills it."""
    line_count = text.count("\n") + (not text.endswith("\n"))
    if line > line_count:
        raise ToolError(f"The file has only {line_count:,} lines.")
    rest = text.split("\n", line - 1)[-1][column - 1 :]
    if text_tokens(rest) <= tokens:
        return rest
    page = clip(rest, max(tokens - _FOOTER_TOKENS, 2))
    if "\n" in page:
        page = page[: page.rindex("\n") + 1]
        following = "line=" + str(line + page.count("\n"))
    else:
        following = f"line={line}, column={column + len(page)}"
    return f"{page}\n[The file has {line_count} lines. For the next page, call read_file with {following}.]"


def list_folder(path: Path, labels: FileLabels, context: ToolContext) -> ToolResult:
    entries = disk.entries(path)
    listed = entries[:MAX_LISTED]
    lines = [_described(*entry) for entry in listed] or ["(The folder is empty.)"]
    if len(entries) > MAX_LISTED:
        lines.append(f"[And {len(entries) - MAX_LISTED:,} more. Narrow it down with search_files.]")
    # A name is text too, and whoever wrote the file chose it.
    outside = any(labels.is_outside(entry) for entry, _ in listed)
    return ToolResult("\n".join(lines), label=file_label(context, outside=outside))


def _described(path: Path, status: os.stat_result) -> str:
    name = disk.shown(path.name)
    if stat.S_ISDIR(status.st_mode):
        return f"{name}/"
    if stat.S_ISLNK(status.st_mode):
        return f"{name} (link)"
    return (
        f"{name} ({status.st_size:,} bytes, {datetime.fromtimestamp(status.st_mtime).astimezone():%Y-%m-%d})"
    )
