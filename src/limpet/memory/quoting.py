"""How memories are written out for a model: a heading, then one line for each, with its date.

Line n + 1 quotes the note's memory n, which is how forgetting finds a quotation again.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, tzinfo

from limpet.core.messages import Note
from limpet.core.tokens import clip, text_tokens
from limpet.memory.claims import sentences
from limpet.memory.graph import Relation
from limpet.memory.recall.terms import terms
from limpet.memory.records import ASSISTANT_SPEAKER, OWNER_SPEAKER, Memory

_SPEAKERS = {OWNER_SPEAKER: "owner", ASSISTANT_SPEAKER: "you"}
_OVER = "true until"
_PIECE_CHARACTERS = 200
_LEAST_LINE_TOKENS = 40


def day(time: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(time, zone).date().isoformat()


def moment(time: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(time, zone).isoformat(timespec="seconds")


def excerpt(text: str, query: str, tokens: int) -> str:
    """On one line. A text that is too long gives the stretch that has most to do with the query."""
    if text_tokens(flat := _flat(text)) <= tokens:
        return flat
    pieces = [piece for sentence in sentences(text) for piece in _pieces(_flat(sentence))]
    wanted = set(terms(query))
    held = [wanted.intersection(terms(piece) if wanted else ()) for piece in pieces]
    # A word that is all over the text says little about where to look.
    weights = {term: 1 / max(1, sum(term in each for each in held)) for term in wanted}
    best = max(range(len(pieces)), key=lambda place: sum(map(weights.__getitem__, held[place])))
    first = best - 1 if best and text_tokens(" ".join(pieces[best - 1 : best + 1])) < tokens * 0.6 else best
    rest = " ".join(pieces[first:])
    shown = clip(rest, tokens)
    return f"{'…' if first else ''}{shown}{'…' if shown != rest else ''}"


def line(memory: Memory, zone: tzinfo, tokens: int, query: str = "") -> str:
    remarks = [day(memory.time, zone)]
    if memory.speaker:
        remarks.append(f"{_flat(_SPEAKERS.get(memory.speaker, memory.speaker))} said")
    if memory.superseded_at:
        remarks.append(f"{_OVER} {day(memory.superseded_at, zone)}")
    if memory.label.outside:
        remarks.append("from outside text")
    if memory.title:
        remarks.append(clip(_flat(memory.title), tokens // 2))
    return f"- {', '.join(remarks)}: {excerpt(memory.text, query, tokens)}"


def is_faithful(quoted: str, memory: Memory) -> bool:
    """Whether a line that was written earlier still tells the truth about the memory."""
    if memory.superseded_at and _OVER not in quoted:
        return False
    text = _flat(memory.text)
    if quoted.endswith(f": {text}"):
        return True
    return "…" in quoted and max(quoted.split("…"), key=len)[-60:].split(": ")[-1] in text


def quotation(
    heading: str, memories: Iterable[Memory], zone: tzinfo, tokens: int, query: str = ""
) -> Note | None:
    each = max(tokens // 3, _LEAST_LINE_TOKENS)
    return _fitting(heading, ((memory.id, line(memory, zone, each, query)) for memory in memories), tokens)


def relation_quotation(heading: str, relations: Iterable[Relation], zone: tzinfo, tokens: int) -> Note | None:
    def written(relation: Relation) -> str:
        dates = (("since", relation.valid_from), ("until", relation.valid_to))
        span = ", ".join(f"{word} {day(time, zone)}" for word, time in dates if time is not None)
        return (
            f"- {relation.subject} → {relation.predicate} → {relation.object}{f' ({span})' if span else ''}"
        )

    lines = {written(each): each.quoted_as for each in relations}
    return _fitting(heading, ((quoted, text) for text, quoted in lines.items()), tokens)


def without(text: str, memories: tuple[str, ...], gone: Collection[str]) -> tuple[str, tuple[str, ...]]:
    """A quotation's text and ids, less some of its memories."""
    heading, *lines = text.split("\n")
    kept = [each for place, each in enumerate(lines) if place >= len(memories) or memories[place] not in gone]
    return "\n".join([heading, *kept]), tuple(each for each in memories if each not in gone)


def _fitting(heading: str, entries: Iterable[tuple[str, str]], tokens: int) -> Note | None:
    lines, ids = [heading], []
    for memory_id, quoted in entries:
        if text_tokens("\n".join([*lines, quoted])) <= tokens:
            lines.append(quoted)
            ids.append(memory_id)
    return Note("\n".join(lines), "memory", memories=tuple(ids)) if ids else None


def _flat(text: str) -> str:
    return " ".join(text.split())


def _pieces(sentence: str) -> list[str]:
    """Cut at spaces where there are any."""
    if len(sentence) <= _PIECE_CHARACTERS:
        return [sentence] if sentence else []
    import textwrap

    return textwrap.wrap(sentence, _PIECE_CHARACTERS, break_on_hyphens=False)
