"""Runs one chat's turns, and passes on what they say.

Replies are taken from the history, in one transaction with the note of how far that has got. So wherever the
process is killed, each reply reaches the outbox once, and none that was finished costs a second model call.
"""

import asyncio
from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass

from msgspec.structs import replace

from limpet.channels.conversations import Conversations
from limpet.channels.questions import question_number, question_text
from limpet.chat import Chat, Events
from limpet.core.events import (
    Answer,
    Approval,
    Approver,
    Done,
    Event,
    Failed,
    Notice,
    SessionOpened,
    Steered,
    ToolCalled,
)
from limpet.core.inbox import Inbox
from limpet.core.messages import Message, Note
from limpet.core.recovery import CUT_OFF
from limpet.home import Home
from limpet.notifications import Outbox
from limpet.prompts import prompt

GUEST_FAILURE = "I could not answer that. Please try again later."
"""The real cause may name the owner's spending or files."""
GUEST_CAP = "I have used up today's allowance. Please ask again tomorrow."
STOPPED = Failed("Stopped.", "cancelled")


@dataclass(frozen=True)
class Question:
    number: int
    approval: Approval
    answer: asyncio.Future[Answer]


class Answerer:
    def __init__(self, home: Home, conversations: Conversations, chat: Chat) -> None:
        self.chat = chat
        self.question: Question | None = None
        self._home = home
        self._database = home.database
        self._conversations = conversations
        self._history = home.parts().sessions.history(chat.id)
        self._asked = Counter[int]()
        self._has_news = False
        self._may_bury = False
        """A turn is about to begin, with no pointer to the earlier messages that it must answer."""
        self._onlookers: set[asyncio.Queue[Event]] = set()
        self._call: ToolCalled | None = None
        self._in_step = asyncio.Event()
        if not (self.owes_reply and home.audit.is_paused(chat.id)):
            self._in_step.set()

    @property
    def owes_reply(self) -> bool:
        return self._relayed is not None

    async def in_step(self) -> None:
        """Waits until a question from before a restart has been put again, and can take its answer."""
        await self._in_step.wait()

    def post(self, message: Message) -> None:
        """Within the caller's transaction. An open question takes it as a no."""
        if not self.owes_reply:  # What was said in this chat from the app or the terminal stays there.
            self._conversations.set_relayed(self.chat.id, self._last_message)
        self.chat.post(message)
        self._has_news = True
        if self._may_bury and not self.chat.is_running:
            self._point_back()
        self.give("no")

    def give(self, answer: Answer) -> None:
        """Within the caller's transaction: answer the open question, if there is one."""
        if question := self.question:
            self._conversations.keep_answer(self.chat.id, question.number, answer)
            self.question = None
            question.answer.set_result(answer)

    async def join(self, approver: Approver | None) -> Events:
        """The open question and the rest of its turn, for the app or a terminal. The first answer counts."""
        events: asyncio.Queue[Event] = asyncio.Queue()
        events.put_nowait(SessionOpened(self.chat.id))
        if self._call:
            events.put_nowait(self._call)
        events.put_nowait(self.question.approval if self.question else STOPPED)
        self._onlookers.add(events)
        asking: list[asyncio.Task[None]] = []
        try:
            while not isinstance(event := await events.get(), Done | Failed):
                if asking and not isinstance(event, Notice):  # Answered, here or in the chat app.
                    asking.pop().cancel()
                if isinstance(event, Approval) and approver:
                    asking.append(asyncio.create_task(self._ask_onlooker(approver, event)))
                yield event
            yield event
        finally:
            self._onlookers.discard(events)
            for task in asking:
                task.cancel()

    async def _ask_onlooker(self, approver: Approver, approval: Approval) -> None:
        answer = await approver(approval)
        if self.question and self.question.approval.id == approval.id:
            with self._database.transaction(durable=True):
                self.give(answer)

    def _show(self, event: Event) -> None:
        if isinstance(event, ToolCalled):
            self._call = event
        for events in self._onlookers:
            events.put_nowait(event)

    def say(self, text: str, *, key: str | None = None, approval: Approval | None = None) -> None:
        Outbox(self._database).post(text, chat=self.chat.id, priority="reply", key=key, approval=approval)

    def report(self, failure: str) -> None:
        self.say(GUEST_FAILURE if self.chat.origin.guest else self._home.scrub(failure))

    def settle(self) -> None:
        """Pass on what has been said, and owe nothing more."""
        with self._database.transaction():
            self._relay()
            self._conversations.set_relayed(self.chat.id, None)

    async def run(self) -> None:
        """Until nothing is owed."""
        try:
            while self.owes_reply:
                await self._turn()
        finally:
            self._in_step.set()
            self._show(STOPPED)  # For whoever has not seen the turn end.

    async def _turn(self) -> None:
        self._has_news = False
        self._asked.clear()
        self._relay()
        self._point_back()
        async with aclosing(self.chat.resume(self._ask)) as events:
            async for event in events:
                self._may_bury = False
                self._show(event)
                if isinstance(event, Done | Failed):
                    self._finish(event)
                elif isinstance(event, ToolCalled | Steered):
                    self._relay()
                elif isinstance(event, Notice) and not self.chat.origin.guest:
                    self._relay()
                    self.say(event.message)

    def _point_back(self) -> None:
        self._may_bury = not self._has_buried_message()
        if not self._may_bury:
            self.chat.post(Message("user", (Note(prompt("answer_earlier"), "guidance"),)))

    def _has_buried_message(self) -> bool:
        """Whether a turn was cut off, and a newer message has come that the model might answer alone."""
        unanswered = [each.message for each in self._history.read(first=(self._relayed or 0) + 1)]
        if Inbox(self._database, self.chat.id).due():
            return bool(unanswered)
        return sum(each.role == "user" and bool(each.text) for each in unanswered) > 1

    def _finish(self, end: Done | Failed) -> None:
        if isinstance(end, Failed) and end.is_disk_full:
            raise end.as_error()  # The reply stays owed, for when there is room.
        with self._database.transaction(durable=True):
            self._relay()
            if isinstance(end, Failed) and end.kind == "budget" and self.chat.origin.guest:
                self.say(GUEST_CAP)
            elif isinstance(end, Failed):
                self.report(end.message)
            # A failed turn moves what came meanwhile into the history, perhaps unseen by the model.
            may_be_unheard = isinstance(end, Failed) and end.kind in ("outage", "failed")
            if not (self._has_news and (may_be_unheard or Inbox(self._database, self.chat.id).due())):
                self.settle()

    def _relay(self) -> None:
        if (relayed := self._relayed) is None:
            return
        with self._database.transaction(durable=True):
            for stored in self._history.read(first=relayed + 1):
                said = stored.message
                if said.role == "assistant" and said.text.strip() and CUT_OFF not in said.parts:
                    self.say(said.text)
                    self._conversations.set_relayed(self.chat.id, stored.id)

    async def _ask(self, approval: Approval) -> Answer:
        place = (self.chat.id, self._last_message)
        alike = question_number(approval, *place)
        self._asked[alike] += 1  # A delegate can ask the same twice while this history stands still.
        number = question_number(approval, *place, self._asked[alike])
        self._in_step.set()
        if given := self._conversations.answer_to(self.chat.id, number):
            return given
        if Inbox(self._database, self.chat.id).due():  # The owner has spoken since, perhaps to say "don't".
            return "no"
        key = f"question {self.chat.id} {number}"
        self._relay()
        self.say(question_text(approval), key=key, approval=replace(approval, id=number))
        self.question = Question(number, approval, asyncio.get_running_loop().create_future())
        try:
            return await self.question.answer
        finally:
            self.question = None

    @property
    def _relayed(self) -> int | None:
        conversation = self._conversations.of_session(self.chat.id)
        return conversation.relayed if conversation else None

    @property
    def _last_message(self) -> int:
        return next((each.id for each in self._history.read(last=1)), 0)
