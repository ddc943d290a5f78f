"""Ollama's own API. Its compatible one cannot set the context size, and drops old messages unannounced."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct, field

from limpet.core.messages import Image, Message, ToolCall, ToolOutput
from limpet.core.model import Reply, Request, Usage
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
    function,
    present,
    tool_call,
)
from limpet.models.formats.framing import Lines
from limpet.models.formats.think_tags import Prose


class OllamaChat:
    path = "/api/chat"

    def decoder(self, name: str) -> Decoder:
        return _Decoder(name)

    def encode(self, request: Request, card: Card) -> Json:
        system = [{"role": "system", "content": request.system}] if request.system else []
        return {
            "model": card.model,
            "options": {"num_ctx": card.profile.context_window, "num_predict": request.max_tokens},
            "truncate": False,
            "shift": False,
            **present(tools=[{"type": "function", "function": function(tool)} for tool in request.tools]),
            "messages": [*system, *(_message(message, card) for message in request.messages)],
        }


def _message(message: Message, card: Card) -> Json:
    if message.role == "tool":
        (output,) = message.of(ToolOutput)
        text, images = output.text, list(output.images)
        more = present(tool_name=output.name, tool_call_id=output.call_id)
    else:
        text, images = message.model_text, message.of(Image)
        calls = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.of(ToolCall)
        ]
        more = present(thinking=card.replay_in(message), tool_calls=calls)
    return {"role": message.role, "content": text, **present(images=list(map(base64_text, images))), **more}


class _Function(Struct):
    name: str = ""
    arguments: Any = None


class _Call(Struct):
    function: _Function
    id: str = ""


class _Message(Struct):
    content: str = ""
    thinking: str = ""
    tool_calls: list[_Call] | None = None


class _Chunk(Struct):
    message: _Message = field(default_factory=_Message)
    done: bool = False
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0
    error: Any = None


class _Decoder(Decoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, Lines())
        self._prose = Prose()
        self._calls: list[_Call] = []
        self._last = _Chunk()

    def _take(self, payload: bytes) -> Iterator[Piece]:
        chunk = self._last = msgspec.json.decode(payload, type=_Chunk)
        if chunk.error:
            raise ReportedError(chunk.error)
        yield from self._prose.think(chunk.message.thinking)
        yield from self._prose.write(chunk.message.content)
        self._calls += chunk.message.tool_calls or ()
        self.finished = chunk.done

    def _conclude(self) -> Iterator[Piece | Reply]:
        if not self.finished:
            raise CutShortError
        yield from self._prose.flush()
        last = self._last
        stop: Stop = "length" if last.done_reason == "length" else "end"
        calls = [
            tool_call(call.id, call.function.name, arguments_as_text(call.function.arguments), stop)
            for call in self._calls
        ]
        usage = Usage(last.prompt_eval_count, last.eval_count) if last.prompt_eval_count else None
        thinking, text = self._prose.parts
        # Templates show a model its earlier thinking only while it is still using tools.
        yield self._reply([thinking, text, *calls], calls and thinking.text, usage, stop)
