"""Runs turns: many chats at once, each chat's turns in order, also across processes."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, cast

from msgspec.structs import replace

from limpet.agents.pipelines import run_pipeline
from limpet.core.events import Approver, Chunk, Done, Emit, Failed, Notice, SessionOpened, Steered
from limpet.core.inbox import Inbox, joined
from limpet.core.locks import ChatLocks
from limpet.core.messages import Message
from limpet.core.origin import Origin
from limpet.core.recovery import settle
from limpet.core.sessions import SessionInfo
from limpet.database import StorageError
from limpet.errors import LimpetError, UnsavedError, UsageError
from limpet.home import Home, Parts
from limpet.settings import SettingsError
from limpet.staging import Extensions, Stage
from limpet.system.threads import preload

ANY_WINDOW = 32_768
"""For a plain command, which must not wait for a model to load just to learn its size."""
AFTER_TURN_GRACE_SECONDS = 60
INDEX_GRACE_SECONDS = 2

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, home: Home, extensions: Extensions) -> None:
        self.home = home
        self.has_worked = False
        self._extensions = extensions
        self._locks = ChatLocks(home.paths.run)
        self._running: dict[str, asyncio.Task[Any]] = {}
        self._queued: dict[asyncio.Task[Any], str] = {}
        """The turns that wait for their chat, in the order that they came."""
        self._chores: set[asyncio.Task[None]] = set()
        self._indexing: asyncio.Task[None] | None = None

    def stage(self, parts: Parts) -> Stage:
        return Stage(parts, self._extensions, self.run)

    def open(
        self, session_id: str, origin: Origin, *, agent: str | None = None, parent: str | None = None
    ) -> SessionInfo:
        """Create the chat if it is new, and hand it to the agent if one is named."""
        parts = self.home.parts(origin.project)
        agent = parts.specialists.get(agent).name if agent else None
        if agent and not parts.settings.gateway.shared_memory and not origin.guest:
            origin = replace(origin, scope=f"agent:{agent}")
        with self.home.database.transaction():
            parts.sessions.ensure(session_id, origin, parent)
            if parts.sessions.find(session_id).guest != origin.guest:
                # What one turn reads stays in the history, where the others in that chat could ask for it.
                raise UsageError(
                    "That chat is shared with others, so it goes on only where it began. Start a new one."
                )
            if agent:
                parts.sessions.set_agent(session_id, agent)
        return parts.sessions.find(session_id)

    async def run(
        self,
        session_id: str,
        origin: Origin,
        message: Message | None,
        emit: Emit,
        approver: Approver | None = None,
        *,
        agent: str | None = None,
        parent: str | None = None,
    ) -> Done:
        """One turn, which answers the message or, without one, goes on from where the chat stands."""
        ticket = self._accept(session_id, origin, message, agent, parent)
        async with self._holding(session_id, ticket, emit) as started:
            text = await self._turn(session_id, origin, ticket, emit, approver)
            return self._done(session_id, started, text, emit)

    async def pipeline(
        self,
        agents: str | Sequence[str],
        session_id: str,
        origin: Origin,
        message: Message,
        emit: Emit,
        approver: Approver | None,
    ) -> Done:
        parts = self.home.parts(origin.project)
        steps = parts.specialists.steps(agents)
        ticket = self._accept(session_id, origin, message)
        async with self._holding(session_id, ticket, emit) as started:
            self.home.audit.withdraw(session_id)
            self._settle(session_id, ticket)
            text = await run_pipeline(
                self.run, parts.sessions, steps, session_id, origin, message, emit, approver
            )
            text = await self._hear_out(text, session_id, origin, emit, approver)
            return self._done(session_id, started, text, emit)

    def post(self, session_id: str, origin: Origin, message: Message, agent: str | None) -> None:
        with self.home.database.transaction(durable=True):
            self.open(session_id, origin, agent=agent)
            Inbox(self.home.database, session_id).post(message, reserved=False)

    def steer(self, session_id: str, message: Message) -> bool:
        if session_id not in self._running:
            return False
        Inbox(self.home.database, session_id).post(message, reserved=False)
        return True

    def cancel(self, session_id: str) -> bool:
        """Stop the chat's turn or, while another process has the chat, the one that would go next."""
        queued = (task for task, wanted in self._queued.items() if wanted == session_id)
        if session_id not in self._running and (task := next(queued, None)):
            return task.cancel()
        self.home.audit.withdraw(session_id)
        return session_id in self._running and self._running[session_id].cancel()

    def is_running(self, session_id: str) -> bool:
        return session_id in self._running

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._queued or self._chores)

    async def aclose(self) -> None:
        """Stops turns, and gives the work after a turn a while to finish. What is cut off resumes later."""
        turns = {*self._running.values(), *self._queued} - {asyncio.current_task()}
        await _finish(turns, 0)
        await _finish(self._chores - {self._indexing}, AFTER_TURN_GRACE_SECONDS)
        await _finish(set(self._chores), INDEX_GRACE_SECONDS)

    def _accept(
        self,
        session_id: str,
        origin: Origin,
        message: Message | None,
        agent: str | None = None,
        parent: str | None = None,
    ) -> int:
        """Put the message on disk, and return its ticket."""
        try:
            with self.home.database.transaction(durable=True):
                self.open(session_id, origin, agent=agent, parent=parent)
                return Inbox(self.home.database, session_id).post(message, reserved=True) if message else 0
        except (StorageError, SettingsError) as error:
            raise UnsavedError(str(error)) from error

    def _settle(self, session_id: str, ticket: int) -> None:
        history = self.home.parts().sessions.history(session_id)
        settle(history, self.home.audit, Inbox(self.home.database, session_id), ticket)

    def _done(self, session_id: str, started: float, text: str, emit: Emit) -> Done:
        """Told while the chat is still held, so that it comes before anything of the next turn's."""
        done = self.home.parts().ledger.of_session(session_id, since=started).as_done(text)
        emit(done)
        return done

    async def _turn(
        self,
        session_id: str,
        origin: Origin,
        ticket: int,
        emit: Emit,
        approver: Approver | None,
    ) -> str:
        parts = self.home.parts(origin.project)
        session, waiting = parts.sessions.find(session_id), Inbox(self.home.database, session_id).due(ticket)
        if not (waiting or parts.sessions.history(session_id).read(last=1)):
            raise UsageError("There is nothing to go on from in this chat. Send it a message.")
        session = _with_its_specialist(parts, session, origin, emit)
        await parts.memory.warm()
        preload("aiohttp")  # Every model needs it, and recall is about to keep this process waiting.
        parts.keeper.sync(hurried=True)
        stage = self.stage(parts)
        if waiting and (call := await stage.command(session, origin, joined(waiting))):
            text = await stage.turn(session, origin, emit, approver, ANY_WINDOW).obey(ticket, call)
            return await self._hear_out(text, session_id, origin, emit, approver)

        if await self.home.choose_model():
            stage = self.stage(self.home.parts(origin.project))
        turn = stage.turn(session, origin, emit, approver, await stage.window(session))
        try:
            return await (turn.answer(ticket) if waiting else turn.resume())
        finally:
            self._later(stage.engine.after_turn(turn.scene))
            if not self._indexing or self._indexing.done():
                self._indexing = self._later(_catch_up(parts, stage))

    async def _hear_out(
        self, text: str, session_id: str, origin: Origin, emit: Emit, approver: Approver | None
    ) -> str:
        """Answer what the owner said during a plain command or a pipeline, since neither listens."""
        if not Inbox(self.home.database, session_id).due():
            return text
        emit(Steered())
        emit(Chunk("\n\n"))
        return f"{text}\n\n{await self._turn(session_id, origin, 0, emit, approver)}"

    def _later(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        def finished(task: asyncio.Task[None]) -> None:
            self._chores.discard(task)
            if not task.cancelled() and (error := task.exception()):
                log.warning("Background work failed and will be tried again: %s", error)
                log.info("Its traceback", exc_info=error)

        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(finished)
        return task

    @asynccontextmanager
    async def _holding(self, session_id: str, ticket: int, emit: Emit) -> AsyncIterator[float]:
        """Have the chat to oneself, from the time that this yields, and leave it in good order."""
        self.has_worked = True
        emit(SessionOpened(session_id))
        task = cast("asyncio.Task[Any]", asyncio.current_task())
        async with AsyncExitStack() as held:
            self._queued[task] = session_id
            try:
                await held.enter_async_context(self._locks.holding(session_id, emit))
            finally:
                del self._queued[task]
            self._running[session_id] = task
            try:
                yield time.time()
            except BaseException as error:
                with suppress(LimpetError):  # The next turn repairs what this cannot.
                    self._settle(session_id, ticket)
                emit(Failed.of(error))
                raise
            finally:
                del self._running[session_id]


def _with_its_specialist(parts: Parts, session: SessionInfo, origin: Origin, emit: Emit) -> SessionInfo:
    """The owner's chat outlives its specialist. Others fail, since their tools would widen unseen."""
    if session.agent and not (origin.guest or origin.background or session.parent):
        try:
            parts.specialists.get(session.agent)
        except UsageError:
            emit(Notice(f"This chat's agent, {session.agent}, is gone or broken, so Limpet answers instead."))
            return replace(session, agent=None)
    return session


async def _catch_up(parts: Parts, stage: Stage) -> None:
    parts.keeper.sync()
    await parts.memory.index()
    await stage.router.learn()


async def _finish(tasks: set[asyncio.Task[Any]], grace: float) -> None:
    if tasks:
        await asyncio.wait(tasks, timeout=grace)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
