"""With the vendor's own SDK as the client."""

import asyncio

import openai
import pytest

from limpet.core.model import ModelError
from tests.fakes.scripted import call, extends
from tests.fakes.service import KEY


@pytest.fixture
async def sdk(service):
    async with openai.AsyncOpenAI(base_url=f"{service.url}/v1", api_key=KEY) as client:
        yield client


def user(content):
    return {"role": "user", "content": content}


async def complete(sdk, *messages, model="limpet", **options):
    return await sdk.chat.completions.create(model=model, messages=messages, **options)


async def test_it_answers_with_memory_and_tools(sdk, service, model):
    await service.assistant.remember("The boat is at berth 12.")
    model.says(call("get_time"), "Berth 12.")
    reply = await complete(sdk, {"role": "system", "content": "Be terse."}, user("Where is the boat?"))
    assert (reply.choices[0].message.content, reply.usage.completion_tokens) == ("Berth 12.", 20)
    assert all(text in model.last for text in ("berth 12", "Be terse."))


async def test_it_streams_with_usage(sdk, model):
    model.says(["One ", "two."])
    chunks = [
        each
        async for each in await complete(sdk, user("Go"), stream=True, stream_options={"include_usage": True})
    ]
    assert "".join(each.choices[0].delta.content or "" for each in chunks[:-1]) == "One two."
    assert (chunks[-2].choices[0].finish_reason, chunks[-1].usage.completion_tokens) == ("stop", 10)


async def test_a_known_conversation_goes_on_and_an_edited_one_branches(sdk, service, model):
    start = [user("First"), {"role": "assistant", "content": "Noted."}]
    await complete(sdk, start[0])
    await complete(sdk, *start, user("Second"))
    assert extends(*model.requests)
    await complete(sdk, *start, user("Other"))
    assert ("First" in model.last, "Second" in model.last) == (True, False)
    assert len(service.assistant.parts.sessions.recent()) == 2


async def test_specialists_are_models(sdk, service):
    assert {"limpet", "limpet/writer"} <= {each.id async for each in sdk.models.list()}
    await complete(sdk, user("Go"), model="limpet/writer")
    assert service.assistant.parts.sessions.recent()[0].agent == "writer"


async def test_images_come_inline_only(sdk, model):
    await complete(
        sdk, user([{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAAA"}}])
    )
    assert model.requests[0].messages[0].images
    with pytest.raises(openai.BadRequestError, match="remote"):
        await complete(
            sdk, user([{"type": "image_url", "image_url": {"url": "https://theirs.example/a.png"}}])
        )


async def test_a_refused_image_does_not_end_the_conversation(sdk, service, model):
    model.says("Hello.")
    await complete(sdk, user("Hi"))
    earlier = [user("Hi"), {"role": "assistant", "content": "Hello."}]
    with pytest.raises(openai.BadRequestError, match="base64"):
        await complete(sdk, *earlier, user([{"type": "image_url", "image_url": {"url": "data:;base64,é"}}]))
    await complete(sdk, *earlier, user("More"))
    assert len(service.assistant.parts.sessions.recent(10)) == 1


async def test_a_body_that_is_not_utf8_is_the_clients_mistake(sdk):
    body = '{"messages": [{"role": "user", "content": "Olá"}]}'.encode("latin-1")
    with pytest.raises(openai.BadRequestError):
        await sdk.post("/chat/completions", content=body, cast_to=object)


async def test_failures_are_errors_and_are_not_retried_into_duplicates(sdk, model, configure):
    model.says(ModelError("Wrong key."), ["The dose is 1", ModelError("Cut.")])
    with pytest.raises(openai.InternalServerError, match="Wrong key"):
        await complete(sdk, user("Go"), stream=True)
    with pytest.raises(openai.APIError, match="cut off"):
        [each async for each in await complete(sdk, user("Go"), stream=True)]
    assert len(model.requests) == 2
    configure(budget={"daily_tokens": 1})
    with pytest.raises(openai.RateLimitError, match="daily_tokens"):
        await complete(sdk, user("Go"))


async def test_hanging_up_stops_the_turn(sdk, service, model):
    model.says(["Hm", asyncio.Event()])
    await (await complete(sdk, user("Go"), stream=True)).close()
    async with asyncio.timeout(10):
        while service.server.service.hub.live:
            await asyncio.sleep(0.01)
    assert not service.assistant.parts.ledger.owner_is_waiting()


async def test_a_client_can_check_one_model_before_it_starts(sdk, model):
    assert (await sdk.models.retrieve("limpet/writer")).id == "limpet/writer"
    with pytest.raises(openai.NotFoundError):
        await sdk.models.retrieve("limpet/nobody")
