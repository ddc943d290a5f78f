"""Which recogniser hears an utterance, and which of its words may be shown or passed on."""

from collections.abc import Sequence
from functools import partial

from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.voice import engines
from limpet.voice.events import Problem, Show, Transcript
from limpet.voice.lock import Lock
from limpet.voice.names import owner_names
from limpet.voice.screening import Screened
from limpet.voice.utterance import Utterance
from limpet.voice.wake import RESEMBLANCE, without_phrase

UNPROMPTED_RESEMBLANCE = 0.8
OVER_A_REPLY = ("Stop", "Wait")


class Transcriber:
    def __init__(self, parts: Parts, lock: Lock, show: Show) -> None:
        self._parts, self._lock, self._show = parts, lock, show
        self._names = owner_names(parts)
        self._last = self._before = ""

    def refresh_names(self) -> None:
        self._names = owner_names(self._parts)

    def begin(self, opening: str | None, *, over_reply: bool, patient: bool) -> Utterance:
        settings, lock = self._parts.settings.voice, self._lock
        names = [*self._names, *OVER_A_REPLY * over_reply]
        self._before = self._last or self._before
        self._last = ""

        def local(more: Sequence[str] = ()) -> engines.Hearing:
            return engines.local_recogniser(self._parts).listen([*more, *names], opening=opening or "")

        def cloud() -> engines.Hearing:
            return engines.recogniser(self._parts).listen(names, self.show_so_far)

        def instead(error: LimpetError) -> engines.Hearing:
            self._show(Problem(str(error)))
            return local()

        if lock.is_locked or settings.recogniser == "whisper":
            hearing = local()
        else:
            hearing = Screened(lock, local, cloud, self._before) if lock.phrase else cloud()
        resemblance = RESEMBLANCE if opening else UNPROMPTED_RESEMBLANCE
        return Utterance(
            hearing,
            tidy=partial(without_phrase, phrase=settings.wake_phrase, resemblance=resemblance),
            instead=instead,
            must_wait=lock.may_go_on,
            patient=patient or lock.is_locked,
        )

    def show_so_far(self, words: str) -> None:
        if not (self._lock.is_locked or self._lock.is_suspect(words, self._before)):
            self._show(Transcript(words))

    def may_pass_on(self, words: str) -> bool:
        """Whether words that the owner seems to have finished are free of the passphrase."""
        self._last = words
        return not self._lock.is_given_away(words, self._before)
