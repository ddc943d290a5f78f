"""Recognising a forgotten memory in other text, by its words. No model is asked."""

import re
from collections.abc import Callable, Iterable

from limpet.memory.claims import Claim, anchor, clauses, content, is_question, is_specific, sentences, words

FORGOTTEN = "[forgotten]"
ECHO_SHARE = 0.6
_FEW_SENTENCES = 3
_LONG_WORD = 6
_CODE = re.compile(r"(?!(?:19|20)\d\d$|\d+(?:st|nd|rd|th|am|pm)$)(?=.*\d).{4,}")
_SECRET_KIND = r"(?:secret|password|passphrase|passcode|(?:code|safe|magic) ?(?:word|name))"
_NAMED_SECRET = re.compile(
    rf"\b{_SECRET_KIND}\b.{{0,60}}(?: is|:) \W?(\w{{4,}})\W*$"
    rf"|^\W?(\w{{4,}})\W? is .{{0,60}}\b{_SECRET_KIND}\b",
    re.IGNORECASE,
)

Redact = Callable[[str], str]


def struck(text: str, is_gone: Callable[[str], bool]) -> str:
    """The text with each such sentence replaced."""
    parts = sentences(text)
    return "".join(
        FORGOTTEN + part[len(part.rstrip()) :] if part.strip() and is_gone(part) else part for part in parts
    )


def is_blank(text: str) -> bool:
    return not content(text.replace(FORGOTTEN, ""))


def _companions(piece: str, sentence: str) -> tuple[str, ...]:
    """A small number is in nearly every chat, but a repetition has one of the sentence's other words too."""
    others = {anchor(word) for word in words(sentence) if content(word)} - {piece}
    return tuple(others) if others and piece.isdigit() and sentence.isascii() else (piece,)


class Trace:
    """What the owner wrote is struck only where it says the same again. What a model wrote with the memory in
    front of it is struck on weaker signs, since a reply may be no more than "It's 4821"."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._claims: dict[str, list[Claim]] = {}
        self._sieve: set[tuple[str, tuple[str, ...]]] = set()
        """For each claim, a piece that a repetition holds, and others of which it holds one."""
        self._verbatim: set[str] = set()
        self._marks: set[str] = set()
        self._codes: set[str] = set()
        self.unusual: dict[str, str] = {}
        """Words that may be what the memory is about, by term. `commonplace` rules some out."""
        for text in texts:
            said = [each.strip() for each in sentences(text) if each.strip()]
            for sentence in said:
                self._take(sentence, brief=len(said) <= _FEW_SENTENCES)

    def may_touch(self, text: str) -> bool:
        """A quick test that lets through all that `repeats` would strike."""
        lowered = text.lower()
        return any(
            piece in lowered and any(other in lowered for other in others) for piece, others in self._sieve
        )

    def commonplace(self, text: str) -> None:
        """Take note of words that the owner uses apart from this memory."""
        lowered = text.lower()
        if any(word in lowered for word in self.unusual.values()):
            for term in content(text):
                self.unusual.pop(term, None)

    def repeats(self, text: str) -> str:
        """For any text in the memory's scope."""
        return struck(text, self._is_repetition) if self.may_touch(text) else text

    def mentions(self, text: str) -> str:
        """For the owner's words in a chat that held the memory: its codes go too, and only they."""
        text = self.repeats(text)
        for code in self._codes:
            text = re.sub(rf"(?<![^\W_]){re.escape(code)}(?![^\W_])", FORGOTTEN, text, flags=re.IGNORECASE)
        return text

    def echoes(self, text: str) -> str:
        """For what a model or a tool wrote in a chat that held the memory."""
        text = self.mentions(text)
        return struck(text, self._is_echo) if self._marks or self.unusual or self._near(text) else text

    def _take(self, sentence: str, *, brief: bool) -> None:
        claim, said = Claim.of(sentence), words(sentence)
        codes = set(filter(_CODE.fullmatch, said))
        if named := _NAMED_SECRET.search(sentence):
            codes.update(filter(content, [named[1] or named[2]]))
        self._codes |= codes
        # "Thanks" and "what is my locker code?" are said in many places, and give nothing away.
        if is_question(sentence) or not (claim.terms and (len(claim.terms) > 1 or codes or brief)):
            return
        if len(claim.terms) > 1 or codes or len(max(said, key=len)) > _LONG_WORD:
            self._claims.setdefault(piece := anchor(sentence), []).append(claim)
            self._sieve.add((piece, _companions(piece, sentence)))
            self._verbatim.add(sentence.lower().rstrip(".!。"))
        if brief:
            self._marks.update(
                term for term in content(" ".join(filter(is_specific, said[1:]))) if len(term) > 2
            )
            telling = [word for word in said if content(word)]
            for word in [said[0], *telling[-1:], *(word for word in telling if len(word) >= _LONG_WORD)]:
                self.unusual |= {term: term[:4] for term in content(word) if len(term) > 1}

    def _near(self, sentence: str) -> list[Claim]:
        lowered = sentence.lower()
        return [claim for piece, claims in self._claims.items() if piece in lowered for claim in claims]

    def _is_repetition(self, sentence: str) -> bool:
        if not (claims := self._near(sentence)):
            return False
        pieces = [sentence, *clauses(sentence), *sentence.split(" and "), sentence.partition(": ")[2]]
        if any(piece.strip().lower().rstrip(".!。,;") in self._verbatim for piece in pieces):
            return True
        return not is_question(sentence) and any(
            claim.is_twin(said) for said in map(Claim.of, pieces) for claim in claims
        )

    def _is_echo(self, sentence: str) -> bool:
        terms = set(content(sentence))
        if terms & self._marks or terms & self.unusual.keys():
            return True
        # With a name or a number in it, the words around that give nothing away.
        return any(
            len(claim.terms & terms) >= max(2, ECHO_SHARE * len(claim.terms))
            and (terms >= claim.terms or not (self._marks or self.unusual))
            for claim in self._near(sentence)
        )
