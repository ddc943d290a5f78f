"""Chat Completions, as the many compatible servers speak it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from limpet.core.messages import Image, Message, ToolCall, ToolOutput
from limpet.core.model import Request
from limpet.models.formats.base import Card, Decoder, Json, data_url, function, json_text, present, steps
from limpet.models.formats.chat_decoder import ChatDecoder

# Google's documented stand-in for a call that another model made.
_NO_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


class ChatCompletions(Struct, frozen=True):
    """The fields are the ways in which vendors differ."""

    needs_reasoning: bool = False
    """Every earlier reply must come back with `reasoning_content`, if only an empty one."""
    needs_signature: bool = False
    """The first call of every earlier reply must come back with a thought signature."""
    caches_on_request: tuple[str, ...] = ()
    """Models with one of these in their name cache nothing unless asked to."""

    @property
    def path(self) -> str:
        return "/chat/completions"

    def decoder(self, name: str) -> Decoder:
        return ChatDecoder(name)

    def encode(self, request: Request, card: Card) -> Json:
        ask_for_cache = request.cache and any(word in card.model for word in self.caches_on_request)
        return {
            "model": card.model,
            "max_tokens": request.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
            **present(
                cache_control=ask_for_cache and {"type": "ephemeral"},
                tools=[{"type": "function", "function": function(tool)} for tool in request.tools],
            ),
            "messages": list(self._messages(request, card)),
        }

    def _messages(self, request: Request, card: Card) -> Iterator[Json]:
        if request.system:
            yield {"role": "system", "content": request.system}
        for step in steps(request.messages):
            if isinstance(step, list):
                yield from _outputs(step)
            elif step.role == "user":
                yield _user(step.model_text, step.of(Image))
            elif step.model_text or step.of(ToolCall):
                yield self._assistant(step, card.replay_in(step) or {})

    def _assistant(self, message: Message, replay: Json) -> Json:
        calls = [_call(call) for call in message.of(ToolCall)]
        for call, extra in zip(calls, replay.get("extra_content", ()), strict=False):
            call.update(present(extra_content=extra))
        if calls and self.needs_signature:
            calls[0].setdefault("extra_content", _NO_SIGNATURE)
        encoded = {"role": "assistant", "content": message.model_text}
        reasoning = replay.get("reasoning_content", "")
        # Other thinking models behind compatible servers want it back too, but only along with calls.
        if self.needs_reasoning or (reasoning and calls):
            encoded["reasoning_content"] = reasoning
        return encoded | present(reasoning_details=replay.get("reasoning_details"), tool_calls=calls)


def _call(call: ToolCall) -> Json:
    called = {"name": call.name, "arguments": json_text(call.arguments)}
    return {"id": call.id, "type": "function", "function": called}


def _user(text: str, images: Iterable[Image]) -> Json:
    pictures = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in images]
    if not pictures:
        return {"role": "user", "content": text}
    return {"role": "user", "content": [*pictures, {"type": "text", "text": text}] if text else pictures}


def _outputs(outputs: list[ToolOutput]) -> Iterator[Json]:
    for output in outputs:
        yield {"role": "tool", "tool_call_id": output.call_id, "content": output.text}
    # A tool message holds text only, and nothing may come between two of them.
    for output in outputs:
        if output.images:
            yield _user(f"[Output of {output.name}, call {output.call_id}]", output.images)
