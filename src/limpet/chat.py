"""One chat, as the ways in see it."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

from limpet.attachments import Attachment, owner_message
from limpet.core.events import Approver, Done, Emit, Event, Failed
from limpet.core.messages import Message
from limpet.core.origin import Origin
from limpet.runner import Runner
from limpet.system.threads import in_thread
from limpet.vault.passphrase import Passphrase

Work = Callable[[Emit], Coroutine[Any, Any, Done]]
Events = AsyncGenerator[Event, None]


class Chat:
    """A handle: the chat itself is in the database, from its first message on."""

    def __init__(self, runner: Runner, session_id: str, origin: Origin, agent: str | None = None) -> None:
        self.id = session_id
        self.origin = origin
        self._runner = runner
        self._agent = agent

    async def send(
        self, text: str, *, attachments: Iterable[Attachment] = (), approver: Approver | None = None
    ) -> str:
        """The reply's text. Raises `LimpetError` if there is none."""
        async with aclosing(self.stream(text, attachments=attachments, approver=approver)) as turn:
            [end] = [event async for event in turn if isinstance(event, Done | Failed)]
        if isinstance(end, Failed):
            raise end.as_error()
        return end.text

    def stream(
        self,
        text: str,
        *,
        attachments: Iterable[Attachment] = (),
        approver: Approver | None = None,
        instructions: str = "",
    ) -> Events:
        """The turn's events, ending in `Done` or `Failed`. Without an approver, nothing is approved.

        `instructions` go to the model beside the message, but are not remembered as the owner's words.
        """
        attached = list(attachments)

        async def work(emit: Emit) -> Done:
            build = partial(self._message, text, attached, instructions)
            message = await in_thread(build) if attached else build()
            return await self._runner.run(self.id, self.origin, message, emit, approver, agent=self._agent)

        return events(work)

    def pipeline(self, agents: str | Sequence[str], task: str, *, approver: Approver | None = None) -> Events:
        """Pass a task through agents in order: a named pipeline, "a,b", or a list of names."""

        async def work(emit: Emit) -> Done:
            message = self._message(task)
            return await self._runner.pipeline(agents, self.id, self.origin, message, emit, approver)

        return events(work)

    def resume(self, approver: Approver | None) -> Events:
        """Go on from where the chat stands: a posted message, an open question or an interrupted turn.

        If its last reply was finished, that is given again, with no model call.
        """
        return events(lambda emit: self._runner.run(self.id, self.origin, None, emit, approver))

    def post(self, message: Message) -> None:
        """Only put a message on disk, in the caller's transaction. A running turn or `resume` takes it."""
        self._runner.post(self.id, self.origin, message, self._agent)

    def steer(self, text: str) -> bool:
        """Add a message to the turn in progress. Returns False, and keeps nothing, if there is none."""
        return self._runner.steer(self.id, self._message(text))

    def cancel(self) -> bool:
        return self._runner.cancel(self.id)

    def use_model(self, name: str | None) -> None:
        """Change this chat's model from its next turn on. None goes back to the default."""
        self._runner.open(self.id, self.origin, agent=self._agent)
        self._runner.home.parts().sessions.set_model(self.id, name)

    @property
    def is_running(self) -> bool:
        return self._runner.is_running(self.id)

    @property
    def is_paused(self) -> bool:
        """Whether it waits for an approval that nobody is being asked for."""
        return not self.is_running and self._runner.home.audit.is_paused(self.id)

    def _message(self, text: str, attached: Iterable[Attachment] = (), instructions: str = "") -> Message:
        home = self._runner.home
        return owner_message(Passphrase(home.paths).hide(text), attached, home.scrub, instructions)


async def events(work: Work) -> Events:
    """Runs the work in a task of its own, so that a slow reader holds up nothing. Closing cancels it."""
    queue: asyncio.Queue[Event] = asyncio.Queue()
    task = asyncio.create_task(work(queue.put_nowait))
    task.add_done_callback(lambda ended: queue.put_nowait(_outcome(ended)))
    try:
        while not isinstance(event := await queue.get(), Done | Failed):
            yield event
        yield event
    finally:
        if task.cancel():
            await asyncio.wait([task])


def _outcome(task: asyncio.Task[Done]) -> Done | Failed:
    """For work that ended before it had the chat, and so told nobody."""
    try:
        return task.result()
    except (Exception, asyncio.CancelledError) as error:  # noqa: BLE001 - it becomes the last event
        return Failed.of(error)
