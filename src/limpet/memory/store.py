"""The one place where memories are kept and found."""

import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime

from limpet.core.origin import OWNER_SCOPE
from limpet.database import Database
from limpet.errors import LimpetError
from limpet.memory.recall.calculator import CALCULATOR
from limpet.memory.recall.cards import Cards, describe
from limpet.memory.recall.catalogue import local_model
from limpet.memory.recall.encoders import Encoder, LocalEncoder
from limpet.memory.recall.indexing import Indexer
from limpet.memory.recall.postings import Postings
from limpet.memory.recall.search import Audience, Creativity, Scores, Search
from limpet.memory.recall.small_talk import is_small_talk
from limpet.memory.recall.spaces import Spaces
from limpet.memory.recall.terms import terms
from limpet.memory.records import Hit, Kind, Memory
from limpet.memory.table import AMONG, COLUMNS, Memories, MemoryTable, from_row, listed, to_row
from limpet.paths import Paths
from limpet.progress import Report, silent
from limpet.settings.schema import Settings
from limpet.system.threads import in_thread
from limpet.vault.keys import Keys
from limpet.workers.crew import Crew

Hits = list[Hit]

LONGEST_QUERY = 1500
"""In characters. Of a longer one, the start and the end are searched for."""

_NAMES = ", ".join(COLUMNS)
_MARKS = ", ".join("?" * len(COLUMNS))


