"""A crab's tools: a few of its own, and Limpet's with the box's books kept around them."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from limpet.colony.keeping import Colony
from limpet.colony.roster import Crab, Location
from limpet.core.effects import Action, Effect
from limpet.core.messages import OUTSIDE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.crab.citations import FetchedPages
from limpet.crab.python import Environment
from limpet.crab.survey import SETTLE_SECONDS, Survey
from limpet.home import Parts
from limpet.system.threads import to_the_end
from limpet.tools.files import file_tools, judged
from limpet.tools.shell import shell_tools
from limpet.tools.web import web_tools

T = TypeVar("T")

ALLOWED = (
    *("respond", "write_file", "web_search", "fetch_url", "run_shell", "read_file", "list_dir", "edit_file"),
    *("install_packages", "move", "recall", "remember", "search_files", "get_time"),
)
"""All that a crab may call. A request lists as many as fit, in this order."""
SAID_IMPORTANCE = 5
REMEMBERED_IMPORTANCE = 7


@dataclass(frozen=True)
class Kit:
    parts: Parts
    colony: Colony
    crab: Crab
    survey: Survey

    def tools(self) -> list[Tool]:
        home, settings = self.parts.home, self.parts.settings
        usual = (
            *file_tools(home.database, home.paths),
            *shell_tools(home.database, settings, home.paths),
            *web_tools(settings, home.keys),
        )
        named = {each.name: each for each in usual}
        own = (
            *self._manners(),
            *self._programming(named["run_shell"]),
            self._writing(named["write_file"]),
            self._writing(named["edit_file"]),
            self._fetching(named["fetch_url"]),
        )
        named |= {each.name: each for each in own}
        return [named[name] for name in ALLOWED if name in named]

    def _manners(self) -> list[Tool]:
        colony, crab, scrub = self.colony, self.crab, self.parts.home.scrub

        def keep(context: ToolContext, text: str) -> str:
            if not text.strip():
                raise ToolError("That is empty. Give some text.")
            if context.label.outside:
                colony.roster.update(crab, exposed=True)
            return scrub(text.strip())

        @tool(effect=Effect.NONE)
        async def respond(context: ToolContext, message: str) -> str:
            """Say something to your owner."""
            colony.remember(crab, "said", keep(context, message), SAID_IMPORTANCE)
            return "Said. If they answer, you will hear it next turn."

        @tool(effect=Effect.NONE)
        async def move(location: Location) -> str:
            """Walk somewhere in your room."""
            colony.roster.update(crab, location=location)
            return f"You are at the {location}."

        # Limpet's own would put a file among the owner's notes.
        @tool(effect=Effect.REMEMBER)
        async def remember(context: ToolContext, text: str) -> str:
            """Save a lasting fact."""
            colony.remember(crab, "thought", keep(context, text), REMEMBERED_IMPORTANCE)
            return "Saved."

        return [respond, move, remember]

    def _programming(self, shell: Tool) -> list[Tool]:
        python = Environment(self.colony.box(self.crab).python, self.parts.settings, self.parts.home.paths)

        def assess(arguments: Arguments, context: ToolContext) -> Action:
            return shell.action(shell.validate(arguments), context)

        @tool(effect=Effect.SHELL, assess=assess, timed=False)
        async def run_shell(context: ToolContext, command: str) -> ToolResult:
            """Run a command in your box, offline. `python` is your own."""
            await python.ensure()
            arguments = shell.validate({"command": python.activated(command)})
            context = replace(context, readable=(*context.readable, python.folder))
            result, unread = await self._command(lambda: shell.run(arguments, context))
            return _with_warning(result, unread)

        @tool(effect=Effect.NONE, timed=False)
        async def install_packages(names: list[str]) -> ToolResult:
            """Install Python packages, by name."""
            outcome, _ = await self._command(lambda: python.install(names))
            text = "\n".join([*outcome.notes, outcome.output]) if outcome.failed else "Installed."
            return ToolResult(text, is_error=outcome.failed, label=OUTSIDE)

        return [run_shell, install_packages]

    def _writing(self, usual: Tool) -> Tool:
        async def write(arguments: Arguments, context: ToolContext) -> ToolResult:
            self._require_room()
            self.survey.begin_writing()
            written = []
            try:
                result = await usual.run(arguments, context)
                with judged(arguments["path"], context) as file:
                    written = [file.relative_to(context.origin.workspace).as_posix()]
            finally:
                unread = await asyncio.to_thread(self.survey.claim, written)
            return _with_warning(result, unread)

        # A file that landed after a cancel had closed the books would look like a gift.
        return replace(usual, run=lambda arguments, context: to_the_end(write(arguments, context)))

    def _fetching(self, usual: Tool) -> Tool:
        async def run(arguments: Arguments, context: ToolContext) -> ToolResult:
            result = await usual.run(arguments, context)
            if not result.is_error:
                FetchedPages(self.colony.database, self.crab).add(arguments["url"])
            return result

        return replace(usual, run=run)

    async def _command(self, start: Callable[[], Awaitable[T]]) -> tuple[T, list[str]]:
        """Run a program. What it changes is the crab's own, and it is stopped once the box is full."""
        survey = self.survey
        await asyncio.to_thread(survey.look)
        self._require_room()
        survey.begin_writing()
        task = asyncio.ensure_future(start())
        try:
            while (await asyncio.wait([task], timeout=SETTLE_SECONDS / 4))[1]:
                survey.still_writing()
                if survey.is_due:
                    await asyncio.to_thread(survey.measure)
                self._require_room()
        finally:
            task.cancel()
            await asyncio.wait([task])
            unread = await to_the_end(asyncio.to_thread(survey.claim_changes))
        return task.result(), unread

    def _require_room(self) -> None:
        if self.survey.megabytes >= (quota := self.parts.settings.crab.disk_quota_mb):
            raise ToolError(f"Your box is full ({quota:,} MB). Only your owner can make room.")


def _with_warning(result: ToolResult, unread: list[str]) -> ToolResult:
    if not unread:
        return result
    links = ", ".join(dict.fromkeys(unread))
    warning = f"[Taken out of your report, since you never fetched them: {links}. Fetch a page to cite it.]"
    return ToolResult(f"{warning}\n{result.text}", result.is_error, label=result.label)
