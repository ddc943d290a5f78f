"""Reads Markdown into styled lines, which can be cut anywhere without leaving a tag or a fence open."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct
from msgspec.structs import replace

PHONE_COLUMNS = 48
"""A wider table would wrap, so it is written as one list for each row."""
_LINKABLE = re.compile(r"(?:https?://|mailto:)\S{1,300}")
_LANGUAGE = re.compile(r"[\w+#-]{0,20}")
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


class Span(Struct, frozen=True):
    text: str
    url: str = ""
    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False


class Line(Struct, frozen=True):
    spans: tuple[Span, ...] = ()
    quoted: bool = False
    language: str | None = None
    """Not None in a block of code."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


BLANK = Line()


def read_lines(markdown: str) -> list[Line]:
    tokens = _parser().parse(markdown)
    # Markdown drops link definitions, a row's surplus cells and what is nested too deep. A reply must not.
    if _letters("".join(token.content + token.info for token in tokens)) < _letters(markdown):
        tokens = _parser("reference", "table", "list", "blockquote").parse(markdown)
    for token in tokens:  # Emphasis can nest without limit, so it is kept flat and out of the tree.
        token.meta["inline"], token.children = token.children or [], None
    return _blocks(SyntaxTreeNode(tokens).children)


@cache
def _parser(*without: str) -> MarkdownIt:
    return MarkdownIt("js-default").disable(without)


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _blocks(nodes: Sequence[SyntaxTreeNode], gap: Sequence[Line] = (BLANK,)) -> list[Line]:
    return [line for node in nodes for line in (*gap, *_block(node))][len(gap) :]


def _block(node: SyntaxTreeNode) -> list[Line]:
    match node.type:
        case "paragraph" | "heading":
            return _prose(node, bold=node.type == "heading")
        case "fence" | "code_block":
            language = "".join(node.info.split()[:1])
            return _code(node.content.removesuffix("\n"), language if _LANGUAGE.fullmatch(language) else "")
        case "blockquote":
            return [replace(line, quoted=line.language is None) for line in _blocks(node.children)]
        case "bullet_list" | "ordered_list":
            return list(_items(node))
        case "table":
            return _table(
                [[_cell(cell) for cell in row.children] for part in node.children for row in part.children]
            )
    return [Line((Span("———"),))]


def _code(text: str, language: str) -> list[Line]:
    return [Line((Span(each),), language=language) for each in text.split("\n")]


def _items(node: SyntaxTreeNode) -> Iterator[Line]:
    for number, item in zip(count(int(node.attrs.get("start", 1))), node.children):
        lead = f"{number}. " if node.type == "ordered_list" else "• "
        lines = _blocks(item.children, gap=())
        if not lines or lines[0].language is not None:
            lines.insert(0, BLANK)
        for line in lines:
            yield line if line.language is not None else replace(line, spans=(Span(lead), *line.spans))
            lead = "   "


def _prose(node: SyntaxTreeNode, *, bold: bool = False) -> list[Line]:
    lines: list[list[Span]] = [[]]
    for span in _spans(node.children[0].meta["inline"], Span("", bold=bold)):
        if span.text == "\n":
            lines.append([])
        elif span.text:
            lines[-1].append(span)
    return [Line(tuple(spans)) for spans in lines]


def _spans(tokens: Sequence[Token], outermost: Span) -> Iterator[Span]:
    styles = [outermost]
    after: list[str] = []
    for token in tokens:
        style, kind = styles[-1], token.type.removesuffix("_open")
        if kind in _STYLES:
            styles.append(replace(style, **{_STYLES[kind]: True}))
            after.append("")
        elif kind == "link":
            url = "" if token.markup == "autolink" else str(token.attrs["href"])
            styles.append(replace(style, url=url if _LINKABLE.fullmatch(url) else ""))
            after.append(f" ({url})" if url and not styles[-1].url else "")
        elif token.nesting < 0:
            styles.pop()
            yield replace(styles[-1], text=after.pop())
        elif kind == "image":  # Never shown as one: the app would fetch an address of the model's choosing.
            yield replace(style, text=f"{token.content or 'Image'} ({token.attrs['src']})")
        else:
            text = "\n" if kind.endswith("break") else token.content
            yield replace(style, text=text, code=kind == "code_inline")


def _cell(node: SyntaxTreeNode) -> Line:
    return _prose(node)[0]


def _table(rows: list[list[Line]]) -> list[Line]:
    widths = [max(_width(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    has_links = any(span.url for row in rows for cell in row for span in cell.spans)
    if len(rows) > 1 and (has_links or sum(widths) + 2 * len(widths) > PHONE_COLUMNS):
        return [line for row in rows[1:] for line in (BLANK, *_record(rows[0], row))][1:]
    header, *body = (
        "  ".join(
            cell.text + " " * (width - _width(cell.text)) for cell, width in zip(row, widths, strict=True)
        )
        for row in rows
    )
    rule = "  ".join("-" * width for width in widths)
    return _code("\n".join(line.rstrip() for line in (header, rule, *body)), "")


def _record(header: list[Line], row: list[Line]) -> Iterator[Line]:
    for name, cell in zip(header, row, strict=True):
        yield Line((Span(f"{name.text}: ", bold=True), *cell.spans) if name.text else cell.spans)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
