"""Calendars: one set of tools over Google's and CalDAV."""

from limpet.core.tool import Tool
from limpet.home import Parts
from limpet.integrations.calendar.toolset import changing_tools, reading_tools
from limpet.integrations.calendar.watching import WATCHES, briefing

__all__ = ["WATCHES", "briefing", "tools"]


def tools(parts: Parts) -> list[Tool]:
    return [*reading_tools(parts), *changing_tools(parts)]
