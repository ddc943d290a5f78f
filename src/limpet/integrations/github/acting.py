"""The tools that other people will see the results of. Each keeps to what the owner's question showed."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from limpet.core.effects import Action, Effect
from limpet.core.tool import Arguments, Function, Tool, ToolContext, ToolError, tool
from limpet.home import Parts
from limpet.integrations.github.client import GitHub, connect, missing
from limpet.integrations.github.names import repository
from limpet.integrations.github.reading import Number
from limpet.integrations.github.records import Issue, Made, Merge, Pull, Repository, WholeIssue
from limpet.integrations.github.wording import login, visibility
from limpet.integrations.sending import outward

T = TypeVar("T")
Facts = dict[str, str]
LookUp = Callable[[GitHub, Repository, Arguments], Awaitable[Facts]]

MAX_CHARACTERS = 65_536


def _action(
    parts: Parts, look_up: LookUp | None = None, effect: Effect = Effect.SEND
) -> Callable[[Function], Tool]:
    async def where(arguments: Arguments) -> Action:
        async with connect(parts) as github:
            found = await repository(github, arguments["repo"])
            facts = await look_up(github, found, arguments) if look_up else {}
        shown = {"repo": f"{found.full_name} ({visibility(found)})"} | facts
        return Action(effect, (found.full_name,), shown=tuple(shown.items()))

    def assess(arguments: Arguments, context: ToolContext) -> Action:
        if any(len(arguments.get(name, "")) > MAX_CHARACTERS for name in ("title", "body")):
            raise ToolError(f"GitHub takes {MAX_CHARACTERS:,} characters at most. Shorten the text.")
        return asyncio.run(where(arguments))

    return tool(effect=effect, assess=outward(assess), missing=lambda: missing(parts))


async def _issue(github: GitHub, found: Repository, arguments: Arguments) -> Facts:
    issue: Issue = await github.get(f"/repos/{found.full_name}/issues/{arguments['number']}", WholeIssue)
    kind = "issue" if issue.pull_request is None else "pull request"
    return {kind: f"{issue.title} ({issue.state}, by {login(issue.user)})"}


async def _pull(github: GitHub, found: Repository, arguments: Arguments) -> Facts:
    pull = await github.get(f"/repos/{found.full_name}/pulls/{arguments['number']}", Pull)
    if not pull.head.sha.startswith(arguments["commit"]):
        raise ToolError("The pull request is no longer at that commit. Read it again.")
    return {
        "pull request": f"{pull.title} (by {login(pull.user)})",
        "into": pull.base.ref,
        "commit": pull.head.sha,
    }


async def _base(github: GitHub, found: Repository, arguments: Arguments) -> Facts:
    return {"base": arguments["base"] or found.default_branch}


def _approved(context: ToolContext) -> Action:
    if not context.action:
        raise ToolError("It was not approved, so nothing was done.")
    return context.action


def _shown(context: ToolContext, name: str) -> str:
    return dict(_approved(context).shown)[name]


def acting_tools(parts: Parts) -> list[Tool]:
    async def send(context: ToolContext, method: str, path: str, kind: type[T], **fields: object) -> T:
        async with connect(parts) as github:
            return await github.send(method, f"/repos/{_approved(context).targets[0]}/{path}", kind, **fields)

    @_action(parts)
    async def github_create_issue(
        context: ToolContext, title: str, body: str = "", repo: str = "", labels: tuple[str, ...] = ()
    ) -> str:
        """Create (file, open) a GitHub issue."""
        made = await send(context, "POST", "issues", Issue, title=title, body=body, labels=labels)
        # GitHub silently drops the labels of anyone who may not push.
        dropped = " GitHub left the labels off." if labels and not made.labels else ""
        return f"Created {made.html_url}{dropped}"

    @_action(parts, _issue)
    async def github_comment(context: ToolContext, number: Number, body: str, repo: str = "") -> str:
        """Comment on an issue or pull request."""
        made = await send(context, "POST", f"issues/{number}/comments", Made, body=body)
        return f"Commented: {made.html_url}"

    @_action(parts, _issue)
    async def github_set_state(
        context: ToolContext, number: Number, state: Literal["closed", "open"], repo: str = ""
    ) -> str:
        """Close or reopen an issue or pull request, without merging."""
        changed = await send(context, "PATCH", f"issues/{number}", Issue, state=state)
        return f"{changed.html_url} is {changed.state}."

    @_action(parts, _base)
    async def github_open_pull(
        context: ToolContext,
        title: str,
        head: str,
        body: str = "",
        repo: str = "",
        base: str = "",
        draft: bool = False,
    ) -> str:
        """Open a pull request from the pushed branch `head` (`user:branch` for a fork)."""
        base = _shown(context, "base")
        made = await send(
            context, "POST", "pulls", Made, title=title, head=head, base=base, body=body, draft=draft
        )
        return f"Opened {made.html_url}"

    @_action(parts, _pull)
    async def github_review(
        context: ToolContext,
        number: Number,
        verdict: Literal["comment", "approve", "request_changes"],
        body: str = "",
        repo: str = "",
        commit: str = "",
    ) -> str:
        """Review or approve a pull request. `commit` is the one that you read."""
        fields = {"event": verdict.upper(), "commit_id": _shown(context, "commit"), "body": body}
        made = await send(context, "POST", f"pulls/{number}/reviews", Made, **fields)
        return f"Reviewed: {made.html_url}"

    @_action(parts, _pull, Effect.IRREVERSIBLE)
    async def github_merge(
        context: ToolContext,
        number: Number,
        repo: str = "",
        method: Literal["merge", "squash", "rebase"] = "merge",
        commit: str = "",
    ) -> str:
        """Merge a pull request. `commit` is the one that you read."""
        sha = _shown(context, "commit")
        merge = await send(context, "PUT", f"pulls/{number}/merge", Merge, sha=sha, merge_method=method)
        return f"Merged as {merge.sha}."

    return [
        github_create_issue,
        github_comment,
        github_set_state,
        github_open_pull,
        github_review,
        github_merge,
    ]
