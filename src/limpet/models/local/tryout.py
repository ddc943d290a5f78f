"""A tiny model that stands in while the hub refuses the default: enough to see Limpet run, and no more."""

from msgspec.structs import replace

from limpet.core.messages import Message, Note, Text
from limpet.core.model import Delta, Reply, Request
from limpet.models.failures import UnableError
from limpet.models.local.recipes import SMOLLM2, SMOLLM3
from limpet.prompts import prompt

NAME = SMOLLM2.name
WARNING = (
    "Using SmolLM2-135M, which is only good for a try-out: it is tiny, makes things up and uses no tools. "
    "For a better one, run `limpet setup`, or set agent.model to any GGUF file or repository, "
    f"or to {SMOLLM3.name} (a download of 6.2 GB)."
)
CAVEAT = "The try-out model only talks: no tool ran, and it may have made this up."

_LONGEST_REPLY = 200


def simplify(request: Request) -> Request:
    """Tools it calls at random, notes it recites, and without examples of short answers it rambles."""
    if not request.cache:  # What it made up in a summary or a learned fact would be kept as true.
        raise UnableError("The try-out model is too small for this. Run `limpet setup` to choose another.")
    turns = enumerate(prompt("tryout_examples").split("\n---\n"))
    examples = (Message("assistant" if n % 2 else "user", (Text(text),)) for n, text in turns)
    messages = (*examples, *map(_without_asides, request.messages))
    return Request(request.system, messages, max_tokens=min(request.max_tokens, _LONGEST_REPLY))


def with_caveat(delta: Delta) -> Delta:
    """It readily says that it has set a reminder or written a file."""
    return replace(delta, caveat=CAVEAT) if isinstance(delta, Reply) else delta


def _without_asides(message: Message) -> Message:
    kept = (
        part for part in message.parts if not (isinstance(part, Note) and part.kind in ("time", "guidance"))
    )
    return replace(message, parts=tuple(kept) or message.parts)
