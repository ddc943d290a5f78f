"""Hearing the wake phrase. The sound stays in memory, on this machine, for a few seconds."""

import re
from collections import deque
from difflib import SequenceMatcher
from pathlib import Path
from typing import Protocol

import numpy as np

from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.voice import engines
from limpet.voice.audio import Samples, to_pcm
from limpet.voice.detector import FRAME_SECONDS, LEAD_FRAMES
from limpet.voice.whisper import Whisper, WhisperNetwork

WINDOW_SECONDS = 3
SECONDS_A_WORD = 0.6
GAP_FRAMES = 5
LOOSE_LIKELIHOOD = -2.3
CLOSE_TO_BEST = -2.2
SURE_LIKELIHOOD = -1.3
TWIN_LIKENESS = (0.65, 0.85)
TRAINED_CHANCE = 0.5
RESEMBLANCE = 0.6


class Wake(Protocol):
    opening: str
    """The words that the frames which it returns begin with."""

    async def hear(self, frame: Samples, is_speech: bool) -> int:
        """Once the phrase is heard, how many frames ago the utterance began. Otherwise 0."""


def wake_for(parts: Parts) -> Wake:
    settings = parts.settings.voice
    if settings.wake_model:
        return TrainedWake(Path(settings.wake_model).expanduser())
    return PhraseWake(engines.local_recogniser(parts), settings.wake_phrase)


class PhraseWake:
    """Any phrase, untrained: wherever speech begins, Whisper is asked how likely it is to begin so."""

    def __init__(self, whisper: Whisper, phrase: str) -> None:
        self.opening = " ".join(re.findall(r"[\w']+", phrase))
        self._whisper = whisper
        seconds = np.clip(SECONDS_A_WORD * len(phrase.split()), 1.2, WINDOW_SECONDS - 0.5)
        self._frames: deque[Samples] = deque(maxlen=LEAD_FRAMES + round(seconds / FRAME_SECONDS))
        self._wait = round(seconds / FRAME_SECONDS)
        self._due: deque[int] = deque()
        self._count, self._last_speech = 0, -GAP_FRAMES

    async def hear(self, frame: Samples, is_speech: bool) -> int:
        self._frames.append(frame)
        self._count += 1
        if is_speech:
            if self._count - self._last_speech > GAP_FRAMES:
                self._due.append(self._count + self._wait)
            self._last_speech = self._count
        if not self._due or self._due[0] > self._count:
            return 0
        self._due.popleft()
        samples = np.concatenate(self._frames)
        if not await self._whisper.use(lambda model: self._is_said(model, samples)):
            return 0
        self._due.clear()
        self._last_speech = self._count - GAP_FRAMES
        return len(self._frames)

    def _is_said(self, model: WhisperNetwork, samples: Samples) -> bool:
        """First cheaply and with a strong hint; then with a weak one, against the best other reading."""
        phrase, encoded = self.opening, model.encode(samples, WINDOW_SECONDS)
        if model.likelihood(encoded, phrase, [phrase]) < LOOSE_LIKELIHOOD:
            return False
        window = model.filled(encoded)
        likelihood = model.likelihood(window, phrase, phrase.split()[-1:])
        guess, best = model.best_guess(window, phrase)
        is_other = best > SURE_LIKELIHOOD and _is_twin(guess, phrase)
        return likelihood - best > (0 if is_other else CLOSE_TO_BEST)


class TrainedWake:
    """An openWakeWord model, which also hears its phrase in the middle of other speech."""

    opening = ""

    def __init__(self, file: Path) -> None:
        from pyopen_wakeword import OpenWakeWord, OpenWakeWordFeatures

        if not (file.is_file() and file.read_bytes()[4:8] == b"TFL3"):
            raise LimpetError(f"{file} is not an openWakeWord model. Set voice.wake_model to a .tflite file.")
        self._features, self._model = OpenWakeWordFeatures.from_builtin(), OpenWakeWord.from_model(file)

    async def hear(self, frame: Samples, is_speech: bool) -> int:
        features = self._features.process_streaming(to_pcm(frame))
        chances = [chance for each in features for chance in self._model.process_streaming(each)]
        if max(chances, default=0) < TRAINED_CHANCE:
            return 0
        self._features.reset()
        self._model.reset()
        return GAP_FRAMES


def without_phrase(text: str, phrase: str, *, resemblance: float = RESEMBLANCE) -> str:
    """What follows the wake phrase, however a recogniser has spelt that."""
    end, likeness = _opening_like(text, phrase)
    return re.sub(r"^[\s,.!?:;…-]+", "", text[end:]) if likeness >= resemblance else text


def _is_twin(text: str, phrase: str) -> bool:
    """Whether it is right but for the last word, as "Hey, limit" is. A mishearing garbles the rest too."""
    heard, wanted = (re.findall(r"[\w']+", each.lower()) for each in (text, phrase))
    least, most = TWIN_LIKENESS
    return heard[: len(wanted) - 1] == wanted[:-1] and least < _opening_like(text, phrase)[1] < most


def _opening_like(text: str, phrase: str) -> tuple[int, float]:
    """Where the first words that are most like the phrase end, and how like it they are."""

    def likeness(end: int) -> float:
        heard, wanted = (re.sub(r"\W", "", each.lower()) for each in (text[:end], phrase))
        return SequenceMatcher(None, heard, wanted).ratio()

    ends = [word.end() for word in re.finditer(r"[\w']+", text)][: len(phrase.split()) + 2]
    end = max(ends, key=likeness, default=0)
    return end, likeness(end)
