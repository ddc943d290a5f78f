"""The requests of CalDAV (RFC 4791). The password goes to the one server that the owner named."""

import string
from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import quote

from lxml import etree
from yarl import URL

from limpet.errors import LimpetError
from limpet.integrations.accounts import CHANGED_MEANWHILE, Server, web_client
from limpet.integrations.calendar.recurrence import stamp
from limpet.integrations.results import line
from limpet.net.clients import Answer, BlockingClient

MAX_REDIRECTS = 5
_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav"}
_XMLNS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMES.items())
_XML = {"Content-Type": "application/xml; charset=utf-8"}


class _NotThereError(LimpetError):
    pass


class Dav:
    def __init__(self, url: str, username: str, password: str) -> None:
        self._host = Server.at(url, "http", 80, 443).host
        login = {"Authorization": f"Basic {b64encode(f'{username}:{password}'.encode()).decode()}"}
        self._http = BlockingClient(web_client(self._host, url, login))
        self.url = _spelt(f"{url.rstrip('/')}/")

    def close(self) -> None:
        self._http.close()

    def discover(self) -> str:
        """The address of the calendars, from one that may be only the server's (RFC 6764)."""
        for start in (self.url, self.url.with_path("/.well-known/caldav")):
            try:
                if start == self.url and self.calendars():
                    return str(self.url)
                principal = self._link(start, "d:current-user-principal")
                self.url = self._own(self._link(principal, "c:calendar-home-set"))
                if self.calendars():
                    return str(self.url)
            except _NotThereError:
                continue
        raise LimpetError("No calendar was found there. Check the CalDAV address, or make a calendar first.")

    def calendars(self) -> dict[URL, str]:
        """The names of those that hold events."""
        wanted = "<d:resourcetype/><d:displayname/><c:supported-calendar-component-set/>"
        return {
            url: line(_text(found, "d:displayname") or url.path.rstrip("/").rpartition("/")[2])
            for url, found in self._properties(self.url, wanted, depth=1)
            if found.xpath(".//d:resourcetype/c:calendar", namespaces=_NAMES)
            if "VEVENT" in (found.xpath(".//c:comp/@name", namespaces=_NAMES) or ["VEVENT"])
        }

    def between(self, calendar: URL, start: datetime, end: datetime) -> Iterator[tuple[URL, str]]:
        query = (
            f"<c:calendar-query {_XMLNS}><d:prop><c:calendar-data/></d:prop><c:filter>"
            '<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">'
            f'<c:time-range start="{stamp(start)}" end="{stamp(end)}"/>'
            "</c:comp-filter></c:comp-filter></c:filter></c:calendar-query>"
        )
        for url, found in self._responses("REPORT", calendar, query, depth=1):
            if text := _text(found, "c:calendar-data"):
                yield url, text

    def schedules(self) -> bool:
        """Whether the server itself writes to guests (RFC 6638)."""
        return "calendar-auto-schedule" in self.request("OPTIONS", self.url).headers.get("DAV", "")

    def request(self, method: str, url: URL, **request: Any) -> Answer:
        for _ in range(MAX_REDIRECTS):
            answer = self._http.request(method, self._own(url), **request)
            if not answer.redirect:
                break
            url = url.join(_spelt(answer.redirect))
        if not answer.ok:
            raise self._failure(answer.status)
        return answer

    def _own(self, url: URL) -> URL:
        if (url.scheme, url.host, url.port) != (self.url.scheme, self.url.host, self.url.port):
            raise LimpetError(
                f"The server points to another one. If you trust it, run `limpet connect calendar` with {url}"
            )
        return url

    def _failure(self, status: int) -> LimpetError:
        host = self._host
        if status == 401:
            return LimpetError(f"{host} refused the user name or password. Run `limpet connect calendar`.")
        if status == 412:
            return LimpetError(CHANGED_MEANWHILE)
        if status in (404, 405, 410):
            return _NotThereError("The calendar has nothing there. Look it up again.")
        if status == 403:
            return _NotThereError(f"{host} does not allow that. The calendar may be read-only.")
        return LimpetError(f"{host} answered HTTP {status}. Look at the calendar before trying again.")

    def _link(self, url: URL, name: str) -> URL:
        for where, found in self._properties(url, f"<{name}/>", depth=0):
            if target := _text(found, f"{name}/d:href"):
                return where.join(_spelt(target))
        raise _NotThereError(name)

    def _properties(self, url: URL, wanted: str, depth: int) -> Iterator[tuple[URL, Any]]:
        return self._responses(
            "PROPFIND", url, f"<d:propfind {_XMLNS}><d:prop>{wanted}</d:prop></d:propfind>", depth
        )

    def _responses(self, method: str, url: URL, body: str, depth: int) -> Iterator[tuple[URL, Any]]:
        answer = self.request(method, url, data=body, headers=_XML | {"Depth": str(depth)})
        try:
            tree = etree.fromstring(answer.body, etree.XMLParser(resolve_entities=False))
        except etree.XMLSyntaxError:
            raise _NotThereError(f"{self._host} does not speak CalDAV there. Check the address.") from None
        for found in tree.iterfind("d:response", _NAMES):
            yield answer.url.join(_spelt(_text(found, "d:href"))), found


def _spelt(link: str) -> URL:
    """As the server spells it, since to some `%40` is not `@`."""
    return URL(quote(link, safe=string.punctuation), encoded=True)


def _text(element: Any, path: str) -> str:
    return str(element.findtext(f".//{path}", "", _NAMES)).strip()
