"""Runs turns apart from any connection, and shows them to whoever is looking.

So a reload mid-reply loses nothing, and two tabs agree.
"""

import asyncio
import logging
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import aclosing
from contextvars import ContextVar
from dataclasses import dataclass, field

import msgspec

from limpet.assistant import Assistant
from limpet.chat import Events
from limpet.core.events import Answer, Approval, Approver, Done, Event, Failed, Notice, SessionOpened
from limpet.errors import LimpetError
from limpet.progress import Progress
from limpet.server.client import Client, Frame
from limpet.server.limits import MAX_TURNS

REMEMBERED_MESSAGE_IDS = 2000

Start = Callable[[Approver], Events]

_turn: ContextVar[tuple[str, Client] | None] = ContextVar("turn", default=None)
"""The chat and the listener of the turn that the running code belongs to."""


@dataclass
class Live:
    """A chat with turns in progress."""

    after: int
    """Its last message before they began."""
    frames: list[Frame] = field(default_factory=list)
    """All that has happened since."""
    turns: set[asyncio.Task[None]] = field(default_factory=set)


class Hub:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self.clients: set[Client] = set()
        self.live: dict[str, Live] = {}
        self.received: OrderedDict[object, str] = OrderedDict()
        """The chat of each recent message, by the id that its sender gave it."""
        self._viewers: defaultdict[str, set[Client]] = defaultdict(set)
        self._questions: dict[int, tuple[str, asyncio.Future[Answer]]] = {}

    def leave(self, client: Client) -> None:
        client.close()
        self.clients.discard(client)
        self.look_away(client)

    def look_at(self, client: Client, session_id: str) -> None:
        self._viewers[session_id].add(client)

    def look_away(self, client: Client) -> None:
        for session_id, viewers in list(self._viewers.items()):
            viewers.discard(client)
            if not viewers:
                del self._viewers[session_id]

    def start(
        self, session_id: str, begin: Start, said: Frame | None, listener: Client
    ) -> asyncio.Task[None]:
        """Run a turn. `said` is the owner's message; `listener` hears the turn wherever it looks."""
        if sum(len(live.turns) for live in self.live.values()) >= MAX_TURNS:
            raise LimpetError(f"{MAX_TURNS} turns are running already. Try again when some have finished.")
        self.note_received(said["message_id"] if said else None, session_id)
        if session_id not in self.live:
            last = self._assistant.parts.sessions.history(session_id).read(last=1)
            self.live[session_id] = Live(after=last[0].id if last else 0)
        task = asyncio.create_task(self._run(session_id, begin, said, listener))
        self.live[session_id].turns.add(task)
        task.add_done_callback(lambda _: self._ended(session_id, task))
        return task

    def note_received(self, message_id: str | None, session_id: str) -> None:
        if message_id:
            self.received[message_id] = session_id
        if len(self.received) > REMEMBERED_MESSAGE_IDS:
            self.received.popitem(last=False)

    def publish(self, session_id: str, frame: Frame, listener: Client | None = None) -> None:
        frame = frame | {"session_id": session_id}
        if live := self.live.get(session_id):
            if (
                frame["type"] in ("chunk", "thinking")
                and live.frames
                and live.frames[-1]["type"] == frame["type"]
            ):
                live.frames[-1]["text"] += frame["text"]
            else:
                live.frames.append(frame)
        for client in self._viewers.get(session_id, set()) | ({listener} if listener else set()):
            client.send(frame)

    def broadcast(self, frame: Frame) -> None:
        for client in self.clients:
            if client.watching:
                client.send(frame)

    def report(self, progress: Progress) -> None:
        frame = {"type": "progress", **progress._asdict()}
        for client in self.clients:
            if client.watching or client.channel == "terminal":
                client.send(frame)

    def changed(self, what: str) -> None:
        self.broadcast({"type": "changed", "what": what})

    def answer(self, approval_id: int, answer: Answer) -> None:
        if approval_id not in self._questions:
            raise LimpetError("That question has been answered already.")
        session_id, question = self._questions.pop(approval_id)
        question.set_result(answer)
        self.publish(session_id, {"type": "approval_answered", "id": approval_id, "answer": answer})
        self.changed("sessions")

    def refuse(self, session_id: str) -> None:
        """Answer no to the chat's open question, if it has one."""
        for approval_id in [key for key, (chat, _) in self._questions.items() if chat == session_id]:
            self.answer(approval_id, "no")

    @property
    def asking(self) -> set[str]:
        """The chats that wait for an answer."""
        return {session_id for session_id, _ in self._questions.values()}

    async def stop(self, *session_ids: str) -> None:
        """End these chats' turns, waiting ones too. An open question stays open, to be resumed."""
        tasks = [task for each in session_ids if each in self.live for task in self.live[each].turns]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, session_id: str, begin: Start, said: Frame | None, listener: Client) -> None:
        _turn.set((session_id, listener))
        message = {"message_id": said and said["message_id"]}
        async with aclosing(begin(self.ask)) as events:
            async for event in events:
                if isinstance(event, SessionOpened):
                    listener.send(as_frame(event) | message)
                    if said:
                        self.publish(session_id, said)
                    self.changed("sessions")
                elif isinstance(event, Done | Failed):
                    if isinstance(event, Failed) and event.kind in ("usage", "unsaved"):
                        self.received.pop(message["message_id"], None)
                    self.publish(session_id, as_frame(event) | message, listener)
                else:
                    self.publish(session_id, as_frame(event), listener)

    def _ended(self, session_id: str, task: asyncio.Task[None]) -> None:
        turns = self.live[session_id].turns
        turns.remove(task)
        if not turns:
            del self.live[session_id]
        for what in ("sessions", "memories", "grants"):
            self.changed(what)

    async def ask(self, approval: Approval) -> Answer:
        question: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._questions[approval.id] = (approval.session_id, question)
        self.changed("sessions")
        try:
            return await question
        finally:
            self._questions.pop(approval.id, None)


class WarningsToChat(logging.Handler):
    """A warning that a turn raises belongs in front of the owner, and the service has no terminal."""

    def __init__(self, hub: Hub, scrub: Callable[[str], str]) -> None:
        super().__init__(logging.WARNING)
        self._hub = hub
        self._scrub = scrub
        self._loop = asyncio.get_running_loop()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = self._scrub(record.getMessage())
        if (turn := _turn.get()) and message not in self._said:
            self._said.add(message)
            session_id, listener = turn
            self._loop.call_soon_threadsafe(
                self._hub.publish, session_id, as_frame(Notice(message)), listener
            )


def as_frame(event: Event) -> Frame:
    frame: Frame = msgspec.to_builtins(event)
    return frame
