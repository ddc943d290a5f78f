"""Fits classifiers to the specialists' examples, and keeps them on disk so that it is done once."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import msgspec

from limpet.agents import classifier
from limpet.agents.classifier import Classifier, Example, fit, gist, texts_to_embed
from limpet.memory.recall import terms
from limpet.memory.recall.calculator import CALCULATOR
from limpet.memory.recall.encoders import Encoder
from limpet.paths import write_private
from limpet.settings.schema import AgentDefinition

NOBODY = ""
"""The label of requests that are for no specialist."""
MAX_EXAMPLES = 3000
_BATCH = 32
_KEPT_FILES = 200

log = logging.getLogger(__name__)


class Trainer:
    def __init__(self, specialists: Sequence[AgentDefinition], cache_folder: Path) -> None:
        own = [example for each in specialists for example in _examples(each.name, each.examples)]
        self._examples = [*_general(), *own[:MAX_EXAMPLES]]
        self._left_out = len(own[MAX_EXAMPLES:])
        self._folder = cache_folder / "routing"

    def fitted(self, encoder: Encoder | None) -> Classifier | None:
        """The classifier for this encoder, or for words alone, if it is on disk."""
        try:
            return _load(self._classifier_file(encoder))
        except (OSError, msgspec.DecodeError):
            return None

    async def fit(self, encoder: Encoder | None) -> Classifier:
        """What has been embedded is kept if this is cancelled."""
        if known := self.fitted(encoder):
            return known
        if self._left_out:
            log.warning("Routing reads %d examples at most, so %d are unused.", MAX_EXAMPLES, self._left_out)
        vectors = await self._vectors(encoder) if encoder else b""
        made: Classifier = await CALCULATOR.call("run", fit, self._examples, vectors)
        self._keep(self._classifier_file(encoder), msgspec.msgpack.encode(made))
        return made

    async def _vectors(self, encoder: Encoder) -> bytes:
        batches, every_text = [], texts_to_embed(self._examples)
        for start in range(0, len(every_text), _BATCH):
            texts = every_text[start : start + _BATCH]
            file = self._file(encoder.name, texts)
            try:
                batches.append(file.read_bytes())
            except OSError:
                batches.append(b"".join(await encoder.queries(texts)))
                self._keep(file, batches[-1])
        return b"".join(batches)

    def _classifier_file(self, encoder: Encoder | None) -> Path:
        return self._file(encoder and encoder.name, self._examples, _method())

    def _file(self, *made_from: object) -> Path:
        return self._folder / hashlib.sha256(msgspec.msgpack.encode(made_from)).hexdigest()[:24]

    def _keep(self, file: Path, content: bytes) -> None:
        with suppress(OSError):  # It can be computed again.
            write_private(file, content)
            for old in sorted(self._folder.iterdir(), key=lambda each: -each.stat().st_mtime)[_KEPT_FILES:]:
                old.unlink()


@lru_cache(maxsize=100)
def _examples(label: str, requests: tuple[str, ...]) -> list[Example]:
    return [Example(label, gist(text)) for text in requests]


@cache
def _general() -> list[Example]:
    lines = Path(__file__).with_name("general.txt").read_text(encoding="utf-8").splitlines()
    return [Example(NOBODY, gist(line)) for line in lines if line and not line.startswith("#")]


@cache
def _method() -> list[bytes]:
    """The code that a classifier is good for, so that an upgrade never reads an old one."""
    return [Path(module.__file__ or "").read_bytes() for module in (classifier, terms)]


@lru_cache(maxsize=2)
def _load(file: Path) -> Classifier:
    return msgspec.msgpack.decode(file.read_bytes(), type=Classifier)
