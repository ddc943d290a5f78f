"""A folder of notes, or one file: Markdown, text, PDF and Word, cut into passages."""

import os
import re
from collections.abc import Iterator
from contextlib import aclosing
from pathlib import Path

from msgspec.structs import replace

from limpet.core.messages import Label
from limpet.errors import LimpetError
from limpet.files.labels import FileLabels
from limpet.importers.markdown import Piece, front_matter, sections
from limpet.importers.sources import files_in
from limpet.importers.transfer import Transfer, stable_id
from limpet.memory.recall.passages import passages
from limpet.memory.records import Memory
from limpet.workers.parsing import read_documents

MARKDOWN = (".md", ".markdown", ".mdx")
SUFFIXES = (*MARKDOWN, ".txt", ".text", ".rst", ".org", ".pdf", ".docx")
_DATE = re.compile(r"(?<!\d)(?:19|20)\d\d-\d\d-\d\d(?!\d)")


async def import_notes(transfer: Transfer, path: Path) -> None:
    await Documents(transfer).add(readable(transfer, path))


def readable(transfer: Transfer, folder: Path) -> list[Path]:
    """A file that is named by itself is tried whatever its suffix."""
    if not folder.exists():
        raise LimpetError(f"There is no {folder}. Name a folder of notes, or one file.")
    if not folder.is_dir():
        return [folder]
    found = []
    for path in files_in(transfer, folder):
        if path.suffix.lower() in SUFFIXES:
            found.append(path)
        else:
            transfer.tally.skip("not Markdown, text, PDF or Word (.docx)", path.relative_to(folder))
    return found


class Documents:
    """A document's thread is the digest of its text: the same after a move, and another after an edit."""

    def __init__(self, transfer: Transfer) -> None:
        self._transfer = transfer
        self._store = transfer.parts.memory
        self._labels = FileLabels(transfer.home.database)
        rows = transfer.home.database.rows(
            "SELECT DISTINCT source, thread FROM memories WHERE kind = 'document'"
        )
        self._threads: dict[str, str] = {row["source"]: row["thread"] for row in rows}
        self._sources = {thread: source for source, thread in self._threads.items()}

    async def add(self, files: list[Path]) -> None:
        transfer, done = self._transfer, 0
        async with aclosing(read_documents(transfer.parts.crew, files)) as documents:
            async for path, read in documents:
                if isinstance(read, str):
                    await self._add(path, transfer.scrub(read.replace("\r", "\n")))
                else:
                    transfer.tally.skip_file(path, read)
                transfer.progress(done := done + 1, len(files), "files")

    async def _add(self, path: Path, text: str) -> None:
        source, thread = self._transfer.scrub(str(path)), f"document:{stable_id(text.strip())}"
        self._follow_change(source, thread)
        if text.strip():
            await self._transfer.add("passage", self._passages(path, text, source, thread))
        else:
            self._transfer.tally.skip("the file is empty", path)

    def _follow_change(self, source: str, thread: str) -> None:
        """Drop what an edited file used to say, and note where a moved one now lies."""
        if (earlier := self._threads.get(source, thread)) != thread:
            self._store.remove(memory.id for memory in self._store.list(thread=earlier, source=source))
        if not os.path.exists(self._sources.get(thread, source)):  # noqa: PTH110 - never raises
            with self._transfer.home.database.transaction():
                for moved in self._store.list(thread=thread):
                    self._store.replace(replace(moved, source=source))

    def _passages(self, path: Path, text: str, source: str, thread: str) -> Iterator[Memory]:
        fields, pieces = _outline(path, text)
        dates = (fields.get("date"), fields.get("created"), *_DATE.findall(path.name))
        written = self._transfer.time(*dates, path.stat().st_mtime)
        label = Label(outside=self._labels.is_outside(path), private=True)
        name = fields.get("title", "").strip("\"'") or self._transfer.scrub(path.stem)
        for headings, section in pieces:
            for passage in filter(None, map(str.strip, passages(section))):
                yield Memory(
                    id=self._identity(stable_id("document", headings, passage), thread),
                    kind="document",
                    text=passage,
                    title=" > ".join(dict.fromkeys((name, *headings))),
                    time=written,
                    label=label,
                    thread=thread,
                    source=source,
                )

    def _identity(self, by_text: str, thread: str) -> str:
        """By its text alone, so that once forgotten it stays so; unless another document has it too."""
        own, holder = stable_id(by_text, thread), self._store.get(by_text)
        return own if self._store.get(own) or (holder and holder.thread != thread) else by_text


def _outline(path: Path, text: str) -> tuple[dict[str, str], list[Piece]]:
    if path.suffix.lower() not in MARKDOWN:
        return {}, [Piece((), text)]
    fields, body = front_matter(text)
    # Tags, names and addresses in the front matter are worth finding too.
    head = text.rstrip().removesuffix(body).strip().strip("-").strip() if fields else ""
    first, *rest = list(sections(body)) or [Piece((), "")]
    return fields, [first._replace(text=f"{head}\n\n{first.text}"), *rest]
