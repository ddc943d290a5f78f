"""Cuts a reply into pieces to speak as it streams: the first as soon as may be, the rest by sentences."""

import re
from collections.abc import Iterator

from limpet.voice.blocks import Blocks, Kind, may_head_a_table
from limpet.voice.speakable import FORMULA, speakable

LONGEST = 400
FIRST_WORDS = 7
STEP = 200
"""Text is taken this much at a time and no more than `LONGEST` is held, so the work is linear."""

_SENTENCE = r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|vs))(?<!\bMrs)(?<!^\d)(?<!^\d\d)[.!?]+[\"”')*_]*\s"
_LATER_END = re.compile(rf"{_SENTENCE}|[。！？]")
_FIRST_END = re.compile(rf"{_SENTENCE}|[。！？]|(?<!\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun))[,;:]\s(?=\D)")
_JOINT = re.compile(
    r"\s*(?:\S+\s+){3,}?(?=(?:and|but|or|so|because|which|that|with|for|in|on|at|from|to|if|when)\s)"
)
_LONG_RUN = re.compile(r"([!-~]{80})[!-~]+([!-~]{40})")
"""Such as an address, which must not be cut in two: its second half would be read out."""
_UNCLOSED = re.compile(r"^\[[^\]]+\]:|\[[^\]]*$|\]\([^)]*$|<[a-z!][^>]*$|\\[(\[]|\$[^\d\s]|\$\d[^$]*[\\^]")


class Clauses:
    def __init__(self) -> None:
        self._blocks = Blocks()
        self._text = ""
        self._heading = ""
        """A line with a bar in it. The next one shows whether it heads a table."""
        self._at_line_start = True
        self._is_skipping = self._has_begun = False
        self._left_out: set[Kind] = set()

    def feed(self, text: str) -> list[str]:
        return [clause for at in range(0, len(text), STEP) for clause in self._take(text[at : at + STEP])]

    def flush(self) -> list[str]:
        return [*self.feed("\n"), *self._release_heading()]

    def _take(self, text: str) -> Iterator[str]:
        *lines, self._text = _LONG_RUN.sub(r"\1\2", self._text + text).split("\n")
        for line in lines:
            yield from self._line(line)
            self._at_line_start, self._is_skipping = True, False
        if self._is_held and len(self._text) > LONGEST:
            yield from self._judge_long_line()
        if not self._is_held:
            clauses, rest = self._cut(self._text)
            self._at_line_start &= rest == self._text
            self._text = rest
            yield from clauses

    @property
    def _is_held(self) -> bool:
        if self._is_skipping or self._blocks.is_fenced or self._heading:
            return True
        return self._at_line_start and self._blocks.is_undecided(self._text)

    def _judge_long_line(self) -> Iterator[str]:
        if not self._is_skipping:
            yield from self._begin_line(self._text)
        self._at_line_start, self._is_skipping = False, self._blocks.kind != "prose"
        if self._is_skipping:
            self._text = self._text[-STEP:]  # It may end in the closing of its block.

    def _line(self, line: str) -> Iterator[str]:
        if self._is_skipping and not self._blocks.is_fenced:
            return
        yield from self._begin_line(line)
        if self._blocks.kind != "prose":
            return
        if self._at_line_start and may_head_a_table(line):
            self._heading = line
        else:
            yield from self._prose(line)

    def _begin_line(self, line: str) -> Iterator[str]:
        kind = self._blocks.read(line, whole=self._at_line_start)
        if kind == "table":
            self._heading = ""
        yield from self._release_heading()
        if kind != "prose" and kind not in self._left_out:
            self._left_out.add(kind)
            yield f"The {kind} is in the chat."

    def _release_heading(self) -> list[str]:
        line, self._heading = self._heading, ""
        return self._prose(line)

    def _prose(self, line: str) -> list[str]:
        clauses, rest = self._cut(line)
        return clauses + self._spoken(rest)

    def _cut(self, text: str) -> tuple[list[str], str]:
        clauses: list[str] = []
        while end := self._end(text[: LONGEST + 1]):
            clauses += self._spoken(text[:end], "" if text[:end].rstrip()[-1:] in ",;:" else ",")
            text = text[end:]
        return clauses, text

    def _end(self, text: str) -> int:
        ends = (match.end() for match in (_LATER_END if self._has_begun else _FIRST_END).finditer(text))
        end = next((each for each in ends if _is_closed(text[:each])), 0)
        head = text[:end] or text
        if not self._has_begun and len(head.split()) > FIRST_WORDS:
            joint = _JOINT.match(head)
            if joint and _is_closed(joint[0]):
                return joint.end()
        return end or (len(text) > LONGEST and (text.rfind(" ") + 1 or LONGEST))

    def _spoken(self, text: str, ending: str = "") -> list[str]:
        if not (words := speakable(text)):
            return []
        self._has_begun = True
        return [words + ending * words[-1].isalnum()]


def _is_closed(text: str) -> bool:
    """Whether a cut here falls outside every link, tag, formula and piece of code."""
    return not (text.count("`") % 2 or _UNCLOSED.search(FORMULA.sub("", text)))


def spoken(text: str) -> list[str]:
    clauses = Clauses()
    return clauses.feed(text) + clauses.flush()
