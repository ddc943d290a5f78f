"""Tools as plain text, for a model whose chat template would drop them, or its earlier calls, unannounced.

The markup is the one that most open models were trained on. The loop reads calls out of any reply's text.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec.structs import replace

from limpet.core.messages import Message, Note, Text, ToolCall, ToolOutput
from limpet.core.model import Request
from limpet.models.formats.base import function, json_text, steps
from limpet.prompts import prompt


def with_written_tools(request: Request) -> Request:
    system = request.system
    if request.tools:
        tools = "\n".join(json_text(function(tool)) for tool in request.tools)
        system = f"{system}\n\n{prompt('written_tools', tools=tools)}"
    messages = (
        _results(step) if isinstance(step, list) else _written(step) for step in steps(request.messages)
    )
    return replace(request, system=system, tools=(), messages=tuple(_alternating(messages)))


def _written(message: Message) -> Message:
    parts = (_call(part) if isinstance(part, ToolCall) else part for part in message.parts)
    # Given a message that opens with the time, a small model opens its reply so too, in place of a call.
    time_last = sorted(parts, key=lambda part: isinstance(part, Note) and part.kind == "time")
    return replace(message, parts=tuple(time_last))


def _call(call: ToolCall) -> Text:
    written = json.dumps({"name": call.name, "arguments": call.arguments}, ensure_ascii=False)
    return Text(f"<tool_call>\n{written}\n</tool_call>")


def _results(outputs: list[ToolOutput]) -> Message:
    # They come in the owner's turn, so nothing in them may pass for the end of the result.
    texts = (output.text.replace("</tool_response", "<\\/tool_response") for output in outputs)
    written = "\n".join(f"<tool_response>\n{text}\n</tool_response>" for text in texts)
    return Message("user", (Text(written), *(image for output in outputs for image in output.images)))


def _alternating(messages: Iterable[Message]) -> Iterator[Message]:
    """The owner may speak right after a result, and some templates refuse two turns of one role."""
    for _, run in groupby(messages, lambda message: message.role):
        first, *rest = run
        yield replace(first, parts=(*first.parts, *(part for message in rest for part in message.parts)))
