"""Local speech to text.

Whisper is trained on 30 s windows and loops on shorter ones. So only the speech is encoded, and the rest of
the window is filled with what the encoder once made of silence: a quarter of the time, for the same words.
"""

import asyncio
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from limpet.home import Parts
from limpet.voice.audio import MICROPHONE_RATE, Samples, silence, thread_count
from limpet.voice.detector import has_speech
from limpet.voice.spectrogram import log_mel
from limpet.voice.whisper_model import converted

WINDOW_SECONDS = 30
SHORTEST_WINDOW_SECONDS = 6
PIECE = 28 * MICROPHONE_RATE
TOKENS_A_SECOND = 8
NO_SPEECH = 0.6
MOST_NAME_CHARACTERS = 400

T = TypeVar("T")
_NOISES = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪")


class WhisperNetwork:
    """Every method blocks."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2
        from tokenizers import Tokenizer

        self._tensor = ctranslate2.StorageView.from_array
        self._network = ctranslate2.models.Whisper(
            str(folder), compute_type="int8", intra_threads=thread_count()
        )
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._silence = self.encode(silence(0), WINDOW_SECONDS)

    def read(
        self,
        samples: Samples,
        names: Sequence[str],
        opening: str = "",
        shortest: int = SHORTEST_WINDOW_SECONDS,
    ) -> str:
        """The words in at most 29 s of sound, which are known to begin with `opening`."""
        seconds = len(samples) // MICROPHONE_RATE + 2
        window = self.filled(self.encode(samples, min(max(seconds, shortest), WINDOW_SECONDS)))
        prompt = self._ids(f"{self._start(names)}<|notimestamps|>{opening and ' '}{opening}")
        result = self._write(window, prompt, TOKENS_A_SECOND * seconds)
        text = " ".join(_NOISES.sub("", self._tokenizer.decode(result.sequences_ids[0])).split())
        return text if result.no_speech_prob < NO_SPEECH and re.search(r"\w", text) else ""

    def likelihood(self, encoded: Samples, opening: str, names: Sequence[str]) -> float:
        """The log probability, for each token, that the speech opens with these words."""
        start, words = self._ids(self._start(names)), self._ids(f" {opening}")
        [result] = self._network.align(self._tensor(encoded), start, [words], 2 * encoded.shape[1])
        return float(np.log(np.clip(result.text_token_probs, 1e-12, 1)).mean())

    def best_guess(self, encoded: Samples, opening: str) -> tuple[str, float]:
        """What it would write unprompted in place of those words, and the same measure for that."""
        tokens = len(self._ids(f" {opening}"))
        prompt = self._ids(f"{self._start(())}<|notimestamps|>")
        result = self._write(encoded, prompt, tokens + 1)
        return self._tokenizer.decode(result.sequences_ids[0]), float(result.scores[0]) / tokens

    def encode(self, samples: Samples, seconds: int) -> Samples:
        padded = np.pad(samples, (0, seconds * MICROPHONE_RATE - len(samples)))
        return np.array(self._network.encode(self._tensor(log_mel(padded, self._network.n_mels)[None])))

    def filled(self, encoded: Samples) -> Samples:
        return np.concatenate([encoded, self._silence[:, encoded.shape[1] :]], axis=1)

    def _start(self, names: Sequence[str]) -> str:
        earlier = f"<|startofprev|> {', '.join(names)[:MOST_NAME_CHARACTERS]}." if names else ""
        return f"{earlier}<|startoftranscript|>{'<|en|><|transcribe|>' * self._network.is_multilingual}"

    def _write(self, encoded: Samples, prompt: list[int], tokens: int) -> Any:
        [result] = self._network.generate(
            self._tensor(encoded),
            [prompt],
            beam_size=1,
            length_penalty=0,
            max_length=min(max(2 * tokens, len(prompt) + tokens), 448),  # It writes half of this at most.
            return_scores=True,
            return_no_speech_prob=True,
        )
        return result

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


class Whisper:
    def __init__(self, parts: Parts) -> None:
        self._repo, self._report = parts.settings.voice.whisper_model, parts.home.report
        self._worker = ThreadPoolExecutor(1, "whisper")

    @cached_property
    def _model(self) -> WhisperNetwork:
        return WhisperNetwork(converted(self._repo, self._report))

    async def use(self, work: Callable[[WhisperNetwork], T]) -> T:
        """One at a time, since each takes every core that it is given."""
        return await asyncio.wrap_future(self._worker.submit(lambda: work(self._model)))

    def listen(self, names: Sequence[str], on_words: object = None, opening: str = "") -> "_Hearing":
        """It has no words between pauses, so `on_words` is never called."""
        return _Hearing(self, names, opening)

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)


class _Hearing:
    def __init__(self, whisper: Whisper, names: Sequence[str], opening: str) -> None:
        self._whisper, self._names, self._opening = whisper, names, opening
        self._blocks = [silence(0)]
        self._settled: list[str] = []
        self._settled_length = 0

    def feed(self, samples: Samples) -> None:
        self._blocks.append(samples)

    async def text(self) -> str:
        rest = np.concatenate(self._blocks)[self._settled_length :]
        while len(rest) > PIECE:
            cut = _quietest(rest[:PIECE])
            self._settled.append(await self._read(rest[:cut]))
            self._settled_length, rest = self._settled_length + cut, rest[cut:]
        return " ".join(filter(None, (*self._settled, await self._read(rest))))

    def close(self) -> None:
        self._blocks.clear()

    async def _read(self, samples: Samples) -> str:
        opening = "" if self._settled else self._opening
        return await self._whisper.use(
            lambda model: model.read(samples, self._names, opening) if has_speech(samples) else ""
        )


def _quietest(piece: Samples) -> int:
    """Where to cut a piece without cutting a word: the quietest fifth of a second in its second half."""
    step = MICROPHONE_RATE // 5
    loudness = np.square(piece[PIECE // 2 :]).reshape(-1, step).sum(axis=1)
    return PIECE // 2 + int(loudness.argmin()) * step + step // 2
