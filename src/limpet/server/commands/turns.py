"""Starting, steering and stopping turns."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from limpet.chat import Chat, Events
from limpet.core.events import Answer, Approver
from limpet.errors import LimpetError
from limpet.schedule.runs import Runs
from limpet.server.client import Client, Frame
from limpet.server.commands.base import Command, Service
from limpet.server.transcript import just_said

MessageId = Annotated[str, Meta(max_length=100)]


class Upload(Struct):
    name: str
    data: bytes


class Say(Command, tag="chat"):
    text: str = ""
    agent: str | None = None
    attachments: tuple[Upload, ...] = ()
    session_id: str | None = None
    message_id: MessageId | None = None
    attended: bool = True
    folder: str | None = None

    async def run(self, service: Service, client: Client) -> None:
        files = [(each.name, each.data) for each in self.attachments]
        await _turn(
            self,
            service,
            client,
            lambda chat, approver: chat.stream(self.text, attachments=files, approver=approver),
            just_said(service.assistant.home, self.text, [name for name, _ in files], self.message_id),
            agent=None if self.agent == "default" else self.agent,
        )


class Pipeline(Command):
    text: str
    agents: str | tuple[str, ...]
    session_id: str | None = None
    message_id: MessageId | None = None
    attended: bool = True
    folder: str | None = None

    async def run(self, service: Service, client: Client) -> None:
        await _turn(
            self,
            service,
            client,
            lambda chat, approver: chat.pipeline(self.agents, self.text, approver=approver),
            just_said(service.assistant.home, self.text, message_id=self.message_id),
        )


class Resume(Command):
    """Put the question that a paused chat was waiting on again."""

    session_id: str
    attended: bool = True
    folder: str | None = None

    async def run(self, service: Service, client: Client) -> None:
        if not service.assistant.home.audit.is_paused(self.session_id):
            raise LimpetError("This chat is not waiting for an approval.")
        if self.session_id not in service.hub.live:
            chat_app = service.residents.channels.asking(self.session_id)
            await _turn(
                self,
                service,
                client,
                (lambda _, approver: chat_app.join(approver)) if chat_app else Chat.resume,
                None,
            )
        elif not client.watching:
            raise LimpetError("That question is being put in another window. Answer it there.")


class Steer(Command):
    """Add a message to the turn in progress. If there is none, it is not taken: send it as a `chat`."""

    session_id: str
    text: str
    message_id: MessageId | None = None

    async def run(self, service: Service, client: Client) -> Frame:
        if self.message_id in service.hub.received:
            return {"type": "ok", "taken": True}
        taken = service.assistant.session(self.session_id, folder=None).steer(self.text)
        if taken:
            service.hub.note_received(self.message_id, self.session_id)
            frame = just_said(service.assistant.home, self.text, message_id=self.message_id)
            service.hub.publish(self.session_id, frame | {"steering": True})
            service.hub.refuse(self.session_id)
        return {"type": "ok", "taken": taken}


class Cancel(Command):
    session_id: str

    async def run(self, service: Service, client: Client) -> Frame:
        return {"type": "ok", "taken": service.assistant.session(self.session_id, folder=None).cancel()}


class Approve(Command):
    id: int
    answer: Answer

    async def run(self, service: Service, client: Client) -> None:
        if not Runs(service.assistant.home.database).answer(self.id, self.answer):
            service.hub.answer(self.id, self.answer)


async def _turn(
    command: Say | Pipeline | Resume,
    service: Service,
    client: Client,
    begin: Callable[[Chat, Approver | None], Events],
    frame: Frame | None,
    agent: str | None = None,
) -> None:
    hub = service.hub
    if frame and (known := hub.received.get(frame["message_id"])):  # Sent again after a dropped connection.
        client.send({"type": "session", "session_id": known, "message_id": frame["message_id"]})
        return
    folder = Path(command.folder) if command.folder else None
    chat = service.assistant.session(
        command.session_id or None, agent=agent, channel=client.channel, folder=folder
    )
    if client.watching:
        hub.look_at(client, chat.id)
    turn = hub.start(
        chat.id, lambda approver: begin(chat, approver if command.attended else None), frame, client
    )
    await asyncio.wait([turn])
