"""One run of a task, as a turn in a chat of its own. Every step may be repeated after a crash."""

import asyncio
import textwrap
import time
from contextlib import aclosing

from msgspec.structs import replace

from limpet.assistant import Assistant
from limpet.chat import Chat
from limpet.core.events import Answer, Approval, Chunk, Done, Failed, Notice, ToolCalled
from limpet.core.messages import Label, Message, Note, Text
from limpet.core.tool import ToolError
from limpet.core.wording import approval_details
from limpet.notifications import Outbox
from limpet.prompts import prompt
from limpet.schedule.runs import Run
from limpet.schedule.store import Job, Schedule
from limpet.schedule.timing import Once, next_midnight
from limpet.schedule.wording import lateness
from limpet.schedule.work import Task
from limpet.settings.schema import Grant

CHANNEL = "job"
SILENCE = "NOTHING_TO_SAY"


class TaskRun:
    def __init__(self, assistant: Assistant, run: Run, job: Job, task: Task) -> None:
        self._assistant, self._home, self._database = assistant, assistant.home, assistant.home.database
        self._run, self._job, self._task = run, job, task
        self._schedule = Schedule(self._database)
        self._runs = self._schedule.runs
        self._outbox = Outbox(self._database)
        self._question: Approval | None = None
        self._remarks: list[str] = []
        """What Limpet said after the model's last words, such as that no tool ran."""

    @classmethod
    def of(cls, assistant: Assistant, run_id: str) -> "TaskRun | None":
        """None if it is no longer running."""
        schedule = Schedule(assistant.home.database)
        run = schedule.runs.get(run_id)
        job = schedule.get(run.job) if run and run.state == "running" else None
        return cls(assistant, run, job, job.work) if run and job and isinstance(job.work, Task) else None

    async def advance(self, *, may_retry: bool) -> bool:
        """Go on until it ends or has to ask. Returns False if an outage calls for another try."""
        end = await self._converse(self._open_chat())
        if isinstance(end, Approval):
            self._park(end)
        elif isinstance(end, Done):
            self._finish(end.text)
        elif end.kind == "empty":
            self._finish("")
        elif (end.kind == "outage" or end.is_disk_full) and may_retry:
            self._runs.show_progress(self._run, f"Will try again. {end.message}")
            return False
        else:
            self.fail(end)
        return True

    def _open_chat(self) -> Chat:
        rights, sessions = self._task.rights, self._assistant.parts.sessions
        origin = replace(
            self._home.origin(CHANNEL, rights.folder),
            scope=rights.scope,
            tools=rights.tools,
            ceiling=rights.permissions,
            background=True,
            purpose="task",
        )
        chat = self._assistant.session_as(origin, self._run.id)
        with self._database.transaction(durable=True):
            if not sessions.get(chat.id):
                words = Text(self._task.prompt) if self._task.typed else Note(self._task.prompt, "task")
                briefing = Note(prompt("scheduled_task", silence=SILENCE), "guidance")
                chat.post(Message("user", (briefing, words), self._job.label))
                sessions.set_title(chat.id, self._run.title)
        return chat

    async def _converse(self, chat: Chat) -> Done | Failed | Approval:
        async with aclosing(chat.resume(self._approve)) as events:
            async for event in events:
                if isinstance(event, ToolCalled):
                    self._runs.show_progress(self._run, f"Using {event.tool}")
                elif isinstance(event, Chunk):
                    self._remarks.clear()
                elif isinstance(event, Notice):
                    self._remarks.append(event.message)
                elif isinstance(event, Done | Failed) or (
                    isinstance(event, Approval) and event is self._question
                ):
                    return event
        raise AssertionError("A turn ends in Done or Failed.")

    async def _approve(self, approval: Approval) -> Answer:
        """Gives the owner's answer if they have given one. Otherwise it waits to be parked."""
        asked, answer = self._run.approval, self._run.answer
        if asked and answer and replace(asked, id=approval.id) == approval:
            self._runs.use_up_answer(self._run)
            self._run = replace(self._run, approval=None, answer=None)
            if answer == "always":
                self._widen_rights(approval)
            return answer
        if not self._home.audit.is_paused(self._run.id):
            self._home.audit.answer(approval.id, "a task cannot wait in the middle of a call", "refused")
            raise ToolError("That needs approval, which a scheduled task can ask only for its own calls.")
        self._question = approval
        return await asyncio.Future()

    def _widen_rights(self, approval: Approval) -> None:
        [entry] = self._home.audit.recent(1, session_id=self._run.id)
        rights = self._task.rights
        granted = (Grant(approval.tool, target) for target in entry.targets or ("*",))
        permissions = replace(rights.permissions, grants=(*rights.permissions.grants, *granted))
        self._task = replace(self._task, rights=replace(rights, permissions=permissions))
        self._schedule.set_work(self._job, self._task)

    def _park(self, approval: Approval) -> None:
        details = textwrap.indent(approval_details(approval), "    ")  # A code block that nothing can close.
        text = (
            f"The task “{self._run.title}” asks:\n\n{details}\n\n"
            f"It waits under Jobs in the app, and for `limpet jobs answer {self._job.id}`."
        )
        key = replace(self._run, approval=approval).question_key
        with self._database.transaction(durable=True):
            if self._runs.ask(self._run, approval):
                self._outbox.post(text, chat=self._job.chat, key=key, label=self._label, approval=approval)

    def _finish(self, reply: str) -> None:
        text = "" if reply.strip(" \n.*`\"'").endswith(SILENCE) else reply.strip()
        text = text and "\n\n".join((text, *self._remarks))
        with self._database.transaction(durable=True):
            if self._runs.end(self._run, "done", text) and text:
                heading = f"**{self._run.title}**{lateness(self._run, self._job)}"
                self._tell(f"{heading}\n\n{text}", self._run.id)
            self._schedule.retire_if_over(self._job)

    def fail(self, failure: Failed) -> None:
        """The owner hears once of each spell of trouble."""
        run, job = self._run, self._job
        with self._database.transaction(durable=True):
            before = self._runs.history(job.id, 1, offset=1)
            if not self._runs.end(run, "failed", failure.message):
                return
            if failure.kind == "budget":
                settings = self._assistant.parts.settings
                tomorrow = next_midnight(time.time(), settings.user.timezone)
                self._schedule.put_off(
                    job, max(tomorrow, job.timing.after(time.time()) or 0), settings.budget
                )
                self._tell(f"Scheduled tasks are paused until tomorrow. {failure.message}", f"cap:{tomorrow}")
            elif failure.kind == "outage" and not isinstance(job.timing, Once):
                if not (before and before[0].state == "failed"):
                    self._tell(f"“{run.title}” failed, and will run at its next time. {failure.message}")
            else:
                self._schedule.pause(job, failure.message)
                self._tell(f"“{run.title}” is paused. {failure.message} Then: `limpet jobs resume {job.id}`")

    def _tell(self, text: str, key: str | None = None) -> None:
        self._outbox.post(text, chat=self._job.chat, key=key, label=self._label)

    @property
    def _label(self) -> Label:
        return self._job.label | self._assistant.parts.sessions.history(self._run.id).view().label
