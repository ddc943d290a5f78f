"""What turns text into vectors: the local encoder, or a server's."""

import threading
from array import array
from collections.abc import Sequence
from typing import Protocol

from limpet.errors import LimpetError
from limpet.memory.recall.calculator import CALCULATOR, Calculator
from limpet.memory.recall.catalogue import SOURCE_FILES, LocalModel
from limpet.net import hub
from limpet.progress import Progress, Report, silent
from limpet.system.threads import in_thread

Vectors = list["array[float]"]
"""Of 32-bit floats. `numpy.array` takes them as they are."""


class Encoder(Protocol):
    name: str
    """Vectors can be compared only when this is the same."""
    multilingual: bool
    batch: int
    """How many passages to embed at a time."""

    @property
    def ready(self) -> bool:
        """Whether it can be used without waiting for `install`."""

    async def install(self, report: Report) -> None: ...

    async def queries(self, texts: Sequence[str]) -> Vectors: ...

    async def passages(self, texts: Sequence[str], *, urgent: bool = False) -> Vectors: ...

    async def aclose(self) -> None: ...


async def embed_passages(encoder: Encoder, texts: Sequence[str], *, urgent: bool = False) -> Vectors:
    """Any number of them."""
    # A batch takes as long as its longest text, so those of a length go together.
    distinct = sorted(dict.fromkeys(texts), key=len)
    vectors: Vectors = []
    for start in range(0, len(distinct), encoder.batch):
        vectors += await encoder.passages(distinct[start : start + encoder.batch], urgent=urgent)
    by_text = dict(zip(distinct, vectors, strict=True))
    return [by_text[text] for text in texts]


class LocalEncoder:
    """Costs nothing to make, and needs no store: the model is loaded once, in the calculator."""

    batch = 4  # A search may have to wait for one batch.

    def __init__(self, model: LocalModel) -> None:
        self.name = model.repo
        self.multilingual = model.multilingual
        self.model = model

    @property
    def ready(self) -> bool:
        return self.model.graph.is_file()

    @property
    def loaded(self) -> bool:
        """Whether it would answer at once."""
        return self.name in CALCULATOR.holds

    def load(self) -> None:
        """Blocks."""
        self._encode("", [], urgent=True)

    async def install(self, report: Report = silent) -> None:
        """Download and convert it. What has arrived is kept if this is cancelled."""
        if self.ready:
            return
        cancelled = threading.Event()

        def unless_cancelled(progress: Progress) -> None:
            if cancelled.is_set():
                raise LimpetError("The download was stopped.")
            report(progress)

        try:
            await in_thread(lambda: self._install(unless_cancelled))
        finally:
            cancelled.set()

    async def queries(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors. These are also the ones to compare with each other."""
        # One is a message to be answered. Many are examples to learn from.
        return await in_thread(lambda: self._encode(self.model.query_prefix, texts, urgent=len(texts) == 1))

    async def passages(self, texts: Sequence[str], *, urgent: bool = False) -> Vectors:
        return await in_thread(lambda: self._encode(self.model.passage_prefix, texts, urgent=urgent))

    async def aclose(self) -> None:
        await in_thread(CALCULATOR.stop)

    def _install(self, report: Report) -> None:
        from filelock import FileLock

        with hub.writing_to(self.model.folder):
            self.model.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.model.graph.with_suffix(".lock")):
                if self.ready:
                    return
                for name in SOURCE_FILES:
                    hub.download(self.model.repo, name, report)
                # Its own, so that searches go on and its peak of memory is given back.
                converter = Calculator()
                try:
                    converter.wait_for("convert", self.model)
                finally:
                    converter.stop()

    def _encode(self, prefix: str, texts: Sequence[str], *, urgent: bool) -> Vectors:
        packed = CALCULATOR.wait_for("encode", self.model, [prefix + text for text in texts], urgent=urgent)
        CALCULATOR.holds.add(self.name)
        return [array("f", vector) for vector in packed]
