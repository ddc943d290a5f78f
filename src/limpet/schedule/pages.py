"""What a watched page says, and what has changed in it."""

import hashlib
import re
from collections import Counter
from html.parser import HTMLParser

from limpet.system.threads import in_thread
from limpet.tools.web.fetch import HTML_TYPES, as_declared, download

MAX_CHARACTERS = 200_000
LINES_SHOWN = 5
LINE_CHARACTERS = 200

_UNREAD = frozenset({"script", "style", "noscript", "template", "svg", "nav", "footer", "aside"})
_INLINE = frozenset({"a", "b", "code", "em", "i", "mark", "small", "span", "strong", "sub", "sup", "time"})


class _Visible(HTMLParser):
    """Not `fetch_url`'s article: that drops prices and "sold out", and its libraries never unload."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._hidden_by: Counter[str] = Counter()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._boundary(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._boundary(tag, -1)

    def handle_data(self, data: str) -> None:
        if not self._hidden_by.total():
            self.pieces.append(re.sub(r"\s+", " ", data))

    def _boundary(self, tag: str, step: int) -> None:
        if tag in _UNREAD:
            self._hidden_by[tag] = max(0, self._hidden_by[tag] + step)
        if tag not in _INLINE:
            self.pieces.append("\n")


async def page_text(url: str, allow_hosts: tuple[str, ...]) -> str:
    """One line for each block of text. What is too long, or is not text, counts by its checksum."""
    page = await download(url, allow_hosts)
    text = as_declared(page.body, page.charset)
    if page.content_type in HTML_TYPES:
        markup = text if isinstance(text, str) else text.decode("latin-1")
        text = await in_thread(lambda: _visible(markup))
    if isinstance(text, bytes) or "\0" in text:
        return _checksum(page.body)
    lines = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    rest = lines[MAX_CHARACTERS:]
    return lines[:MAX_CHARACTERS] + (f"\n{_checksum(rest.encode())}" if rest else "")


def changes(url: str, before: str, after: str) -> str:
    old, new = Counter(before.splitlines()), Counter(after.splitlines())
    lines = [
        f"{sign} {line[:LINE_CHARACTERS]}"
        for sign, changed in (("+", new - old), ("-", old - new))
        for line in list(changed)[:LINES_SHOWN]
    ]
    quoted = "\n".join(lines).replace("`", "'")
    return f"{url} has changed." + (f"\n\n```\n{quoted}\n```" if lines else "")


def _visible(markup: str) -> str:
    parser = _Visible()
    parser.feed(markup)
    parser.close()
    return "".join(parser.pieces)


def _checksum(data: bytes) -> str:
    return f"[{len(data):,} bytes, checksum {hashlib.sha256(data).hexdigest()[:12]}]"
