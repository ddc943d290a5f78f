"""Tools for the owner's own browser."""

import re

from limpet.core.effects import Action, Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.integrations.desktop.interface import Tab, missing
from limpet.integrations.desktop.rights import harmless_if_clean
from limpet.integrations.desktop.system import desktop
from limpet.integrations.results import Page, page_of
from limpet.net import addresses
from limpet.settings.schema import WebSettings

TABS_AT_ONCE = 50
_LONGEST_URL = 300


def _visit(arguments: Arguments, context: ToolContext) -> Action:
    if context.origin.guest:
        raise ToolError("Only the owner's own chat may open their browser.")
    if re.search(r"[\\\x00-\x1f]", arguments["url"]):  # A browser would read another host out of it.
        raise ToolError("A web address holds no backslash or control character. Leave it out.")
    return Action(Effect.FETCH, (arguments["url"],))


def _tab(words: str) -> Tab:
    """Its errors quote no title: the owner has not agreed to have them read."""
    tabs, wanted = desktop().tabs(), words.strip().casefold()
    exact = [tab for tab in tabs if wanted in (tab.title.casefold(), tab.url.casefold())]
    found = set(exact or (tab for tab in tabs if wanted in f"{tab.title}\n{tab.url}".casefold()))
    if not wanted or len(found) != 1:
        raise ToolError(f"{len(found)} tabs match. Give words that only one title has; see list_tabs.")
    return found.pop()


@tool(effect=Effect.CAPTURE, outside=True, missing=missing)
def list_tabs(page: Page = 1) -> ToolResult:
    """List the open browser tabs."""
    shown, more = page_of(desktop().tabs(), page, TABS_AT_ONCE)
    lines = [f"{tab.title} {tab.url if len(tab.url) <= _LONGEST_URL else ''}".strip() for tab in shown]
    return ToolResult("\n".join(lines + more) or "No tabs were found.", label=PRIVATE)


@tool(effect=Effect.DESKTOP, assess=harmless_if_clean("title"), missing=missing)
def switch_tab(title: str) -> str:
    """Switch to the browser tab that has these words in its title."""
    desktop().show_tab(_tab(title))
    return "Switched to the tab."


@tool(effect=Effect.DESKTOP, assess=harmless_if_clean("title"), missing=missing)
def close_tab(title: str) -> str:
    """Close the browser tab that has these words in its title."""
    desktop().close_tab(_tab(title))
    return "Closed the tab."


def browser_tools(web: WebSettings) -> list[Tool]:
    @tool(effect=Effect.FETCH, assess=_visit)
    async def open_url(url: str) -> str:
        """Open a website in a new tab of the owner's browser. You do not see the page."""
        from limpet.system.opener import open_on_screen
        from limpet.tools.web import http

        address = http.web_url(url)
        with http.explained(address):
            await addresses.resolve(address.raw_host or "", address.port or 0, web.allow_hosts)
        await open_on_screen(str(address))
        return f"Opened {address.host}."

    return [open_url, list_tabs, switch_tab, close_tab]
