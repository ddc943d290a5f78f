"""One act of forgetting: from a memory to its source, its repetitions and the chats that held any of them."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from limpet.core.origin import OWNER_SCOPE
from limpet.memory.claims import clauses, content, overlap, sentences
from limpet.memory.forgetting import redaction
from limpet.memory.forgetting.redaction import Redaction
from limpet.memory.forgetting.reports import redact_reports
from limpet.memory.forgetting.trace import FORGOTTEN, Redact, Trace, is_blank, struck
from limpet.memory.learning.facts import Facts
from limpet.memory.records import ASSISTANT_SPEAKER, Memory
from limpet.memory.table import AMONG, listed


class Sweep:
    """Use one for one act, inside a transaction."""

    def __init__(self, facts: Facts, scope: str) -> None:
        self._facts = facts
        self._database, self._store, self._graph = facts.database, facts.store, facts.graph
        self._scope = scope
        self._affected: set[str] = set()
        """The ids of what was removed or rewritten."""
        self._chats: set[str] = set()
        self._rewritten: dict[int, str] = {}

    def forget(self, memories: Sequence[Memory]) -> None:
        doomed = [*memories, *(each for memory in memories for each in self._offspring(memory))]
        doomed += [each for memory in doomed for each in self._aliases(memory)]
        trace = Trace(text for each in doomed for text in _texts(each))
        self._chats |= {each.thread for each in doomed if each.kind in ("turn", "summary")}
        if all(each.speaker == ASSISTANT_SPEAKER or each.kind == "summary" for each in memories):
            self._remove(doomed)
            self._strike_echoes(trace)
            return
        self._strike_sources(doomed, trace)
        self._strike_repetitions(trace)
        if self._scope == OWNER_SCOPE:
            self._chats |= redact_reports(self._database, trace.repeats)
        for chat in redaction.chats_touched(self._database, self._scope, trace) - self._holders():
            self._redact(Redaction(self._database, chat, trace.repeats, trace.repeats, (), {}))
        self._redact_holders(trace, trace.mentions)

    def delete_chat(self, session_id: str) -> None:
        chats = redaction.with_delegates(self._database, [session_id])
        own = [each for chat in chats for each in self._store.list(thread=chat, kinds=("turn", "summary"))]
        learned = {fact.id: fact for each in own for fact in self._facts.learned_from(each)}.values()
        redaction.delete_chat(self._database, session_id)
        self._remove(own)
        unsourced = []
        for fact in (each for each in learned if each.kind == "fact"):
            if sources := self._facts.sources(fact):
                self._store.replace(replace(fact, message_id=sources[0].message_id))
            else:
                unsourced.append(fact)
        self._remove(unsourced)
        self._strike_echoes(Trace(each.text for each in unsourced))

    def _offspring(self, source: Memory) -> list[Memory]:
        """A note that the model saved in answer to a turn need not be about that turn."""
        learned = self._facts.learned_from(source)
        return [each for each in learned if each.kind == "fact" or _clause_behind(each, source) is not None]

    def _aliases(self, memory: Memory) -> list[Memory]:
        """What was made of the same clause of the owner's. A note is the model's wording of all of it, but
        facts can be about different parts, so they must also end on the same word."""
        ending = content(memory.text)[-1:]
        return [
            other
            for source in self._facts.sources(memory)
            for other in self._offspring(source)
            if _clause_behind(other, source) == _clause_behind(memory, source)
            and ("note" in (memory.kind, other.kind) or content(other.text)[-1:] == ending)
        ]

    def _strike_echoes(self, trace: Trace) -> None:
        """For when the owner's own words elsewhere are to stay."""
        owners = "SELECT text FROM memories WHERE scope = ? AND speaker != ? AND kind != 'summary'"
        for (text,) in self._database.execute(owners, (self._scope, ASSISTANT_SPEAKER)):
            if not trace.unusual:
                break
            trace.commonplace(text)
        self._redact_holders(trace, str)

    def _strike_sources(self, doomed: list[Memory], trace: Trace) -> None:
        """The sentence in which the owner said it goes. Other facts from that sentence live on as facts."""
        taught = [(each, source) for each in doomed for source in self._facts.sources(each)]
        self._remove(doomed)
        for fact, known in taught:
            if source := self._store.get(known.id):
                self._chats |= {source.thread} if source.kind == "turn" else set()
                self._rewrite(source, _without_source_of(fact, trace.mentions(source.text), source.text))

    def _strike_repetitions(self, trace: Trace) -> None:
        repeating = {}
        everything = "SELECT id, title, text, kind, speaker FROM memories WHERE scope = ?"
        for memory_id, title, text, kind, speaker in self._database.execute(everything, (self._scope,)):
            if (left := trace.repeats(text)) != text:
                repeating[memory_id] = left
            if speaker != ASSISTANT_SPEAKER and kind != "summary":
                trace.commonplace(f"{title} {left}")
        for memory in filter(None, map(self._store.get, repeating)):
            self._rewrite(memory, repeating[memory.id])
        loose = [each for each in self._graph.resting_on(None) if each.scope == self._scope]
        gone = [
            each
            for each in loose
            if is_blank(trace.repeats(f"{each.subject} {each.predicate} {each.object}"))
        ]
        self._graph.remove(gone)
        self._affected.update(each.quoted_as for each in gone)

    def _redact_holders(self, trace: Trace, owners: Redact) -> None:
        """A reply that repeated it is a memory too, which further chats may have quoted."""
        handled = -1
        while handled < len(self._affected) + len(self._chats):
            holders = self._holders()
            handled = len(self._affected) + len(holders)
            self._chats |= redact_reports(self._database, trace.echoes, holders)
            for chat in holders:
                self._redact(
                    Redaction(self._database, chat, owners, trace.echoes, self._affected, self._rewritten)
                )
                for summary in self._store.list(thread=chat, kinds={"summary"}):
                    self._rewrite(summary, trace.echoes(summary.text))

    def _holders(self) -> set[str]:
        chats = self._chats | redaction.chats_quoting(self._database, self._affected)
        self._chats = redaction.with_delegates(self._database, chats)
        return set(self._chats)

    def _redact(self, chat: Redaction) -> None:
        left = chat.run()
        for turn in self._store.list(message_ids=left.keys(), kinds={"turn"}):
            self._rewrite(turn, left[turn.message_id or 0])

    def _rewrite(self, memory: Memory, left: str) -> None:
        if left == memory.text:
            return
        if is_blank(left):
            self._remove([memory])
        else:
            self._graph.remove(self._graph.resting_on(memory.id))
            self._store.replace(replace(memory, text=left))
            self._mark(memory, left)

    def _remove(self, memories: Iterable[Memory]) -> None:
        by_id = {each.id: each for each in memories}
        for memory in by_id.values():
            self._mark(memory, FORGOTTEN)
        self._database.execute(
            "INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", (listed(by_id),)
        )
        self._store.remove(by_id)
        # What it superseded is still over.
        for (old_id,) in self._database.rows(
            f"SELECT id FROM memories WHERE superseded_by {AMONG}", (listed(by_id),)
        ):
            if old := self._store.get(old_id):
                self._store.replace(replace(old, superseded_by=None))

    def _mark(self, memory: Memory, left: str) -> None:
        self._affected.add(memory.id)
        if memory.kind == "turn" and memory.message_id:
            self._rewritten[memory.message_id] = left
            self._chats.add(memory.thread)


def _texts(memory: Memory) -> list[str]:
    """A document's title belongs to its other passages too."""
    return [memory.text, memory.title] if memory.kind == "note" else [memory.text]


def _clause_behind(learned: Memory, source: Memory) -> str | None:
    """The clause of the source that has most in common with it."""
    parts = [clause for sentence in sentences(source.text) for clause in clauses(sentence)]
    best = max(parts, key=lambda clause: overlap(learned.text, clause))
    return best if overlap(learned.text, best) else None


def _without_source_of(fact: Memory, text: str, original: str) -> str:
    """The fact may be in other words than the owner's, so the sentence that is most like it goes."""
    best = max(overlap(fact.text, sentence) for sentence in sentences(original))
    return struck(text, lambda sentence: 0 < best <= overlap(fact.text, sentence) + (FORGOTTEN in sentence))