class MemoryStore(MemoryTable):
    """Writes join the caller's transaction, and every process finds them by keyword at once."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        keys: Keys,
        paths: Paths,
        report: Report = silent,
        crew: Crew | None = None,
    ) -> None:
        super().__init__(database)
        self._settings = settings
        self._report = report
        self._postings = Postings(database)
        self._spaces = Spaces(database)
        encoder = _encoder(database, settings, keys, paths)
        self._indexer = encoder and Indexer(database, paths, encoder, crew)
        self._model = encoder.name if encoder else ""
        self.local_encoder = encoder if isinstance(encoder, LocalEncoder) else None

    def add(self, memories: Iterable[Memory]) -> Memories:
        """Returns those that were new: a known id is skipped."""
        added, terms_by_number = [], {}
        with self._database.transaction():
            cards = Cards(self._database)
            for memory in memories:
                if self._number(memory.id):
                    continue
                before = self._last_in_thread(memory)
                insert = f"INSERT INTO memories ({_NAMES}) VALUES ({_MARKS})"
                number = self._database.execute(insert, to_row(memory)).lastrowid or 0
                terms_by_number[number] = _terms(memory)
                cards.append(number, describe(memory, len(terms_by_number[number])), before)
                added.append(memory)
            self._postings.add(terms_by_number)
            cards.save()
        return added

    def replace(self, memory: Memory) -> None:
        """Store a new version of the memory with this id, unless it has been removed meanwhile."""
        with self._database.transaction():
            if (old := self.get(memory.id)) is None:
                return
            number, found = self._number(memory.id), _terms(memory)
            update = f"UPDATE memories SET ({_NAMES}) = ({_MARKS}) WHERE number = ?"
            self._database.execute(update, (*to_row(memory), number))
            cards = Cards(self._database)
            cards.update(number, describe(memory, len(found)))
            cards.save()
            if (old.title, old.text) != (memory.title, memory.text):
                self._postings.replace(number, _terms(old), found)
                self._spaces.reopen(number)

    def remove(self, ids: Iterable[str]) -> None:
        """Leaves no trace in any index. `Database.empty_log` then clears the write-ahead log."""
        with self._database.transaction():
            numbers = set(filter(None, map(self._number, ids)))
            cards = Cards(self._database)
            for number in numbers:
                cards.remove(number)
            cards.save()
            self._postings.remove(numbers)
            self._spaces.remove(numbers)
            self._database.execute(f"DELETE FROM memories WHERE number {AMONG}", (listed(numbers),))

    async def search(
        self,
        query: str,
        *,
        scopes: Collection[str] = (OWNER_SCOPE,),
        limit: int = 10,
        kinds: Collection[Kind] | None = None,
        outside: bool = True,
        private: bool = True,
        exclude_messages: Collection[int] = (),
        min_score: float | None = None,
        creative: bool = False,
    ) -> Hits:
        """Best first. `outside` and `private` say whether memories with those labels may be among them.

        It never waits for a download: until `index` has fetched the encoder, keywords work alone.
        """
        query = _searchable(query)
        if limit < 1 or is_small_talk(query) or not self._has_others_than(exclude_messages):
            return []
        context = self._settings.context
        settings = (context.memory_decay_rate, context.retrieval_temperature, context.serendipity_budget)
        search = Search(
            query,
            datetime.now(self._settings.user.zone),
            Audience(frozenset(scopes), None if kinds is None else frozenset(kinds), outside, private),
            exclude_messages=tuple(exclude_messages),
            limit=limit,
            min_score=context.memory_min_score if min_score is None else min_score,
            creativity=Creativity(*settings) if creative else Creativity(),
        )
        if self._indexer:
            search = search._replace(embedding=await self._indexer.embedding(search))
        return self._hits(await CALCULATOR.call("search", self._database.path, search, urgent=search.urgent))

    async def warm(self) -> None:
        """Start loading what a search needs, and return at once."""
        if str(self._database.path) not in CALCULATOR.holds:
            threading.Thread(target=self._load, daemon=True).start()

    async def index(self, report: Report | None = None) -> None:
        """Embed whatever has no vector for the current model, downloading that if need be.

        It can be cancelled, and run by several processes at once. If the encoder cannot be had, it logs a
        warning and returns.
        """
        if self._indexer:
            await self._indexer.run(report or self._report)

    def pending(self) -> int:
        """How many memories `index` has yet to embed."""
        return self._indexer.pending() if self._indexer else 0

    def release(self) -> None:
        """Give back the encoder's and the index's memory. The next search loads them again."""
        threading.Thread(target=CALCULATOR.stop, daemon=True).start()

    async def aclose(self) -> None:
        if self._indexer:
            await self._indexer.encoder.aclose()
        await in_thread(CALCULATOR.stop)

    def _load(self) -> None:
        with suppress(LimpetError):  # The search will meet the same trouble, and report it.
            CALCULATOR.wait_for(
                "prepare", self._database.path, Audience(frozenset({OWNER_SCOPE})), self._model
            )
            if self.local_encoder and self.local_encoder.ready:
                self.local_encoder.load()
            CALCULATOR.holds.add(str(self._database.path))

    def _number(self, memory_id: str) -> int:
        return self._database.value("SELECT number FROM memories WHERE id = ?", (memory_id,)) or 0

    def _last_in_thread(self, memory: Memory) -> int | None:
        if not memory.thread:
            return None
        last: int | None = self._database.value(
            "SELECT max(number) FROM memories WHERE thread = ?", (memory.thread,)
        )
        return last

    def _has_others_than(self, message_ids: Collection[int]) -> bool:
        other = f"SELECT 1 FROM memories WHERE (message_id {AMONG}) IS NOT TRUE LIMIT 1"
        return bool(self._database.value(other, (listed(message_ids),)))

    def _hits(self, scores: Scores) -> Hits:
        """Without any that were removed while the search ran."""
        rows = self._database.rows(f"SELECT * FROM memories WHERE number {AMONG}", (listed(scores),))
        memories = {row["number"]: from_row(row) for row in rows}
        return [Hit(memories[number], score) for number, score in scores.items() if number in memories]


def _encoder(database: Database, settings: Settings, keys: Keys, paths: Paths) -> Encoder | None:
    if settings.memory.embed_provider == "none":
        return None
    if settings.memory.embed_provider == "local":
        return LocalEncoder(local_model(settings.memory.embed_model))
    from limpet.core.ledger import Ledger
    from limpet.memory.recall.remote import RemoteEncoder

    return RemoteEncoder(settings.memory, keys, paths, Ledger(database, settings))


def _terms(memory: Memory) -> list[str]:
    return terms(f"{memory.title}\n{memory.text}")


def _searchable(query: str) -> str:
    if len(query) > LONGEST_QUERY:
        query = f"{query[: LONGEST_QUERY // 2]} {query[-LONGEST_QUERY // 2 :]}"
    return query.encode(errors="replace").decode()
