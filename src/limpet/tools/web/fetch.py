"""Download one URL under the address rules, and turn it into what a model can read."""

import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from limpet.core.messages import Image
from limpet.core.tool import ToolError, ToolResult
from limpet.documents import document_text, is_document, media_type
from limpet.net import addresses
from limpet.net.clients import MAX_BYTES, read_body
from limpet.system.threads import in_thread
from limpet.tools.web import http

HTML_TYPES = ("text/html", "application/xhtml+xml")
MAX_REDIRECTS = 10
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Limpet)",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
}
_LONGEST_HEADER = 65536  # Content security policies outgrow aiohttp's 8 KB.

Permit = Callable[[URL], Awaitable[None]]
"""Awaited before each request, redirects included. It raises to refuse."""


class StatusError(ToolError):
    def __init__(self, url: URL, status: int) -> None:
        super().__init__(f"{url.host} answered {http.status_text(status)}.")
        self.status = status


class Download(NamedTuple):
    url: URL
    """Where the redirects ended."""
    content_type: str
    charset: str | None
    body: bytes


class _Guard(AbstractResolver):
    """Checks each request, redirects included, and hands the connector the very addresses that passed."""

    def __init__(self, allow_hosts: tuple[str, ...], permit: Permit | None) -> None:
        self._allow_hosts = allow_hosts
        self._permit = permit
        self._passed: list[str] = []

    async def check(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        # Not in `resolve`, which aiohttp skips when the host is an IP address.
        url = request.url
        if self._permit:
            await self._permit(url)
        self._passed = await addresses.resolve(url.raw_host or "", url.port or 0, self._allow_hosts)
        return await send(request)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=ip,
                port=port,
                family=socket.AF_INET6 if ":" in ip else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for ip in self._passed
        ]

    async def close(self) -> None:
        pass


async def fetch(address: str, allow_hosts: tuple[str, ...]) -> ToolResult:
    page = await download(address, allow_hosts)
    if kind := media_type(page.body):
        return ToolResult(f"An image ({kind}).", images=(Image(kind, page.body),))
    if text := await in_thread(lambda: readable_text(page)):
        return ToolResult(text)
    if page.content_type in HTML_TYPES:
        return ToolResult("The page has no text. If it needs JavaScript, use `browse`.")
    return ToolResult("The reply was empty.")


async def download(address: str, allow_hosts: tuple[str, ...], permit: Permit | None = None) -> Download:
    url = http.web_url(address)
    with http.explained(url):
        return await _download(url, _Guard(allow_hosts, permit))


async def _download(url: URL, guard: _Guard) -> Download:
    """Not by `clients.session`: a proxy would look the name up itself, out of the guard's sight."""
    async with (
        aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=guard, use_dns_cache=False),
            middlewares=[guard.check],
            timeout=aiohttp.ClientTimeout(http.SECONDS),
            max_field_size=_LONGEST_HEADER,
        ) as session,
        session.get(url, headers=_HEADERS, max_redirects=MAX_REDIRECTS) as response,
    ):
        if not response.ok:
            raise StatusError(url, response.status)
        return Download(response.url, response.content_type, response.charset, await read_body(response))


def readable_text(page: Download) -> str:
    from limpet.tools.web.article import article

    if is_document(page.body):
        return document_text(page.body, Path("The download"))
    text = decoded(page)
    if "\0" in text:
        raise ToolError("That is a binary file. Only pages, text, PDF, Word files and images can be read.")
    return article(text, str(page.url)) if page.content_type in HTML_TYPES else text.strip()


def decoded(page: Download) -> str:
    from trafilatura.utils import decode_file

    return decode_file(as_declared(page.body, page.charset), MAX_BYTES).removeprefix("\ufeff")


def as_declared(body: bytes, charset: str | None) -> str | bytes:
    with suppress(LookupError, ValueError):
        return body.decode(charset or "utf-8")
    return body
