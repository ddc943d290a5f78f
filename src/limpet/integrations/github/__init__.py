"""GitHub over REST. Only `acting` reaches other people."""

from limpet.core.tool import Tool
from limpet.home import Parts
from limpet.integrations.github.acting import acting_tools
from limpet.integrations.github.reading import reading_tools
from limpet.integrations.github.tracking import tracking_tools
from limpet.integrations.github.watching import WATCHES, briefing

__all__ = ["WATCHES", "briefing", "tools"]


def tools(parts: Parts) -> list[Tool]:
    return [*reading_tools(parts), *tracking_tools(parts), *acting_tools(parts)]
