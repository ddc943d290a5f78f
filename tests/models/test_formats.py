import threading
from base64 import b64encode
from contextlib import aclosing
from itertools import pairwise

import msgspec
import pytest

from limpet.core.messages import Image, Message, Note, Text, Thinking, ToolCall
from limpet.core.model import ModelError, Request, TextDelta, Usage
from tests.fakes.model_server import Call, Say
from tests.models.helpers import MODELS, ONE_PER_FORMAT, ask, deltas, outputs, user

every_provider = pytest.mark.parametrize("provider", MODELS)
every_format = pytest.mark.parametrize("provider", ONE_PER_FORMAT)
LOOKING = Say("Let me look.", [Call("search", {"query": "医院"}), Call("search")], thinking="Where is it?")


def stored(message):
    return msgspec.json.decode(msgspec.json.encode(message), type=Message)


@every_provider
async def test_a_tool_loop_with_thinking_is_accepted_and_each_request_extends_the_last(
    on_fake, fake, provider
):
    fake.script(LOOKING, Say("It is near.", thinking="Good."))
    chat = [user("Where?", Note("It is noon.", "time"))]
    first = await ask(on_fake(provider), *chat)
    chat += [stored(first.message), *outputs(first)]
    second = await ask(on_fake(provider), *chat)
    await ask(on_fake(provider), *chat, stored(second.message), user("Thanks."))

    assert first.message.of(Thinking) == [Thinking("Where is it?")]
    assert [call.arguments for call in first.message.of(ToolCall)] == [{"query": "医院"}, {}]
    assert (first.message.text, second.message.text) == ("Let me look.", "It is near.")
    assert "It is noon." in fake.chats[0].last_text
    assert all(later.extends(earlier) for earlier, later in pairwise(fake.chats))
    assert b"skip_thought" not in fake.chats[1].raw
    assert (b"Where is it?" in fake.chats[1].raw) or provider == "gemini"


async def test_a_chat_can_move_through_every_provider_in_the_middle_of_a_tool_loop(on_fake, fake):
    fake.default = LOOKING
    chat = [user("Where?")]
    for provider in [*MODELS, *MODELS]:
        reply = await ask(on_fake(provider), *chat)
        chat += [stored(reply.message), *outputs(reply)]
    assert not any(b"Where is it?" in request.raw for request in fake.chats[: len(MODELS)])
    assert fake.rejections == []


@every_format
async def test_text_arrives_before_the_reply_is_finished(on_fake, fake, provider):
    fake.script(Say(["One", " two"], gate=threading.Event(), gate_after=1))
    async with aclosing(on_fake(provider).stream(Request("", (user("hi"),)))) as stream:
        assert await anext(stream) == TextDelta("One")


@pytest.mark.parametrize("provider", ["anthropic", "openai", "openrouter"])
async def test_input_tokens_include_the_cache_however_the_vendor_counts(on_fake, fake, provider):
    fake.script(Say("Hi", input_tokens=900, output_tokens=7, cache_read_tokens=500, cache_write_tokens=300))
    assert (await ask(on_fake(provider))).usage == Usage(900, 7, 500, 300)


@every_format
async def test_images_reach_the_model_from_the_owner_and_from_tools(on_fake, fake, provider):
    photo, screenshot = Image("image/png", b"photo"), Image("image/jpeg", b"screenshot")
    fake.script(LOOKING)
    model, question = on_fake(provider), user("What is this?", photo)
    reply = await ask(model, question)
    await ask(model, question, reply.message, *outputs(reply, images=(screenshot,)))
    assert [fake.chats[1].raw.count(b64encode(image.data)) for image in (photo, screenshot)] == [1, 2]


async def test_a_model_that_cannot_see_is_told_of_the_image(on_fake, fake):
    await ask(on_fake("deepseek"), user("What is this?", Image("image/png", b"photo")))
    assert "cannot see images" in fake.chats[0].last_text


@pytest.mark.parametrize("provider", ONE_PER_FORMAT[:3])
@pytest.mark.parametrize("text", ['{"query": "rm -rf /tmp/', '{"query": "a",}', ""])
async def test_arguments_of_a_reply_that_hit_its_limit_are_not_repaired(on_fake, fake, provider, text):
    fake.script(Say(calls=[Call("search", text)], stop="length"))
    model = on_fake(provider)
    reply = await ask(model)
    assert (reply.stop, reply.message.of(ToolCall)[0].unparsed) == ("length", text)
    assert (await ask(model, user("hello"), reply.message, *outputs(reply))).stop == "end"


@every_format
async def test_empty_replies_and_notes_in_the_history_are_accepted(on_fake, fake, provider):
    fake.script(Say(thinking="Out of room", stop="length"))
    model = on_fake(provider)
    silent = (await ask(model)).message
    noted = Message("assistant", (Text(" "), Note("Interrupted.", "status")))
    await ask(model, user("hello"), silent, user("well?"), noted, user("go on"))
    assert "Interrupted." in fake.chats[1].text


@every_format
async def test_a_line_of_megabytes_is_read(on_fake, fake, provider):
    fake.script(Say(["é" * 2_000_000]))
    assert len((await deltas(on_fake(provider)))[0].text) == 2_000_000


async def test_anthropic_caches_the_prefix_and_the_history_unless_told_not_to(on_fake, fake):
    model, said = on_fake("anthropic"), Message("assistant", (Text("Yes."),))
    await ask(model, user("a"), said, user("b"), said, user("c"))
    await ask(model, cache=False)
    cached, single = fake.chats
    assert "cache_control" in cached.json["system"][-1]
    assert ["cache_control" in each["content"][-1] for each in cached.messages[::2]] == [False, True, True]
    assert b"cache_control" not in single.raw


async def test_openrouter_is_asked_to_cache_claude_and_states_the_cost(on_fake, fake):
    fake.script(Say("Hi", cost=0.25))
    assert (await ask(on_fake("openrouter"))).usage.cost == 0.25
    assert fake.chats[0].json["cache_control"] == {"type": "ephemeral"}


async def test_a_model_that_cannot_see_is_not_left_to_guess(on_fake, fake):
    with pytest.raises(ModelError, match=r"agent\.vision_model"):
        await ask(on_fake("deepseek"), user("Where?", Image("image/png", b"screen")), needs_images=True)
    assert fake.chats == []
