"""A tiny model that stands in while the hub refuses the default: enough to see Limpet run, and no more."""

from pathlib import Path

from msgspec.structs import replace

from limpet import hub
from limpet.core.messages import Message, Note, Text
from limpet.core.model import Request
from limpet.models.failures import UnableError
from limpet.models.local.weights import Weights
from limpet.paths import Paths
from limpet.progress import Report
from limpet.prompts import prompt

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLING = {"temp": 0.0, "penalty_repeat": 1.05, "dry_multiplier": 0.8, "dry_allowed_length": 6}
WARNING = (
    "Using SmolLM2-135M, which is only good for a try-out: it is tiny, makes things up and uses no tools. "
    "For a better one, run `limpet setup`, or set agent.model to any GGUF file or repository."
)

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", _WEIGHTS)
_CONVERTED_BYTES = 145_000_000
_LONGEST_REPLY = 200


def is_here(paths: Paths) -> bool:
    return _file(paths).is_file()


def fetch(paths: Paths, report: Report) -> Weights:
    """It blocks while the model is downloaded and converted, which happens once."""
    target = _file(paths)
    if not target.is_file():
        from filelock import FileLock

        with hub.writing_to(target.parent):
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not target.is_file():
                    _build(target, report)
    return Weights(NAME, (target,))


def simplify(request: Request) -> Request:
    """Tools it calls at random, the time it recites, and without examples of short answers it rambles."""
    if not request.cache:  # What it made up in a summary or a learned fact would be kept as true.
        raise UnableError("The try-out model is too small for this. Run `limpet setup` to choose another.")
    turns = enumerate(prompt("tryout_examples").split("\n---\n"))
    examples = (Message("assistant" if n % 2 else "user", (Text(text),)) for n, text in turns)
    messages = (*examples, *map(_without_time, request.messages))
    return Request(request.system, messages, max_tokens=min(request.max_tokens, _LONGEST_REPLY))


def _without_time(message: Message) -> Message:
    kept = (part for part in message.parts if not (isinstance(part, Note) and part.kind == "time"))
    return replace(message, parts=tuple(kept))


def _build(target: Path, report: Report) -> None:
    from limpet.models.local.convert import convert

    sources = {name: hub.download(NAME, name, report) for name in _FILES}
    draft = target.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    hub.require_room(target.parent, _CONVERTED_BYTES)
    convert(sources[_WEIGHTS].parent, draft)
    draft.replace(target)
    sources[_WEIGHTS].unlink()


def _file(paths: Paths) -> Path:
    return paths.cache / "models" / "SmolLM2-135M-Instruct-Q8_0.gguf"
