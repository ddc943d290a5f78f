"""A conversation on one device: when it listens, what it shows, and what it lets through."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from functools import partial

import numpy as np

from limpet.assistant import Assistant
from limpet.chat import Chat
from limpet.core.events import Approver, Emit
from limpet.notifications import Outbox
from limpet.system.threads import in_thread, preload
from limpet.vault.passphrase import PassphraseError
from limpet.voice import engines
from limpet.voice.alerts import Alerts
from limpet.voice.audio import MICROPHONE_RATE, Device, Samples
from limpet.voice.clauses import spoken
from limpet.voice.conversation import Conversation
from limpet.voice.detector import speech_detector
from limpet.voice.ears import Ears
from limpet.voice.echoes import Echoes
from limpet.voice.events import Level, Notified, Problem, Show, State, StateChanged, Transcript
from limpet.voice.lock import Lock
from limpet.voice.mouth import POLL_SECONDS, Mouth
from limpet.voice.questions import Questions
from limpet.voice.reflex import Reflex
from limpet.voice.transcriber import Transcriber
from limpet.voice.utterance import Utterance
from limpet.voice.wake import wake_for

PROMPTED_SECONDS = 8
RELOCK_SECONDS = 30 * 60
LEVEL_SECONDS = 0.1
CHORE_SECONDS = 1
NAMES_SECONDS = 60
ALERT_PAUSE_SECONDS = 1.5
ALERT_CHARACTERS = 400
WITHHELD = "That sounded like the passphrase, so I dropped it."


class Session:
    def __init__(
        self,
        assistant: Assistant,
        device: Device,
        show: Show,
        *,
        wake: bool = True,
        screen: Approver | None = None,
        chat: Chat | None = None,
        watch: Emit | None = None,
        gives_way: Callable[[], bool] = lambda: False,
    ) -> None:
        """`screen` takes the approvals that may not be spoken. `watch` sees each turn's own events.

        While it `gives_way`, it hears nothing and starts nothing: two in one room would answer each other.
        """
        self._gives_way = gives_way
        home, self._parts = assistant.home, assistant.parts
        self.chat = chat or assistant.session(channel="voice", folder=None)
        self.state: State = "off"
        self._device, self._show, self._needs_waking = device, show, wake
        self._settings = self._parts.settings.voice
        self._lock, self._alerts = Lock(home.paths), Alerts(Outbox(home.database))
        self._mouth = Mouth(device, partial(engines.synthesisers, self._parts), show)
        self._questions = Questions(self._mouth, home.audit, screen, show)
        self._talk = Conversation(assistant, self.chat, self._mouth, self._questions, show, watch or _ignore)
        self._ears: Ears | None = None
        self._transcriber = Transcriber(self._parts, self._lock, show)
        self._echoes, self._reflex = Echoes(device, show), Reflex(self._mouth)
        self._was_called = self._may_be_echo = False
        # Times are seconds of sound from the microphone.
        self._now = self._attending_until = self._addressed_at = self._level_due = self._chores_due = 0.0
        self._busy_at, self._names_due = -np.inf, float(NAMES_SECONDS)

    async def run(self) -> None:
        """Until the device's frames end. After a `DeviceError`, it can be run again."""
        try:
            self._ears = ears = await self._load()
            async with aclosing(self._device.frames()) as blocks:
                async for block in blocks:
                    await self._hear(ears, block)
            await self._finish(ears)
        finally:
            self._talk.stop()
            if self._ears:
                self._ears.close()
            self._ears = None
            await self._talk.finished()
            self._enter("off")

    def press(self) -> None:
        """Push to talk: all until `release` is one utterance."""
        if self._ears:
            self._ears.press()
            self._was_called, self._may_be_echo = False, False

    def release(self) -> None:
        if self._ears:
            self._ears.release()

    @property
    def is_locked(self) -> bool:
        return self._lock.is_locked

    def interrupt(self) -> None:
        self._talk.stop()

    async def unlock(self, phrase: str) -> None:
        """Takes a typed passphrase. Raises `PassphraseError` if it is wrong."""
        await self._lock.open(phrase)
        if self._ears:
            self._ears.close()
        self._addressed_at = self._now
        self._talk.tell([])

    # What the ears ask and tell.

    @property
    def is_attending(self) -> bool:
        return not self._needs_waking or self._questions.is_open or self._now < self._attending_until

    def overheard(self, frame: Samples, is_speech: bool) -> bool:
        return self._reflex.hear(frame, is_speech)

    def began(self, opening: str | None) -> Utterance:
        self._was_called = opening is not None
        self._may_be_echo = self._echoes.are_possible
        self._talk.yield_floor()
        self._lock.look()
        return self._transcriber.begin(
            opening, over_reply=self._may_be_echo, patient=self._talk.needs_whole_words
        )

    def went_on(self) -> None:
        self._may_be_echo |= self._echoes.are_possible
        self._talk.yield_floor()
        if not self._may_be_echo:
            self._talk.take_back()

    def read(self, words: str) -> None:
        self._transcriber.show_so_far(words)

    def offered(self, words: str, speech_seconds: float) -> None:
        is_echo = self._may_be_echo and self._talk.is_echo(words, speech_seconds)
        self._echoes.note(false_alarm=is_echo)
        if is_echo:
            return
        if self._lock.is_locked:
            if words or self._was_called:
                self._talk.start(partial(self._try_passphrase, words))
        elif words and not self._transcriber.may_pass_on(words):
            self._talk.stop()
            self._show(Transcript(""))
            self._show(Problem(WITHHELD))
            self._talk.tell([WITHHELD])
        elif words:
            self._addressed_at = self._now
            self._show(Transcript(words, final=True))
            self._talk.answer(words)
            self._attend(self._settings.follow_up_seconds)
        elif self._was_called:
            self._attend(PROMPTED_SECONDS)

    def ended(self) -> None:
        self._talk.take_floor()

    async def _load(self) -> Ears:
        self._enter("loading")
        preload("aiohttp")
        parts = self._parts
        await engines.warm(parts)
        detector = await in_thread(speech_detector)
        ears = Ears(detector, wake_for(parts) if self._needs_waking else None, self)
        await parts.memory.warm()
        return ears

    async def _hear(self, ears: Ears, block: Samples) -> None:
        self._now += len(block) / MICROPHONE_RATE
        self._mouth.show_progress()
        self._echoes.tick(self._now, is_speaking=self._is_speaking)
        if self._is_speaking:
            self._attend(max(self._settings.follow_up_seconds, POLL_SECONDS))
        if self._gives_way() or (self._echoes.need_muting and not ears.is_pressed):
            block = np.zeros_like(block)
        if ears.utterance and ears.utterance.offered and self._talk.has_answered_early:
            ears.close()
        await ears.hear(block)
        self._enter(self._state_of(ears))
        if self.state == "listening" and self._now >= self._level_due and len(block):
            self._level_due = self._now + LEVEL_SECONDS
            self._show(Level(round(min(3 * float(block.std()) ** 0.6, 1), 2)))
        if ears.utterance or self._talk.is_working or self._mouth.has_more:
            self._busy_at = self._now
        elif self._now >= self._chores_due:
            self._chores_due = self._now + CHORE_SECONDS
            self._in_a_pause()

    @property
    def _is_speaking(self) -> bool:
        return self._mouth.is_audible or self._reflex.is_holding

    def _state_of(self, ears: Ears) -> State:
        if self._is_speaking:
            return "speaking"
        if self._lock.is_locked:
            return "locked"
        if self._questions.is_open or (ears.utterance and not ears.utterance.offered):
            return "listening"
        if self._talk.is_working or self._mouth.has_more:
            return "thinking"
        return "listening" if self.is_attending else "waiting"

    def _in_a_pause(self) -> None:
        if self._now >= self._names_due:
            self._names_due = self._now + NAMES_SECONDS
            self._transcriber.refresh_names()
        self._lock.look()
        if self._now - self._addressed_at > RELOCK_SECONDS:
            self._lock.close()
        if self._lock.is_locked or self._gives_way() or self._now - self._busy_at < ALERT_PAUSE_SECONDS:
            return
        if alert := self._alerts.next():
            self._show(Notified(alert.text))
            self._talk.tell(spoken(alert.text[:ALERT_CHARACTERS]))

    async def _try_passphrase(self, words: str) -> None:
        answer = "Say the passphrase, please."
        if words:
            try:
                await self._lock.open(words)
                answer, self._addressed_at = "Unlocked.", self._now
            except PassphraseError as error:
                answer = "Too many tries. Wait a minute." if error.locked else f"I'm locked. {answer}"
        self._talk.tell([answer])
        self._attend(PROMPTED_SECONDS)

    async def _finish(self, ears: Ears) -> None:
        ears.is_pressed = False
        while ears.utterance:
            await ears.hear(np.zeros(MICROPHONE_RATE // 10, np.float32))
            await asyncio.sleep(POLL_SECONDS)
        self._questions.close()
        await self._talk.finished()

    def _attend(self, seconds: float) -> None:
        self._attending_until = max(self._attending_until, self._now + seconds)

    def _enter(self, state: State) -> None:
        if state != self.state:
            self.state = state
            self._show(StateChanged(state))


def _ignore(_: object) -> None:
    pass
