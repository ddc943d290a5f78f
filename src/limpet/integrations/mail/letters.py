"""Messages as they arrive: their headers, words and attachments."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage, MIMEPart
from email.utils import getaddresses
from typing import NamedTuple

from limpet.errors import LimpetError
from limpet.integrations.accounts import plain_address
from limpet.integrations.mail.mailbox import Summary
from limpet.integrations.results import line

SUMMARY_HEADERS = ("From", "To", "Subject", "List-Id", "List-Unsubscribe", "Precedence", "Auto-Submitted")
MAX_HEADER_CHARACTERS = 10_000
MAX_HTML_CHARACTERS = 2_000_000
_BLOCKS = ("p", "div", "br", "li", "tr", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6")
# The standard parsers of addresses and dates raise on some of what is really sent.
_AS_TEXT = HeaderRegistry(use_default_map=False)
_STANDARD = HeaderRegistry()


def _lenient(name: str, value: str) -> BaseHeader:
    """A header whose parameters cannot be read keeps what stands before them, such as its type."""
    for readable in (value[:MAX_HEADER_CHARACTERS], value[:MAX_HEADER_CHARACTERS].partition(";")[0]):
        with suppress(LookupError, ValueError, RecursionError):
            return _STANDARD(name, readable)
    return _STANDARD(name, "")


_POLICY = policy.default.clone(header_factory=_lenient, refold_source="none")


class Attachment(NamedTuple):
    name: str
    part: MIMEPart

    @property
    def data(self) -> bytes:
        return _data(self.part)


class Letter:
    def __init__(self, content: bytes) -> None:
        try:
            self._message: EmailMessage = message_from_bytes(content, policy=_POLICY)
        except RecursionError:
            raise LimpetError("That message is nested too deeply to read.") from None

    def header(self, name: str, limit: int = 1000) -> str:
        text = self._raw(name)
        with suppress(UnicodeError):
            text = str(_AS_TEXT(name, text))
        return line(text, limit)

    def addresses(self, name: str) -> tuple[str, ...]:
        found = (plain_address(address) for _, address in getaddresses([self._raw(name)]))
        return tuple(dict.fromkeys(filter(None, found)))

    def ancestry(self) -> list[str]:
        """The Message-IDs of its thread so far, from the first to its own."""
        written = f"{self._raw('References')} {self._raw('In-Reply-To')} {self._raw('Message-ID')}"
        return list(dict.fromkeys(re.findall(r"<[!-;=?-~]{1,900}>", written)))

    def text(self) -> str:
        return next(filter(None, (part_text(part).strip() for part in self._bodies())), "")

    def attachments(self) -> list[Attachment]:
        bodies = self._bodies()
        parts = (part for part in _leaves(self._message) if not any(part is body for body in bodies))
        return [Attachment(line(part.get_filename() or part.get_content_type()), part) for part in parts]

    def _bodies(self) -> list[MIMEPart]:
        """The plain one, then the HTML. `get_body` raises on a multipart that has no parts."""
        inline = [part for part in _leaves(self._message) if not part.is_attachment()]
        firsts = {part.get_content_type(): part for part in reversed(inline)}
        return [firsts[kind] for kind in ("text/plain", "text/html") if kind in firsts]

    def _raw(self, name: str) -> str:
        values = (value for key, value in self._message.raw_items() if key.lower() == name.lower())
        return " ".join(next(values, "")[:MAX_HEADER_CHARACTERS].split())


def summary(
    mail_id: str, headers: bytes, *, time: float, unread: bool, starred: bool, important: bool
) -> Summary:
    letter = Letter(headers)
    return Summary(
        id=mail_id,
        time=time,
        sender=letter.header("From", 120),
        sender_address=next(iter(letter.addresses("From")), ""),
        to=letter.header("To", 120),
        subject=letter.header("Subject", 160) or "(no subject)",
        unread=unread,
        starred=starred,
        important=important,
        bulk=bool(letter.header("List-Id") or letter.header("List-Unsubscribe"))
        or letter.header("Precedence").lower() in ("bulk", "list", "junk")
        or letter.header("Auto-Submitted").lower() not in ("", "no"),
    )


def part_text(part: MIMEPart) -> str:
    data = _data(part)
    try:
        text = data.decode(part.get_content_charset("utf-8").replace("gb2312", "gb18030"), "replace")
    except (LookupError, ValueError):
        text = data.decode(errors="replace")
    return _html_text(text) if part.get_content_subtype() == "html" else text.replace("\r\n", "\n")


def without_quotation(text: str) -> str:
    """Drops the earlier message from the end of a reply. Answers between quoted lines stay."""
    lines = text.splitlines()
    while lines and (lines[-1].startswith(">") or not lines[-1].strip()):
        lines.pop()
    return "\n".join(lines)


def _data(part: MIMEPart) -> bytes:
    if part.is_multipart():  # An attached message.
        return b"".join(each.as_bytes() for each in part.iter_parts())
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _leaves(message: MIMEPart) -> Iterator[MIMEPart]:
    if message.get_content_maintype() != "multipart":
        yield message
        return
    for part in message.iter_parts():
        yield from _leaves(part)


def _html_text(markup: str) -> str:
    from lxml import etree, html

    markup = re.sub(r"(?i)</(html|body)\s*>", "", markup)  # The parser would drop whatever follows.
    source = f"<html>{line(markup, MAX_HTML_CHARACTERS)}".encode()
    page = html.document_fromstring(source, html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(page, "head", "script", "style", etree.Comment, with_tail=False)
    for element in page.iter("a", "td", "th", *_BLOCKS):
        if element.tag in _BLOCKS:
            element.text, element.tail = f"\n{element.text or ''}", f"\n{element.tail or ''}"
        elif element.get("href", "").startswith(("http:", "https:")):
            element.tail = f" <{line(element.get('href'), 2000)}> {element.tail or ''}"
        else:
            element.tail = f" {element.tail or ''}"
    return "\n".join(filter(None, (" ".join(each.split()) for each in page.text_content().splitlines())))
