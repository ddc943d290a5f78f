"""Reading many files, with the PDFs among them parsed by workers. The rest cost less to read than to send."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from limpet.documents import DocumentError, document_text, read_bytes, read_document
from limpet.system.threads import in_thread
from limpet.workers.crew import Crew
from limpet.workers.steps import Step

DOCUMENTS = "documents"
_MOST_BYTES_AHEAD = 200_000_000


class Parse(Step[str], frozen=True):
    content: bytes
    suffix: str
    """The file's name stays behind."""

    may_fail = True

    @property
    def skill(self) -> str:
        return DOCUMENTS

    async def perform(self) -> str:
        return await in_thread(lambda: document_text(self.content, Path(f"document{self.suffix}")))

    def checked(self, answer: bytes) -> str:
        return msgspec.json.decode(answer, type=str)


class _Reading:
    def __init__(self, path: Path, crew: Crew | None) -> None:
        self._path = path
        self._parsing: asyncio.Task[str | None] | None = None
        self.size = 0
        if crew:
            with suppress(DocumentError):  # `outcome` meets it again.
                step = Parse(read_bytes(path), path.suffix)
                self._parsing, self.size = asyncio.create_task(crew.hand_over(step)), len(step.content)

    async def outcome(self) -> tuple[Path, str | DocumentError]:
        try:
            return self._path, (self._parsing and await self._parsing) or read_document(self._path)
        except DocumentError as error:
            return self._path, error

    def cancel(self) -> None:
        if self._parsing:
            self._parsing.cancel()


async def read_documents(
    crew: Crew, paths: Iterable[Path]
) -> AsyncGenerator[tuple[Path, str | DocumentError], None]:
    """Each file's text or why it has none, in order. The workers are kept busy with those to come."""
    ahead: deque[_Reading] = deque()
    try:
        for path in paths:
            is_pdf = path.suffix.lower() == ".pdf"
            room = await crew.room(DOCUMENTS) if is_pdf or ahead else 0
            ahead.append(_Reading(path, crew if is_pdf and room else None))
            while len(ahead) > room or sum(each.size for each in ahead) > _MOST_BYTES_AHEAD:
                yield await ahead.popleft().outcome()
        while ahead:
            yield await ahead.popleft().outcome()
    finally:
        for reading in ahead:
            reading.cancel()
