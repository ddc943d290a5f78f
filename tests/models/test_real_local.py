"""The local model on the real llama.cpp, with the try-out's weights."""

import asyncio
import subprocess
import sys
from contextlib import AsyncExitStack, aclosing, suppress

import aiohttp
import psutil
import pytest
from msgspec.structs import replace

from limpet import Assistant
from limpet.core.events import Notice
from limpet.core.messages import Image, Message, Note, Text, ToolCall
from limpet.core.model import FREE, ModelError, Profile, RejectedError, Request, ToolSpec
from limpet.models.local import LocalModel, process, tryout
from limpet.models.local import model as model_module
from limpet.models.local.process import Server
from limpet.models.local.recipes import SMOLLM2
from limpet.models.local.weights import Weights
from limpet.paths import Paths
from limpet.progress import silent
from limpet.prompts import prompt
from limpet.settings import Settings
from limpet.settings.schema import ProviderSettings
from tests.fakes.command import children_running

TOOLS = tuple(
    ToolSpec(name, f"Use it to {name}.", {"type": "object", "properties": {"text": {"type": "string"}}})
    for name in ("remember", "recall", "read", "find_tools", "call_tool")
)


@pytest.fixture(scope="module")
def gguf():
    return SMOLLM2.fetch(Paths.discover(), silent).files[0]


@pytest.fixture
async def local(gguf, paths):
    async with AsyncExitStack() as stack:

        def make(name=gguf, window=None):
            model = LocalModel(str(name), Settings(ProviderSettings(context_window=window)), paths)
            stack.push_async_callback(model.aclose)
            return model

        yield make
    assert children() == []


def children(pid=None):
    return children_running(str(process._CHILD), pid)


def chat(*parts, system="Be brief.", **fields):
    return Request(system, (Message("user", parts or (Text("Hello"),)),), **{"max_tokens": 4, **fields})


async def reply_to(model, request):
    *_, reply = [delta async for delta in model.stream(request)]
    return reply


async def ended(child):
    async with asyncio.timeout(20):
        with suppress(psutil.NoSuchProcess):
            while child.status() != psutil.STATUS_ZOMBIE:
                await asyncio.sleep(0.02)
    return True


async def test_two_run_at_once_each_with_a_window_that_the_file_allows(local):
    small, large = local(window=2048), local(window=20_000)
    assert children() == []
    assert await asyncio.gather(small.profile(), small.profile(), large.profile()) == [
        Profile(2048, FREE),
        Profile(2048, FREE),
        Profile(8192, FREE),
    ]
    assert len(children()) == 2
    replies = await asyncio.gather(reply_to(small, chat()), reply_to(large, chat()))
    assert all(reply.message.text for reply in replies)


async def test_a_side_call_leaves_the_chats_prompt_cached(local):
    model, first = local(), chat(system=prompt("soul"))
    before = await reply_to(model, first)
    await reply_to(model, chat(Text("One, two, three."), system="Summarise.", cache=False))
    more = (*first.messages, before.message, Message("user", (Text("Go on."),)))
    after = await reply_to(model, replace(first, messages=more))
    assert after.usage.cache_read_tokens >= before.usage.input_tokens


async def test_it_is_started_again_after_dying_mid_reply(local):
    model = local()

    async def crash():
        async with aclosing(model.stream(chat(Text("Tell a long story."), max_tokens=2000))) as deltas:
            async for _ in deltas:
                for child in children():
                    child.kill()

    with pytest.raises(ModelError, match="stopped while answering") as caught:
        await crash()
    assert caught.value.retryable
    assert (await reply_to(model, chat())).message.text


async def test_it_ends_when_idle_but_not_while_answering(local, monkeypatch):
    monkeypatch.setattr(model_module, "IDLE_SECONDS", 0.02)
    model = local()
    await model.profile()
    (child,) = children()
    async for _ in model.stream(chat()):
        await asyncio.sleep(0.05)
        assert children() == [child]
    assert await ended(child)
    assert (await reply_to(model, chat())).message.text


