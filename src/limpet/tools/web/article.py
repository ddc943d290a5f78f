"""The part of a web page that is worth reading, as Markdown with its links."""

import re
from contextlib import suppress
from urllib.parse import urljoin

import trafilatura
from lxml import etree, html

# Past this, finding the article takes many seconds, so the page is given whole.
_MAX_ELEMENTS = 30_000
_MAX_SCANNED = 10**9
_MAX_DEPTH = 256  # Where the parser stops.
_SURELY_AN_ARTICLE = 1500
_UNSEEN = ("script", "style", "template", "svg", "select")
_AROUND = ("nav", "footer", "aside")
_LINES = ("p", "div", "br", "li", "tr", "dt", "dd", "pre", "article", "h1", "h2", "h3", "h4", "h5", "h6")
_CODE_OR_ESCAPE = re.compile(
    r"(?P<fence>`++).*?(?:(?P=fence)|\Z)|(?P<backslashes>\\++)(?P<mark>[*_`~<\[\]])?", re.DOTALL
)


def article(markup: str, url: str) -> str:
    """Empty when the page shows no text."""
    # Without the opening tag, trafilatura takes a very short page for something other than HTML.
    page = trafilatura.load_html(f"<html>{markup}")
    if page is None:
        return ""
    title = " ".join(page.findtext("head/title", "").split())
    cut_short = bool(page.xpath("/*" * _MAX_DEPTH))
    _complete_links(page, url)
    etree.strip_elements(page, "head", *_UNSEEN, with_tail=False)
    _space_out(page)
    text = _main_text(page)
    if len(text) < _SURELY_AN_ARTICLE:
        whole = _all_text(page)
        # So small a share is a stray paragraph of an index or a dashboard.
        text = whole if len(whole) > 2 * len(text) else text
    if cut_short:
        text += "\n\n[The rest of the page is nested too deeply to read.]"
    return f"# {title}\n\n{text}" if text and title and not text.startswith("# ") else text


def _complete_links(page: html.HtmlElement, url: str) -> None:
    with suppress(ValueError):
        url = urljoin(url, page.xpath("string(head/base/@href)"))
    for link in page.findall(".//a"):
        if target := _target(link.get("href", "").strip(), url):
            link.set("href", target)
        else:
            link.tag = "span"


def _target(href: str, base: str) -> str | None:
    """None for a link that leads nowhere else."""
    with suppress(ValueError):
        url = urljoin(base, href)
        if href[:1] not in ("", "#") and url.startswith(("http:", "https:", "mailto:")):
            return url.replace(" ", "%20")
    return None


def _space_out(page: html.HtmlElement) -> None:
    """Keep the words of neighbouring cells, or of a heading and a teaser inside one link, apart."""
    for element in page.xpath("//td | //th | //a//*[self::div or self::p or self::h2 or self::h3]"):
        element.tail = f" {element.tail or ''}"


def _main_text(page: html.HtmlElement) -> str:
    if page.xpath("count(//*)") > _MAX_ELEMENTS or _scanned(page) > _MAX_SCANNED:
        return ""
    markdown = trafilatura.extract(page, output_format="markdown", include_links=True, favor_recall=True)
    return _CODE_OR_ESCAPE.sub(_as_written, markdown or "")


def _scanned(page: html.HtmlElement) -> int:
    """trafilatura reads on from each character of a blank stretch, and from each start of a formula."""
    stretches = re.findall(r"[\s\\]{100,}", page.text_content())
    formulas = (text.count("\\(") * len(text) for text in page.itertext())
    return sum(len(each) ** 2 for each in stretches) + sum(formulas)


def _as_written(found: re.Match[str]) -> str:
    """trafilatura escapes prose for a renderer. A model would copy the backslashes into names and links."""
    return "\\" * (len(found["backslashes"]) // 2) + found["mark"] if found["mark"] else found[0]


def _all_text(page: html.HtmlElement) -> str:
    etree.strip_elements(page, *_AROUND, with_tail=False)
    for line in page.iter(*_LINES):
        line.text, line.tail = f"\n{line.text or ''}", f"\n{line.tail or ''}"
    for link in page.xpath("//a[@href]"):
        words, target = " ".join("".join(link.itertext()).split()), link.get("href")
        link.clear(keep_tail=True)
        link.text = f"[{words}]({target})" if words else ""
    lines = (line.strip() for line in "".join(page.itertext()).splitlines())
    return "\n".join(filter(None, lines))
