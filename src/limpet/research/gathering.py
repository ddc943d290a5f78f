"""Searching, and reading what is found. Every address comes from a search result or a fetched page."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from limpet.core.links import canonical, not_written_in
from limpet.core.model import RejectedError
from limpet.core.tokens import clip, text_tokens
from limpet.core.tool import ToolError
from limpet.home import Parts
from limpet.prompts import prompt
from limpet.research import answers
from limpet.research.answers import Finding
from limpet.research.brief import Source, best_passage, extract, in_turn
from limpet.research.checking import is_on
from limpet.research.journal import Journal
from limpet.research.pages import Page
from limpet.research.purse import Purse, SpentError
from limpet.research.reading import read_page
from limpet.schedule.work import Research
from limpet.tools.web.search import find
from limpet.writing.citations import page_key

T = TypeVar("T")

AT_ONCE = 4
TRIES_PER_SOURCE = 3
FINDINGS_PER_PAGE = 8

log = logging.getLogger(__name__)


class Gatherer:
    def __init__(
        self, parts: Parts, work: Research, journal: Journal, purse: Purse, show: Callable[[str], None]
    ) -> None:
        self._parts, self._work, self._journal, self._purse, self._show = parts, work, journal, purse, show
        self.sources: list[Source] = []
        self.queries: list[str] = []
        self.search_failure: ToolError | None = None
        self.is_spent = False
        self._tried: set[str] = set()

    async def search(self, queries: Iterable[str]) -> list[str]:
        """One after another, since engines turn away bursts. The best of each search come first."""
        found = []
        for query in [each for each in queries if each not in self.queries]:
            self.queries.append(query)
            self._show(f"Searching: {query}")
            try:
                found.append(
                    await self._journal.once(f"search {query}", list[str], partial(self._find, query))
                )
            except ToolError as error:
                self.search_failure = error
        return in_turn(found)

    def unread(self, addresses: Iterable[str]) -> list[str]:
        """Without those that a model wrote and a search or page only echoed: they could carry data out."""
        new = {page_key(each): each for each in addresses if page_key(each) not in self._tried}
        written = "\n".join((self._work.question, *self.queries))
        found = {*not_written_in(map(canonical, new.values()), written), *self._work.given}
        return [each for each in new.values() if canonical(each) in found]

    async def read(self, addresses: Sequence[str], wanted: int) -> None:
        """Until there are that many sources. A page that fails or says nothing makes room for another."""
        waiting = self.unread(addresses)[: max(0, wanted - len(self.sources)) * TRIES_PER_SOURCE]
        while waiting and len(self.sources) < wanted and not self.is_spent:
            count = min(AT_ONCE, wanted - len(self.sources))
            batch, waiting = waiting[:count], waiting[count:]
            self._show(f"Reading (sources so far: {len(self.sources)})")
            pages = self._new(batch, await _side_by_side(map(self._fetch, batch)))
            notes = await _side_by_side(map(self._study, pages))
            self.sources += [Source(page, found) for page, found in zip(pages, notes, strict=True) if found]

    def _new(self, addresses: Sequence[str], pages: Sequence[Page | None]) -> list[Page]:
        """Two addresses may lead to one page."""
        new = {page_key(each.url): each for each in pages if each and page_key(each.url) not in self._tried}
        self._tried.update(new, map(page_key, addresses))
        return list(new.values())

    async def _find(self, query: str) -> list[str]:
        hits = await find(query, self._parts.settings.web, self._parts.home.keys)
        return [each.url for each in hits if each.url]

    async def _fetch(self, url: str) -> Page | None:
        async def step() -> Page:
            page = await read_page(self._parts.crew, url, self._parts.settings.web.allow_hosts)
            return replace(page, text=self._parts.home.scrub(page.text), links=())

        try:
            page = await self._journal.once(f"fetch {url}", Page, step)
        except ToolError as error:
            log.info("Research passes over %s: %s", url, error)
            return None
        return page if page.text.strip() else None

    async def _study(self, page: Page) -> list[Finding]:
        try:
            return await self._journal.once(f"study {page.url}", list[Finding], partial(self._findings, page))
        except SpentError:
            self.is_spent = True
            return best_passage(page, self._topic)

    async def _findings(self, page: Page) -> list[Finding]:
        def material(tokens: int) -> str:
            head = clip(f"Question: {self._work.question}\n\nPage: {page.title}", tokens // 2)
            return f"{head}\n\n{extract(page, self._topic, tokens - text_tokens(head))}"

        try:
            answer = await self._purse.study(prompt("research/study", most=FINDINGS_PER_PAGE), material)
        except RejectedError:  # A provider's filter may object to one page.
            answer = ""
        borne_out = [each for each in answers.findings(answer) if is_on(each.quotation, page)]
        if borne_out or answers.says_nothing(answer):
            return borne_out[:FINDINGS_PER_PAGE]
        return best_passage(page, self._topic)

    @property
    def _topic(self) -> str:
        return " ".join((self._work.question, *self.queries))


async def _side_by_side(steps: Iterable[Awaitable[T]]) -> list[T]:
    """If one fails, the others still finish and are stored, since they are paid for."""
    results = []
    for result in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
