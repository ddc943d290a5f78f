"""The text, title and links of a page that has been fetched."""

import re
from contextlib import suppress

from msgspec import Struct
from yarl import URL

from limpet.tools.web.fetch import HTML_TYPES, Download, decoded, readable_text

MAX_CHARACTERS = 300_000
MAX_LINKS = 2000
LONGEST_ADDRESS = 2000
_LONGEST_TITLE = 150
_LINK = re.compile(r"\[([^\[\]]{0,500})\]\(((?:https?://|mailto:)(?:[^\s()]|\([^\s()]*\))+)\)")


class Page(Struct, frozen=True, tag=True):
    url: str
    """Where the redirects ended."""
    title: str
    text: str
    """Markdown, without the addresses of its links."""
    cited: dict[str, str] = {}
    """The words of each link in its text, by address."""
    links: tuple[str, ...] = ()
    """All that a crawler may follow, those in menus too."""
    indexable: bool = True


def is_sound(page: Page) -> bool:
    """Whether `extracted` could have made it."""
    return (
        len(page.text) <= MAX_CHARACTERS
        and len(page.title) <= _LONGEST_TITLE
        and len(page.links) <= MAX_LINKS
        and all(map(is_web_address, (page.url, *page.links, *page.cited)))
    )


def is_web_address(text: str) -> bool:
    """Whole, and spelt as `extracted` spells it."""
    return bool(text) and _address(URL(), text) == text


def extracted(fetched: Download) -> Page:
    marked = readable_text(fetched)[:MAX_CHARACTERS].encode(errors="replace").decode()
    cited = {
        address: words for words, link in _LINK.findall(marked) if (address := _address(fetched.url, link))
    }
    text = _LINK.sub(r"\1", marked)
    title, links, rules = _markup(fetched) if fetched.content_type in HTML_TYPES else ("", (), set())
    title = title or text.partition("\n")[0].lstrip("# ") or str(fetched.url)
    return Page(
        str(fetched.url.with_fragment(None)),
        " ".join(title.split())[:_LONGEST_TITLE],
        text,
        cited,
        () if rules & {"nofollow", "none"} else links,
        indexable=not rules & {"noindex", "none"},
    )


def _markup(fetched: Download) -> tuple[str, tuple[str, ...], set[str]]:
    """The title, the links, and what its robots tags ask."""
    from trafilatura.utils import load_html

    tree = load_html(f"<html>{decoded(fetched)}")
    if tree is None:
        return "", (), set()
    base = URL(_address(fetched.url, tree.xpath("string(//base/@href)")) or fetched.url)
    targets = tree.xpath("//a[not(contains(@rel, 'nofollow'))]/@href")
    links = filter(None, (_address(base, each) for each in list(dict.fromkeys(targets))[:MAX_LINKS]))
    tags = [each for each in tree.iter("meta") if each.get("name", "").lower() in ("robots", "limpet")]
    rules = {word for each in tags for word in re.findall(r"[\w:-]+", each.get("content", "").lower())}
    return tree.findtext("head/title", "").strip(), tuple(dict.fromkeys(links)), rules


def _address(base: URL, link: str) -> str:
    """Empty unless it leads to a web page."""
    with suppress(ValueError):
        url = base.join(URL(link.strip())).with_fragment(None)
        if url.scheme in ("http", "https") and url.host and not url.user and len(str(url)) <= LONGEST_ADDRESS:
            return str(url)
    return ""
