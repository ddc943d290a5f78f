"""Giving memories their vectors, and questions theirs."""

import asyncio
import logging
import math
import time
from array import array
from collections.abc import Iterable
from itertools import islice

from limpet.database import Database
from limpet.errors import LimpetError
from limpet.memory.recall.background import QUESTIONS, STATEMENTS
from limpet.memory.recall.calculator import CALCULATOR
from limpet.memory.recall.catalogue import LocalModel
from limpet.memory.recall.encoders import Encoder, LocalEncoder, Vectors, embed_passages
from limpet.memory.recall.passages import passages
from limpet.memory.recall.search import Embedding, Search
from limpet.memory.recall.sharing import Embed, probe_of, skill_of
from limpet.memory.recall.spaces import Packed, Space, Spaces, Unembedded
from limpet.models.lookups import Lookup
from limpet.paths import Paths
from limpet.progress import Progress, Report, silent
from limpet.system.threads import in_thread
from limpet.workers.crew import Crew

log = logging.getLogger(__name__)

MOST_PASSAGES = 500
"""Of one memory. Past them, it is found by its words alone."""
_MEMORIES_A_COMMIT = 64
_CHARACTERS_A_COMMIT = 40_000
_CATCH_UP_CHARACTERS = 8000
_QUERY_SECONDS = 5
_RETRY_SECONDS = 300


