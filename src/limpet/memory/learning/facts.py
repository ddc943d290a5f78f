"""Taking a fact into memory: a repetition merges, and a change supersedes."""

from dataclasses import dataclass

from msgspec.structs import replace

from limpet.database import Database
from limpet.memory.claims import Claim, anchor, is_one_clause
from limpet.memory.graph import Graph, Relation, key
from limpet.memory.learning.candidate import Candidate, Triple
from limpet.memory.learning.prose import prose
from limpet.memory.learning.statements import in_first_person, statements
from limpet.memory.records import OWNER_SPEAKER, Memory
from limpet.memory.store import MemoryStore
from limpet.memory.table import from_row

_MOST_MERGED_CHARACTERS = 1000


@dataclass(frozen=True)
class Facts:
    """Call the methods that write in a transaction."""

    database: Database
    store: MemoryStore
    graph: Graph

    def learn(self, candidate: Candidate, source: Memory) -> None:
        fact = self._merged(candidate, source) or self._added(candidate, source)
        self.link(fact, source)
        self._apply(candidate, fact, source.time)

    def understand(self, memory: Memory, *, derive: bool) -> None:
        """What a note says about the owner. With `derive`, a statement among others becomes a fact too."""
        if memory.label.outside or memory.superseded_at:
            return
        for sentence in prose(memory.text):
            for candidate in statements(in_first_person(sentence)):
                if derive:
                    self.learn(candidate, memory)
                elif is_one_clause(memory.text):
                    self._apply(candidate, memory, memory.time)

    def unlearn(self, edited: Memory) -> None:
        """Take back what followed from a text that the owner has since changed, and from nothing else."""
        learned = self.learned_from(edited)
        self.graph.remove(self.graph.resting_on(edited.id))
        self.database.execute("DELETE FROM teachings WHERE source = ?", (edited.id,))
        unfounded = [each for each in learned if each.kind == "fact" and not self.sources(each)]
        for successor in [*unfounded, edited] if edited.kind == "note" else unfounded:
            for old in self._predecessors(successor):
                self.store.replace(replace(old, superseded_at=None, superseded_by=None))
                self.graph.reopen(old.id)
        self.store.remove([each.id for each in unfounded])

    def link(self, fact: Memory, source: Memory) -> None:
        if fact.id != source.id:
            self.database.execute("INSERT OR IGNORE INTO teachings VALUES (?,?)", (fact.id, source.id))

    def sources(self, fact: Memory) -> list[Memory]:
        """Oldest first."""
        return self._select("id IN (SELECT source FROM teachings WHERE fact = ?)", fact.id)

    def learned_from(self, source: Memory) -> list[Memory]:
        """Facts, and notes that the model saved in answer to it."""
        return self._select("id IN (SELECT fact FROM teachings WHERE source = ?)", source.id)

    def versions(self, memory: Memory) -> list[Memory]:
        """With the notes and facts that it superseded and that superseded it, oldest first."""
        found, waiting = {}, [memory]
        for each in waiting:
            if each.id not in found:
                found[each.id] = each
                successor = self.store.get(each.superseded_by or "")
                waiting += [*self._predecessors(each), *filter(None, [successor])]
        return sorted((each for each in found.values() if each.kind != "turn"), key=lambda each: each.time)

    def _predecessors(self, memory: Memory) -> list[Memory]:
        return self._select("superseded_by = ?", memory.id)

    def _added(self, candidate: Candidate, source: Memory) -> Memory:
        fact = Memory(
            kind="fact",
            text=candidate.text,
            time=source.time,
            scope=source.scope,
            label=source.label,
            speaker=OWNER_SPEAKER,
            source="chat" if source.message_id else "a note",
            message_id=source.message_id,
            wing=candidate.wing,
            importance=candidate.importance,
        )
        self.store.add([fact])
        return fact

    def _merged(self, candidate: Candidate, source: Memory) -> Memory | None:
        """The twin that was still true when this was said, if there is one."""
        claim = Claim.of(candidate.text)
        # LIKE folds the case of ASCII letters only.
        piece = "".join(
            each if each.isascii() or each.upper() == each else "_" for each in anchor(candidate.text)
        )
        similar = self._select(
            "kind IN ('note', 'fact') AND scope = ? AND NOT outside AND coalesce(superseded_at > ?, TRUE) "
            "AND text LIKE ? AND length(text) < ?",
            source.scope,
            source.time,
            f"%{piece}%",
            _MOST_MERGED_CHARACTERS,
        )
        twin = next((each for each in similar if claim.is_twin(Claim.of(each.text))), None)
        if twin is None:
            return None
        says_more = twin.kind == "fact" and claim.terms > Claim.of(twin.text).terms
        merged = replace(
            twin,
            text=candidate.text if says_more else twin.text,
            wing=twin.wing or candidate.wing,
            importance=max(twin.importance, candidate.importance),
        )
        if merged != twin:
            self.store.replace(merged)
        return merged

    def _apply(self, candidate: Candidate, fact: Memory, time: float) -> None:
        for triple in candidate.relations:
            self.graph.relate(*triple, fact.time, fact.superseded_at, fact.id, fact.scope)
        if fact.superseded_at:
            return
        if candidate.replaces and (old := self.store.get(candidate.replaces)) and old.time <= time:
            self._supersede(old, fact.id, time)
        if candidate.ends:
            subject, predicate, value = candidate.ends
            for relation in self.graph.values_of(subject, predicate, fact.scope):
                if key(relation.object) == key(value) and (relation.valid_from or 0) <= time:
                    self._end(relation, fact, time)
        if candidate.setting:
            self._set(candidate.setting, fact, time)

    def _set(self, setting: Triple, fact: Memory, time: float) -> None:
        """Facts can arrive out of order, so the new one may be the one that is over."""
        subject, predicate, value = setting
        rivals = [
            each
            for each in self.graph.values_of(subject, predicate, fact.scope)
            if each.memory_id != fact.id and not f"{key(each.object)} ".startswith(f"{key(value)} ")
        ]
        for rival in rivals:
            if rival.valid_to is None and (rival.valid_from or 0) <= time:
                self._end(rival, fact, time)
        later = [(each.valid_from, each.memory_id or "") for each in rivals if (each.valid_from or 0) > time]
        if later:
            ended, successor = min(later)
            self._supersede(fact, successor or None, ended or time)

    def _end(self, relation: Relation, successor: Memory, time: float) -> None:
        self.graph.end([relation], time)
        if old := self.store.get(relation.memory_id or ""):
            self._supersede(old, successor.id, time)

    def _supersede(self, old: Memory, successor: str | None, time: float) -> None:
        """A note or turn that also says other things stays current."""
        if old.id == successor or old.superseded_at or not (old.kind == "fact" or is_one_clause(old.text)):
            return
        self.graph.end(self.graph.resting_on(old.id), time)
        self.store.replace(replace(old, superseded_at=time, superseded_by=successor))
        for source in self.sources(old):
            if source.time < time and is_one_clause(source.text) and not source.superseded_at:
                self.store.replace(replace(source, superseded_at=time, superseded_by=successor))

    def _select(self, condition: str, *values: object) -> list[Memory]:
        rows = self.database.rows(f"SELECT * FROM memories WHERE {condition} ORDER BY time", values)
        return list(map(from_row, rows))
