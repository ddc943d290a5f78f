"""Which model runs when the owner has named none. Everything here blocks."""

import logging
import time
from pathlib import Path
from typing import NamedTuple

from limpet.errors import LimpetError
from limpet.models.local import tryout, weights
from limpet.models.local.recipes import SMOLLM2
from limpet.models.local.weights import HubName, Weights
from limpet.net import hub
from limpet.paths import Paths, write_private
from limpet.progress import Report

log = logging.getLogger("limpet.local")

_CHOSEN, _REFUSAL = "local-model", "local-model-refused"
_ASK_AGAIN_SECONDS = 24 * 3600
_PATIENCE_SECONDS = 3


class LocalChoice(NamedTuple):
    name: str
    size_bytes: int
    """About how much there is to download, the vision projector included."""


# The least memory, and the best at calling tools that leaves room for other programs in it.
# Larger models would fit larger machines, but are too slow to talk to on a CPU.
_CHOICES = (
    (7_000_000_000, LocalChoice("unsloth/Qwen3.5-4B-GGUF:Q4_K_M", 3_410_000_000)),
    (3_500_000_000, LocalChoice("unsloth/Qwen3.5-2B-GGUF:Q4_K_M", 1_950_000_000)),
    (0, LocalChoice("unsloth/Qwen3.5-0.8B-GGUF:Q4_K_M", 740_000_000)),
)


def default_model() -> LocalChoice:
    memory = weights.total_memory()
    return next(choice for least, choice in _CHOICES if memory >= least)


def default_name(paths: Paths) -> str:
    """The default that the owner agreed to: more memory or a newer Limpet starts no other download."""
    try:
        return paths.data.joinpath(_CHOSEN).read_text(encoding="utf-8").strip() or default_model().name
    except FileNotFoundError:
        return default_model().name


def expected_name(paths: Paths) -> str:
    """What will answer, as far as can be told without asking the hub."""
    return tryout.NAME if paths.data.joinpath(_REFUSAL).exists() else default_name(paths)


def fetch_default(paths: Paths, report: Report) -> Weights:
    """The default model or, while the hub refuses it, the try-out."""
    name, refusal = default_name(paths), paths.data / _REFUSAL
    if not paths.data.joinpath(_CHOSEN).exists():
        write_private(paths.data / _CHOSEN, name)
    found = weights.find(name)
    if not found and refusal.exists() and SMOLLM2.file(paths).is_file():
        if not _is_offered_by_now(name, refusal):
            return SMOLLM2.fetch(paths, report)
        log.warning("The hub now has %s, the model that you chose. It replaces the try-out.", name)
    try:
        found = found or weights.fetch(name, report)
    except hub.HubRefusedError:
        refusal.touch()
        return SMOLLM2.fetch(paths, report)
    refusal.unlink(missing_ok=True)
    return found


def _is_offered_by_now(name: str, refusal: Path) -> bool:
    """Asked once a day, and briefly: with a model at hand, a bad connection must not hold up the chat."""
    source = HubName.parse(name)
    if source is None or 0 <= time.time() - refusal.stat().st_mtime < _ASK_AGAIN_SECONDS:
        return False
    try:
        files, _ = weights.choose(source, hub.list_files(source.repo, _PATIENCE_SECONDS))
        hub.describe(source.repo, files[0], _PATIENCE_SECONDS)
    except LimpetError:
        refusal.touch()
        return False
    return True
