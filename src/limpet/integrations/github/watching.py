"""Releases, advisories and waiting reviews, told with no model."""

import time
from functools import partial

import msgspec
from msgspec import Struct

from limpet.core.tool import ToolError
from limpet.home import Parts
from limpet.integrations import Sections, Watch
from limpet.integrations.github import feeds, names
from limpet.integrations.github.client import RefusedError, connect, missing
from limpet.integrations.github.feeds import Feed, Mark
from limpet.integrations.github.records import FoundIssues
from limpet.integrations.github.wording import issue_line, section
from limpet.integrations.results import first_few
from limpet.schedule.watchers import Sighting

REVIEWS_SHOWN = 5
ALL_FOLLOWED = "tracked repositories"
FIRST_LOOK_BACK_SECONDS = 3600
"""A watcher first looks an interval after it was set. What came in between is news."""


async def briefing(parts: Parts) -> Sections:
    if missing(parts):
        return {}
    async with connect(parts) as github:
        query = "is:pr is:open review-requested:@me archived:false"
        found = await github.get(
            "/search/issues", FoundIssues, q=query, sort="updated", per_page=REVIEWS_SHOWN
        )
    lines = [issue_line(each) for each in found.items]
    return {"Waiting for your review": first_few(lines, REVIEWS_SHOWN, found.total_count)}


class _Watched(Struct):
    mark: Mark
    is_refused: bool = False


async def _subject(parts: Parts, named: str) -> str:
    if named.strip().casefold() in ("", "all", "tracked", ALL_FOLLOWED):
        if not names.followed(parts):
            raise ToolError("No repository is tracked or pinned. Name one, as owner/name.")
        return ALL_FOLLOWED
    async with connect(parts) as github:
        return (await names.repository(github, named)).full_name


async def _look(feed: Feed, parts: Parts, subject: str, before: str | None) -> Sighting:
    """A repository that is gone is told of once, and holds up no other."""
    known = msgspec.json.decode(before or "{}", type=dict[str, _Watched])
    watched = {
        name: known.get(name) or _Watched(Mark(time.time() - FIRST_LOOK_BACK_SECONDS))
        for name in (names.followed(parts) if subject == ALL_FOLLOWED else [subject])
    }
    news = []
    async with connect(parts) as github:
        for name, state in watched.items():
            try:
                lines = state.mark.take_news(await feed(github, await names.full_name(github, name)))
                state.is_refused = False
            except RefusedError as error:
                lines = [] if state.is_refused else [f"It could not be checked. {error}"]
                state.is_refused = True
            if lines:
                news.append(section(name, lines))
    return Sighting(msgspec.json.encode(watched).decode(), "\n\n".join(news) or None)


WATCHES = [
    Watch(
        kind=f"github_{what}",
        description=f'Notify the owner of new {what} on GitHub. `subject` is a repo, or "tracked" for all.',
        title=f"Watch the {what} of {{subject}}",
        usually="every hour",
        look=partial(_look, feed),
        subject=_subject,
        missing=missing,
    )
    for what, feed in (("releases", feeds.releases), ("advisories", feeds.security))
]
