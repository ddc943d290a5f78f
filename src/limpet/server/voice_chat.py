"""A chat whose spoken turns run in the hub, so that the app shows, stops and reloads them like typed ones."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing

from limpet.attachments import Attachment
from limpet.chat import Chat, Events
from limpet.core.events import Answer, Approval, Approver, Done, Event, Failed
from limpet.server.client import Client, Frame
from limpet.server.hub import Hub, as_frame
from limpet.server.transcript import just_said

_CUT_SHORT = Failed("Interrupted.", "cancelled")


class SpokenChat(Chat):
    def __init__(self, chat: Chat, hub: Hub, listener: Client | None) -> None:
        super().__init__(chat._runner, chat.id, chat.origin, None)
        self._hub = hub
        self._listener = listener or Client("voice")
        if not listener:
            self._listener.close()

    async def stream(
        self,
        text: str,
        *,
        attachments: Iterable[Attachment] = (),
        approver: Approver | None = None,
        instructions: str = "",
    ) -> Events:
        async def ask(approval: Approval) -> Answer:
            answer = await approver(approval) if approver else "no"
            # One that was answered aloud must leave the screen too.
            self._hub.publish(self.id, {"type": "approval_answered", "id": approval.id, "answer": answer})
            return answer

        turn = super().stream(text, attachments=attachments, approver=ask, instructions=instructions)
        copies: asyncio.Queue[Event] = asyncio.Queue()
        task = self._hub.start(self.id, lambda _: self._copy(turn, copies), self._said(text), self._listener)
        task.add_done_callback(lambda _: copies.put_nowait(_CUT_SHORT))
        try:
            while not isinstance(event := await copies.get(), Done | Failed):
                yield event
            yield event
        finally:
            if task.cancel():
                await asyncio.wait([task])

    def steer(self, text: str) -> bool:
        if taken := super().steer(text):
            self._hub.publish(self.id, self._said(text) | {"steering": True})
        return taken

    async def _copy(self, turn: Events, copies: asyncio.Queue[Event]) -> Events:
        event = None
        try:
            async with aclosing(turn):
                async for event in turn:
                    copies.put_nowait(event)
                    yield event
        finally:
            if event and not isinstance(event, Done | Failed):
                self._hub.publish(self.id, as_frame(_CUT_SHORT))

    def _said(self, text: str) -> Frame:
        return just_said(self._runner.home, text)
