"""One thing that the owner says, from its first sound until it is surely over."""

import asyncio
import math
import re
from collections.abc import Callable

from limpet.errors import LimpetError
from limpet.voice.audio import Samples
from limpet.voice.detector import FRAME_SECONDS
from limpet.voice.engines import Hearing

READ_AFTER = 0.06
QUICK_PAUSE = 0.19
PATIENT_PAUSE = 0.8
SURE_PAUSE = 1.0
UNFINISHED_PAUSE = 1.5
WARY_PAUSE = 3.0
COMMAND_SECONDS = 6
LONGEST_SECONDS = 180

_UNFINISHED = re.compile(
    r"(?:[,:;…—-]|\.\.\.|\b(?:a|an|the|my|your|our|their|and|or|but|because|if|than|um+|uh+|erm?|"
    r"remind me|tell me|can you|could you|(?:what|where|who|when)(?:'s| is| are))[.?!]?|"
    r"\b(?:to|of|for|with|at|in|from|about|into|by|is|are|was|that|when|then|called|named|every|next|i)\.?|"
    r"^(?:.* (?:to|please|you|and) |please )?(?:send|book|call|set|buy|tell|open|find|make|add|put|get|email|"
    r"write|give|show|order|bring|take|ask|search)[.?]?|\bi (?:need|want|would like)\.?|"
    r"(?:like|weather) (?:in|at|for)\?)$",
    re.IGNORECASE,
)


def sounds_finished(text: str) -> bool:
    return bool(text) and not _UNFINISHED.search(text)


class Utterance:
    """It is read in every pause, and the reading is thrown away if the speech goes on."""

    def __init__(
        self,
        hearing: Hearing,
        *,
        tidy: Callable[[str], str],
        instead: Callable[[LimpetError], Hearing],
        must_wait: Callable[[str], bool],
        patient: bool,
    ) -> None:
        """`instead` gives a hearing to fall back on. A `patient` one is not offered before it is over.

        Words for which `must_wait` holds get the longest pause of all.
        """
        self._must_wait = must_wait
        self._hearing, self._tidy, self._instead = hearing, tidy, instead
        self._shortest_pause = SURE_PAUSE if patient else QUICK_PAUSE
        self._frames: list[Samples] = []
        self._quiet = 0.0
        self.speech_seconds = 0.0
        """How much speech it has had since it was last offered."""
        self.reading: asyncio.Task[str] | None = None
        self.offered = False
        """Whether its words so far have been acted on."""

    def add(self, frame: Samples, is_speech: bool) -> None:
        if self._seconds < LONGEST_SECONDS:
            self._frames.append(frame)
            self._hearing.feed(frame)
        else:
            is_speech = False
        self._quiet = 0 if is_speech else self._quiet + FRAME_SECONDS
        if is_speech and self.reading:
            self.reading.cancel()
            self.reading = None
        if (is_speech and self.offered) or self._seconds - self._quiet > COMMAND_SECONDS:
            # Whoever has paused once, or talks at length, will pause again.
            self._shortest_pause = max(self._shortest_pause, PATIENT_PAUSE)
        if is_speech:
            self.speech_seconds = FRAME_SECONDS + (0 if self.offered else self.speech_seconds)
            self.offered = False

    def read_if_paused(self) -> bool:
        """Returns whether a reading has just begun."""
        if self.reading or self._quiet < READ_AFTER:
            return False
        self.reading = asyncio.create_task(self._read())
        return True

    def end(self) -> None:
        self._quiet = math.inf

    @property
    def words(self) -> str | None:
        """None until they have been read."""
        return self.reading.result() if self.reading and self.reading.done() else None

    @property
    def is_ripe(self) -> bool:
        """Whether the pause is long enough to answer."""
        if self.words is None:
            return False
        if not self.words:
            return self._quiet >= PATIENT_PAUSE
        if self._must_wait(self.words):
            return self._quiet >= WARY_PAUSE
        return self._quiet >= (self._shortest_pause if sounds_finished(self.words) else UNFINISHED_PAUSE)

    @property
    def is_over(self) -> bool:
        return self.offered and self._quiet >= SURE_PAUSE

    def close(self) -> None:
        if self.reading:
            self.reading.cancel()
        self._hearing.close()

    @property
    def _seconds(self) -> float:
        return len(self._frames) * FRAME_SECONDS

    async def _read(self) -> str:
        try:
            return self._tidy(await self._hearing.text())
        except LimpetError as error:
            self._hearing.close()
            self._hearing = self._instead(error)
            for frame in self._frames:
                self._hearing.feed(frame)
            return self._tidy(await self._hearing.text())
