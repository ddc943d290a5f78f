"""Anthropic's Messages API."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, field

from limpet.core.messages import Image, Message, Part, Text, Thinking, ToolCall, ToolOutput
from limpet.core.model import Reply, Request, TextDelta, ThinkingDelta, Usage
from limpet.models.formats.base import (
    Card,
    CutShortError,
    Decoder,
    Json,
    Piece,
    ReportedError,
    Stop,
    arguments_as_text,
    base64_text,
    in_original_order,
    present,
    steps,
    tool_call,
)
from limpet.models.formats.framing import Events

_BREAKPOINT = {"type": "ephemeral"}
_STOPS: dict[str, Stop] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "length",
    "refusal": "refusal",
}


class AnthropicMessages:
    """Sends no sampling or thinking settings: each of them is rejected by some current model."""

    path = "/messages"

    def decoder(self, name: str) -> Decoder:
        return _Decoder(name)

    def encode(self, request: Request, card: Card) -> Json:
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        system = _blocks(request.system, ())
        messages = [message for message in _messages(request, card) if message["content"]]
        if request.cache:
            # A breakpoint looks back 20 blocks only, so the end of the last request gets one too.
            ends = [message["content"] for message in messages if message["role"] == "user"][-2:]
            for blocks in filter(None, [system or tools, *ends]):
                blocks[-1]["cache_control"] = _BREAKPOINT
        return {
            "model": card.model,
            "max_tokens": request.max_tokens,
            "stream": True,
            **present(tools=tools, system=system),
            "messages": messages,
        }


def _messages(request: Request, card: Card) -> Iterator[Json]:
    """A user's content is always a list of blocks, so that a breakpoint is all that ever comes and goes."""
    for step in steps(request.messages):
        if isinstance(step, list):
            yield {"role": "user", "content": [_result(output) for output in step]}
        elif step.role == "user":
            yield {"role": "user", "content": _blocks(step.model_text, tuple(step.of(Image)))}
        else:
            yield {"role": "assistant", "content": _assistant(step, card)}


def _blocks(text: str, images: tuple[Image, ...]) -> list[Json]:
    sources = [
        {"type": "base64", "media_type": each.media_type, "data": base64_text(each)} for each in images
    ]
    blocks: list[Json] = [{"type": "image", "source": source} for source in sources]
    return [*blocks, {"type": "text", "text": text}] if text.strip() else blocks


def _result(output: ToolOutput) -> Json:
    content = _blocks(output.text, output.images) if output.images else output.text
    return {
        "type": "tool_result",
        "tool_use_id": output.call_id,
        # An error with no content is rejected.
        **present(content=content, is_error=bool(content) and output.is_error),
    }


def _assistant(message: Message, card: Card) -> str | list[Json]:
    ordered = list(in_original_order(message, card.replay_in(message) or (), "text", "tool_use"))
    match ordered:
        case [(_, str(text))]:
            return text
        case _ if all(part is None for _, part in ordered):  # Thinking alone is rejected.
            return []
    return [_block(slot, part) for slot, part in ordered]


def _block(slot: Json, part: str | ToolCall | None) -> Json:
    if isinstance(part, ToolCall):
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
    return slot if part is None else {"type": "text", "text": part}


class _Delta(Struct):
    text: str = ""
    thinking: str = ""
    signature: str = ""
    partial_json: str = ""
    stop_reason: str | None = None


class _Opening(_Delta):
    """A content block, as it starts."""

    type: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    data: str = ""


class _Counts(Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _Start(Struct):
    usage: _Counts = field(default_factory=_Counts)


class _Event(Struct):
    type: str = ""
    index: int = 0
    message: _Start = field(default_factory=_Start)
    content_block: _Opening = field(default_factory=_Opening)
    delta: _Delta = field(default_factory=_Delta)
    usage: _Counts | None = None
    error: Any = None


class _Block(Struct):
    start: _Opening
    fragments: list[str] = field(default_factory=list)
    signature: list[str] = field(default_factory=list)


class _Decoder(Decoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, Events())
        self._blocks: dict[int, _Block] = {}
        self._speaking: _Block | None = None
        self._counts: dict[str, int] = {}
        self._stop: Stop = "end"

    def _take(self, payload: bytes) -> Iterator[Piece]:
        event = msgspec.json.decode(payload, type=_Event)
        if event.error:
            raise ReportedError(event.error)
        # The counts are running totals, and a later event may leave some out.
        self._counts |= present(**msgspec.structs.asdict(event.usage or event.message.usage))
        match event.type:
            case "content_block_start":
                block = self._blocks[event.index] = _Block(event.content_block)
                yield from self._extend(block, event.content_block)
            case "content_block_delta":
                yield from self._extend(self._blocks[event.index], event.delta)
            case "message_delta":
                self._stop = _STOPS.get(event.delta.stop_reason or "", self._stop)
            case "message_stop":
                self.finished = True

    def _extend(self, block: _Block, delta: _Delta) -> Iterator[Piece]:
        block.fragments.append(delta.text + delta.thinking + delta.partial_json)
        block.signature.append(delta.signature)
        yield ThinkingDelta(delta.thinking)
        if delta.text:
            if self._speaking is not None and self._speaking is not block:
                yield TextDelta("\n\n")
            self._speaking = block
            yield TextDelta(delta.text)

    def _conclude(self) -> Iterator[Reply]:
        if not self.finished:
            raise CutShortError
        parts: list[Part] = []
        layout: list[Json] = []
        for block in self._blocks.values():
            start, text = block.start, "".join(block.fragments)
            match start.type:
                case "text" if text.strip():
                    parts.append(Text(text))
                    layout.append({"type": "text"})
                case "tool_use":
                    text = text or arguments_as_text(start.input)
                    parts.append(tool_call(start.id, start.name, text, self._stop))
                    layout.append({"type": "tool_use"})
                case "thinking":
                    parts.append(Thinking(text))
                    if signature := "".join(block.signature):  # A block cut off has none, and cannot go back.
                        layout.append({"type": "thinking", "thinking": text, "signature": signature})
                case "redacted_thinking":
                    layout.append({"type": start.type, "data": start.data})
        has_thinking = any("thinking" in slot["type"] for slot in layout)
        yield self._reply(parts, has_thinking and layout, self._usage(), self._stop)

    def _usage(self) -> Usage | None:
        if not self._counts:
            return None
        fresh, output, read, written = (
            self._counts.get(f"{kind}_tokens", 0)
            for kind in ("input", "output", "cache_read_input", "cache_creation_input")
        )
        return Usage(fresh + read + written, output, read, written)
