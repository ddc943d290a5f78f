"""Turns in the running service. It is reached with the standard library alone, for a quick start."""

import asyncio
import secrets
import socket
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

import msgspec

from limpet.core.events import Approval, Approver, Done, Event, Failed, Notice
from limpet.documents import read_bytes
from limpet.errors import UnsavedError
from limpet.progress import Progress, Report
from limpet.system.presence import Presence

Frame = dict[str, Any]
Events = AsyncGenerator[Event, None]

_LONGEST_LINE = 2**26
_TELL_SECONDS = 5
_GONE = "The service stopped in the middle of the turn. Your message is saved; say 'go on' to continue."

_UNHEARD = "The service stopped before it confirmed your message. Send it again."


class RemoteAssistant:
    def __init__(self, service: Presence, report: Report) -> None:
        self._service = service
        self.report = report

    def session(self, session_id: str | None = None, *, agent: str | None = None) -> "RemoteChat":
        return RemoteChat(self, secrets.token_hex(6) if session_id is None else session_id, agent)

    async def ask(self, message: Frame) -> AsyncGenerator[Frame, None]:
        try:
            reader, writer = await asyncio.open_connection(
                self._service.host, self._service.port, limit=_LONGEST_LINE
            )
        except OSError:
            raise UnsavedError(
                "The service has stopped. Start Limpet again, or run `limpet start`."
            ) from None
        try:
            writer.write(self._request(message))
            status = (await reader.readuntil(b"\r\n\r\n")).decode().partition("\r\n")[0].partition(" ")[2]
            if not status.startswith("200"):
                raise UnsavedError(f"The service refused the message: {status}. `limpet stop` ends it.")
            async for line in reader:
                yield msgspec.json.decode(line)
        except (OSError, asyncio.IncompleteReadError, msgspec.DecodeError):
            return
        finally:
            writer.close()

    def tell(self, message: Frame) -> Frame:
        """A command that is answered at once. Empty if the service is gone."""
        address = (self._service.host, self._service.port)
        with (
            suppress(OSError, msgspec.DecodeError),
            socket.create_connection(address, _TELL_SECONDS) as connection,
        ):
            connection.sendall(self._request(message | {"request_id": 1}))
            reply: Frame = msgspec.json.decode(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
            return reply
        return {}

    def _request(self, message: Frame) -> bytes:
        # HTTP/1.0, so that the reply is plain lines until the connection closes.
        body = msgspec.json.encode(message)
        head = (
            "POST /api/message HTTP/1.0\r\nHost: localhost\r\nUser-Agent: limpet\r\n"
            f"X-API-Key: {self._service.key}\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        return head.encode() + body


class RemoteChat:
    def __init__(self, assistant: RemoteAssistant, session_id: str, agent: str | None) -> None:
        self.id = session_id
        self._assistant = assistant
        self._agent = agent

    def stream(
        self, text: str, *, attachments: Iterable[Path] = (), approver: Approver | None = None
    ) -> Events:
        files = [{"name": _valid(path.name), "data": read_bytes(path)} for path in attachments]
        return self._turn(
            {"type": "chat", "text": _valid(text), "agent": self._agent, "attachments": files}, approver
        )

    def pipeline(self, agents: str, task: str, *, approver: Approver | None = None) -> Events:
        return self._turn({"type": "pipeline", "text": _valid(task), "agents": agents}, approver)

    def resume(self, approver: Approver | None) -> Events:
        return self._turn({"type": "resume"}, approver)

    def steer(self, text: str) -> bool:
        return bool(self._tell({"type": "steer", "text": _valid(text)}).get("taken"))

    def cancel(self) -> bool:
        return bool(self._tell({"type": "cancel"}).get("taken"))

    async def _turn(self, message: Frame, approver: Approver | None) -> Events:
        message |= {
            "session_id": self.id,
            "attended": approver is not None,
            "folder": _valid(str(Path.cwd())),
        }
        question: asyncio.Task[None] | None = None
        event: Event | None = None
        try:
            async with aclosing(self._assistant.ask(message)) as frames:
                async for frame in frames:
                    if frame.get("type") == "progress":
                        self._assistant.report(Progress(*(frame[name] for name in Progress._fields)))
                        continue
                    event = msgspec.convert(frame, Event)
                    if question and not isinstance(event, Notice):  # Answered, here or in the app.
                        question.cancel()
                    if isinstance(event, Approval) and approver:
                        question = asyncio.create_task(self._answer(event, approver))
                    yield event
                    if isinstance(event, Done | Failed):
                        return
            yield Failed(_GONE) if event else Failed(_UNHEARD, "unsaved")
        finally:
            if question:
                question.cancel()
            if event and not isinstance(event, Done | Failed):
                self.cancel()

    async def _answer(self, approval: Approval, approver: Approver) -> None:
        self._tell({"type": "approve", "id": approval.id, "answer": await approver(approval)})

    def _tell(self, message: Frame) -> Frame:
        return self._assistant.tell(message | {"session_id": self.id})


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()
