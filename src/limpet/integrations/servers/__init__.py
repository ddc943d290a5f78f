"""Sites, certificates, named services and the AWS account. Nothing here changes any of them."""

from limpet.core.tool import Tool
from limpet.home import Parts
from limpet.integrations.servers.toolset import aws_tools, health_tools
from limpet.integrations.servers.watching import WATCHES, briefing

__all__ = ["WATCHES", "briefing", "tools"]


def tools(parts: Parts) -> list[Tool]:
    return [*health_tools(parts), *aws_tools(parts)]
