"""What every HTTP client here shares: proxies, time limits, size caps and the wording of failures.

This is for services that the owner set up. An address from a model must also pass `addresses`.
"""

from __future__ import annotations

import asyncio
import re
import threading
import time
from collections.abc import AsyncIterator, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from limpet.errors import LimpetError

if TYPE_CHECKING:
    import aiohttp
    from yarl import URL

T = TypeVar("T")

MAX_BYTES = 20_000_000
PATIENCE_SECONDS = 30
LONGEST_SECONDS = 600
"""For a whole exchange, however steadily the bytes come."""
UNKNOWN_OUTCOME = "Whether it took effect is unknown: look before repeating it."
_READING_METHODS = ("GET", "HEAD", "OPTIONS", "PROPFIND", "REPORT")


class NetworkError(LimpetError):
    """No usable answer came. Its words never quote the address, which can hold a token."""


class TooLargeError(LimpetError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"It is larger than {limit // 10**6} MB. Look for a smaller version.")


class Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    url: URL
    next: str | None
    """The next page, by the Link header."""

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def redirect(self) -> str | None:
        return self.headers.get("Location") if self.status in (301, 302, 303, 307, 308) else None


class Client:
    """One service. It follows no redirect, which would take the credentials along, and repeats no change."""

    def __init__(
        self, name: str, address: str, headers: Mapping[str, str] = {}, seconds: float = PATIENCE_SECONDS
    ) -> None:
        """`name` is for errors. `seconds` is how long the service may stay silent."""
        self._name, self._address, self._headers, self._seconds = name, address, headers, seconds

    async def request(
        self, method: str, url: str | URL, *, limit: int = MAX_BYTES, harmless: bool = False, **options: Any
    ) -> Answer:
        """Any status is an answer. A `harmless` POST only reads. `options` are aiohttp's."""
        changing = not (harmless or method in _READING_METHODS)

        async def once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> Any:
            # Left to itself, aiohttp sends a PUT or DELETE again when the connection drops.
            with explained(self._name, changing=True):
                return await send(request)

        options.update(middlewares=[once] if changing else [], allow_redirects=False)
        with explained(self._name, changing=changing):
            async with self._session.request(method, url, **options) as response:
                link, body = response.links.get("next"), await read_body(response, limit)
        return Answer(
            response.status, response.headers, body, response.url, str(link["url"]) if link else None
        )

    async def aclose(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        import aiohttp

        timeout = aiohttp.ClientTimeout(LONGEST_SECONDS, connect=self._seconds, sock_read=self._seconds)
        return session(self._address, self._headers, timeout=timeout)


class BlockingClient:
    """A `Client` for code that runs in threads, of which several may share it."""

    def __init__(self, client: Client) -> None:
        self._client, self._loop = client, asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def request(self, method: str, url: str | URL, **options: Any) -> Answer:
        return self._wait(self._client.request(method, url, **options))

    def close(self) -> None:
        self._wait(self._client.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait(self, work: Coroutine[None, None, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


def session(address: str, headers: Mapping[str, str] = {}, **options: Any) -> aiohttp.ClientSession:
    """For streams and WebSockets, where a `Client` will not do. It keeps no cookies."""
    import aiohttp

    # `trust_env` would send loopback traffic to the proxy too, and add passwords from ~/.netrc.
    return aiohttp.ClientSession(
        headers={"User-Agent": "Limpet", **headers},
        proxy=proxy_for(address),
        cookie_jar=aiohttp.DummyCookieJar(),
        **options,
    )


def is_loopback(address: str) -> bool:
    host = (urlsplit(address).hostname or "").rstrip(".")
    try:
        number = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return number.is_loopback or number.is_unspecified


def proxy_for(address: str) -> str | None:
    """The system's proxy for an http(s) or ws(s) address."""
    if is_loopback(address):
        return None
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(address), getproxies()
    proxy = proxies.get(parts.scheme.replace("ws", "http")) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    scheme, _, place = proxy.rpartition("://")
    if scheme not in ("", "http", "https"):
        raise LimpetError(f"A {scheme} proxy is not an HTTP proxy. Set HTTPS_PROXY to one that is.")
    return f"{scheme or 'http'}://{place}"


async def chunks(response: aiohttp.ClientResponse, limit: int = MAX_BYTES) -> AsyncIterator[bytes]:
    """Counted as they are unpacked, so a small compressed reply cannot fill the memory."""
    size = 0
    async for chunk in response.content.iter_any():
        size += len(chunk)
        if max(size, response.content_length or 0) > limit:
            raise TooLargeError(limit)
        yield chunk


async def read_body(response: aiohttp.ClientResponse, limit: int = MAX_BYTES) -> bytes:
    return b"".join([chunk async for chunk in chunks(response, limit)])


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks to be left alone for."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) / per_second
    from email.utils import mktime_tz, parsedate_tz

    try:
        date = parsedate_tz(headers.get("retry-after", ""))
        return max(0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


@contextmanager
def explained(name: str, *, changing: bool = False) -> Iterator[None]:
    """Turns a failure into a `NetworkError`. `changing` says that the request does more than read."""
    import aiohttp

    try:
        yield
    except (aiohttp.ClientError, OSError) as error:
        unsent = isinstance(
            error,
            aiohttp.ClientConnectorError
            | aiohttp.ConnectionTimeoutError
            | aiohttp.ClientHttpProxyError
            | aiohttp.InvalidURL,
        )
        cause, cure = _diagnosis(error)
        raise NetworkError(
            f"{name} {cause}. {UNKNOWN_OUTCOME if changing and not unsent else cure}"
        ) from None


def _diagnosis(error: Exception) -> tuple[str, str]:
    import aiohttp

    match error:
        case aiohttp.TooManyRedirects():
            return "redirects without end", "Try another source."
        case aiohttp.RedirectClientError():
            return "redirects to something that is not a web address", "Try another source."
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return "could not be reached through the proxy", "Check HTTPS_PROXY and NO_PROXY."
        case aiohttp.ClientConnectorCertificateError():
            cure = "Check the name, or point SSL_CERT_FILE at your own authority."
            return "has a certificate that cannot be verified", cure
        case aiohttp.ClientSSLError():
            return "has no secure connection", "Check that it speaks https."
        case TimeoutError() if not isinstance(error, aiohttp.ConnectionTimeoutError):
            return "took too long to answer", "Try again later."
        case aiohttp.ClientResponseError() | aiohttp.ClientPayloadError() | aiohttp.ServerDisconnectedError():
            return "sent a broken reply", "Try again later."
    return "could not be reached", "Check the address and the connection."
