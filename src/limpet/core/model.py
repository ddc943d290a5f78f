"""What the core asks of a model: a request in, deltas out, ending in a reply."""

from collections.abc import AsyncGenerator
from typing import Any, Literal, Protocol

from msgspec import Struct

from limpet.core.messages import Message
from limpet.errors import LimpetError


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]


class Request(Struct, frozen=True):
    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    max_tokens: int = 1024
    cache: bool = True
    """False when no later request will extend this one, so that a cache write would be wasted."""
    needs_images: bool = False
    """A model that cannot see must refuse, where it would otherwise answer without the images."""


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    """The whole prompt, cache reads and writes included."""
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    """In dollars. An adapter sets it only when the vendor states it; the ledger fills in the rest."""


class TextDelta(Struct, frozen=True):
    text: str


class ThinkingDelta(Struct, frozen=True):
    text: str


class Reply(Struct, frozen=True):
    message: Message
    usage: Usage | None
    """None when the server reported none."""
    stop: Literal["end", "length", "refusal"] = "end"
    caveat: str = ""
    """What the owner must know of this reply, whatever it says itself."""


Delta = TextDelta | ThinkingDelta | Reply


class Price(Struct, frozen=True):
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def of(self, usage: Usage) -> float:
        fresh = usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens
        return (
            fresh * self.input
            + usage.cache_read_tokens * self.cache_read
            + usage.cache_write_tokens * self.cache_write
            + usage.output_tokens * self.output
        ) / 1e6


FREE = Price(0, 0, 0, 0)


class Profile(Struct, frozen=True):
    context_window: int
    price: Price | None
    """None when it is not known."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """`provider:model`, as the owner would name it."""

    async def profile(self) -> Profile:
        """Cheap after the first call."""

    def stream(self, request: Request) -> AsyncGenerator[Delta, None]:
        """One attempt. It ends in exactly one `Reply` or raises `ModelError`; the caller retries."""


class ModelError(LimpetError):
    def __init__(self, message: str, *, retryable: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after


class RejectedError(ModelError):
    """Something in the request itself was refused, such as an image or signed thinking."""


class ContextOverflowError(ModelError):
    """The request does not fit the model's window."""