class Indexer:
    """When the encoder fails, the owner is told, keywords work alone, and it is tried again later."""

    def __init__(self, database: Database, paths: Paths, encoder: Encoder, crew: Crew | None) -> None:
        self._paths = paths
        self._crew = crew
        self._probe = b""
        self.encoder = encoder
        self._database = database
        self._spaces = Spaces(database)
        self._running = asyncio.Lock()
        self._index_after = self._query_after = 0.0

    def pending(self) -> int:
        return self._spaces.pending(self._space())

    async def run(self, report: Report) -> None:
        async with self._running:
            if time.monotonic() < self._index_after or not self._spaces.waiting(self._space(), 1):
                return
            try:
                await self.encoder.install(report)
                await self._embed_all(report)
            except LimpetError as error:
                self._index_after = _postponed(error)

    async def embedding(self, search: Search) -> Embedding | None:
        """None when the question can be given no vector just now."""
        if not self.encoder.ready or time.monotonic() < self._query_after:
            return None
        try:
            source = await self._source(search)
            return Embedding(self.encoder.name, self.encoder.multilingual, source) if source else None
        except TimeoutError:
            self._query_after = _postponed(
                f"{self.encoder.name} took over {_QUERY_SECONDS} seconds to answer."
            )
        except LimpetError as error:
            self._query_after = _postponed(error)
        return None

    async def _source(self, search: Search) -> LocalModel | bytes | None:
        if isinstance(self.encoder, LocalEncoder):
            if not self.encoder.loaded:
                await in_thread(self.encoder.load)
            if search.urgent or not self._running.locked():  # Or else the same work is about to be done.
                await self._catch_up(search)
            return self.encoder.model
        if space := self._space():
            vectors = await asyncio.wait_for(self.encoder.queries([search.text]), _QUERY_SECONDS)
            return self._joined(space, vectors)
        return None

    async def _catch_up(self, search: Search) -> None:
        """Embed the little that waits and that this search could find, so that it is found by meaning."""
        waiting = self._spaces.waiting_for(self._space(), search, _MEMORIES_A_COMMIT)
        if 0 < len(waiting) < _MEMORIES_A_COMMIT and sum(len(w.text) for w in waiting) < _CATCH_UP_CHARACTERS:
            await self._embed(await self._open_space(), waiting, urgent=search.urgent)

    async def _embed_all(self, report: Report) -> None:
        space = await self._open_space()
        done, total = 0, self.pending()
        running: dict[asyncio.Task[None], list[Unembedded]] = {}
        try:
            while batch := self._next_batch(space, running.values()):
                if len(batch) == total:
                    report = silent  # A turn or two is not worth a progress bar, or a journey to a worker.
                report(Progress("Indexing", done, max(total, done + len(batch)), "memories"))
                room = 0 if len(batch) == total else await self._room()
                running[asyncio.create_task(self._embed(space, batch, shared=bool(room)))] = batch
                done += await _finished(running, leaving=max(room - 1, 0))
            done += await _finished(running, leaving=0)
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if done:
            report(Progress("Indexing", done, done, "memories"))

    def _next_batch(self, space: Space, under_way: Iterable[list[Unembedded]]) -> list[Unembedded]:
        taken = {memory for batch in under_way for memory in batch}
        waiting = self._spaces.waiting(space, len(taken) + _MEMORIES_A_COMMIT)
        return _first_few([each for each in waiting if each not in taken][:_MEMORIES_A_COMMIT])

    async def _room(self) -> int:
        """How many batches the workers can take at once."""
        is_local = isinstance(self.encoder, LocalEncoder)
        return await self._crew.room(skill_of(self.encoder.name)) if self._crew and is_local else 0

    async def _embed(
        self, space: Space, memories: list[Unembedded], *, urgent: bool = False, shared: bool = False
    ) -> None:
        cut = {memory: passages(memory.text)[:MOST_PASSAGES] for memory in memories}
        texts = [passage for pieces in cut.values() for passage in pieces]
        vectors = await self._from_a_worker(self._crew, texts) if shared and self._crew else None
        vectors = vectors or await embed_passages(self.encoder, texts, urgent=urgent)
        packed: list[Packed] = await CALCULATOR.call(
            "pack", self._database.path, self.encoder.name, self._joined(space, vectors), urgent=urgent
        )
        rest = iter(packed)
        self._spaces.store(space, {memory: list(islice(rest, len(pieces))) for memory, pieces in cut.items()})

    async def _from_a_worker(self, crew: Crew, texts: list[str]) -> Vectors | None:
        self._probe = self._probe or await probe_of(self.encoder)
        return await crew.hand_over(Embed(self.encoder.name, self._probe, texts))

    async def _open_space(self) -> Space:
        if space := self._space():
            return space
        # A local model is the same in every home, so the half second that this takes is spent once.
        local = isinstance(self.encoder, LocalEncoder)
        lookup = Lookup(self._paths, self.encoder.name, *QUESTIONS, *STATEMENTS)
        background = lookup.recall(list[bytes], math.inf) if local else None
        if not background:
            vectors = await self.encoder.queries(QUESTIONS) + await embed_passages(self.encoder, STATEMENTS)
            background = [vector.tobytes() for vector in vectors]
            if local:
                lookup.keep(background)
        return self._spaces.create(self.encoder.name, len(array("f", background[0])), b"".join(background))

    def _space(self) -> Space | None:
        return self._spaces.find(self.encoder.name)

    def _joined(self, space: Space, vectors: Vectors) -> bytes:
        if any(len(vector) != space.dimensions for vector in vectors):
            raise LimpetError(
                f"{self.encoder.name} is no longer the model that it was. "
                "Give the new one a name of its own in memory.embed_model."
            )
        return b"".join(vectors)


async def _finished(running: dict[asyncio.Task[None], list[Unembedded]], leaving: int) -> int:
    """Waits until no more than that many batches are under way. Returns how many memories that finished."""
    count = 0
    while len(running) > leaving:
        for task in (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]:
            count += len(running.pop(task))
            task.result()
    return count


def _first_few(waiting: list[Unembedded]) -> list[Unembedded]:
    """Few enough that little is lost if the process ends."""
    characters = 0
    for count, memory in enumerate(waiting, start=1):
        characters += len(memory.text)
        if characters > _CHARACTERS_A_COMMIT:
            return waiting[:count]
    return waiting


def _postponed(cause: object) -> float:
    log.warning("Memories are found by keyword only for now. %s", cause)
    return time.monotonic() + _RETRY_SECONDS
