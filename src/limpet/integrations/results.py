"""What the domains' results share: other people's words, and pages of a long list."""

import re
from collections.abc import Sequence
from typing import Annotated, TypeVar

from msgspec import Meta

from limpet.core.tool import ToolError

LINE_CHARACTERS = 200
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Control characters, those that turn the text after them around, and halves of a pair."""

T = TypeVar("T")
Page = Annotated[int, Meta(ge=1)]


def line(text: str, limit: int = LINE_CHARACTERS) -> str:
    """Somebody's words on one line, so that they can start no other header, command or entry."""
    words = " ".join(_UNSAFE.sub(" ", text).split())
    return words if len(words) <= limit else f"{words[: limit - 1]}…"


def literal(text: str) -> str:
    """Somebody's words as Markdown that can be no link or picture."""
    return "`{}`".format(line(text).replace("`", "'") or "…")


def page_of(items: Sequence[T], page: int, size: int) -> tuple[Sequence[T], list[str]]:
    """The page's items, and the line that leads to the next. A page past the end must not pass for empty."""
    last = max(1, -(-len(items) // size))
    if page > last:
        raise ToolError(f"There is no page {page}. The last is {last}.")
    return items[(page - 1) * size : page * size], turn_over(page, page < last)


def first_few(items: Sequence[object], most: int, total: int = 0) -> list[str]:
    """As lines, with one that counts the rest. `total` is for items that are a selection already."""
    shown = [str(each) for each in items[:most]]
    left = max(total, len(items)) - len(shown)
    return [*shown, f"And {left} more."] if left else shown


def turn_over(page: int, more: object) -> list[str]:
    return [f"There is more: set page={page + 1}."] if more else []
