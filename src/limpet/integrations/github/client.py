"""GitHub's REST API: paging, conditional requests and rate limits. The token goes to `base_url` alone."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Generic, NamedTuple, TypeVar
from urllib.parse import parse_qs, urlencode, urljoin, urlsplit

import msgspec

from limpet.core.tool import ToolError
from limpet.home import Parts
from limpet.integrations.accounts import web_client
from limpet.integrations.github.records import Complaint
from limpet.integrations.github.store import EVERYTHING, Cached, Store
from limpet.net.clients import UNKNOWN_OUTCOME, Answer, Client, NetworkError, TooLargeError, retry_after

T = TypeVar("T")

KEY = "GITHUB_TOKEN"
AT_ONCE = 4
ATTEMPTS = 4
LONGEST_WAIT_SECONDS = 5
SECONDARY_SECONDS = 60
"""What GitHub asks for when a secondary limit names no time."""
LARGEST_PAGE = 100
MAX_PAGES = 10

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_WITH_FRAGMENTS = {"Accept": "application/vnd.github.text-match+json"}
_CURES = {
    401: "Make a new token, and run `limpet keys set github`.",
    403: "The token may lack the permission for this.",
    404: "Check the name and number, and that the token may see the repository.",
}


class RefusedError(ToolError):
    """This one thing cannot be had, though others can."""


class UnavailableError(ToolError):
    """GitHub cannot be asked just now."""


class Page(NamedTuple, Generic[T]):
    value: T
    next: str | None


def missing(parts: Parts) -> str | None:
    if _token(parts):
        return None
    return (
        "GitHub is not set up. Make a token at https://github.com/settings/tokens, "
        "then run `limpet keys set github` (or set GITHUB_TOKEN)."
    )


def _token(parts: Parts) -> str:
    return parts.home.keys.get(KEY, parts.settings.github.base_url) or ""


@asynccontextmanager
async def connect(parts: Parts, *, allow_stale: bool = False) -> AsyncIterator[GitHub]:
    """With `allow_stale`, stored replies stand in while GitHub cannot be asked."""
    if cure := missing(parts):
        raise ToolError(cure)
    headers = _HEADERS | {"Authorization": f"Bearer {_token(parts)}"}
    async with aclosing(web_client("GitHub", parts.settings.github.base_url.strip(), headers)) as client:
        yield GitHub(parts, client, allow_stale)


class GitHub:
    def __init__(self, parts: Parts, client: Client, allow_stale: bool) -> None:
        self.parts = parts
        self.outage: str | None = None
        """Why stored replies were used, if any were."""
        self.as_of = math.inf
        """When the oldest of those was last confirmed."""
        self._base = parts.settings.github.base_url.strip().rstrip("/")
        self._store = Store(parts.home.database, self._base, _token(parts))
        self._client = client
        self._allow_stale = allow_stale
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def get(self, path: str, kind: type[T], **query: str | int) -> T:
        return (await self.page(path, kind, **query)).value

    async def page(self, path: str, kind: type[T], **query: str | int) -> Page[T]:
        return await self._read(self._url(path, query), kind)

    async def pages(
        self, path: str, kind: type[T], most: int = MAX_PAGES, **query: str | int
    ) -> Page[list[T]]:
        """Follows GitHub's own links, since some lists page by cursor. `next` is set if more were left."""
        values: list[T] = []
        url: str | None = self._url(path, query | {"per_page": LARGEST_PAGE})
        while url and len(values) < most:
            value, url = await self._read(url, kind)
            values.append(value)
        return Page(values, url)

    async def all(
        self, path: str, kind: type[list[T]], most: int = MAX_PAGES, **query: str | int
    ) -> Page[list[T]]:
        pages, left = await self.pages(path, kind, most, **query)
        return Page([each for page in pages for each in page], left)

    async def send(self, method: str, path: str, kind: type[T], **fields: object) -> T:
        return _decoded((await self._ask(method, self._base + path, {}, fields)).body, kind)

    def age(self, path: str) -> float:
        """Seconds since GitHub last answered for this path."""
        stored = self._store.reply(self._base + path)
        return time.time() - stored.time if stored else math.inf

    def _url(self, path: str, query: Mapping[str, str | int]) -> str:
        given = urlencode({name: value for name, value in query.items() if value != ""})
        return self._base + path + (f"?{given}" if given else "")

    async def _read(self, url: str, kind: type[T]) -> Page[T]:
        stored = self._store.reply(url)
        try:
            answer = await self._ask("GET", url, {"If-None-Match": stored.etag} if stored else {})
        except UnavailableError as error:
            if not (stored and self._allow_stale):
                raise
            self.outage, self.as_of = str(error), min(self.as_of, stored.time)
            return Page(_decoded(stored.body, kind), stored.next)
        if stored and answer.status == 304:
            self._store.keep(url, stored._replace(time=time.time()))
            return Page(_decoded(stored.body, kind), stored.next)
        value = _decoded(answer.body, kind)
        # A full last page can gain a successor while it, and so its ETag, stays the same.
        if (etag := answer.headers.get("ETag")) and (answer.next or not _is_full(url, value)):
            body = self.parts.home.scrub(msgspec.json.encode(value).decode())
            self._store.keep(url, Cached(time.time(), etag, answer.next, body))
        return Page(value, answer.next)

    async def _ask(self, method: str, url: str, headers: dict[str, str], fields: object = None) -> Answer:
        """A write is repeated only after a rate limit, which means that it was not carried out."""
        resource = _resource(url.removeprefix(self._base))
        headers = headers | _WITH_FRAGMENTS if resource == "code_search" else headers
        for _ in range(ATTEMPTS):
            async with self._slots:
                await self._wait_for(resource)
                answer = await self._exchange(method, url, headers, fields)
            if self._note_limits(resource, answer):
                continue
            if method == "GET" and answer.redirect:
                url = urljoin(url, answer.redirect)
                continue
            if answer.ok or answer.status == 304:
                return answer
            raise _failure(method, answer)
        raise UnavailableError("GitHub keeps putting the request off. Try again in a few minutes.")

    async def _wait_for(self, resource: str) -> None:
        wait = self._store.held_until(resource) - time.time()
        if wait > LONGEST_WAIT_SECONDS:
            raise UnavailableError(
                f"GitHub's rate limit is reached. Try again in {math.ceil(wait / 60)} min."
            )
        await asyncio.sleep(max(wait, 0))

    def _note_limits(self, resource: str, answer: Answer) -> bool:
        """Says whether a limit turned this request away."""
        headers = answer.headers
        if is_spent := headers.get("x-ratelimit-remaining") == "0":
            # A second at least, in case this machine's clock is ahead.
            self._store.hold(resource, max(float(headers.get("x-ratelimit-reset", 0)), time.time() + 1))
        if answer.status not in (403, 429):
            return False
        if (seconds := retry_after(headers)) is not None:
            self._store.hold(EVERYTHING, time.time() + seconds)
            return True
        is_limited = answer.status == 429 or b"rate limit" in answer.body.lower()
        if is_limited and not is_spent:
            self._store.hold(EVERYTHING, time.time() + SECONDARY_SECONDS)
        return is_limited

    async def _exchange(self, method: str, url: str, headers: dict[str, str], fields: object) -> Answer:
        from yarl import URL

        if URL(url).origin() != URL(self._base).origin():
            raise ToolError("GitHub's reply points to another host, where the token does not go.")
        if self.outage:  # One wait for a time-out is enough.
            raise UnavailableError(self.outage)
        try:
            return await self._client.request(method, url, headers=headers, json=fields)
        except (NetworkError, TooLargeError) as error:
            raise UnavailableError(str(error)) from None


def _is_full(url: str, value: object) -> bool:
    return isinstance(value, list) and parse_qs(urlsplit(url).query).get("per_page") == [str(len(value))]


def _resource(path: str) -> str:
    """Each has a primary rate limit of its own."""
    if path.startswith("/search/"):
        return "code_search" if path.startswith("/search/code") else "search"
    return "core"


def _decoded(body: bytes | str, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(body, type=kind)
    except msgspec.DecodeError:
        raise ToolError("The reply is not what GitHub's API sends. Check github.base_url.") from None


def _failure(method: str, answer: Answer) -> ToolError:
    if answer.status >= 500:
        cure = "Try again later." if method == "GET" else UNKNOWN_OUTCOME
        return UnavailableError(f"GitHub failed with HTTP {answer.status}. {cure}")
    complaint = _decoded(answer.body or b"{}", Complaint)
    words = f"GitHub answered {answer.status}: {complaint}. {_CURES.get(answer.status, '')}".strip()
    return ToolError(words) if answer.status == 401 else RefusedError(words)
