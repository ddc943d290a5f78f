"""Reading and searching the web. The work is in the modules beside this one, imported on first use."""

import warnings

from limpet.core.effects import Effect
from limpet.core.tool import Tool, ToolResult, tool
from limpet.settings.schema import Settings
from limpet.vault.keys import Keys

# Importing trafilatura would print this on the owner's terminal.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")


def web_tools(settings: Settings, keys: Keys) -> list[Tool]:
    web = settings.web

    def search_missing() -> str | None:
        from limpet.tools.web.search import missing

        return missing(web, keys)

    def browser_missing() -> str | None:
        from limpet.tools.web.browser import missing

        return missing(web)

    @tool(effect=Effect.FETCH, target="url", outside=True)
    async def fetch_url(url: str) -> ToolResult:
        """Read a web page or online PDF."""
        from limpet.tools.web.fetch import fetch

        return await fetch(url, web.allow_hosts)

    @tool(effect=Effect.NONE, target="query", outside=True, missing=search_missing)
    async def web_search(query: str) -> str:
        """Search the web."""
        from limpet.tools.web.search import search

        return await search(query, web, keys)

    @tool(effect=Effect.FETCH, target="url", outside=True, missing=browser_missing)
    async def browse(url: str) -> str:
        """Read a web page that needs JavaScript, in a browser."""
        from limpet.tools.web.browser import render

        return await render(url, web)

    return [fetch_url, web_search, browse]
