"""What a turn tells whoever is watching. Encoded as JSON, these are the protocol's events."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from msgspec import Struct

from limpet.core.model import ModelError
from limpet.errors import (
    DISK_FULL,
    BudgetError,
    EmptyReplyError,
    LimpetError,
    UnsavedError,
    UsageError,
    one_line,
)


class _Event(Struct, frozen=True, tag_field="type"):
    pass


class SessionOpened(_Event, frozen=True, tag="session"):
    """The message is on disk."""

    session_id: str


class Steered(_Event, frozen=True, tag="steered"):
    """The turn has taken up what the owner said meanwhile."""


class Chunk(_Event, frozen=True, tag="chunk"):
    text: str


class Thought(_Event, frozen=True, tag="thinking"):
    text: str


class RecalledMemory(Struct, frozen=True):
    id: str
    text: str
    time: str


class Recalled(_Event, frozen=True, tag="recalled"):
    items: tuple[RecalledMemory, ...]


class ToolCalled(_Event, frozen=True, tag="tool_call"):
    id: str
    tool: str
    input: dict[str, Any]


class ToolFinished(_Event, frozen=True, tag="tool_result"):
    id: str
    tool: str
    result: str
    is_error: bool = False


class Approval(_Event, frozen=True, tag="approval"):
    """A question for the owner. Code writes it, never the model."""

    id: int
    session_id: str
    tool: str
    input: dict[str, Any]
    question: str
    reason: str
    always: str | None
    """What answering "always" would cover, or None when that is not on offer."""


Answer = Literal["once", "always", "no"]
Approver = Callable[[Approval], Awaitable[Answer]]


class Compacted(_Event, frozen=True, tag="compaction"):
    archived: int
    kept: int


class PipelineStep(_Event, frozen=True, tag="pipeline_step"):
    agent: str
    output: str


class Notice(_Event, frozen=True, tag="notice"):
    message: str


class Done(_Event, frozen=True, tag="done"):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cost: float | None = 0
    """In dollars; None when the model's price is not known."""


FailureKind = Literal["failed", "usage", "budget", "unsaved", "cancelled", "outage", "empty"]
_ERRORS: dict[FailureKind, type[LimpetError]] = {
    "usage": UsageError,
    "budget": BudgetError,
    "unsaved": UnsavedError,
    "empty": EmptyReplyError,
}


class Failed(_Event, frozen=True, tag="error"):
    message: str
    kind: FailureKind = "failed"

    @classmethod
    def of(cls, error: BaseException) -> "Failed":
        if not isinstance(error, Exception):
            return cls("Stopped.", "cancelled")
        if isinstance(error, ModelError) and error.retryable:
            return cls(str(error), "outage")
        kinds = [kind for kind, family in _ERRORS.items() if isinstance(error, family)]
        return cls(one_line(error), *kinds)

    @property
    def is_disk_full(self) -> bool:
        """Then unattended work waits for room, and is not given up."""
        return self.message == DISK_FULL

    def as_error(self) -> LimpetError:
        return _ERRORS.get(self.kind, LimpetError)(self.message)


Event = (
    SessionOpened
    | Steered
    | Chunk
    | Thought
    | Recalled
    | ToolCalled
    | ToolFinished
    | Approval
    | Compacted
    | PipelineStep
    | Notice
    | Done
    | Failed
)
"""A turn's last event is `Done` or `Failed`."""

Emit = Callable[[Event], None]
