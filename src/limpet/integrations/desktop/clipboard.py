"""Tools for the clipboard."""

import re

from limpet.core.effects import Effect
from limpet.core.messages import PRIVATE, ToolCall
from limpet.core.tool import Tool, ToolContext, ToolError, ToolResult, tool
from limpet.home import Parts
from limpet.integrations.desktop.interface import missing
from limpet.integrations.desktop.rights import harmless_if_clean
from limpet.integrations.desktop.system import desktop

_COPIED = "Copied to the clipboard."
_MESSAGES_BACK = 200
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _copy(text: str) -> str:
    # Unseen in a reply, an escape code could make a terminal run what is pasted.
    desktop().copy(_CONTROLS.sub("", text))
    return _COPIED


@tool(effect=Effect.CAPTURE, outside=True, missing=missing)
def read_clipboard() -> ToolResult:
    """Read the text in the clipboard."""
    return ToolResult(desktop().clipboard() or "The clipboard holds no text.", label=PRIVATE)


@tool(effect=Effect.DESKTOP, assess=harmless_if_clean(), missing=missing)
def copy_text(text: str) -> str:
    """Copy text to the clipboard."""
    return _copy(text)


def clipboard_tools(parts: Parts) -> list[Tool]:
    @tool(effect=Effect.DESKTOP, missing=missing, fits=lambda arguments: not missing())
    def copy_last_reply(context: ToolContext) -> str:
        """Copy the last thing you said to the clipboard, word for word."""
        owners_chat = parts.sessions.lineage(context.session_id)[-1]
        for stored in reversed(parts.sessions.history(owners_chat).read(last=_MESSAGES_BACK)):
            said = stored.message
            if said.role == "assistant" and said.text not in ("", _COPIED) and not said.of(ToolCall):
                return _copy(said.text)
        raise ToolError("Nothing has been said in this chat yet.")

    return [read_clipboard, copy_text, copy_last_reply]
