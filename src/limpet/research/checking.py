"""Holds a draft to its sources: each citation is a fetched page, and each quotation is on the page cited."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from limpet.net.addresses import with_scheme
from limpet.research.pages import Page
from limpet.writing.citations import CODE_BLOCK, page_key, without_unread

NO_SOURCE = "(citation removed: no such source)"
NOT_THERE = "(quotation removed: not on the page)"
SHORTEST_QUOTATION = 4
"""In words. Fewer are as likely a name or a term, which only loses its marks."""

_CITATION = re.compile(
    r"\[\^?(?:sources? )?(\d{1,3}(?: ?[,;–-] ?\d{1,3})*)\](?:\([^()\s]*\))?", re.IGNORECASE
)
_RUN = re.compile(rf"(?:{_CITATION.pattern}[ ,]*)+", re.IGNORECASE)
_QUOTATION = re.compile(
    r"""(?P<code>`[^`\n]*`)
    | (?<![\w"])"(?=\S)(?P<straight>[^"]+)" | “(?P<curly>[^“”]+)” | „(?P<low>[^„“”]+)[“”]
    | «(?P<angled>[^«»]+)» | 「(?P<cornered>[^「」]+)」
    | (?<!\w)['‘](?=\w)(?P<single>(?:[^'‘’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)""",
    re.VERBOSE,
)
_PIECE = re.compile(
    rf"{CODE_BLOCK}|(?P<block>(?:^ {{0,3}}>.*\n?)+)|(?:^(?! {{0,3}}(?:>|```|~~~)).+\n?)+|.+", re.M
)
_OWN_LIST = re.compile(
    r"^(?:#+ *|\*\*)(?:sources|references)\W*$(?s:.*?)(?=^#|\Z)", re.MULTILINE | re.IGNORECASE
)
_OMISSION = re.compile(r"\.\.\.|…|\[[^\]]*\]")
_FOOTNOTE = re.compile(r"\[\d{1,3}\]")
_WORD = re.compile(r"[\u3040-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u9fff]+|[$€£¥%]")


def is_on(quotation: str, page: Page) -> bool:
    """Word for word and in order, whatever the case, punctuation and markup. An ellipsis may skip words."""
    text, position = _page_words(page.text), 0
    parts = [part for part in map(_words, _OMISSION.split(quotation)) if part]
    for part in parts:
        if (position := text.find(f" {part} ", position)) < 0:
            return False
        position += len(part) + 1
    return bool(parts)


class Checker:
    """Sources are numbered from 1. In the result they are numbered anew, in the order of their first use."""

    def __init__(self, sources: Sequence[Page]) -> None:
        self._sources = sources
        self._numbers = {page_key(each.url): number for number, each in enumerate(sources, 1)}
        self._cited: list[int] = []
        self.removed = 0

    @property
    def cited(self) -> list[Page]:
        return [self._sources[number - 1] for number in self._cited]

    def checked(self, draft: str) -> str:
        return _PIECE.sub(self._piece, _OWN_LIST.sub("", draft)).strip()

    def _piece(self, match: re.Match[str]) -> str:
        if match["fence"]:
            return match[0]
        # A link to a source becomes a citation, so that the words before it are checked against that page.
        text = re.sub(r"\[([^\[\]]*)\]\(((?:[^\s()]|\([^\s()]*\))+)\)", self._linked, match[0])
        text = self._block_quotation(text) if match["block"] else _QUOTATION.sub(self._quotation, text)
        text, unread = without_unread(text, lambda url: page_key(url) in self._numbers)
        self.removed += len(unread)
        return re.sub(rf"(`[^`\n]*`)|{_CITATION.pattern}", self._citation, text, flags=re.IGNORECASE)

    def _linked(self, match: re.Match[str]) -> str:
        words, number = match[1], self._numbers.get(page_key(match[2]))
        if number is None:
            return match[0] if "/" not in match[2] else f"[{words}]({with_scheme(match[2].lstrip('/'))})"
        return f"[{number}]" if words.isdigit() else f"{words} [{number}]"

    def _quotation(self, match: re.Match[str]) -> str:
        words, text = match[match.lastgroup or 0], match.string
        # Its citation is the next in its line, or else the last before it.
        before, after = text[: match.start()].rpartition("\n")[2], text[match.end() :].partition("\n")[0]
        nearest = _RUN.search(words) or _RUN.search(after) or [None, *_RUN.finditer(before)][-1]
        if match["code"] or self._holds(words, nearest[0] if nearest else ""):
            return match[0]
        if len(_words(words).split()) < SHORTEST_QUOTATION:
            return words
        self.removed += 1
        return NOT_THERE

    def _block_quotation(self, text: str) -> str:
        words = re.sub(r"(?m)^ *>+ ?", "", text)
        if words.lstrip(" *_").startswith(('"', "“", "„", "«", "「")):
            return _QUOTATION.sub(self._quotation, text)
        if self._holds(re.sub(r"(?m)^[ \t]*(?:—|--).*", "", words), words):
            return text
        self.removed += 1
        return f"{NOT_THERE}\n"

    def _holds(self, words: str, citations: str) -> bool:
        """With no citation, any source will do, and is then listed."""
        named = [number for found in _CITATION.findall(citations) for number in _spelled_out(found)]
        for number in filter(self._exists, named or range(1, len(self._sources) + 1)):
            if is_on(words, self._sources[number - 1]):
                if not named:
                    self._renumbered(number)
                return True
        return False

    def _citation(self, match: re.Match[str]) -> str:
        if match[1]:
            return match[0]
        known = list(filter(self._exists, _spelled_out(match[2])))
        self.removed += len(known) < len(_spelled_out(match[2]))
        return "".join(f"[{self._renumbered(number)}]" for number in known) or NO_SOURCE

    def _exists(self, number: int) -> bool:
        return 1 <= number <= len(self._sources)

    def _renumbered(self, number: int) -> int:
        if number not in self._cited:
            self._cited.append(number)
        return self._cited.index(number) + 1


def _spelled_out(citation: str) -> list[int]:
    spans = re.findall(r"(\d+)(?: ?[–-] ?(\d+))?", citation)
    return [number for first, last in spans for number in range(int(first), int(last or first) + 1)]


def _words(text: str) -> str:
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


@lru_cache(maxsize=16)
def _page_words(text: str) -> str:
    return f" {_words(_FOOTNOTE.sub(' ', text))} "
