"""One piece of deep research: plan, search and read, follow up the gaps, write, check and save."""

import asyncio
import math
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Self

from msgspec import Struct

from limpet.core.messages import Label
from limpet.core.tokens import clip, text_tokens
from limpet.core.wording import dollars
from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.prompts import prompt
from limpet.research import answers
from limpet.research.brief import brief, by_relevance, unwritten
from limpet.research.gathering import Gatherer
from limpet.research.journal import Journal
from limpet.research.purse import Purse, Role, SpentError
from limpet.research.report import Report, checked_report
from limpet.schedule.runs import Run
from limpet.schedule.work import Research
from limpet.workers.asking import WorkersModel
from limpet.writing.library import Library

ROUNDS = 3
QUERIES_PER_ROUND = 4
LINKS_OFFERED = 15
READING_TOKENS = (5000, 2000)
WRITING_TOKENS = (20_000, 6000)
"""The most that one call takes and gives. A model that thinks first needs the room to."""


class Leads(Struct, frozen=True):
    queries: list[str] = []
    links: list[str] = []


class Inquiry:
    def __init__(
        self, parts: Parts, work: Research, run: Run, purse: Purse, show: Callable[[str], None]
    ) -> None:
        self._parts, self._work, self._run, self._purse, self._show = parts, work, run, purse, show
        self._journal = Journal(parts.home.database, run.id)
        self._gatherer = Gatherer(parts, work, self._journal, purse, show)
        self._day = datetime.fromtimestamp(run.started, parts.settings.user.zone).date()
        self._outline = prompt(f"research/{work.outline}")

    @classmethod
    async def of(cls, parts: Parts, work: Research, run: Run, show: Callable[[str], None]) -> Self:
        reading = parts.side_models(parts.chat_models(parts.specialists.get("research").model))
        reader = planner = await Role.of(reading, *READING_TOKENS)
        # For notes only, which code holds to the page. Plans choose where data goes, and writing is private.
        if workers_model := await WorkersModel.of(parts.crew):
            reader = await planner.led_by(workers_model)
        writer = await Role.of(parts.chat_models(parts.specialists.get("writer").model), *WRITING_TOKENS)
        return cls(parts, work, run, Purse(parts, run.id, planner, reader, writer), show)

    async def deliver(self, workspace: Path, chat: str, label: Label) -> str:
        """Saves the report, and returns what the chat is told."""
        home = self._parts.home
        await self._gather()
        if not self._gatherer.sources:
            if self._gatherer.search_failure:
                raise self._gatherer.search_failure
            return f"No page that could be read had anything on “{self._run.title}”. Ask in other words."
        report = await self._journal.once("report", Report, self._report)
        library = Library(home.database, home.paths)
        path = await asyncio.to_thread(library.save, workspace, report.title, report.markdown, chat, label)
        total = self._parts.ledger.of_session(self._run.id)
        cost = f"{total.unpriced_tokens:,} tokens" if total.unpriced_tokens else dollars(total.cost)
        return f"The research is saved as `{path}` ({cost}).\n\n{report.summary}"

    async def _report(self) -> Report:
        gatherer = self._gatherer
        self._show(f"Writing (sources: {len(gatherer.sources)})")
        draft, caveats = await self._draft()
        if gatherer.is_spent:
            caveats.append("It stopped early, at its budget (`research.budget_usd` or `budget_tokens`).")
        pages = [each.page for each in gatherer.sources]
        return checked_report(draft, self._work.question, pages, self._day, caveats)

    async def _gather(self) -> None:
        gatherer, most = self._gatherer, self._parts.settings.research.sources
        self._show("Planning")
        leads = await self._journal.once("plan", Leads, self._plan)
        for number in range(1, ROUNDS + 1):
            found = [*leads.links, *await gatherer.search(leads.queries)]
            await gatherer.read(found, math.ceil(most * (number + 1) / (ROUNDS + 1)))
            is_stuck = gatherer.is_spent or (gatherer.search_failure and not gatherer.sources)
            if number == ROUNDS or len(gatherer.sources) >= most or is_stuck:
                return
            self._show("Looking for gaps")
            leads = await self._journal.once(f"gaps {number}", Leads, self._gaps)
            if not (leads.queries or leads.links):
                return

    async def _plan(self) -> Leads:
        question = self._work.question
        try:
            answer = await self._purse.plan(self._instructions("plan"), partial(clip, question))
        except SpentError:
            raise LimpetError(
                "Its budget covers no call. Raise `research.budget_usd` or `budget_tokens`."
            ) from None
        queries = answers.queries(answer) or answers.listed_queries(answer)
        return Leads(queries[:QUERIES_PER_ROUND] or [question[: answers.LONGEST_QUERY]])

    async def _gaps(self) -> Leads:
        gatherer, question = self._gatherer, self._work.question
        cited = {url: words for each in gatherer.sources for url, words in each.page.cited.items()}
        links = gatherer.unread(cited)
        ranked = by_relevance([f"{cited[url]} {url}" for url in links], question)
        offered = {number: links[place] for number, place in enumerate(ranked[:LINKS_OFFERED], 1)}

        def material(tokens: int) -> str:
            listed = "\n".join(f"{number}. {cited[url][:60]} {url[:90]}" for number, url in offered.items())
            asked = clip(f"Question: {question}\n\nSearched: {'; '.join(gatherer.queries)}", tokens // 4)
            found = brief(gatherer.sources, tokens // 2 - 10, quoting=False)
            return f"{asked}\n\nFound:\n{found}\n\nLinks:\n{clip(listed, tokens // 4)}"

        try:
            answer = await self._purse.plan(self._instructions("gaps"), material)
        except SpentError:
            gatherer.is_spent = True
            return Leads()
        chosen = [offered[number] for number in answers.numbers(answer) if number in offered]
        return Leads(answers.queries(answer)[:QUERIES_PER_ROUND], chosen)

    async def _draft(self) -> tuple[str, list[str]]:
        """The writer's text, and what the reader should know of how it came about."""
        work, sources = self._work, self._gatherer.sources

        def material(tokens: int) -> str:
            known = f"\n\nFrom the owner: {work.background}" if work.background else ""
            asked = clip(f"Question: {work.question}{known}", tokens // 3)
            return f"{asked}\n\nBrief:\n{brief(sources, tokens - text_tokens(asked) - 5)}"

        try:
            reply = await self._purse.write(self._instructions("write"), material)
        except SpentError:
            self._gatherer.is_spent = True
        else:
            draft = re.sub(r"(?s)\A```(?:markdown|md)?\n(.*)\n```\Z", r"\1", reply.message.text.strip())
            if draft and reply.stop != "refusal":
                return draft, ["The writer ran out of room, so the end is missing."] * (
                    reply.stop == "length"
                )
        return unwritten(sources), ["These are the findings alone, since no report was written from them."]

    def _instructions(self, step: str) -> str:
        return prompt(f"research/{step}", outline=self._outline, today=self._day, most=QUERIES_PER_ROUND)
