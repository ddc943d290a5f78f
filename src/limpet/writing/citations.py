"""A report, a crab's or the researcher's, cites only pages that were really fetched."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from limpet.core.links import canonical, links_in

UNREAD = "(link removed: never fetched)"
CODE_BLOCK = r"^ {0,3}(?P<fence>`{3,}+|~{3,}+)(?s:.*?)^ {0,3}(?P=fence)"
_ADDRESS = r"(?:https?://|\bwww\.)(?:[^\s<>\"`\\()\[\]|，。；！？、）]|\([^\s()]{0,200}\))+(?<![.,;:!?'*])"
_LINK = rf"\[(?P<words>[^\[\]\n]{{0,500}})\]\(<?{_ADDRESS}>?(?: \"[^\"\n]*\")?\)"
_CITATION = re.compile(
    rf"{CODE_BLOCK}|{_LINK}|<{_ADDRESS}>|{_ADDRESS}",
    re.MULTILINE | re.IGNORECASE,
)


def without_unread(text: str, was_fetched: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The text less its links to other pages, and those links. Code blocks cite nothing, and stay."""
    unread: list[str] = []

    def checked(match: re.Match[str]) -> str:
        address = re.findall(_ADDRESS, match[0], re.IGNORECASE)[-1:]
        if match["fence"] or was_fetched(address[0]):
            return match[0]
        unread.extend(address)
        return f"{match['words']} {UNREAD}" if match["words"] and not links_in(match["words"]) else UNREAD

    return _CITATION.sub(checked, text), unread


def page_key(url: str) -> str:
    """The same for each way of spelling a page's address."""
    return unquote(canonical(url)).removeprefix("www.").rstrip("/")
