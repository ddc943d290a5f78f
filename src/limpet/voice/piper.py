"""Local text to speech: Piper's voices on onnxruntime.

Piper's library and eSpeak NG are GPL, so neither is linked: phonemes come from the `espeak-ng` program.
"""

import asyncio
import os
import re
import shutil
import subprocess
import unicodedata
from collections.abc import AsyncGenerator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from limpet.errors import LimpetError
from limpet.home import Parts
from limpet.net import hub
from limpet.progress import Report
from limpet.voice.audio import SPEAKER_RATE, Samples, resample, thread_count

REPOSITORY = "rhasspy/piper-voices"
LOUDEST = 0.8
QUIET = 0.01

_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")
_CLAUSE_END = re.compile(r"[,.;:!?](?=\s|$)")


class _Audio(msgspec.Struct):
    sample_rate: int


class _Espeak(msgspec.Struct):
    voice: str


class _Inference(msgspec.Struct):
    noise_scale: float
    length_scale: float
    noise_w: float


class _Description(msgspec.Struct):
    audio: _Audio
    espeak: _Espeak
    inference: _Inference
    phoneme_id_map: dict[str, list[int]]
    num_speakers: int = 1


def voice_file(name: str, report: Report) -> Path:
    """The model of a voice given by its name or path. Its description lies beside it."""
    if name.endswith(".onnx"):
        return Path(name).expanduser()
    if not (match := _NAME.fullmatch(name)):
        raise LimpetError(
            f"{name!r} is not a Piper voice. Set voice.piper_voice to one like en_GB-cori-high."
        )
    locale, language, speaker, quality = match.groups()
    file = f"{language}/{locale}/{speaker}/{quality}/{name}.onnx"
    try:
        hub.download(REPOSITORY, f"{file}.json", report)
    except hub.HubRefusedError:
        raise LimpetError(f"{REPOSITORY} has no voice called {name}. Check voice.piper_voice.") from None
    return hub.download(REPOSITORY, file, report)


class Voice:
    """Every method blocks."""

    def __init__(self, file: Path) -> None:
        if not shutil.which("espeak-ng"):
            raise LimpetError("Speaking needs eSpeak NG. Install espeak-ng with apt, dnf or brew.")
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
        import onnxruntime

        self._description = msgspec.json.decode(Path(f"{file}.json").read_bytes(), type=_Description)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def speak(self, text: str) -> Samples:
        description = self._description
        table = description.phoneme_id_map
        known = [each for each in f"^{self._phonemes(text)}" if each in table]
        ids = [number for each in known for number in table[each] + table["_"]] + table["$"]
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(msgspec.structs.astuple(description.inference), np.float32),
        }
        speaker = {"sid": np.zeros(1, np.int64)} if description.num_speakers > 1 else {}
        samples = self._session.run(None, inputs | speaker)[0].ravel()
        samples *= LOUDEST / max(np.abs(samples).max(), QUIET)
        start = np.argmax(np.abs(samples) > QUIET)
        return resample(samples[start:], description.audio.sample_rate, SPEAKER_RATE)

    def _phonemes(self, text: str) -> str:
        command = ["espeak-ng", "-q", "--ipa", "-b", "1", "-v", self._description.espeak.voice, "--stdin"]
        written = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", check=True
        ).stdout
        # It writes a line for each clause, and drops the punctuation that gives the voice its tune.
        lines, marks = re.sub(r"\(.*?\)", "", written).strip().splitlines(), _CLAUSE_END.findall(text)
        if len(marks) != len(lines):
            marks = [","] * (len(lines) - 1) + (marks[-1:] or ["."])
        clauses = (line.strip() + mark for line, mark in zip(lines, marks, strict=False))
        return unicodedata.normalize("NFD", " ".join(clauses))


class Piper:
    def __init__(self, parts: Parts) -> None:
        self._name, self._report = parts.settings.voice.piper_voice, parts.home.report
        self._worker = ThreadPoolExecutor(1, "piper")

    @cached_property
    def _voice(self) -> Voice:
        return Voice(voice_file(self._name, self._report))

    async def say(self, text: str) -> AsyncGenerator[Samples, None]:
        yield await asyncio.wrap_future(self._worker.submit(lambda: self._voice.speak(text)))

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
