"""One server that Limpet talks to. This is the only place where the remote models touch the network."""

import io
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec

from limpet.core.model import Delta, ModelError
from limpet.errors import LimpetError
from limpet.models.addresses import join, shown
from limpet.models.failures import Attempt, BadKeyError, http_failure, stream_failure
from limpet.models.formats.base import CutShortError, Decoder, Json, ReportedError, UnreadableError
from limpet.models.providers import Provider
from limpet.net import clients

if TYPE_CHECKING:
    import aiohttp

T = TypeVar("T")

CONNECT_SECONDS = 10
LOOKUP_SECONDS = 15
# A reasoning model thinks in silence, and a laptop reads a long prompt at some tens of tokens a second.
STALL_SECONDS = 300
LOCAL_STALL_SECONDS = 900
LARGEST_ANSWER = 64 * 2**20


class Key(NamedTuple):
    name: str
    value: str | None


class Endpoint:
    def __init__(self, provider: Provider, root: str, key: Callable[[], Key]) -> None:
        """The key is looked up for each request, so that a new one takes effect at once."""
        self.provider = provider
        self.root = root
        self._key = key
        self._session: aiohttp.ClientSession | None = None

    async def fetch(
        self, url: str, shape: type[T], *, body: Json | None = None, seconds: float = LOOKUP_SECONDS
    ) -> T:
        """Ask for one JSON document, at a path under the root or at a whole address."""
        attempt = self._attempt((body or {}).get("model", ""))
        async with self._open(attempt, url, body, seconds) as chunks:
            answer = b"".join([chunk async for chunk in chunks])
        try:
            return msgspec.json.decode(answer, type=shape)
        except (ValueError, RecursionError):
            raise _unreadable(attempt) from None

    async def stream(self, path: str, body: Json, decoder: Decoder) -> AsyncGenerator[Delta, None]:
        attempt = self._attempt(body["model"])
        patience = LOCAL_STALL_SECONDS if clients.is_loopback(self.root) else STALL_SECONDS
        try:
            async with self._open(attempt, path, body, patience) as chunks:
                async for chunk in chunks:
                    for piece in decoder.feed(chunk):
                        yield piece
                    if decoder.finished:
                        break
            for delta in decoder.close():
                yield delta
        except ReportedError as error:
            raise stream_failure(attempt, error.report) from None
        except CutShortError:
            raise _cut_short(attempt) from None
        except UnreadableError:
            raise _unreadable(attempt) from None

    async def aclose(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _attempt(self, model: str) -> Attempt:
        key = self._key()
        attempt = Attempt(self.provider.title, shown(self.root), model, key.name, key.value)
        if key.value is None and self.root == self.provider.base_url:
            raise BadKeyError(attempt)
        if key.value and not (key.value.isascii() and key.value.isprintable()):
            raise ModelError(f"{key.name} holds characters that no key has. Paste the key again.")
        if key.value and "@" in urlsplit(self.root).netloc:
            raise ModelError(f"Both {key.name} and provider.base_url hold a login. Remove one of them.")
        return attempt

    @asynccontextmanager
    async def _open(
        self, attempt: Attempt, url: str, body: Json | None, patience: float
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        import aiohttp

        try:
            async with self._connected().request(
                "GET" if body is None else "POST",
                join(self.root, url) if url.startswith("/") else url,
                data=None if body is None else _payload(body),
                headers=self._headers(attempt.key),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(connect=min(CONNECT_SECONDS, patience), sock_read=patience),
            ) as response:
                if response.status >= 300:
                    report = await clients.read_body(response, LARGEST_ANSWER)
                    raise http_failure(attempt, response.status, report, response.headers)
                yield clients.chunks(response, LARGEST_ANSWER)
        except clients.TooLargeError:
            raise _unreadable(attempt) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise self._network_failure(attempt, error, patience) from None

    def _connected(self) -> "aiohttp.ClientSession":
        import aiohttp

        if self._session is None:
            # llama.cpp offers to keep a connection, then closes it. Only a TLS handshake is worth saving.
            connector = aiohttp.TCPConnector(limit=0, force_close=not self.root.startswith("https://"))
            try:
                self._session = clients.session(self.root, connector=connector)
            except LimpetError as error:  # A fallback on this machine needs no proxy.
                raise ModelError(str(error)) from None
        return self._session

    def _headers(self, key: str | None) -> dict[str, str]:
        headers = dict(self.provider.headers)
        if key:
            headers["Authorization"] = f"Bearer {key}"
            if self.provider.second_key_header:
                headers[self.provider.second_key_header] = key
        return headers

    def _network_failure(self, attempt: Attempt, error: Exception, patience: float) -> ModelError:
        import aiohttp

        address = attempt.address
        match error:
            case aiohttp.InvalidURL():
                return ModelError(f"{address} is not a valid address. Check provider.base_url.")
            case aiohttp.ClientSSLError():
                return ModelError(
                    f"No secure connection to {address}. Check that it speaks https; "
                    "if its certificate is private, name the authority's file in SSL_CERT_FILE."
                )
            case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
                problem = f"Can't reach {address} through the proxy. Check HTTPS_PROXY and NO_PROXY."
            case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
                hosted = self.root == self.provider.base_url
                cure = "your connection" if hosted else "the address, and that the server is running"
                problem = f"Can't reach {address}. Check {cure}."
            case TimeoutError():
                problem = f"{address} sent nothing for {patience:g} seconds. Try again."
            case aiohttp.ClientResponseError():
                return _unreadable(attempt)
            case _:
                return _cut_short(attempt)
        return ModelError(problem, retryable=True)


def _payload(body: Json) -> "aiohttp.Payload":
    import aiohttp

    # As a file, so that a body with images is written in pieces and does not hold up the event loop.
    return aiohttp.BytesIOPayload(io.BytesIO(msgspec.json.encode(body)), content_type="application/json")


def _cut_short(attempt: Attempt) -> ModelError:
    return ModelError(
        f"The connection to {attempt.address} ended before the reply was finished. Try again.", retryable=True
    )


def _unreadable(attempt: Attempt) -> ModelError:
    return ModelError(
        f"{attempt.address} did not answer as a model API does. Check provider.name and provider.base_url."
    )
