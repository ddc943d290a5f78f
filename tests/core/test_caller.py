import asyncio

import pytest

from limpet import LimpetError
from limpet.core import caller
from limpet.core.events import Notice
from limpet.core.ledger import Charge
from limpet.core.messages import Replay
from limpet.core.model import ModelError, RejectedError
from tests.fakes.scripted import ScriptedModel, collect, of

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


@pytest.fixture
def waits(monkeypatch):
    asked, sleep = [], asyncio.sleep

    async def record(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(caller.asyncio, "sleep", record)
    return asked


@pytest.mark.reported("retry")
async def test_retry_after_is_obeyed(limpet, model, waits):
    model.says(ModelError("Busy.", retryable=True, retry_after=5))
    assert await limpet.chat("Go") == "Noted."
    assert waits == [5]
    assert limpet.parts.ledger.today().calls == 1


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (ModelError("It failed.", retryable=True), 4),
        (ModelError("Wrong key."), 1),
        (ModelError("Busy.", retryable=True, retry_after=3600), 1),
    ],
)
async def test_it_gives_up_and_keeps_the_words(limpet, model, error, tries):
    model.default = error
    with pytest.raises(LimpetError, match=str(error)):
        await limpet.chat("The plumber comes on Friday")
    assert len(model.requests) == tries
    assert await limpet.search("plumber")


async def test_a_fallback_answers_and_says_so(limpet, model, configure):
    configure(agent={"fallback_models": ["spare"]})
    model.default, model.others["spare"] = ModelError("Down."), ScriptedModel("fake:spare")
    events = await collect(limpet.session().stream("Go"))
    assert events[-1].text == "Noted."
    assert "fake:spare" in of(Notice, events)[0].message
    assert list(limpet.parts.ledger.by("model", 1)) == ["fake:spare"]


async def test_a_chat_changes_model_midway(limpet, model):
    other = model.others["other"] = ScriptedModel("fake:other")
    chat = limpet.session()
    await chat.send("First")
    chat.use_model("other")
    await limpet.session(chat.id).send("Second")
    assert [message.text for message in other.requests[0].messages] == ["First", "Noted.", "Second"]


async def test_a_cut_call_is_still_booked(limpet, model):
    model.says(["Some words that were paid for", ModelError("Cut.")])
    await collect(limpet.session().stream("Go"))
    assert limpet.parts.ledger.today().output_tokens > 0


async def test_background_calls_wait_for_the_owners(limpet, model, monkeypatch):
    monkeypatch.setattr(caller, "YIELD_SECONDS", 0.001)
    gate = asyncio.Event()
    model.says([gate, "Done."])
    turn = asyncio.create_task(limpet.chat("Go"))
    await model.asked.wait()
    side = asyncio.create_task(
        limpet.parts.caller.complete([model], "", "Learn", Charge("test", background=True), 9)
    )
    await asyncio.sleep(0.03)
    assert not model.side_requests
    gate.set()
    assert await asyncio.gather(turn, side) == ["Done.", "A summary."]


async def test_a_refused_image_does_not_end_the_chat(limpet, model):
    model.default = lambda request: (
        RejectedError("Bad.") if any(m.images for m in request.messages) else "Blind."
    )
    events = await collect(limpet.session().stream("Look", attachments=[("a.png", PNG)]))
    assert events[-1].text == "Blind."
    assert "without the images" in of(Notice, events)[0].message


async def test_signed_thinking_is_replayed_until_the_prefix_changes(limpet, model, paths):
    model.replay = Replay("fake:model", ["signed"])
    await limpet.chat("One")
    await limpet.chat("Two")
    assert "signed" in model.last
    (paths.config / "SOUL.md").write_text("You are a pirate.")
    await limpet.chat("Three")
    assert model.requests[-1].system.startswith("You are a pirate.")
    assert "signed" not in model.last
