"""The structure of a Markdown text: front matter, sections and entries."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n([^\n:]+:.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"<!--(?>.*?-->)", re.DOTALL)
_BULLET = re.compile(r"\A\s*(?:[-*+•]|\d+[.)])(?:\s+|$)")
_PASTED = str.maketrans("\xa0•", " -")
_LINES_AT_ONCE = 2000


class Piece(NamedTuple):
    headings: tuple[str, ...]
    """Those that it stands under, outermost first."""
    text: str


class _Start(NamedTuple):
    line: int
    kind: str
    level: str = ""
    title: str = ""


class _Block(NamedTuple):
    kind: str
    piece: Piece


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """Its fields and the rest. Each line is split at its first colon, as much of it is not valid YAML."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    pairs = (line.partition(":") for line in match[1].splitlines())
    fields = {key.strip().lower(): value.strip() for key, colon, value in pairs if colon}
    return fields, text[match.end() :].strip()


def sections(text: str) -> Iterator[Piece]:
    """Each begins with its heading. A heading with nothing under it joins the next section."""
    held: list[_Block] = []
    for block in _blocks(text):
        if block.kind == "heading_open" and held and held[-1].kind != "heading_open":
            yield _joined(held)
            held = []
        held.append(block)
    if held:
        yield _joined(held)


def entries(text: str) -> Iterator[Piece]:
    """Each paragraph and each list item, with what is nested in it."""
    lead, listing = "", False
    for kind, (headings, written) in _blocks(text):
        entry = _BULLET.sub("", written).strip() if kind == "list_item_open" else written.strip()
        if kind == "paragraph_open" and entry.rstrip("*_").endswith(":") and "\n" not in entry:
            lead, listing = entry, False  # "Allergies:" is what makes sense of the "Nuts" below it.
        elif kind == "heading_open":
            lead = ""
        elif kind != "hr" and entry and not _COMMENT.fullmatch(entry):
            if kind != "list_item_open" and listing:
                lead = ""
            yield Piece(headings, f"{lead} {entry}".strip())
            listing = kind == "list_item_open"
            lead = lead if listing else ""


def _joined(blocks: list[_Block]) -> Piece:
    return Piece(blocks[-1].piece.headings, "".join(block.piece.text for block in blocks).strip())


def _blocks(text: str) -> Iterator[_Block]:
    """The outermost blocks and list items. Together they hold every line."""
    lines = text.split("\n")
    headings: dict[str, str] = {}
    for start, end in pairwise(_starts(lines)):
        if start.kind == "heading_open":
            headings = {level: title for level, title in headings.items() if level < start.level}
            headings[start.level] = start.title[:200]
        if (written := "\n".join(lines[start.line : end.line]) + "\n").strip():
            yield _Block(start.kind, Piece(tuple(headings.values()), written))


def _starts(lines: list[str]) -> Iterator[_Start]:
    """A stretch at a time, because the parser's tokens take hundreds of times the memory of their text."""
    yield _Start(0, "paragraph_open")
    first = 0
    while first < len(lines):
        end = first + _LINES_AT_ONCE
        tokens = _parser().parse("\n".join(lines[first:end]).translate(_PASTED))
        found = [
            _Start(first + token.map[0], token.type, token.tag, following.content)
            for token, following in pairwise(tokens + tokens[:1])
            if token.map and token.level == (token.type == "list_item_open")
        ]
        # The last block may go on, so the next stretch begins with it.
        first = found.pop().line if end < len(lines) and len(found) > 1 else end
        yield from found
    yield _Start(len(lines), "")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("inline")
