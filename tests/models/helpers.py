import msgspec

from limpet.core.messages import Message, Text, ToolCall, ToolOutput
from limpet.core.model import Request, ToolSpec
from limpet.models.formats.anthropic import AnthropicMessages
from limpet.models.formats.chat import ChatCompletions
from limpet.models.formats.ollama import OllamaChat
from limpet.models.formats.responses import Responses
from limpet.settings import Settings
from tests.fakes.model_server import Call, Received, Say
from tests.fakes.model_server.server import DIALECTS

MODELS = {
    "anthropic": "claude-sonnet-5-6",
    "openai": "gpt-6.2-sol",
    "openai-compatible": "test-model",
    "deepseek": "deepseek-flash",
    "gemini": "gemini-3.8-flash",
    "openrouter": "anthropic/claude-sonnet-5.6",
    "ollama": "qwen3:4b",
}
ONE_PER_FORMAT = ("anthropic", "openai", "openai-compatible", "ollama")
SEARCH = ToolSpec("search", "Search.", {"type": "object", "properties": {"query": {"type": "string"}}})


def settings(**tables):
    return msgspec.convert(tables, Settings)


def user(text, *more):
    return Message("user", (Text(text), *more))


def outputs(reply, **fields):
    calls = reply.message.of(ToolCall)
    return [Message("tool", (ToolOutput(call.id, call.name, "found", **fields),)) for call in calls]


async def deltas(model, *messages, **fields):
    request = Request("Be brief.", messages or (user("hello"),), (SEARCH,), **fields)
    return [delta async for delta in model.stream(request)]


async def ask(model, *messages, **fields):
    return (await deltas(model, *messages, **fields))[-1]


FORMATS = dict(
    zip(DIALECTS, (AnthropicMessages(), Responses(), ChatCompletions(), OllamaChat()), strict=True)
)
SAY = Say(["Ça ", "va\u2028 🐚"], [Call("f", {"a": "}"}, "id")], "Hmm", input_tokens=5, output_tokens=3)


def decode(wire, chunks):
    decoder = wire.decoder("test:m")
    return [*(piece for chunk in chunks for piece in decoder.feed(chunk)), *decoder.close()]


def recorded(path):
    dialect = DIALECTS[path](Received("POST", path, {}, b'{"model": "m", "messages": []}'), {})
    return b"".join(dialect.content(SAY)), b"".join(dialect.ending(SAY))
