"""Repositories that the owner follows: tracking them, and asking what is new."""

import asyncio
import time
from datetime import datetime

import msgspec
from msgspec import Struct

from limpet.core.effects import Action, Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.github import feeds, names
from limpet.integrations.github.client import GitHub, RefusedError, connect, missing
from limpet.integrations.github.feeds import Mark
from limpet.integrations.github.overview import or_why_not
from limpet.integrations.github.reading import reader
from limpet.integrations.github.records import Repository
from limpet.integrations.github.wording import ago
from limpet.integrations.results import Page, page_of

MAX_TRACKED = 200
AT_ONCE = 10
FIRST_UPDATES_SECONDS = 7 * 86400


class _Seen(Struct):
    mark: Mark
    stars: int
    open: int
    pushed: datetime | None

    @classmethod
    def of(cls, found: Repository, mark: Mark) -> "_Seen":
        return cls(mark, found.stargazers_count, found.open_issues_count, found.pushed_at)


def tracking_tools(parts: Parts) -> list[Tool]:
    @tool(effect=Effect.CONFIGURE, assess=_changes_the_list, missing=lambda: missing(parts))
    async def github_track(repo: str, stop: bool = False) -> str:
        """Start tracking (following) a GitHub repo for github_updates, or `stop`."""
        if stop:
            return _untrack(parts, repo)
        async with connect(parts) as github:
            return _track(parts, await names.repository(github, repo))

    @reader(parts)
    async def github_updates(page: Page = 1) -> ToolResult:
        """List tracked and pinned repos with their updates since last asked: releases, alerts, pushes."""
        chosen, more = page_of(names.followed(parts), page, AT_ONCE)
        async with connect(parts) as github:
            sections = await asyncio.gather(
                *(or_why_not(f"Updates of {each}", _updates(github, each)) for each in chosen)
            )
        text = "\n".join([*sections, *more])
        return ToolResult(text or "No repository is tracked. github_track adds one.", label=PRIVATE)

    return [github_track, github_updates]


def _changes_the_list(arguments: Arguments, context: ToolContext) -> Action:
    if context.origin.background:
        raise ToolError("What is tracked can be changed only in the owner's own chat.")
    return Action(Effect.CONFIGURE, ("your tracked repositories",))


def _track(parts: Parts, found: Repository) -> str:
    if len(names.tracked(parts)) >= MAX_TRACKED:
        raise ToolError(
            f"{MAX_TRACKED} repositories are tracked, which is the most. Stop tracking one first."
        )
    parts.home.database.execute(
        "INSERT INTO github_repositories VALUES (?,1,?) ON CONFLICT DO UPDATE SET tracked = 1",
        (found.full_name, msgspec.json.encode(_Seen.of(found, Mark(time.time()))).decode()),
    )
    return f"Tracking {found.full_name}. Only a watcher tells the owner unasked."


def _untrack(parts: Parts, named: str) -> str:
    name = names.written_in_full(named) or names.called(named, names.tracked(parts))
    if not parts.home.database.rows(
        "DELETE FROM github_repositories WHERE name = ? AND tracked RETURNING name", (name,)
    ):
        raise ToolError(
            f"{named!r} is not tracked. A pinned one is removed from github.pinned in the settings."
        )
    return f"Stopped tracking {name}."


async def _updates(github: GitHub, named: str) -> list[str]:
    database, name = github.parts.home.database, await names.full_name(github, named)
    found = await names.repository(github, name)
    notices = await _security_if_any(github, found.full_name)
    releases = await feeds.releases(github, found.full_name)
    stored = database.value("SELECT seen FROM github_repositories WHERE name = ?", (name,))
    first = _Seen.of(found, Mark(time.time() - FIRST_UPDATES_SECONDS))
    before = msgspec.json.decode(stored, type=_Seen) if stored else first
    now = _Seen.of(found, before.mark)
    lines = now.mark.take_news(notices) + now.mark.take_news(releases)
    if now.pushed and now.pushed != before.pushed:
        lines.append(f"pushed to {ago(now.pushed)}")
    for what, old, new in (
        ("stars", before.stars, now.stars),
        ("open issues and PRs", before.open, now.open),
    ):
        if new != old:
            lines.append(f"{new} {what} ({new - old:+})")
    database.execute(
        "INSERT INTO github_repositories VALUES (?,0,?) ON CONFLICT DO UPDATE SET seen = excluded.seen",
        (name, msgspec.json.encode(now).decode()),
    )
    return lines


async def _security_if_any(github: GitHub, name: str) -> list[feeds.Entry]:
    """A private repository with Dependabot switched off has neither kind, but may have releases."""
    try:
        return await feeds.security(github, name)
    except RefusedError:
        return []
