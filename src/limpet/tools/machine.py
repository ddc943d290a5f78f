"""The time, and what computer this is."""

import os
import platform
import time
from datetime import datetime

from limpet.core.effects import Effect
from limpet.core.tool import Tool, tool
from limpet.settings import Settings


def machine_tools(settings: Settings) -> list[Tool]:
    @tool(effect=Effect.NONE)
    async def get_time() -> str:
        """The current date and time, in the owner's time zone."""
        now = datetime.fromtimestamp(time.time(), settings.user.zone)
        return f"It's {now:%H:%M} on {now:%A}, {now.day} {now:%B %Y} ({now.tzinfo})."

    @tool(effect=Effect.READ)
    def platform_info() -> dict[str, object]:
        """This computer's operating system, processors, memory and Python version."""
        import psutil

        return {
            "system": platform.platform(),
            "processors": os.cpu_count(),
            "memory_gb": round(psutil.virtual_memory().total / 2**30, 1),
            "python": platform.python_version(),
        }

    return [get_time, platform_info]
