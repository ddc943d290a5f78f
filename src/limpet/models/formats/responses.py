"""OpenAI's Responses API, used without state: nothing is stored on their side."""

from collections.abc import Iterable, Iterator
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
    data_url,
    function,
    in_original_order,
    json_text,
    present,
    tool_call,
)
from limpet.models.formats.framing import Events

_FEWEST_OUTPUT_TOKENS = 16


class Responses:
    path = "/responses"

    def decoder(self, name: str) -> Decoder:
        return _Decoder(name)

    def encode(self, request: Request, card: Card) -> Json:
        return {
            "model": card.model,
            "max_output_tokens": max(request.max_tokens, _FEWEST_OUTPUT_TOKENS),
            "stream": True,
            "store": False,
            **present(
                # Strict is the default here, and it would make every optional argument required.
                tools=[{"type": "function", **function(tool), "strict": False} for tool in request.tools],
                instructions=request.system,
            ),
            "input": [item for message in request.messages for item in _items(message, card)],
        }


def _items(message: Message, card: Card) -> list[Json]:
    if message.role == "user":
        return [{"role": "user", "content": _content(message.model_text, message.of(Image))}]
    if message.role == "tool":
        return [
            {
                "type": "function_call_output",
                "call_id": each.call_id,
                "output": _content(each.text, each.images),
            }
            for each in message.of(ToolOutput)
        ]
    ordered = list(in_original_order(message, card.replay_in(message) or (), "message", "function_call"))
    while ordered and ordered[-1][1] is None:  # Reasoning that led to nothing is rejected.
        ordered.pop()
    return [_item(slot, part) for slot, part in ordered]


def _content(text: str, images: Iterable[Image]) -> str | list[Json]:
    pictures = [{"type": "input_image", "image_url": data_url(image), "detail": "auto"} for image in images]
    return [*pictures, {"type": "input_text", "text": text}] if pictures and text else pictures or text


def _item(slot: Json, part: str | ToolCall | None) -> Json:
    if part is None:
        return slot
    if isinstance(part, ToolCall):
        return slot | {"call_id": part.id, "name": part.name, "arguments": json_text(part.arguments)}
    if "id" not in slot:
        return slot | {"role": "assistant", "content": part}
    content = [{"type": "output_text", "text": part, "annotations": []}]
    return slot | {"role": "assistant", "status": "completed", "content": content}


class _Content(Struct):
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    id: str | None = None
    phase: str | None = None
    content: list[_Content] | None = None
    summary: list[Json] | None = None
    encrypted_content: str | None = None
    call_id: str | None = None
    name: str = ""
    arguments: Any = ""


class _InputDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: _InputDetails | None = None

    def counted(self) -> Usage:
        cache = self.input_tokens_details or _InputDetails()
        read, written = cache.cached_tokens or 0, cache.cache_write_tokens or 0
        return Usage(self.input_tokens, self.output_tokens, read, written)


class _Response(Struct):
    output: list[_Item] | None = None
    usage: _Usage | None = None
    incomplete_details: Json | None = None
    error: Any = None


class _Event(Struct):
    type: str = ""
    output_index: int = 0
    delta: Any = ""
    """Text in the events that are read; others may hold anything."""
    item: _Item | None = None
    response: _Response = field(default_factory=_Response)
    error: Any = None


class _Decoder(Decoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, Events())
        self._items: list[_Item] = []
        self._speaking: int | None = None
        self._usage: Usage | None = None
        self._stop: Stop = "end"

    def _take(self, payload: bytes) -> Iterator[Piece]:
        event = msgspec.json.decode(payload, type=_Event)
        match event.type.removeprefix("response."):
            case kind if kind in ("error", "failed") or event.error:
                raise ReportedError(event.error or event.response.error or msgspec.json.decode(payload))
            case "output_text.delta" | "refusal.delta" if event.delta:
                if self._speaking not in (None, event.output_index):
                    yield TextDelta("\n\n")
                self._speaking = event.output_index
                yield TextDelta(msgspec.convert(event.delta, str))
            case "reasoning_summary_text.delta" | "reasoning_text.delta":
                yield ThinkingDelta(msgspec.convert(event.delta or "", str))
            case "output_item.done" if event.item:
                self._items.append(event.item)
            case "completed":
                self._finish(event.response, "end")
            case "incomplete":
                reason = (event.response.incomplete_details or {}).get("reason")
                self._finish(event.response, "refusal" if reason == "content_filter" else "length")

    def _finish(self, response: _Response, stop: Stop) -> None:
        # An item that was cut off may be in the final response alone.
        self._items += (response.output or [])[len(self._items) :]
        refused = any(part.refusal for item in self._items for part in item.content or ())
        self._stop = "refusal" if refused else stop
        self._usage = response.usage.counted() if response.usage else None
        self.finished = True

    def _conclude(self) -> Iterator[Reply]:
        if not self.finished:
            raise CutShortError
        parts: list[Part] = []
        layout: list[Json] = []
        # Reasoning must come back with the items that it led to, and those are known by their ids.
        reasoned = any(item.encrypted_content for item in self._items)
        for item in self._items:
            slot = present(type=item.type, id=reasoned and item.id, phase=item.phase)
            text = "".join(part.text + part.refusal for part in item.content or ())
            if item.type == "reasoning":
                summary = item.summary or []
                parts.append(Thinking(text or "\n\n".join(str(part.get("text", "")) for part in summary)))
                if item.encrypted_content:
                    layout.append(slot | {"summary": summary, "encrypted_content": item.encrypted_content})
            elif item.type == "message" and text.strip():
                parts.append(Text(text))
                layout.append(slot)
            elif item.type == "function_call":
                arguments = arguments_as_text(item.arguments)
                parts.append(tool_call(item.call_id or "", item.name, arguments, self._stop))
                layout.append(slot)
        worth_keeping = any(len(slot) > 1 for slot in layout)
        yield self._reply(parts, worth_keeping and layout, self._usage, self._stop)
