"""The tools that only look."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from limpet.core.effects import Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Function, Tool, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.github import feeds, records, threads
from limpet.integrations.github.client import GitHub, connect, missing
from limpet.integrations.github.names import followed, full_name
from limpet.integrations.github.overview import SHOWN, or_why_not, overview
from limpet.integrations.github.wording import issue_line, paged, pull_line, repository_line
from limpet.integrations.results import Page, literal, turn_over
from limpet.schedule.timing import spoken

AT_ONCE = 20
CODE_AT_ONCE = 10

Number = Annotated[int, Meta(ge=1)]
State = Literal["open", "closed", "all"]


def reader(parts: Parts) -> Callable[[Function], Tool]:
    return tool(effect=Effect.READ, outside=True, missing=lambda: missing(parts))


async def _read(parts: Parts, look: Callable[..., Awaitable[str]], *arguments: object) -> ToolResult:
    async with connect(parts, allow_stale=True) as github:
        text = await look(github, *arguments)
    if github.outage:
        when = spoken(github.as_of, parts.settings.user.timezone, time.time())
        text = f"{github.outage} This is a stored copy from {when}.\n{text}"
    return ToolResult(text, label=PRIVATE)


def reading_tools(parts: Parts) -> list[Tool]:
    read = partial(_read, parts)

    @reader(parts)
    async def github_repos(page: Page = 1) -> ToolResult:
        """List the owner's GitHub repositories (repos), last pushed first."""
        return await read(_repositories, page)

    @reader(parts)
    async def github_overview(repo: str = "") -> ToolResult:
        """What to work on in a repo: stars, failing CI checks, risks, stale pull requests, open issues."""
        return await read(overview, repo)

    @reader(parts)
    async def github_issues(
        repo: str = "", state: State = "open", label: str = "", page: Page = 1
    ) -> ToolResult:
        """List a repo's issues, last updated first."""
        return await read(_issues, repo, state, label, page)

    @reader(parts)
    async def github_pulls(repo: str = "", state: State = "open", page: Page = 1) -> ToolResult:
        """List a repo's pull requests (PRs), last updated first."""
        return await read(_pulls, repo, state, page)

    @reader(parts)
    async def github_read(number: Number, repo: str = "", diff: bool = False, page: Page = 1) -> ToolResult:
        """Read an issue or pull request (PR) with its comments and checks, or its `diff` to review it."""
        return await read(threads.changes if diff else threads.thread, repo, number, page)

    @reader(parts)
    async def github_search(
        query: str, kind: Literal["code", "issues"] = "code", repo: str = "", page: Page = 1
    ) -> ToolResult:
        """Search code, or issues and PRs, on all of GitHub or in `repo`. Qualifiers work: `user:NAME`,
        `is:pr is:open review-requested:@me`. Issues need `is:issue` or `is:pr`."""
        return await read(_search_code if kind == "code" else _search_issues, query, repo, page)

    @reader(parts)
    async def github_releases(repo: str = "", page: Page = 1) -> ToolResult:
        """List a repo's latest releases."""
        return await read(_releases, repo, page)

    @reader(parts)
    async def github_advisories(repo: str = "", page: Page = 1) -> ToolResult:
        """Check security advisories and Dependabot alerts of a repo, or of all pinned and tracked ones."""
        return await read(_advisories, repo, page)

    return [
        github_overview,
        github_repos,
        github_issues,
        github_pulls,
        github_read,
        github_search,
        github_releases,
        github_advisories,
    ]


async def _repositories(github: GitHub, page: int) -> str:
    found, more = await github.page(
        "/user/repos", list[records.Repository], sort="pushed", per_page=AT_ONCE, page=page
    )
    return paged("Repositories", map(repository_line, found), page, more)


async def _issues(github: GitHub, repo: str, state: str, label: str, page: int) -> str:
    name = await full_name(github, repo)
    found, more = await github.page(
        f"/repos/{name}/issues",
        list[records.Issue],
        state=state,
        labels=label,
        sort="updated",
        per_page=AT_ONCE,
        page=page,
    )
    # GitHub lists pull requests among the issues.
    lines = [issue_line(each) for each in found if each.pull_request is None]
    return paged(f"Issues of {name} ({state})", lines, page, more)


async def _pulls(github: GitHub, repo: str, state: str, page: int) -> str:
    name = await full_name(github, repo)
    found, more = await github.page(
        f"/repos/{name}/pulls",
        list[records.Pull],
        state=state,
        sort="updated",
        direction="desc",
        per_page=AT_ONCE,
        page=page,
    )
    return paged(f"Pull requests of {name} ({state})", map(pull_line, found), page, more)


async def _releases(github: GitHub, repo: str, page: int) -> str:
    name = await full_name(github, repo)
    found, more = await github.page(
        f"/repos/{name}/releases", list[records.Release], per_page=AT_ONCE, page=page
    )
    return paged(f"Releases of {name}", map(str, feeds.release_entries(found)), page, more)


async def _advisories(github: GitHub, repo: str, page: int) -> str:
    """For one repository the pages go through its notices; for several, through the repositories."""
    names = [repo] if repo else followed(github.parts) or [""]
    if len(names) == 1:
        chosen, skipped, shown = [await full_name(github, names[0])], (page - 1) * AT_ONCE, AT_ONCE
    else:
        chosen, skipped, shown = names[(page - 1) * SHOWN : page * SHOWN], 0, SHOWN
    more = len(names) > page * SHOWN

    async def notices(feed: feeds.Feed, named: str) -> Sequence[feeds.Entry]:
        nonlocal more
        found = (await feed(github, await full_name(github, named)))[skipped:]
        more |= len(names) == 1 and len(found) > shown
        return found

    kinds = {"Dependabot alerts": feeds.alerts, "Published advisories": feeds.advisories}
    sections = await asyncio.gather(
        *(
            or_why_not(f"{kind} of {name}", notices(kinds[kind], name), shown)
            for name in chosen
            for kind in kinds
        )
    )
    return "\n".join([*sections, *turn_over(page, more)])


async def _search_code(github: GitHub, query: str, repo: str, page: int) -> str:
    found, more = await github.page(
        "/search/code",
        records.FoundCode,
        q=await _within(github, query, repo),
        per_page=CODE_AT_ONCE,
        page=page,
    )
    lines = [
        f"{each.repository.full_name} {literal(each.path)} {each.html_url}"
        + "".join(f"\n  {literal(match.fragment)}" for match in each.text_matches[:2])
        for each in found.items
    ]
    return paged(_count(found), lines, page, more)


async def _search_issues(github: GitHub, query: str, repo: str, page: int) -> str:
    found, more = await github.page(
        "/search/issues",
        records.FoundIssues,
        q=await _within(github, query, repo),
        per_page=AT_ONCE,
        page=page,
    )
    return paged(_count(found), map(issue_line, found.items), page, more)


async def _within(github: GitHub, query: str, repo: str) -> str:
    return f"{query} repo:{await full_name(github, repo)}" if repo else query


def _count(found: records.Found) -> str:
    return f"{found.total_count} found" + " before GitHub's search ran out of time" * found.incomplete_results
