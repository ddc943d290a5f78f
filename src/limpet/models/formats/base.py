"""What the four formats have in common."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from limpet.core.arguments import parse_arguments
from limpet.core.messages import Image, Message, Note, Part, Replay, Text, ToolCall, ToolOutput
from limpet.core.model import Profile, Reply, Request, TextDelta, ThinkingDelta, ToolSpec, Usage
from limpet.models.formats.framing import Lines

Json = dict[str, Any]
Piece = TextDelta | ThinkingDelta
Stop = Literal["end", "length", "refusal"]


class Card(Struct, frozen=True):
    """What is known of one model."""

    provider: str
    model: str
    profile: Profile
    takes_tools: bool = True
    """Whether its server shows it tools and its own earlier calls. If not, they are written out as text."""
    takes_images: bool = True

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    def replay_in(self, message: Message) -> Any:
        """The vendor's data in a message, if this very model wrote it."""
        return message.replay.data if message.replay and message.replay.model == self.name else None


class CutShortError(Exception):
    """The stream ended before the reply did."""


class ReportedError(Exception):
    """The stream, though it began with HTTP 200, holds the vendor's report of an error."""

    def __init__(self, report: Any) -> None:
        super().__init__(report)
        self.report = report


class UnreadableError(Exception):
    """The answer is not in this format."""


class Decoder(ABC):
    """Reads one reply. Feed it chunks until `finished`, or until they run out, then close it."""

    def __init__(self, name: str, frames: Lines) -> None:
        self.finished = False
        self._name = name
        self._frames = frames

    def feed(self, chunk: bytes) -> Iterator[Piece]:
        return self._read(self._frames.feed(chunk), last=False)

    def close(self) -> Iterator[Piece | Reply]:
        yield from self._read(self._frames.close(), last=True)
        yield from self._conclude()

    def _read(self, payloads: Iterable[bytes], last: bool) -> Iterator[Piece]:
        for payload in payloads:
            if self.finished:
                return
            try:
                yield from (piece for piece in self._take(payload) if piece.text)
            except (ValueError, LookupError, RecursionError) as error:
                cut = last and payload[:1] in b"{[" and not _is_json(payload)
                raise (CutShortError if cut else UnreadableError) from error

    def _reply(self, parts: Iterable[Part], replay: Any, usage: Usage | None, stop: Stop) -> Reply:
        kept = tuple(part for part in parts if isinstance(part, ToolCall) or getattr(part, "text", None))
        message = Message("assistant", kept, replay=Replay(self._name, replay) if replay else None)
        return Reply(message, usage if usage and _is_plausible(usage) else None, stop)

    @abstractmethod
    def _take(self, payload: bytes) -> Iterable[Piece]: ...

    @abstractmethod
    def _conclude(self) -> Iterable[Piece | Reply]:
        """Whatever was held back, and then the reply."""


class Format(Protocol):
    @property
    def path(self) -> str: ...

    def encode(self, request: Request, card: Card) -> Json:
        """The history comes last, so that each body extends the one before."""

    def decoder(self, name: str) -> Decoder: ...


def _is_plausible(usage: Usage) -> bool:
    """A count of -1 for "unknown" would be booked as a refund. Without counts, the ledger estimates."""
    return all(0 <= (number or 0) < 2**31 for number in msgspec.structs.astuple(usage))


def arguments_as_text(arguments: Any) -> str:
    """Some servers send a call's arguments as an object, where their format says text."""
    return arguments if isinstance(arguments, str) else json_text(arguments) if arguments else ""


def tool_call(call_id: str, name: str, text: str, stop: Stop) -> ToolCall:
    # In a reply that was stopped, "no arguments" may only mean "none yet".
    arguments = parse_arguments(text) if stop == "end" or _is_json(text) else None
    if arguments is None:
        return ToolCall(call_id, name, unparsed=text)
    return ToolCall(call_id, name, arguments)


def _is_json(text: str | bytes) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def base64_text(image: Image) -> str:
    return b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_text(image)}"


def function(tool: ToolSpec) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters}


def present(**fields: Any) -> Json:
    """The fields that are not empty."""
    return {name: value for name, value in fields.items() if value}


def steps(messages: Iterable[Message]) -> Iterator[Message | list[ToolOutput]]:
    """The messages, with the outputs that answer one reply gathered in a list."""
    for is_output, run in groupby(messages, lambda message: message.role == "tool"):
        if is_output:
            yield [output for message in run for output in message.of(ToolOutput)]
        else:
            yield from run


def in_original_order(
    message: Message, layout: Iterable[Json], text_type: str, call_type: str
) -> Iterator[tuple[Json, str | ToolCall | None]]:
    """Pair the blocks of a reply, as the vendor sent them, with the parts that are stored for them.

    A layout holds reasoning blocks whole, and an empty slot for each text and call. The core may
    have dropped parts since, which drops their slots, or added some, which come last.
    """
    texts = [part.text for part in message.parts if isinstance(part, Text | Note) and part.text.strip()]
    waiting: dict[str, deque[str | ToolCall]] = {
        text_type: deque(texts),
        call_type: deque(message.of(ToolCall)),
    }
    for slot in layout:
        if slot["type"] not in waiting:
            yield slot, None
        elif parts := waiting[slot["type"]]:
            yield slot, parts.popleft()
    if texts_left := waiting[text_type]:
        yield {"type": text_type}, "\n\n".join(map(str, texts_left))
    for call in waiting[call_type]:
        yield {"type": call_type}, call
