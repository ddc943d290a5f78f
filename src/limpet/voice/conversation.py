"""Who has the floor: what becomes of the owner's words, and of the reply that they cut into."""

import asyncio
import re
from collections.abc import Callable, Coroutine
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from limpet.assistant import Assistant
from limpet.chat import Chat
from limpet.core.events import Emit
from limpet.errors import one_line
from limpet.prompts import prompt
from limpet.voice.events import Problem, Show
from limpet.voice.mouth import Mouth
from limpet.voice.questions import Questions, plain
from limpet.voice.reply import SpokenReply

HEARD_CHARACTERS = 300
ECHO_CHARACTERS = 60
ECHO_SHARE = 0.7
BRIEF_SECONDS = 0.55

_BRIEF = re.compile(r"yes|no|what|why|sorry|next")
_STOP = re.compile(
    r"(?:(?:ok|okay|no|please) )?"
    r"(?:(?:stop(?: it| that)?|wait|(?:hold|hang) on|one (?:moment|second)|pause|cancel|never ?mind|"
    r"(?:be )?quiet|shut up|(?:that's )?enough) ?)+(?:please)?"
)


class Conversation:
    def __init__(
        self, assistant: Assistant, chat: Chat, mouth: Mouth, questions: Questions, show: Show, watch: Emit
    ) -> None:
        self._assistant, self._chat, self._mouth, self._questions = assistant, chat, mouth, questions
        self._show, self._watch = show, watch
        self._floor = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._reply: SpokenReply | None = None
        self._note = ""
        self._early = ""
        """The words of a turn that began before the owner had surely finished."""
        self._asked = self._settled = ""
        """The last request, and the part of it that came from utterances before the open one."""

    @property
    def is_working(self) -> bool:
        return any(not task.done() for task in self._tasks)

    @property
    def has_answered_early(self) -> bool:
        """Whether a whole reply has been heard within the pause, so that what comes next is new."""
        return bool(self._early) and not (self.is_working or self._mouth.has_more)

    def yield_floor(self) -> None:
        """The owner may be speaking. Nothing is dropped yet, since it may be a cough."""
        self._floor.clear()
        self._mouth.pause()

    def take_floor(self) -> None:
        self._early = self._settled = ""
        self._floor.set()
        self._mouth.resume()

    def take_back(self) -> None:
        """The owner had only paused, so a turn begun on the words so far is stopped. No tool has run."""
        if self._early:
            self.stop()
            self._note, self._early = prompt("voice/continued"), ""

    @property
    def needs_whole_words(self) -> bool:
        """Whether words would be an answer or join a running tool's turn, neither of which can be undone."""
        return self._questions.is_open or bool(self._reply and self._reply.is_acting)

    def answer(self, words: str) -> None:
        self.take_back()
        if self._questions.take(words):
            return
        if _STOP.fullmatch(plain(words)):
            self.stop()
        elif self._is_in_a_tool() and self._chat.steer(words):
            self._mouth.clear()
        else:
            self._settled = self._asked if self._has_done_nothing else self._settled
            self.stop()
            if self._settled:
                self._note = prompt("voice/continued")
            self._early, self._asked = words, f"{self._settled} {words}".strip()
            self.start(partial(self._turn, self._asked, list(self._tasks)))

    def stop(self) -> None:
        if self._reply and (self.is_working or self._mouth.has_more):
            self._note = prompt("voice/interrupted", heard=self._mouth.heard()[-HEARD_CHARACTERS:])
            self._chat.cancel()  # This also withdraws an open question.
        self._reply = None
        self._mouth.clear()
        for task in self._tasks:
            if not task.cancelling():
                task.cancel()

    def tell(self, clauses: list[str]) -> None:
        """Say something of its own, between replies."""
        self._mouth.clear()
        self._reply = None
        for clause in clauses:
            self._mouth.say(clause)

    def start(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def guarded() -> None:
            try:
                await work()
            except Exception as error:  # noqa: BLE001 - the next thing said must still be heard
                self._show(Problem(one_line(error)))

        self._tasks = [*(task for task in self._tasks if not task.done()), asyncio.create_task(guarded())]

    async def finished(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._mouth.finished()

    def is_echo(self, words: str, speech_seconds: float) -> bool:
        """Whether words that cut into its speech were its own, or at least not meant to stop it.

        An echo ends when the loudspeaker does, and so is too brief to be read reliably.
        """
        heard, said = plain(words), plain(self._mouth.heard(ahead=1))[-ECHO_CHARACTERS:]
        if self._early:  # This soon, a brief sound is more likely the end of the owner's sentence.
            heard = heard.removeprefix(plain(self._early)).strip()
        elif speech_seconds < BRIEF_SECONDS and not (_STOP.fullmatch(heard) or _BRIEF.fullmatch(heard)):
            return True
        blocks = SequenceMatcher(None, heard, said, autojunk=False).get_matching_blocks()
        return sum(each.size for each in blocks if each.size >= min(len(heard), 5)) >= ECHO_SHARE * len(heard)

    @property
    def _has_done_nothing(self) -> bool:
        """Whether the model is still thinking, so that more words may be the rest of the request."""
        return bool(self._reply and self.is_working and not (self._reply.calls or self._mouth.heard()))

    def _is_in_a_tool(self) -> bool:
        return bool(self._reply and self._reply.is_acting) and not self._assistant.home.audit.is_paused(
            self._chat.id
        )

    async def _turn(self, words: str, earlier: list[asyncio.Task[None]]) -> None:
        if earlier:
            await asyncio.wait(earlier)
        note, self._note = self._note, ""
        self._reply = SpokenReply(
            parts=self._assistant.parts,
            chat=self._chat,
            mouth=self._mouth,
            questions=self._questions,
            floor=self._floor,
            show=self._show,
            watch=self._watch,
        )
        await self._reply.give(words, f"{note}\n{prompt('voice/style')}".strip())
