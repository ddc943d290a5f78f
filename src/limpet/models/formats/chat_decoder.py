"""Reads a Chat Completions stream. Next to nothing in a chunk is guaranteed, so every field is optional."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct, field

from limpet.core.model import Reply, Usage
from limpet.models.formats.base import (
    CutShortError,
    Decoder,
    Json,
    Piece,
    ReportedError,
    Stop,
    arguments_as_text,
    present,
    tool_call,
)
from limpet.models.formats.framing import Events
from limpet.models.formats.think_tags import Prose

_STOPS: dict[str, Stop] = {"length": "length", "model_length": "length", "content_filter": "refusal"}
_STREAMED_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}
_FAILURES = ("error", "abort", "network_error", "insufficient_system_resource")


class _Function(Struct):
    name: str | None = None
    arguments: str | Json | None = None


class _CallDelta(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Json | None = None


class _ContentPart(Struct):
    text: str = ""


class _Delta(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Json] | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    message: _Delta | None = None
    """The whole reply, from a server that does not stream."""
    finish_reason: str | None = None
    error: Any = None


class _PromptDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _PromptDetails | None = None
    prompt_cache_hit_tokens: int | None = None
    cost: Any = None

    def counted(self) -> Usage:
        prompt, details = self.prompt_tokens or 0, self.prompt_tokens_details or _PromptDetails()
        return Usage(
            input_tokens=prompt,
            # Gemini bills thinking as output, but counts it in the total alone.
            output_tokens=max(self.completion_tokens or 0, (self.total_tokens or 0) - prompt),
            cache_read_tokens=details.cached_tokens or self.prompt_cache_hit_tokens or 0,
            cache_write_tokens=details.cache_write_tokens or 0,
            cost=self.cost if isinstance(self.cost, int | float) else None,
        )


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Call(Struct):
    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)
    extra_content: Json | None = None


class ChatDecoder(Decoder):
    def __init__(self, name: str) -> None:
        super().__init__(name, Events())
        self._prose = Prose()
        self._reasoning: list[str] = []
        self._details: list[Json] = []
        self._calls: list[_Call] = []
        self._call_at: dict[int | None, _Call] = {}
        self._usage: Usage | None = None
        self._stop: Stop | None = None
        self._refused = False

    def _take(self, payload: bytes) -> Iterator[Piece]:
        if payload == b"[DONE]":
            self.finished = True
            return
        chunk = msgspec.json.decode(payload, type=_Chunk)
        if chunk.error:
            raise ReportedError(chunk.error)
        if chunk.usage and chunk.usage.prompt_tokens:
            self._usage = chunk.usage.counted()
        for choice in chunk.choices or ():
            if choice.error or choice.finish_reason in _FAILURES:
                raise ReportedError(choice.error or "it gave up midway")
            yield from self._take_delta(choice.delta or choice.message or _Delta())
            if choice.finish_reason or choice.message:
                self._stop = _STOPS.get(choice.finish_reason or "", self._stop or "end")

    def _take_delta(self, delta: _Delta) -> Iterator[Piece]:
        self._reasoning.append(delta.reasoning_content or "")
        self._refused |= bool(delta.refusal)
        yield from self._prose.think(delta.reasoning_content or delta.reasoning or "")
        if isinstance(delta.content, list):
            yield from self._prose.write("".join(part.text for part in delta.content))
        else:
            yield from self._prose.write(delta.content or delta.refusal or "")
        self._details += delta.reasoning_details or ()
        for call in delta.tool_calls or ():
            self._take_call(call)

    def _take_call(self, delta: _CallDelta) -> None:
        function = delta.function or _Function()
        text = arguments_as_text(function.arguments)
        call = self._call_at.get(delta.index)
        if call is None or (function.name and _is_another(call, delta.id, function.name, text)):
            call = self._call_at[delta.index] = _Call()
            self._calls.append(call)
        call.id = call.id or delta.id or ""
        call.name = call.name or function.name or ""
        call.extra_content = call.extra_content or delta.extra_content
        if call.fragments == ["{}"] and text.startswith("{"):  # A placeholder, with the real thing to follow.
            call.fragments.clear()
        if text:
            call.fragments.append(text)

    def _conclude(self) -> Iterator[Piece | Reply]:
        if not (self._stop or self.finished):
            raise CutShortError
        yield from self._prose.flush()
        stop = "refusal" if self._refused else self._stop or "end"
        calls = [tool_call(call.id, call.name, "".join(call.fragments), stop) for call in self._calls]
        extras = [call.extra_content for call in self._calls]
        replay = present(
            reasoning_content="".join(self._reasoning),
            reasoning_details=list(_whole_blocks(self._details)),
            extra_content=any(extras) and extras,
        )
        yield self._reply([*self._prose.parts, *calls], replay, self._usage, stop)


def _whole_blocks(details: list[Json]) -> Iterator[Json]:
    """OpenRouter streams a reasoning block in pieces, and wants it back whole."""
    for (kind, _), run in groupby(details, lambda detail: (str(detail.get("type")), detail.get("index"))):
        pieces = list(run)
        if key := _STREAMED_FIELDS.get(kind):
            later = {name: value for piece in pieces for name, value in piece.items() if value}
            yield pieces[0] | later | {key: "".join(str(piece.get(key) or "") for piece in pieces)}
        else:
            yield from pieces


def _is_another(call: _Call, call_id: str | None, name: str, text: str) -> bool:
    """Gemini gives parallel calls one index and perhaps no id, while others name a call in every chunk."""
    if call.name and name != call.name:
        return True
    if call.id and call_id:
        return call_id != call.id
    return text.startswith("{") and "".join(call.fragments[-1:]).endswith("}")
