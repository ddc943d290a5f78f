"""Mail: one set of tools over Gmail and IMAP."""

from limpet.core.tool import Tool
from limpet.home import Parts
from limpet.integrations.mail.toolset import reading_tools, writing_tools
from limpet.integrations.mail.watching import WATCHES, briefing

__all__ = ["WATCHES", "briefing", "tools"]


def tools(parts: Parts) -> list[Tool]:
    return [*reading_tools(parts), *writing_tools(parts)]
