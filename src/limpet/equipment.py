"""Which tools there are, and which of them a request lists."""

import logging
from collections.abc import Sequence

from limpet.agents.delegation import RunTurn, delegation_tool
from limpet.core.model import ToolSpec
from limpet.core.origin import Origin
from limpet.core.paging import paging_tool
from limpet.core.tool import Tool
from limpet.core.toolbox import CALL_TOOL, PLUMBING, Toolbox
from limpet.home import Parts
from limpet.schedule.tools import job_tools
from limpet.system.threads import in_thread
from limpet.tools.crabs import crab_tools
from limpet.tools.files import file_tools
from limpet.tools.forgetting import forgetting_tool
from limpet.tools.machine import machine_tools
from limpet.tools.recall import memory_tools
from limpet.tools.sending import sending_tool
from limpet.tools.shell import shell_tools
from limpet.tools.web import web_tools

log = logging.getLogger(__name__)

CORE_TOOLS = ("recall", "remember", "web_search", "fetch_url", "read_file", "write_file", "run_shell")
"""Listed in every request, as far as they fit, in this order."""
MAX_LISTED_TOKENS = 1100


def toolbox(parts: Parts, given: Sequence[Tool], run: RunTurn) -> Toolbox:
    home, settings = parts.home, parts.settings
    built_in = [
        *memory_tools(parts.keeper),
        forgetting_tool(parts.keeper),
        *machine_tools(settings),
        *file_tools(home.database, home.paths),
        *shell_tools(home.database, settings, home.paths),
        *web_tools(settings, home.keys),
        *crab_tools(parts.keeper),
        *job_tools(home.database, parts.sessions, settings, home.paths),
        *parts.skills.tools(),
        sending_tool(home.database, home.paths, parts.sessions),
        paging_tool(parts.sessions),
        delegation_tool(parts.specialists, run, lambda chat: parts.sessions.history(chat).view().label),
    ]

    taken = [*PLUMBING, CALL_TOOL.name, *(each.name for each in (*built_in, *given))]

    async def domains() -> list[Tool]:
        from limpet.integrations import domain_tools

        return domain_tools(parts)

    async def plugins() -> list[Tool]:
        from limpet.tools.plugins import load_plugins

        tools, problems = await in_thread(lambda: load_plugins(home.paths, taken))
        for problem in problems:
            log.warning("%s", problem)
        return tools

    async def known_mcp_tools() -> list[Tool]:
        return parts.mcp(taken).known() if settings.mcp_servers else []

    async def all_mcp_tools() -> list[Tool]:
        return await parts.mcp(taken).tools() if settings.mcp_servers else []

    return Toolbox(
        settings.tools,
        [*built_in, *given],
        sources=[domains, plugins, known_mcp_tools],
        servers=[all_mcp_tools],
        skills=lambda: {skill.name: skill.description for skill in parts.skills.list()},
    )


def listed_tools(box: Toolbox, given: Sequence[Tool], origin: Origin, window: int) -> tuple[ToolSpec, ...]:
    specialist = origin.tools[-1] if origin.tools else ()
    sending = ["send_file"] if origin.is_chat_app else []
    names = dict.fromkeys(
        [*CORE_TOOLS[:2], *(each.name for each in given), *specialist, *CORE_TOOLS, *sending]
    )
    return box.listed(names, origin, min(MAX_LISTED_TOKENS, window // 8))
