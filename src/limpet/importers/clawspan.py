"""Clawspan's memory palace: facts in Chroma's SQLite file, a knowledge graph and an identity."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from limpet.errors import LimpetError
from limpet.importers.belongings import own_text, take_persona
from limpet.importers.sources import Row, Tables, costing_only, tables_of
from limpet.importers.transfer import Transfer, stable_id
from limpet.importers.values import in_words, parsed
from limpet.memory.records import Memory, Wing

_CUT_AT = 64
_DRAWERS = """
    SELECT embedding_id, key, coalesce(string_value, int_value, float_value) AS value
    FROM collections
    JOIN segments ON segments.collection = collections.id
    JOIN embeddings ON embeddings.segment_id = segments.id
    JOIN embedding_metadata ON embedding_metadata.id = embeddings.id
    WHERE collections.name = 'mempalace_drawers'
    ORDER BY embeddings.id
"""


async def import_clawspan(transfer: Transfer, path: Path) -> None:
    folder = path.parent if (path / "chroma.sqlite3").exists() else path
    chroma, graph = folder / "palace" / "chroma.sqlite3", folder / "knowledge_graph.sqlite3"
    identity = folder / "identity.txt"
    if not any(each.exists() for each in (chroma, graph, identity)):
        raise LimpetError(f"{path} holds no palace/chroma.sqlite3. Name Clawspan's folder, ~/.mempalace.")
    facts: list[Memory] = []
    if chroma.exists():
        with costing_only(transfer, chroma), tables_of(transfer, chroma) as tables:
            facts = _with_history(list(_drawers(transfer, tables, str(chroma))))
    await _keep(transfer, "fact", facts)
    if graph.exists():
        with costing_only(transfer, graph), tables_of(transfer, graph) as tables:
            await _Graph(transfer, tables, str(graph), facts).take()
    take_persona(transfer, "USER.md", own_text(transfer, identity, folder))


async def _keep(transfer: Transfer, noun: str, facts: list[Memory]) -> None:
    """Those that have gone out of date since the last import end here too."""
    await transfer.keep(noun, (replace(fact, title="") for fact in facts))  # The text begins with the key.
    keeper = transfer.parts.keeper
    with keeper.changing():
        for fact in facts:
            if (
                (ended := fact.superseded_at)
                and (kept := keeper.store.get(fact.id))
                and not kept.superseded_at
            ):
                keeper.store.replace(replace(kept, superseded_at=ended, superseded_by=fact.superseded_by))
                keeper.graph.end(keeper.graph.resting_on(kept.id), ended)


def _drawers(transfer: Transfer, tables: Tables, source: str) -> Iterator[Memory]:
    drawers: dict[str, Row] = {}
    for row in tables.rows(_DRAWERS):
        drawers.setdefault(row["embedding_id"], {})[row["key"]] = row["value"]
    for drawer_id, drawer in drawers.items():
        if not (text := str(drawer.get("chroma:document") or "").strip()):
            transfer.tally.skip("the drawer is empty", drawer_id)
            continue
        wing, weight = str(drawer.get("wing")).lower().removesuffix("s"), parsed(drawer.get("importance"))
        yield Memory(
            id=stable_id("clawspan", drawer_id, text),
            kind="fact",
            text=text,
            title=str(drawer.get("key") or ""),
            time=transfer.time(drawer.get("saved_at")),
            source=source,
            source_id=drawer_id,
            wing=next((known for known in get_args(Wing) if known == wing), "reference"),
            importance=round(2 * max(1, min(5, weight))) if isinstance(weight, int | float) else 6,
        )


def _with_history(facts: list[Memory]) -> list[Memory]:
    """Saving a key again adds a drawer and leaves the old one, which is then out of date."""
    by_id = {fact.id: fact for fact in facts}
    for old, new in pairwise(sorted(facts, key=lambda fact: (fact.title, str(fact.wing), fact.time))):
        if old.title and (old.title, old.wing) == (new.title, new.wing):
            by_id[old.id] = replace(old, superseded_at=new.time, superseded_by=new.id)
    return list(by_id.values())


class _Graph:
    """Each relation rests on a fact that says it in words, so it can be found, traced and forgotten."""

    def __init__(self, transfer: Transfer, tables: Tables, source: str, facts: list[Memory]) -> None:
        self._transfer = transfer
        self._tables = tables
        self._source = source
        self._entities = {row["id"]: row for row in tables.all("entities")}
        values = [(fact.title, fact.text.removeprefix(f"{fact.title}: ")) for fact in facts]
        self._said = {(_folded(key), _folded(value[:_CUT_AT])) for key, value in values}
        self._whole = {value[:_CUT_AT]: value for _, value in values}

    async def take(self) -> None:
        await self._transfer.keep("fact", self._descriptions())
        relations = list(self._relations())
        await _keep(self._transfer, "relation", [fact for fact, _, _ in relations])
        with self._transfer.home.database.transaction():
            for fact, triple, start in relations:
                if kept := self._transfer.parts.memory.get(fact.id):
                    subject, predicate, thing = map(self._transfer.scrub, triple)
                    self._transfer.parts.keeper.graph.relate(
                        subject,
                        predicate,
                        thing,
                        valid_from=start,
                        valid_to=kept.superseded_at,
                        memory_id=kept.id,
                    )

    def _descriptions(self) -> Iterator[Memory]:
        for entity in self._entities.values():
            kind = "" if entity.get("type") in ("fact", "value", "unknown") else in_words(entity.get("type"))
            details = in_words(parsed(entity.get("properties")))
            if kind or details:
                text = f"{entity['name']}: {'; '.join(filter(None, (kind, details)))}"
                time = self._transfer.time(entity.get("created_at"))
                yield Memory(
                    id=stable_id("clawspan", text), kind="fact", text=text, time=time, source=self._source
                )

    def _relations(self) -> Iterator[tuple[Memory, tuple[str, str, str], float | None]]:
        for row in self._tables.all("triples"):
            subject, thing = (self._name(row[end]) for end in ("subject", "object"))
            predicate = str(row["predicate"] or "").replace("_", " ")
            if not (subject and predicate and thing):
                self._transfer.tally.skip("the relation is incomplete")
            elif predicate == "is" and (_folded(subject), _folded(thing)) in self._said:
                self._transfer.tally.skip("the relation is a shortened copy of a fact")
            else:
                triple = (subject, predicate, self._whole.get(thing, thing))
                ended = self._transfer.moment(row["valid_to"])
                fact = Memory(
                    id=stable_id("clawspan", triple, row["valid_from"]),
                    kind="fact",
                    text=" ".join(triple),
                    time=self._transfer.time(row["valid_from"], row["valid_to"], row.get("extracted_at")),
                    source=self._source,
                    superseded_at=ended,
                )
                yield fact, triple, self._transfer.moment(row["valid_from"])

    def _name(self, entity_id: object) -> str:
        return str(self._entities.get(entity_id, {}).get("name") or entity_id or "")


def _folded(name: str) -> str:
    """As Clawspan makes an entity's id, under which the first spelling stands for all."""
    return name.lower().replace(" ", "_").replace("'", "").strip("_")
