"""Sending a file to the chat app that a chat goes through."""

import secrets
from pathlib import Path

from limpet.core.effects import Effect
from limpet.core.sessions import Sessions
from limpet.core.tool import Tool, ToolContext, ToolError, tool
from limpet.database import Database
from limpet.files.disk import open_file
from limpet.notifications import Outbox
from limpet.paths import Paths, write_private
from limpet.tools.files import judged

MAX_FILE_BYTES = 50_000_000


def outgoing_folder(paths: Paths) -> Path:
    """Copies that wait to be sent, out of every tool's reach: the original could be swapped for a link."""
    return paths.data / "outgoing"


def sending_tool(database: Database, paths: Paths, sessions: Sessions) -> Tool:
    # It reaches only those who read the reply, so it takes no more rights than quoting the file would.
    @tool(effect=Effect.READ_FILE, target="path")
    def send_file(context: ToolContext, path: str) -> str:
        """Attach a file or picture to your reply, in a chat app."""
        if not context.origin.is_chat_app:
            raise ToolError("This chat is not in a chat app. Say where the file is instead.")
        with judged(path, context) as file, open_file(file) as opened:
            data = opened.read(MAX_FILE_BYTES + 1)
        if not 0 < len(data) <= MAX_FILE_BYTES:
            raise ToolError(f"Chat apps take no empty file, and none over {MAX_FILE_BYTES // 10**6} MB.")
        copy = outgoing_folder(paths) / secrets.token_hex(8) / file.name
        write_private(copy, data)
        chat = sessions.lineage(context.session_id)[-1]
        Outbox(database).post("", chat=chat, priority="reply", files=[copy])
        return f"{file.name} is on its way."

    return send_file
