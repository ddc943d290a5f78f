"""One turn, aloud: its text is spoken as it comes, its tools are announced, and its documents opened."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from limpet.chat import Chat
from limpet.core.dispatch import go_ahead
from limpet.core.events import Chunk, Done, Emit, Event, Failed, Notice, ToolCalled, ToolFinished
from limpet.core.tool import ToolError
from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.system.opener import open_on_screen
from limpet.voice.clauses import Clauses, spoken
from limpet.voice.events import Problem, Show, ToolRunning
from limpet.voice.mouth import Mouth
from limpet.voice.questions import Questions

HEAVY = {
    "web_search": "Searching the web.",
    "fetch_url": "Reading the page.",
    "browse": "Opening the page.",
    "crawl_site": "Reading the site.",
    "run_shell": "Running that now.",
    "search_files": "Looking through your files.",
}
WORKING = "One moment."
STARTING = "On it."
OUTAGE = "The model is not answering."
SLOW_SECONDS = 0.7
COSTLY_DOLLARS = 0.25
MANY_CALLS = 12


@dataclass(kw_only=True)
class SpokenReply:
    parts: Parts
    chat: Chat
    mouth: Mouth
    questions: Questions
    floor: asyncio.Event
    """Set while the owner has surely finished speaking."""
    show: Show
    watch: Emit
    is_acting: bool = False
    """Whether a tool has been let through and has not ended."""
    calls: int = 0
    _clauses: Clauses = field(default_factory=Clauses)
    _started: float = field(default_factory=time.time)
    _announced: set[str] = field(default_factory=set)
    _agreed: bool = False
    _has_explained: bool = False
    _slow: asyncio.TimerHandle | None = None

    async def give(self, words: str, instructions: str) -> None:
        go_ahead.set(self._before_tool)
        turn = self.chat.stream(words, approver=self.questions.approve, instructions=instructions)
        try:
            async with aclosing(turn):
                async for event in turn:
                    self.watch(event)
                    self._voice(event)
        finally:
            self._tool_ended()
        if self.calls and self.parts.settings.voice.open_documents:
            await self._open_document()

    def _voice(self, event: Event) -> None:
        match event:
            case Chunk(text):
                self._has_explained = True
                self._say(self._clauses.feed(text))
            case ToolCalled(tool=tool):
                self._say(self._clauses.flush())
                self.show(ToolRunning(tool))
                if tool in HEAVY and not self._is_long(tool):
                    self._announce(HEAVY[tool])
            case ToolFinished():
                self._tool_ended()
            case Notice(message):
                self.show(Problem(message))
            case Done():
                self._say(self._clauses.flush())
            case Failed(message, kind) if kind != "cancelled":
                self.show(Problem(message))
                cause = OUTAGE if kind == "outage" else message.split(". ")[0][:200]
                self._say(self._clauses.flush() + spoken(f"Sorry, that failed. {cause}"))

    def _say(self, clauses: list[str]) -> None:
        for clause in clauses:
            self.mouth.say(clause)

    def _announce(self, phrase: str) -> None:
        if not (self._has_explained or phrase in self._announced or self.questions.is_waiting):
            self.mouth.say(phrase)
        self._announced |= {phrase, WORKING}

    def _tool_ended(self) -> None:
        if self._slow:
            self._slow.cancel()
        self.is_acting = self._has_explained = False
        self.show(ToolRunning(None))

    def _is_long(self, tool: str) -> bool:
        return any(fnmatchcase(tool, each) for each in self.parts.settings.voice.confirm_tools)

    async def _before_tool(self, tool: str) -> None:
        await asyncio.sleep(0)  # What the model said before the call is spoken before any question.
        await self.floor.wait()
        self.calls += 1
        cost = self.parts.ledger.of_session(self.chat.id, since=self._started).as_done("").cost or 0
        if self._is_long(tool):
            await self._confirm("That will take a while. Shall I start?")
        elif self.calls > MANY_CALLS or cost > COSTLY_DOLLARS:
            await self._confirm("This is turning into a big job. Shall I continue?")
        await self.floor.wait()
        self.is_acting = True
        self._slow = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._announce, WORKING)

    async def _confirm(self, question: str) -> None:
        if not self._agreed and not await self.questions.confirm(question):
            raise ToolError("The owner did not agree to long or costly work. Stop, and ask what they want.")
        if not self._agreed:
            self.mouth.say(STARTING)
        self._agreed = True
        self._announced.add(WORKING)

    async def _open_document(self) -> None:
        from limpet.voice.documents import made_since

        if document := made_since(self.parts.home, self.chat.id, self._started):
            try:
                await open_on_screen(document)
                self._say(spoken(f"I've opened {document.stem} on your screen."))
            except LimpetError as error:
                self.show(Problem(str(error)))
