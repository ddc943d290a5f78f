"""What all importers share: storing in batches, and counting what was taken and skipped."""

import asyncio
import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from limpet.errors import one_line
from limpet.home import Parts
from limpet.importers.times import readings, seconds
from limpet.memory.records import Memory
from limpet.memory.table import Memories
from limpet.progress import Progress
from limpet.settings.loading import Tree
from limpet.vault.credentials import Secrets

# Other processes get their turn to write between batches.
BATCH_MEMORIES = 1000
BATCH_CHARACTERS = 500_000
MAX_EXAMPLES = 5
FORGOTTEN = "you had Limpet forget it"


def stable_id(*identity: object) -> str:
    """The same for the same source item on every run, which is why a second run adds nothing."""
    return hashlib.blake2b(json.dumps(identity).encode(), digest_size=8).hexdigest()


@dataclass
class Skipped:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class Tally:
    """`taken` and `known` count by the singular name of the thing; `skipped` by the reason."""

    taken: Counter[str] = field(default_factory=Counter)
    known: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, Skipped] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def skip(self, reason: str, example: object = None) -> None:
        skipped = self.skipped.setdefault(reason, Skipped())
        skipped.count += 1
        if example is not None and len(skipped.examples) < MAX_EXAMPLES:
            skipped.examples.append(str(example))

    def skip_file(self, path: Path, error: Exception) -> None:
        """Files that fail in one way count together."""
        self.skip(one_line(error).replace(str(path), "the file").rstrip("."), path)


class Transfer:
    """One run of one importer."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.home = parts.home
        self.tally = Tally()
        self.scrub = self.home.keys.redactor()

    def hide_secrets_of(self, settings: Tree) -> None:
        """The other program's keys may well have been said in its chats."""
        secrets = Secrets(when_in_doubt=False)
        secrets.take_from(deepcopy(settings))
        self.home.keys.hide(*secrets.beyond_doubt)
        self.scrub = self.home.keys.redactor()

    async def add(self, noun: str, memories: Iterable[Memory]) -> None:
        """For turns and passages."""
        await self._store(noun, memories, self.parts.memory.add)

    async def keep(self, noun: str, memories: Iterable[Memory]) -> None:
        """For notes and facts, which also get a file."""
        await self._store(noun, memories, self.parts.keeper.keep)

    def time(self, *candidates: object) -> float:
        """The first of them that is clearly a time, or else now."""
        return next((found for each in candidates if (found := self.moment(each))), time.time())

    def moment(self, value: object) -> float | None:
        found = readings(str(value).strip("\"'")) if value else ()
        return seconds(found[0], self.parts.settings.user.zone) if len(found) == 1 else None

    def progress(self, done: int, total: int, unit: str) -> None:
        self.home.report(Progress("Importing", done, total, unit))

    async def finish(self) -> Tally:
        """Returns once everything is fully searchable."""
        await self.parts.memory.index(self.home.report)
        return self.tally

    async def _store(
        self, noun: str, memories: Iterable[Memory], save: Callable[[Memories], Memories]
    ) -> None:
        for batch in _batches(map(self._scrubbed, memories)):
            forgotten = self.parts.keeper.forgotten(memory.id for memory in batch)
            wanted = [memory for memory in batch if memory.id not in forgotten]
            added = len(save(wanted))
            self.tally.taken[noun] += added
            self.tally.known[noun] += len(wanted) - added
            for _ in forgotten:
                self.tally.skip(FORGOTTEN)
            await asyncio.sleep(0)  # Where Ctrl-C takes effect.

    def _scrubbed(self, memory: Memory) -> Memory:
        scrub = self.scrub
        return replace(
            memory, text=scrub(memory.text), title=scrub(memory.title), source=scrub(memory.source)
        )


def _batches(memories: Iterable[Memory]) -> Iterator[list[Memory]]:
    batch: list[Memory] = []
    size = 0
    for memory in memories:
        batch.append(memory)
        size += len(memory.text)
        if len(batch) == BATCH_MEMORIES or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
