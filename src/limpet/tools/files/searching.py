"""Finding files by name and content. RE2 matches in linear time, so no pattern can hang it."""

import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

import re2

from limpet.core.places import is_secret, secret_paths
from limpet.core.tool import ToolContext, ToolError, ToolResult
from limpet.documents import DocumentError, document_text
from limpet.files import disk
from limpet.files.labels import FileLabels, file_label
from limpet.files.scanning import REBUILT

MAX_SECONDS = 15
MAX_HITS = 200
MAX_HITS_IN_FILE = 20
_BYTES_AROUND = 120


class Search:
    def __init__(
        self, query: str, glob: str, labels: FileLabels, context: ToolContext, *, is_regex: bool
    ) -> None:
        if query.startswith("*") and glob == "*":  # Models often put a name pattern here.
            query, glob = "", query
        options = re2.Options()
        options.case_sensitive, options.log_errors, options.never_capture = False, False, True
        try:
            self._pattern = re2.compile(
                b"(?m)" + (query if is_regex else re2.escape(query)).encode(), options
            )
        except re2.error as error:
            reason = error.args[0].decode(errors="replace")
            raise ToolError(f"Bad pattern: {reason}. The syntax is RE2's, with no look-around.") from None
        self._has_query = bool(query)
        self._glob = glob.casefold().replace("**/", "").removeprefix("./") or "*"
        self._labels = labels
        self._context = context
        self._deadline = time.monotonic() + MAX_SECONDS

    def run(self, root: Path) -> ToolResult:
        lines: list[str] = []
        outside = False
        for file in self._files(root) if stat.S_ISDIR(root.lstat().st_mode) else [root]:
            if hits := self._hits(file, root):
                lines += hits
                outside = outside or self._labels.is_outside(file)
            if len(lines) >= MAX_HITS:
                break
        if len(lines) >= MAX_HITS or time.monotonic() > self._deadline:
            lines.append("[Stopped early. Narrow it down with `path` or `glob`.]")
        return ToolResult(
            "\n".join(lines) or "Nothing found.", label=file_label(self._context, outside=outside)
        )

    def _files(self, root: Path) -> Iterator[Path]:
        """It follows no link, and passes over Limpet's own folders, credentials and installed packages."""
        protected = {*self._context.protected, *secret_paths()}
        folders = [root]
        while folders:
            inner = []
            with suppress(OSError):
                for path, status in disk.entries(folders.pop()):
                    if time.monotonic() > self._deadline:
                        return
                    if path in protected:
                        inner += [each for each in self._context.readable if path in each.parents]
                    elif stat.S_ISREG(status.st_mode):
                        yield path
                    elif stat.S_ISDIR(status.st_mode) and path.name not in {".git", *REBUILT}:
                        inner.append(path)
            folders += [folder for folder in reversed(inner) if is_secret(root) or not is_secret(folder)]

    def _hits(self, file: Path, root: Path) -> list[str]:
        if not fnmatchcase(file.as_posix().casefold(), f"*/{self._glob}"):
            return []
        is_named = not self._has_query or self._pattern.search(disk.shown(file.name).encode())
        found = list(islice(self._matching_lines(file), MAX_HITS_IN_FILE + 1)) if self._has_query else []
        if not (found or is_named) or (is_secret(file) and not is_secret(root)):
            return []
        workspace = self._context.origin.workspace
        name = disk.shown(file.relative_to(workspace) if file.is_relative_to(workspace) else file)
        hits = [f"{name}:{number}: {line}" for number, line in found[:MAX_HITS_IN_FILE]] or [name]
        return hits + [f"{name}: [more matches]"] * (len(found) > MAX_HITS_IN_FILE)

    def _matching_lines(self, file: Path) -> Iterator[tuple[int, str]]:
        try:
            text = document_text(disk.content_of(file), file).encode()
        except (OSError, DocumentError):
            return
        position, number = 0, 1
        while position < len(text) and (match := self._pattern.search(text, position)):
            at = match.start()
            number += text.count(b"\n", position, at)
            start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
            end = len(text) if end < 0 else end
            line = text[max(start, at - _BYTES_AROUND) : min(end, at + 2 * _BYTES_AROUND)]
            yield number, line.decode(errors="ignore").strip()
            position, number = end + 1, number + 1
