"""Reading a site into memory, one page at a time, politely."""

import asyncio
import mimetypes
import time
from collections.abc import Callable, Iterator
from weakref import WeakValueDictionary

from yarl import URL

from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.core.tool import ToolError
from limpet.home import Parts
from limpet.importers.markdown import sections
from limpet.importers.transfer import Transfer, stable_id
from limpet.memory.recall.passages import passages
from limpet.memory.records import Memory
from limpet.research.frontier import Frontier
from limpet.research.pages import Page
from limpet.research.reading import read_page
from limpet.research.robots import Robots
from limpet.schedule.work import Crawl
from limpet.tools.web.fetch import StatusError

PAUSE_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 300
LONGEST_RUN_SECONDS = 3600
FAILURES_IN_A_ROW = 5
PROGRESS_EVERY = 10

STORED, FORBIDDEN, ELSEWHERE = "stored", "closed to robots", "leading off the site"
UNLISTED, REPEATED, EMPTY, UNREADABLE = "marked noindex", "repeating another", "without text", "unreadable"
_NOT_PAGES = ("image/", "audio/", "video/", "font/", "text/css", "text/javascript", "application/")
_DOCUMENTS = ("pdf", "xhtml+xml", "wordprocessingml.document", "php")
_turns: WeakValueDictionary[tuple[str, int | None], asyncio.Lock] = WeakValueDictionary()
"""By site. Two crawls at once would ask it twice as often, and take each other's pages for repeats."""


class _OutOfBoundsError(Exception):
    """Its message is the outcome."""


class Crawler:
    def __init__(self, parts: Parts, work: Crawl, run_id: str, show: Callable[[str], None]) -> None:
        self._parts, self._work, self._show = parts, work, show
        self._start = URL(work.url)
        self._folder = self._start.path.rpartition("/")[0]
        self._frontier = Frontier(parts.home.database, stable_id(work.scope, work.url), run_id)
        self._robots = Robots(parts.settings.web.allow_hosts)
        self._importer = Transfer(parts)
        self._last_request = 0.0
        self._failures = 0
        self._obstacle = ""
        """What to say if no page at all is stored."""

    async def crawl(self) -> str:
        """Returns what the chat is told."""
        turn = _turns.setdefault(_site(self._start), asyncio.Lock())
        if turn.locked():
            self._show("Waiting for another crawl of this site.")
        async with turn:
            # Another crawl, or one that crashed, may just have made a request.
            self._last_request = time.monotonic()
            return await self._read_site()

    async def _read_site(self) -> str:
        frontier, deadline = self._frontier, time.monotonic() + LONGEST_RUN_SECONDS
        frontier.begin(self._work.url)
        outcomes = frontier.outcomes()
        # What was refused unasked cost the site nothing.
        while outcomes.total() - outcomes[FORBIDDEN] < self._work.pages and time.monotonic() < deadline:
            if not (url := frontier.next()):
                break
            if outcomes.total() % PROGRESS_EVERY == 0:
                self._show(f"Pages stored: {outcomes[STORED]:,}. Waiting: {frontier.waiting():,}")
            outcomes[await self._visit(url)] += 1
        await self._importer.finish()
        return self._news()

    async def _visit(self, url: str) -> str:
        if not await self._robots.allows(URL(url)):
            return self._settle(url, FORBIDDEN)
        await self._wait_turn(URL(url))
        try:
            page = await read_page(self._parts.crew, url, self._parts.settings.web.allow_hosts, self._permit)
        except _OutOfBoundsError as refusal:
            return self._settle(url, str(refusal))
        except ToolError as error:
            self._note_failure(url, error)
            return self._settle(url, UNREADABLE)
        finally:
            self._last_request = time.monotonic()  # Its end, since a worker may have been slow to begin it.
        self._failures = 0
        digest = stable_id(page.text)
        outcome = UNLISTED if not page.indexable else EMPTY if not page.text.strip() else STORED
        if outcome == STORED and self._frontier.has_text(digest):
            outcome = REPEATED
        if outcome == STORED:
            await self._remember(page)
        with self._parts.home.database.transaction():
            self._frontier.add(each for each in page.links if self._is_wanted(URL(each)))
            return self._settle(url, outcome, digest if outcome == STORED else None)

    def _settle(self, url: str, outcome: str, digest: str | None = None) -> str:
        self._frontier.settle(url, outcome, digest)
        return outcome

    def _note_failure(self, url: str, error: ToolError) -> None:
        """Raises, which leaves the address waiting, if the site itself is in trouble."""
        status = error.status if isinstance(error, StatusError) else None
        self._failures = 0 if status and status < 500 else self._failures + 1
        is_first = url == self._work.url
        if status in (429, 503) or self._failures >= (1 if is_first else FAILURES_IN_A_ROW):
            raise error
        self._obstacle = str(error)

    async def _permit(self, url: URL) -> None:
        """Before every request, so that a redirect is held to the same rules as a link."""
        if not self._is_on_site(url):
            self._obstacle = f"It leads to {url}, so ask for that address."
            raise _OutOfBoundsError(ELSEWHERE)
        if not await self._robots.allows(url):
            raise _OutOfBoundsError(FORBIDDEN)

    async def _wait_turn(self, url: URL) -> None:
        delay = max(await self._robots.delay(url), PAUSE_SECONDS)
        if delay > LONGEST_DELAY_SECONDS:
            raise ToolError(
                f"{url.host} asks for {delay:,.0f} seconds between pages. Fetch single ones instead."
            )
        await asyncio.sleep(self._last_request + delay - time.monotonic())

    def _is_on_site(self, url: URL) -> bool:
        return _site(url) == _site(self._start) and f"{url.path}/".startswith(f"{self._folder}/")

    def _is_wanted(self, url: URL) -> bool:
        kind = mimetypes.types_map.get(url.suffix.lower(), "")
        return self._is_on_site(url) and (kind.endswith(_DOCUMENTS) or not kind.startswith(_NOT_PAGES))

    async def _remember(self, page: Page) -> None:
        """In place of what the page said at an earlier crawl."""
        store, thread = self._parts.memory, f"page:{stable_id(self._work.scope, page.url)}"
        memories = {each.id: each for each in self._passages(page, thread)}
        if outdated := [each.id for each in store.list(thread=thread) if each.id not in memories]:
            store.remove(outdated)
        await self._importer.add("passage", memories.values())

    def _passages(self, page: Page, thread: str) -> Iterator[Memory]:
        for headings, section in sections(page.text):
            for passage in filter(None, map(str.strip, passages(section))):
                yield Memory(
                    id=stable_id(thread, passage),
                    kind="document",
                    text=passage,
                    title=f"{page.url} {' > '.join(dict.fromkeys((page.title, *headings)))}",
                    scope=self._work.scope,
                    label=OUTSIDE | PRIVATE,
                    thread=thread,
                    source=page.url,
                )

    def _news(self) -> str:
        outcomes, waiting = self._frontier.outcomes(), self._frontier.waiting()
        stored = outcomes.pop(STORED, 0)
        news = [f"Pages of {self._work.url} put into memory: {stored:,}."]
        if outcomes:
            news.append(
                f"Left out: {', '.join(f'{count:,} {why}' for why, count in outcomes.most_common())}."
            )
        if self._obstacle and not stored:
            news.append(self._obstacle)
        if waiting:
            news.append(f"It stopped at its limit with {waiting:,} to go. Ask again and it goes on.")
        return " ".join(news)


def _site(url: URL) -> tuple[str, int | None]:
    """The same with or without `www.`, and over http or https."""
    return (url.host or "").removeprefix("www."), None if url.is_default_port() else url.port
