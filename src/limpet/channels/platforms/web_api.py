"""HTTP and WebSockets for the platforms whose libraries block, or dial fixed addresses."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from typing import Any, TypeVar

import aiohttp
import msgspec

from limpet.channels.downloads import fetch_file
from limpet.channels.platform import PlatformError, RefusedError, reaching
from limpet.net.addresses import is_plainly_private
from limpet.net.clients import PATIENCE_SECONDS, Answer, proxy_for, read_body, session

T = TypeVar("T")

log = logging.getLogger(__name__)

SILENT = logging.Logger("silent", logging.CRITICAL + 1)
"""For the libraries, which log tickets and whole messages."""
UPLOAD_PATIENCE = aiohttp.ClientTimeout(total=300)
_TOKEN_MARGIN_SECONDS = 300


class WebApi:
    """Its errors leave out the address, which can hold a token."""

    def __init__(self, title: str, base_url: str) -> None:
        self._title, self._base_url = title, base_url
        self.proxy = proxy_for(base_url)
        self._session: aiohttp.ClientSession | None = None

    @property
    def session(self) -> aiohttp.ClientSession:
        if self._session is None:
            timeout = aiohttp.ClientTimeout(total=PATIENCE_SECONDS)
            self._session = session(self._base_url, timeout=timeout)
        if self._session.closed:
            raise PlatformError(f"The connection to {self._title} was lost.")
        return self._session

    def reaching(self) -> AbstractContextManager[None]:
        return reaching(self._title)

    async def request(self, method: str, url: str, **options: Any) -> Answer:
        with self.reaching():
            # A redirect would take the credentials along.
            async with self.session.request(method, url, allow_redirects=False, **options) as response:
                if response.status >= 500:
                    raise PlatformError(f"{self._title} is in trouble (status {response.status}).")
                return Answer(
                    response.status, response.headers, await read_body(response), response.url, None
                )

    @asynccontextmanager
    async def socket(self, url: str, **options: Any) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
        with self.reaching():
            async with self.session.ws_connect(url, **options) as socket:
                yield socket

    async def fetch_signed(self, url: str) -> bytes:
        """From a link that needs no credentials, and may be at any cloud storage."""
        if is_plainly_private(url, [self._base_url]):
            raise RefusedError(f"{self._title} gave a private address for it. Send it another way.")
        return await fetch_file(url)

    def read(self, data: object, shape: type[T]) -> T:
        """`data` is JSON, or what JSON was decoded to."""
        try:
            if isinstance(data, str | bytes):
                return msgspec.json.decode(data, type=shape)
            return msgspec.convert(data, shape)
        except msgspec.DecodeError:
            raise PlatformError(f"{self._title} answered in an unknown form. Check base_url.") from None

    @contextmanager
    def skipping_unknown_events(self) -> Iterator[None]:
        """One event that cannot be read must not cut the connection, and with it those that follow."""
        try:
            yield
        except msgspec.DecodeError as error:
            log.warning("%s sent an event in an unknown form: %s", self._title, error)

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


class AccessToken:
    """Fetched when first needed, and again shortly before it expires."""

    def __init__(self, fetch: Callable[[], Awaitable[tuple[str, int]]]) -> None:
        """`fetch` returns a token and the seconds that it lasts."""
        self._fetch = fetch
        self._token, self._good_until = "", 0.0

    async def get(self) -> str:
        # By the wall clock, which goes on while the computer sleeps.
        if time.time() >= self._good_until:
            self._token, seconds = await self._fetch()
            self._good_until = time.time() + seconds - _TOKEN_MARGIN_SECONDS
        return self._token

    def forget(self) -> None:
        self._good_until = 0


async def texts(socket: aiohttp.ClientWebSocketResponse) -> AsyncIterator[str]:
    """Until the socket closes or breaks."""
    async for frame in socket:
        if frame.type is aiohttp.WSMsgType.TEXT:
            yield frame.data


def as_json(value: object) -> str:
    """Compact, and with Chinese at three bytes a character rather than six."""
    return msgspec.json.encode(value).decode()
