"""Starting deep research and crawls. The work is done in `limpet.research`, as a job."""

from typing import Annotated

from msgspec import Meta

from limpet.core.effects import Action, Effect
from limpet.core.events import Notice
from limpet.core.links import links_in
from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.core.provenance import Provenance
from limpet.core.tool import Arguments, Assess, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.core.toolbox import is_enabled
from limpet.core.wording import dollars
from limpet.home import Parts
from limpet.net.addresses import with_scheme
from limpet.schedule.errands import Errands
from limpet.schedule.work import Crawl, Errand, Outline, Research, kind_of
from limpet.system.presence import find_service

Question = Annotated[str, Meta(max_length=1000)]
Background = Annotated[str, Meta(max_length=8000)]


def tools(parts: Parts) -> list[Tool]:
    settings = parts.settings

    def search_missing() -> str | None:
        from limpet.tools.web.search import missing

        return missing(settings.web, parts.home.keys)

    researching = _starting(
        parts,
        f"send the question to your search provider, read what it finds and save a report, for at most "
        f"{dollars(settings.research.budget_usd)}",
        ("web_search", "fetch_url", "save_document"),
    )
    crawling = _starting(parts, "read that site's pages into memory, as outside text", ("fetch_url",))

    @tool(effect=Effect.CONFIGURE, assess=researching, timed=False, missing=search_missing)
    async def deep_research(
        context: ToolContext, question: Question, outline: Outline = "general", background: Background = ""
    ) -> ToolResult:
        """Research the web in depth and save a cited report: on a company, a market analysis, to prepare for
        a meeting, or to explain a topic properly. Takes minutes. `question` stands alone and goes to search
        engines; put private details in `background`."""
        given = links_in(question, bare=True)
        if context.label.outside:
            said = Provenance(parts.home.database, parts.sessions, context.session_id).owner_text()
            given &= links_in(said, bare=True)
        project = str(context.origin.project or "")
        errand = Research(" ".join(question.split()), outline, background, tuple(sorted(given)), project)
        return await _run(parts, context, errand)

    @tool(effect=Effect.CONFIGURE, assess=crawling, timed=False)
    async def crawl_site(context: ToolContext, url: str, pages: Annotated[int, Meta(ge=0)] = 0) -> ToolResult:
        """Crawl a web site into memory, so that recall finds its pages. Call it again to go on."""
        from limpet.tools.web.http import web_url

        start, most = str(web_url(url).with_fragment(None)), settings.research.crawl_pages
        await context.permit(Action(Effect.FETCH, (with_scheme(url),)))
        project = str(context.origin.project or "")
        return await _run(
            parts, context, Crawl(start, min(pages or most, most), context.origin.scope, project)
        )

    return [deep_research, crawl_site]


def _starting(parts: Parts, work: str, used: tuple[str, ...]) -> Assess:
    """An errand is a job, and does the work of other tools. It may do none that this chat could not."""

    def assess(arguments: Arguments, context: ToolContext) -> Action:
        if context.origin.background or context.origin.guest:
            raise ToolError("Only the owner's own chat can start this. Search and fetch pages yourself.")
        for name in used:
            if not is_enabled(parts.settings.tools, name, context.origin):
                raise ToolError(f"That needs {name}, which is switched off here.")
        return Action(Effect.CONFIGURE, ("your schedule",), shown=(("a job will", work),))

    return assess


async def _run(parts: Parts, context: ToolContext, errand: Errand) -> ToolResult:
    home, asker = parts.home, parts.sessions.lineage(context.session_id)[-1]
    errands = Errands(home.database, home.paths)
    run = errands.start(errand, parts.settings.user.timezone, asker, context.label)
    # Whoever gave a specialist its task is waiting for the result itself.
    if asker == context.session_id and find_service(home.paths):
        return ToolResult(
            # The owner is shown the first line.
            f"The {kind_of(errand)} has started, as job {run.job}. Its result will be sent to this chat.\n"
            "Say that and do not wait. remove_job cancels it."
        )
    ended = await errands.see_through(run, lambda progress: context.emit(Notice(progress)))
    return ToolResult(ended.text or "It was cancelled.", ended.state != "done", label=OUTSIDE | PRIVATE)
