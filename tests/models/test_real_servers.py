"""The four wire formats against real servers, llama.cpp and Ollama, with the try-out model.

So small a model tests the protocol, not judgement: the templates coax it into calling a tool.
"""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from contextlib import aclosing, contextmanager

import pytest
from msgspec.structs import replace

from limpet.core.messages import Message, Text, ToolCall, ToolOutput
from limpet.core.model import ContextOverflowError, ModelError, Reply, Request, TextDelta, ToolSpec
from limpet.models import Models
from limpet.models.local.recipes import SMOLLM2
from limpet.paths import Paths
from limpet.progress import silent
from limpet.settings import Settings
from limpet.settings.schema import ProviderSettings
from limpet.vault.keys import Keys

KEY, WINDOW = "the-right-key", 2048
LLAMA_CPP = ["openai-compatible", "openai", "anthropic"]
WEATHER = ToolSpec(
    "weather",
    "The weather in a city.",
    {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)
EXAMPLES = "".join(
    f"<|im_start|>user\nCall weather for {city}<|im_end|>\n<|im_start|>assistant\n"
    f'<tool_call>\n{{"name": "weather", "arguments": {{"city": "{city}"}}}}\n</tool_call><|im_end|>\n'
    f"<|im_start|>user\n<tool_response>\n{degrees} degrees\n</tool_response><|im_end|>\n"
    f"<|im_start|>assistant\nIt is {degrees} degrees.<|im_end|>\n"
    for city, degrees in (("Oslo", 3), ("Lima", 19), ("Cairo", 31))
)
JINJA_TEMPLATE = """\
{% if tools %}<|im_start|>system
Tools: {{ tools | tojson }}<|im_end|>
EXAMPLES{% endif %}{% for m in messages %}{% if m.role == "tool" %}<|im_start|>user
<tool_response>
{{ m.content }}
</tool_response>{% else %}<|im_start|>{{ m.role }}
{{ m.content or "" }}{% for c in m.tool_calls or [] %}<tool_call>
{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}
</tool_call>{% endfor %}{% endif %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}""".replace("EXAMPLES", EXAMPLES)
GO_TEMPLATE = """\
{{ if .Tools }}<|im_start|>system
Tools: {{ .Tools }}<|im_end|>
EXAMPLES{{ end }}{{ range .Messages }}{{ if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response>{{ else }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
""".replace("EXAMPLES", EXAMPLES)

SERVE_LLAMA_CPP = """
import os, sys, xllamacpp
p = xllamacpp.CommonParams()
p.model.path, p.chat_template, p.api_keys, p.n_ctx = sys.argv[1], sys.argv[2], [sys.argv[3]], int(sys.argv[4])
p.ui, p.offline, p.verbosity, p.sampling.temp, p.cache_ram_mib = False, True, 1, 0, 256
p.cpuparams.n_threads = p.cpuparams_batch.n_threads = 2
server = xllamacpp.Server(p)
print(server.listening_address, flush=True)
sys.stdin.read()
os._exit(0)
"""
# Runs where there is no network but loopback, and relays from a listening socket that was opened outside.
SERVE_OLLAMA = """
import asyncio, socket, subprocess, sys, time
subprocess.Popen(["ollama", "serve"], stdout=sys.stderr)
while socket.socket().connect_ex(("127.0.0.1", 11434)):
    time.sleep(0.05)
subprocess.run(["ollama", "create", "tiny", "-f", sys.argv[1]], check=True, stdout=sys.stderr)

async def pump(reader, writer):
    try:
        while data := await reader.read(65536):
            writer.write(data)
    finally:
        writer.close()

async def relay(reader, writer):
    answers, questions = await asyncio.open_connection("127.0.0.1", 11434)
    await asyncio.gather(pump(reader, questions), pump(answers, writer), return_exceptions=True)

async def main():
    await asyncio.start_server(relay, sock=socket.socket(fileno=int(sys.argv[2])))
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)

asyncio.run(main())
"""


@contextmanager
def running(command, env, **options):
    """Yields the program's first line. It ends when its input closes."""
    env = {**env, "OMP_WAIT_POLICY": "PASSIVE"}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=env, **options) as process:
        line = process.stdout.readline().strip()
        assert line, "the server did not start"
        yield line


@pytest.fixture(scope="module")
def gguf():
    return SMOLLM2.fetch(Paths.discover(), silent).files[0]


@pytest.fixture(scope="module")
def llama_cpp(gguf):
    command = [sys.executable, "-c", SERVE_LLAMA_CPP, gguf, JINJA_TEMPLATE, KEY, str(WINDOW)]
    with running(command, os.environ) as address:
        yield f"{address}/v1"


