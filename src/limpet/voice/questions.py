"""Asking the owner: aloud where that is safe, and otherwise on a screen."""

import asyncio
import re
from contextlib import suppress

from limpet.core.audit import Audit
from limpet.core.effects import Effect
from limpet.core.events import Answer, Approval, Approver
from limpet.core.wording import argument_text
from limpet.voice.clauses import spoken
from limpet.voice.events import Asking, Show
from limpet.voice.mouth import Mouth

ANSWER_SECONDS = 20
SCREEN_SECONDS = 300
LONGEST_SPOKEN = 300
ON_SCREEN = "That needs your approval on the screen."

_GRAVE_EFFECTS = (Effect.IRREVERSIBLE, Effect.CONTROL, Effect.SHELL, Effect.SHELL_NETWORK, Effect.UNDECLARED)
"""A tool that does not declare its effect may have any."""
_GRAVE_NAME = re.compile(
    r"pay|money|buy|purchase|checkout|order|transfer|withdraw|refund|charge|"
    r"delet|remove|trash|destroy|erase|purge|wipe|exec|shell|command",
    re.IGNORECASE,
)
_YES = re.compile(
    r"(?:(?:yes|yeah|yep|sure|ok|okay|please|do it|go ahead|go on|i approve|approved?|i do|thanks) ?)+"
)
_NO = re.compile(r"(?:(?:no|nope|don't|do not|do it|do that|thanks|thank you) ?)+")


def plain(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower().replace("’", "'")))


class Questions:
    def __init__(self, mouth: Mouth, audit: Audit, screen: Approver | None, show: Show) -> None:
        self._mouth, self._audit, self._screen, self._show = mouth, audit, screen, show
        self._answer: asyncio.Future[bool] | None = None
        self._is_deaf = self._needs_screen = False

    @property
    def is_open(self) -> bool:
        return bool(self._answer and not self._answer.done())

    @property
    def is_waiting(self) -> bool:
        """For an answer, aloud or on a screen."""
        return self.is_open or self._needs_screen

    def take(self, words: str) -> bool:
        """Whether the words were a plain yes or no. A yes counts only after the whole question."""
        agrees = bool(_YES.fullmatch(plain(words)))
        if agrees and self._needs_screen:
            self._mouth.say(ON_SCREEN)
            return True
        if not (self._answer and self.is_open and (agrees or _NO.fullmatch(plain(words)))):
            return False
        if not agrees:
            self._mouth.clear()
        if not self._mouth.has_more:
            self._answer.set_result(agrees)
        return True

    def close(self) -> None:
        """Nothing more will be heard."""
        self._is_deaf = True
        self.take("no")

    async def confirm(self, question: str) -> bool:
        for clause in spoken(question):
            self._mouth.say(clause)
        if self._is_deaf:
            return False
        self._answer = answer = asyncio.get_running_loop().create_future()
        try:
            await self._mouth.finished()
            await asyncio.wait([answer], timeout=ANSWER_SECONDS)
            return answer.done() and answer.result()
        finally:
            answer.cancel()

    async def approve(self, approval: Approval) -> Answer:
        """A spoken yes covers this once: a voice is too easily misheard for a standing grant."""
        self._show(Asking(approval))
        question = self._aloud(approval)
        ways = [asyncio.ensure_future(self._screen(approval))] if self._screen else []
        if question:
            ways.append(asyncio.ensure_future(self._ask(question)))
        elif ways:
            self._needs_screen = True
            self._mouth.say(ON_SCREEN)
        else:
            self._mouth.say("That needs your approval on a screen. Ask me in the app or the terminal.")
        try:
            with suppress(TimeoutError):
                for first in asyncio.as_completed(ways, timeout=SCREEN_SECONDS):
                    return await first
            return "no"
        finally:
            for way in ways:
                way.cancel()
            self._needs_screen = False
            self._show(Asking(None))

    async def _ask(self, question: str) -> Answer:
        return "once" if await self.confirm(question) else "no"

    def _aloud(self, approval: Approval) -> str | None:
        """The question with all its arguments, or None if it is too grave or too long for the ear."""
        effect = next(
            (each.effect for each in self._audit.recent() if each.id == approval.id), Effect.CONTROL
        )
        deed = f"{approval.tool} {approval.input.get('action', '')}"
        if effect in _GRAVE_EFFECTS or _GRAVE_NAME.search(deed):
            return None
        values = {name: argument_text(value) for name, value in approval.input.items()}
        details = " ".join(
            f"{name}: {value}." for name, value in values.items() if value not in approval.question
        )
        # What would be left out in speaking, such as the rest of a link, must be seen.
        if len(details) > LONGEST_SPOKEN or re.search(
            r"://|www\.|\w\.[a-z]{2,6}/|[`|<>{}]|\]\(", f"{approval.question}{details}"
        ):
            return None
        # A reply names only a path's file, but here the folder is what matters.
        return " ".join(f"{approval.question} {details} Do you agree?".replace("/", " slash ").split())