async def test_it_does_not_outlive_a_killed_parent(gguf):
    code = f"""
import asyncio
from limpet.models.local import LocalModel
from limpet.models.local.recipes import SMOLLM2
from limpet.paths import Paths
from limpet.settings import Settings
async def main():
    model = LocalModel({str(gguf)!r}, Settings(), Paths.discover())
    print(await model.profile(), flush=True)
    await asyncio.sleep(300)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        try:
            parent.stdout.readline()
            (child,) = children(parent.pid)
        finally:
            parent.kill()
    assert await ended(child)


async def test_cancelling_the_start_leaves_no_process(local):
    loading = asyncio.create_task(local().profile())
    while not children():
        await asyncio.sleep(0.005)
    loading.cancel()
    with pytest.raises(asyncio.CancelledError):
        await loading
    assert children() == []


async def test_the_server_is_closed_to_other_programs_and_web_pages(gguf):
    server = await Server.start(Weights("tiny", (gguf,)), 2048, {})
    try:
        (child,) = children()
        assert server.key not in f"{child.cmdline()} {child.environ()}"
        assert {connection.laddr.ip for connection in child.net_connections()} == {"127.0.0.1"}
        async with aiohttp.ClientSession(server.url.removesuffix("/v1")) as client:
            refused = await client.post("/v1/chat/completions", json={}, headers={"Origin": "https://a.test"})
            assert refused.status == 401
            assert not refused.headers.get("Access-Control-Allow-Origin")
            for path in ("/", "/slots"):
                assert not (await client.get(path, headers={"Authorization": f"Bearer {server.key}"})).ok
    finally:
        await server.stop()


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda start: b"", "not a GGUF model"),
        (lambda start: b"<!doctype html>", "not a GGUF model"),
        (lambda start: start[:100], "cannot load"),
        (lambda start: start, "corrupted or incomplete"),
    ],
    ids=["empty", "web page", "cut in the header", "cut in the weights"],
)
async def test_a_broken_file_is_one_line(local, gguf, tmp_path, spoil, complaint):
    with gguf.open("rb") as file:
        (broken := tmp_path / "broken.gguf").write_bytes(spoil(file.read(4_000_000)))
    with pytest.raises(ModelError, match=rf"^[^\n]*{complaint}[^\n]*$"):
        await local(broken).profile()


async def test_being_killed_while_loading_is_put_down_to_memory(local):
    loading = asyncio.create_task(local().profile())
    while not children():
        await asyncio.sleep(0.005)
    children()[0].kill()
    with pytest.raises(ModelError, match="too little free memory"):
        await loading


async def test_an_image_it_cannot_see_is_an_error_once(local):
    model, shown = local(), chat(Text("What is this?"), Image("image/png", b"\x89PNG"))
    with pytest.raises(RejectedError, match="cannot see images"):
        await reply_to(model, shown)
    later = replace(shown, messages=shown.messages + chat().messages)
    assert (await reply_to(model, later)).message.text


async def test_the_try_out_owns_up_answers_from_memory_and_takes_no_side_calls(local, caplog):
    model, system = local(tryout.NAME), f"{prompt('soul')}\n\n{prompt('ground_rules')}"
    memory = Note("[Memories]\n- 2027-01-02, owner said: My dog is called Biscuit.", "memory")
    request = chat(memory, Text("What is my dog called?"), system=system, tools=TOOLS, max_tokens=8192)
    reply = await reply_to(model, request)
    assert "Biscuit" in reply.message.text
    assert (reply.stop, reply.message.of(ToolCall)) == ("end", [])
    for question, answer in (("What is my name?", "Ana"), ("What is my dog called?", "Biscuit")):
        said = "Hi! My name is Ana and my dog is called Biscuit. Remember that."
        memory = Note(f"[Memories]\n- 2027-01-02, owner said: {said}", "memory")
        reply = await reply_to(model, chat(memory, Text(question), system=system, max_tokens=16))
        assert answer in reply.message.text
    with pytest.raises(ModelError, match="too small"):
        await reply_to(model, chat(cache=False))
    assert caplog.text.count("only good for a try-out") == 1


async def test_the_owner_is_told_after_each_reply_that_the_try_out_did_nothing(configure):
    configure(
        provider={"name": "local"},
        agent={"model": tryout.NAME, "max_tokens": 4},
        memory={"embed_provider": "none"},
    )
    async with Assistant() as limpet:
        events = [each async for each in limpet.session("one").stream("Email Ana that I am late")]
    assert Notice(tryout.CAVEAT) in events


def test_the_try_out_is_not_told_of_tools_which_it_would_recite():
    request = tryout.simplify(chat(Note("[More tools]", "guidance"), Text("Email Ana")))
    assert request.messages[-1].parts == (Text("Email Ana"),)