@pytest.fixture(scope="module")
def ollama(gguf, tmp_path_factory):
    for program in ("ollama", "bwrap"):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    home = tmp_path_factory.mktemp("ollama")
    modelfile = home / "Modelfile"
    modelfile.write_text(f'FROM {gguf}\nPARAMETER temperature 0\nTEMPLATE """{GO_TEMPLATE}"""\n')
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_NO_CLOUD": "1"}
    cage = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--dev-bind", "/", "/"]
    with socket.create_server(("127.0.0.1", 0)) as door:
        command = [
            *cage,
            "--proc",
            "/proc",
            sys.executable,
            "-c",
            SERVE_OLLAMA,
            modelfile,
            str(door.fileno()),
        ]
        with running(command, env, pass_fds=[door.fileno()]):
            yield f"http://127.0.0.1:{door.getsockname()[1]}"


@pytest.fixture(params=[*LLAMA_CPP, "ollama"])
def provider(request):
    address = request.getfixturevalue("ollama" if request.param == "ollama" else "llama_cpp")
    return ProviderSettings(request.param, address, WINDOW, 0, 0)


@pytest.fixture
async def model(provider, paths, monkeypatch):
    monkeypatch.setenv("LIMPET_API_KEY", KEY)
    async with aclosing(Models(Settings(provider=provider), Keys(paths), paths)) as models:
        yield models.get("tiny")


def user(text):
    return Message("user", (Text(text),))


def question(text, **fields):
    return Request("Answer briefly.", (user(text),), **{"max_tokens": 40, **fields})


async def reply_to(model, request):
    *_, reply = [delta async for delta in model.stream(request)]
    return reply


async def test_text_streams_and_is_counted(model):
    *deltas, reply = [delta async for delta in model.stream(question("What is 2 + 2?", max_tokens=200))]
    assert len(deltas) > 1
    assert "".join(delta.text for delta in deltas) == reply.message.text
    assert "4" in reply.message.text
    assert reply.stop == "end", reply.message.text
    assert 15 < reply.usage.input_tokens < 40
    assert 1 < reply.usage.output_tokens < 200


# llama.cpp's Responses stream says "completed" even then.
@pytest.mark.parametrize("provider", ["openai-compatible", "anthropic", "ollama"], indirect=True)
async def test_a_reply_that_hits_the_limit_says_so(model):
    reply = await reply_to(model, question("Tell me a long story.", max_tokens=3))
    assert (reply.stop, reply.usage.output_tokens) == ("length", 3)


@pytest.mark.parametrize("provider", LLAMA_CPP, indirect=True)
async def test_an_extended_request_is_read_from_the_cache(model):
    first = question("Name a fruit.", max_tokens=8)
    before = await reply_to(model, first)
    after = await reply_to(
        model, replace(first, messages=(*first.messages, before.message, user("Another.")))
    )
    assert after.usage.input_tokens > after.usage.cache_read_tokens >= before.usage.input_tokens


async def test_a_tool_is_called_and_its_result_is_read(model):
    request = Request("", (user("Call weather for Paris"),), (WEATHER,), max_tokens=40)
    asked = (await reply_to(model, request)).message
    (call,) = asked.of(ToolCall)
    assert (call.name, call.arguments) == ("weather", {"city": "Paris"})
    result = Message("tool", (ToolOutput(call.id, call.name, "27 degrees"),))
    answer = await reply_to(model, replace(request, messages=(*request.messages, asked, result)))
    assert "27" in answer.message.text


async def test_too_long_a_chat_is_an_overflow_not_a_truncation(model):
    with pytest.raises(ContextOverflowError):
        await reply_to(model, question("word " * 2 * WINDOW))


@pytest.mark.parametrize("provider", LLAMA_CPP, indirect=True)
async def test_a_wrong_key_is_named_and_not_retried(model, monkeypatch):
    monkeypatch.setenv("LIMPET_API_KEY", "the-wrong-key")
    with pytest.raises(ModelError, match="rejected the key in LIMPET_API_KEY") as caught:
        await reply_to(model, question("Hello"))
    assert not caught.value.retryable


async def test_a_cancelled_reply_frees_the_server(model):
    started = asyncio.Event()

    async def listen():
        async with aclosing(model.stream(question("Count: 1, 2, 3, 4, 5, 6,", max_tokens=1900))) as deltas:
            async for delta in deltas:
                assert isinstance(delta, TextDelta)
                started.set()

    listening = asyncio.create_task(listen())
    await asyncio.wait([listening, asyncio.create_task(started.wait())], return_when="FIRST_COMPLETED")
    listening.cancel()
    with pytest.raises(asyncio.CancelledError):
        await listening
    assert isinstance(await reply_to(model, question("Hello", max_tokens=2)), Reply)
