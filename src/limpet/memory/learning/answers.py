"""Reading the model's list of facts, and holding each against what the owner really said."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, get_args

from msgspec.structs import replace

from limpet.memory.claims import Claim, clauses, content, is_question, overlap
from limpet.memory.graph import is_owner
from limpet.memory.learning.candidate import Candidate, Triple
from limpet.memory.learning.patterns import LONGEST_FACT
from limpet.memory.learning.prose import holds_secret, prose
from limpet.memory.learning.statements import in_first_person, statements
from limpet.memory.records import Memory, Wing

GROUNDED_SHARE = 0.8
_MOST_RELATIONS = 5
_MOST_PREDICATE_WORDS = 5
_OPENING = re.compile(r"[\[{]")
# A model that restates a fact reaches for these, and they add nothing by themselves.
_LINKING = frozenset(content("lives works named called uses likes loves enjoys prefers owns wants"))


class Reading(NamedTuple):
    candidates: list[Candidate]
    is_whole: bool
    """False if any of it could not be read, so that the messages must be shown again."""


def read_answer(text: str, known: Sequence[Memory]) -> Reading:
    items: list[Any] = []
    values, is_whole = _json_in(text)
    for value in values:
        inner = value.get("facts", [value]) if isinstance(value, dict) else value
        items += inner if isinstance(inner, list) else [inner]
    candidates = list(filter(None, (_candidate(item, known) for item in items)))
    return Reading(candidates, is_whole and bool(values) and len(candidates) == len(items))


def grounded(candidate: Candidate, turns: Sequence[Memory]) -> tuple[Candidate, Memory] | None:
    """The fact with the turn that says it, less the relations that it does not bear out."""
    claim = Claim.of(candidate.text)
    support = {place: _support(candidate.text, turn.text) for place, turn in enumerate(turns)}
    # The latest of equals: the owner may have gone back to what was true before.
    best = max(reversed(support), key=support.__getitem__, default=None)
    if best is None or support[best] < GROUNDED_SHARE or holds_secret(candidate.text):
        return None
    relations = tuple(
        (subject, predicate, target)
        for subject, predicate, target in candidate.relations
        if all(is_owner(name) or {*content(name)} <= claim.terms for name in (subject, target))
        and not Claim.of(predicate).specifics
        and claim.negated == Claim.of(predicate).negated
    )
    settings = [each.setting for each in statements(in_first_person(candidate.text)) if each.setting]
    held = replace(candidate, relations=(*settings, *relations), setting=next(iter(settings), None))
    return held, turns[best]


def _support(fact: str, text: str) -> float:
    """The share of its words that the message holds. Its names, numbers and last word must all be there."""
    claim = Claim.of(fact)
    told = [clause for sentence in prose(text) for clause in clauses(sentence) if _tells(clause)]
    said = [Claim.of(clause) for clause in told]
    terms = frozenset().union(*(each.terms for each in said))
    if not (claim.terms - _LINKING) & terms or not (terms | _LINKING).issuperset(
        [*claim.specifics, *content(fact)[-1:]]
    ):
        return 0
    most = max(len(each.terms & claim.terms) for each in said)
    nearest = [each for each in said if len(each.terms & claim.terms) == most]
    if claim.negated:
        agrees = any(each.negated and each.terms & claim.terms for each in said)
    else:
        agrees = not all(each.negated for each in nearest)
    needed = claim.terms - (_LINKING - terms)
    return len(needed & terms) / len(needed) if agrees else 0


def _tells(clause: str) -> bool:
    """A question can give a fact away too: "Can you find a gift for my sister Ana?"."""
    return not is_question(clause) or not re.match(
        r"\W*(?:what if|if|should|would|do|did|am) I\b", clause, re.I
    )


def _json_in(text: str) -> tuple[list[Any], bool]:
    """Whatever stands around them. A list that was cut off still gives its whole items."""
    values, place, is_whole = [], 0, True
    while opening := _OPENING.search(text, place):
        try:
            value, place = json.JSONDecoder().raw_decode(text, opening.start())
            values.append(value)
        except (ValueError, RecursionError):
            place, is_whole = opening.end(), False
    return [value for value in values if is_whole or isinstance(value, dict)], is_whole


def _candidate(item: Any, known: Sequence[Memory]) -> Candidate | None:
    fields: dict[str, Any] = item if isinstance(item, dict) else {"fact": item}
    text = fields.get("fact", fields.get("text"))
    if not isinstance(text, str) or not 0 < len(text := _plain(text)) <= LONGEST_FACT:
        return None
    wings: list[Wing] = [each for each in get_args(Wing) if each in str(fields.get("wing")).lower()]
    importance, replaced = _number(fields.get("importance")), _number(fields.get("replaces"))
    old = known[replaced - 1] if 0 < replaced <= len(known) else None
    # Two facts about different things cannot contradict each other.
    related = old and overlap(old.text, text)
    return Candidate(
        text,
        wings[0] if wings else "personal",
        min(importance, 10) or 5,
        tuple(_triples(fields.get("relations")))[:_MOST_RELATIONS],
        replaces=old.id if old and related else None,
    )


def _triples(value: Any) -> Iterator[Triple]:
    for item in value if isinstance(value, list) else ():
        match list(item.values()) if isinstance(item, dict) else item:
            case [str(subject), str(predicate), str(target)] if (
                len(predicate.split()) <= _MOST_PREDICATE_WORDS
            ):
                yield _plain(subject), _plain(predicate), _plain(target)


def _number(value: Any) -> int:
    digits = re.fullmatch(r"\D?(\d{1,3})(?:\.\d+)?", str(value))
    return int(digits[1]) if digits and not str(value).startswith("-") else 0


def _plain(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())
