"""What needs doing in a repository: failing checks, risks, stale pull requests and open issues."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from limpet.core.tool import ToolError
from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.integrations.github import feeds
from limpet.integrations.github.client import GitHub, connect, missing
from limpet.integrations.github.names import full_name, repository
from limpet.integrations.github.records import CheckRuns, Issue, Pull, Repository, Statuses
from limpet.integrations.github.wording import days_since, issue_line, pull_line, repository_line, section
from limpet.integrations.results import first_few, literal

STALE_DAYS = 14
SHOWN = 5
WARM_SECONDS = 3600

_FAILED = {"failure", "error", "timed_out", "action_required", "cancelled", "startup_failure"}
_PRESSING = re.compile(r"\b(security|critical|urgent|blocker|regression|bug|p0|p1)\b", re.IGNORECASE)

log = logging.getLogger(__name__)


class Checks(NamedTuple):
    failing: list[str]
    waiting: int
    total: int

    def __str__(self) -> str:
        if self.failing:
            names = ", ".join(map(literal, self.failing[:SHOWN]))
            return f"{len(self.failing)} of {self.total} FAILING: {names}"
        if self.waiting:
            return f"{self.waiting} of {self.total} not finished"
        return f"none of {self.total} failing" if self.total else "no checks"


async def checks(github: GitHub, name: str, ref: str) -> Checks:
    """Both kinds: check runs, as from Actions, and the statuses that other CI services set."""
    commit = f"/repos/{name}/commits/{quote(ref)}"
    runs, _ = await github.pages(f"{commit}/check-runs", CheckRuns)
    statuses, _ = await github.pages(f"{commit}/status", Statuses)
    states = [(each.name, each.conclusion or "pending") for page in runs for each in page.check_runs]
    states += [(each.context, each.state) for page in statuses for each in page.statuses]
    failing = [check for check, state in states if state in _FAILED]
    return Checks(failing, sum(state == "pending" for _, state in states), len(states))


async def or_why_not(heading: str, lines: Awaitable[Sequence[object]], most: int | None = None) -> str:
    """A part that the token may not see is said to be unknown, never to be clean."""
    try:
        found = await lines
    except ToolError as error:
        return f"{heading}: could not be checked. {error}"
    return section(heading, first_few(found, most or len(found)))


async def overview(github: GitHub, named: str) -> str:
    found = await repository(github, named)
    name = found.full_name
    sections = await asyncio.gather(
        or_why_not("Checks on the default branch", _default_branch(github, found)),
        or_why_not("Dependabot alerts", feeds.alerts(github, name), SHOWN),
        or_why_not("Latest pull requests", _latest_pulls(github, name)),
        or_why_not(f"Stale pull requests ({STALE_DAYS} days or more)", _stale_pulls(github, name), SHOWN),
        or_why_not("Open issues, the most pressing first", _issues(github, name), 2 * SHOWN),
    )
    return "\n".join([f"{repository_line(found)} {found.html_url}", *sections])


async def warm(parts: Parts) -> None:
    """What is fresh is left alone, since an idle service replaces its process often."""
    if missing(parts):
        return
    for named in parts.settings.github.pinned:
        try:
            async with connect(parts) as github:
                if github.age(f"/repos/{await full_name(github, named)}") > WARM_SECONDS:
                    await overview(github, named)
        except LimpetError as error:
            log.warning("The pinned repository %s was not fetched. %s", named, error)


async def _default_branch(github: GitHub, found: Repository) -> list[str]:
    state = await checks(github, found.full_name, f"heads/{found.default_branch}")
    return [f"{literal(found.default_branch)}: {state}"]


async def _latest_pulls(github: GitHub, name: str) -> list[str]:
    async def line(pull: Pull) -> str:
        try:
            return f"{pull_line(pull)} checks: {await checks(github, name, pull.head.sha)}"
        except ToolError:
            return f"{pull_line(pull)} checks: unknown"

    pulls = await github.get(
        f"/repos/{name}/pulls", list[Pull], sort="updated", direction="desc", per_page=SHOWN
    )
    return await asyncio.gather(*map(line, pulls))


async def _stale_pulls(github: GitHub, name: str) -> list[str]:
    pulls, left = await github.all(f"/repos/{name}/pulls", list[Pull], 1, sort="updated", direction="asc")
    stale = [pull_line(each) for each in pulls if days_since(each.updated_at) >= STALE_DAYS]
    return [f"At least {len(stale)} are stale.", *stale] if left and len(stale) == len(pulls) else stale


async def _issues(github: GitHub, name: str) -> list[str]:
    found, left = await github.all(f"/repos/{name}/issues", list[Issue], 2, sort="updated")
    issues = sorted(
        (each for each in found if each.pull_request is None),
        key=lambda each: (not _PRESSING.search(" ".join(each.label_names)), -each.comments),
    )
    note = [f"Only the {len(issues)} last updated were weighed."] if left else []
    return [*note, *map(issue_line, issues)]
