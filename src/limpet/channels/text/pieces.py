"""Cuts a reply into messages that each fit the platform's limit and are well formed on their own."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from limpet.channels.text.lines import BLANK, Line, Span, read_lines
from limpet.channels.text.markup import Markup

_PLAIN = Markup()
_NESTING = ("url", "bold", "italic", "strike")
_JOINER = "\u200d"
_LEAST_SHRINKING = 1.03

Fullness = Callable[[Sequence[Line]], float]
"""How much of a message these lines would take up."""


class Piece(Struct, frozen=True):
    formatted: str
    plain: str
    """The same words, for when the formatting is refused."""


def pieces(markdown: str, markup: Markup, limit: int, measure: Callable[[str], int] = len) -> list[Piece]:
    def piece(lines: Sequence[Line]) -> Piece:
        return Piece(_render(lines, markup), markup.literal(_render(lines, _PLAIN)))

    def fullness(lines: Sequence[Line]) -> float:
        made = piece(lines)
        return max(measure(made.formatted), measure(made.plain)) / limit

    groups = _grouped(read_lines(markdown), fullness, limit)
    return [piece(group) for group in groups if any(line.text.strip() for line in group)]


def _grouped(lines: list[Line], fullness: Fullness, limit: int) -> Iterator[list[Line]]:
    # Markup only adds, so the bare text says how many lines could fit at best.
    starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
    first = 0
    while first < len(lines):
        *heads, lines[first] = _shortened(lines[first], fullness, limit)
        yield from ([head] for head in heads)
        room = limit - len(lines[first].text)
        candidates = lines[first : bisect_right(starts, starts[first + 1] + room) - 1]
        end = first + _fitting(len(candidates), lambda size: fullness(candidates[:size]))  # noqa: B023
        if end < len(lines):  # Better to end with a paragraph, if one ends near by.
            near = range(end, first + (end - first) * 2 // 3, -1)
            end = next((at for at in near if lines[at] == BLANK), end)
        yield lines[first:end]
        first = end + (lines[end : end + 1] == [BLANK])


def _shortened(line: Line, fullness: Fullness, limit: int) -> Iterator[Line]:
    """The line in parts that each fit a message."""
    while True:
        start = _cut(line, limit + 1)[0]
        text = start.text
        size = _fitting(min(limit, len(text)), lambda size: fullness([_cut(start, size)[0]]))  # noqa: B023
        if size >= len(text):
            break
        head, line = _cut(line, _break(text, size))
        yield head
    yield line


def _fitting(size: int, fullness: Callable[[int], float]) -> int:
    """So many if they fit. Otherwise fewer, in proportion to the excess, but at least one."""
    while size > 1 and (full := fullness(size)) > 1:
        size = int(size / max(full, _LEAST_SHRINKING))
    return max(1, size)


def _break(text: str, end: int) -> int:
    """After a space if there is one near by, and never within an emoji or before an accent."""
    near = range(end, end // 2, -1)
    after_space = (at for at in near if text[at - 1].isspace())
    between_signs = (
        at
        for at in near
        if _JOINER not in text[at - 1 : at + 1] and unicodedata.category(text[at]) not in ("Mn", "Me", "Sk")
    )
    return next(after_space, 0) or next(between_signs, end)


def _cut(line: Line, at: int) -> tuple[Line, Line]:
    for number, span in enumerate(line.spans):
        if at <= len(span.text):
            before = (*line.spans[:number], replace(span, text=span.text[:at]))
            rest = [replace(span, text=span.text[at:])] if span.text[at:] else []
            return replace(line, spans=before), replace(line, spans=(*rest, *line.spans[number + 1 :]))
        at -= len(span.text)
    return line, BLANK


def _render(lines: Sequence[Line], markup: Markup) -> str:
    rendered = []
    for (language, quoted), run in groupby(lines, attrgetter("language", "quoted")):
        if language is not None:
            rendered.append(markup.block("\n".join(line.text for line in run), language))
        else:
            text = "\n".join(_styled(line.spans, markup, _NESTING) for line in run)
            rendered.append(markup.quote(text) if quoted else text)
    return "\n".join(rendered)


def _styled(spans: Sequence[Span], markup: Markup, styles: Sequence[str]) -> str:
    if not styles:
        # Joined before escaping, so that a mention cannot be put together from harmless halves.
        return "".join(
            (markup.code if code else markup.text)("".join(span.text for span in run))
            for code, run in groupby(spans, attrgetter("code"))
        )
    style, rendered = styles[0], []
    for value, run in groupby(spans, attrgetter(style)):
        text = _styled(list(run), markup, styles[1:])
        if value and (inner := text.strip()):  # Markdown takes no space just inside its signs.
            marked = markup.link(inner, value) if style == "url" else getattr(markup, style)(inner)
            text = text.replace(inner, marked, 1)
        rendered.append(text)
    return "".join(rendered)
