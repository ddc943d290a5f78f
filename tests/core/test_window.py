import random
from itertools import count, pairwise

import pytest

from limpet import LimpetError
from limpet.core.events import Compacted, Done, Notice
from limpet.core.model import ContextOverflowError, ModelError
from limpet.core.tokens import request_tokens, text_tokens
from tests.fakes.scripted import call, collect, extends, of

FILLER = (
    "Turn {}: here is a rather long remark about drainage, compost, seedlings and the price of netting. " * 2
)


@pytest.fixture(autouse=True)
def no_learning(model, configure):
    configure(context={"auto_extract": False})


async def talk(chat, turns):
    return [event for n in range(turns) for event in await collect(chat.stream(FILLER.format(n, n)))]


@pytest.mark.reported("pairing")
@pytest.mark.parametrize("seed", range(4))
async def test_a_small_model_holds_a_long_chat_with_tools(limpet, model, seed):
    dice, numbers = random.Random(seed), count()

    def step(request):
        calls = [
            call("echo", text=f"{next(numbers)} ", times=dice.randint(1, 900))
            for _ in range(dice.randint(1, 4))
        ]
        return calls if dice.random() < 0.55 else "Fine. " * dice.randint(1, 60)

    model.window, model.default = 4096, step
    events = await talk(limpet.session(), 25)
    assert len(of(Done, events)) == 25
    assert max(request_tokens(each) + each.max_tokens for each in model.requests) <= 4096
    breaks = sum(not extends(*pair) for pair in pairwise(model.requests))
    assert 0 < breaks <= len(of(Compacted, events))


async def test_the_request_survives_compaction_in_the_middle_of_its_turn(limpet, model):
    model.window = 4096
    model.says(*(call("echo", text=f"{n} ", times=800) for n in range(20)))
    await limpet.chat("Find the odd one out")
    assert all("Find the odd one out" in request.messages[0].model_text for request in model.requests)


@pytest.mark.reported("compaction")
async def test_a_fact_survives_compaction_and_a_restart(model, bench, configure):
    configure(context={"history_budget": 1500, "compact_keep_turns": 2})
    async with bench.assistant() as limpet:
        await limpet.session("s").send("I am vegetarian")
        compactions = of(Compacted, await talk(limpet.session("s"), 40))
    async with bench.assistant() as limpet:
        await limpet.session("s").send("dinner idea?")
    assert len(compactions) > 1
    assert compactions[0].kept == 4
    assert "I am vegetarian" in model.last
    assert "Turn 39" in model.last


async def test_it_answers_when_history_overflows_and_the_summary_fails(limpet, model):
    chat = limpet.session()
    await chat.send("The gate code is quokka")
    await talk(chat, 50)
    model.window, model.side = 4096, ModelError("There is no model API there (error 404).")
    events = await collect(chat.stream("Still there?"))
    assert events[-1].text == "Noted."
    assert "stay searchable" in of(Notice, events)[0].message
    assert "quokka" in (await limpet.search("gate code"))[0].memory.text


async def test_it_compacts_when_the_model_counts_more_tokens_than_estimated(limpet, model):
    chat = limpet.session()
    await talk(chat, 10)
    model.says(ContextOverflowError("Too long."))
    events = await collect(chat.stream("More"))
    assert of(Compacted, events)
    assert request_tokens(model.requests[-1]) < request_tokens(model.requests[-2])


@pytest.mark.parametrize(
    ("strategy", "quotes", "saved"),
    [("lossless", True, 0), ("summarize", False, 0), ("abstractive", False, 1)],
)
async def test_strategies(limpet, model, configure, strategy, quotes, saved):
    configure(context={"history_budget": 1500, "compact_strategy": strategy})
    chat = limpet.session()
    await chat.send("I am vegetarian")
    while not model.side_requests:
        await talk(chat, 1)
    summary = model.requests[-1].messages[0].parts[0].text
    assert "A summary." in summary
    assert ("I am vegetarian" in summary) == quotes
    assert len(await limpet.list_memories(["summary"])) == saved
    assert "compaction" in limpet.parts.ledger.by("purpose", 1)


async def test_a_context_engine_replaces_all_three_steps(model, bench, configure):
    class Engine:
        turns = 0

        async def assemble(self, scene, message):
            return message

        async def compact(self, scene, summary, archived):
            return "MY SUMMARY"

        async def after_turn(self, scene):
            self.turns += 1

    configure(context={"history_budget": 600})
    async with bench.assistant(context_engine=(engine := Engine())) as limpet:
        await talk(limpet.session(), 12)
    assert (engine.turns, model.side_requests) == (12, [])
    assert "MY SUMMARY" in model.last
    assert len(model.requests[-1].messages[-1].parts) == 1


async def test_a_long_persona_file_is_cut_and_pushes_nothing_else_out(limpet, model, paths):
    (paths.config / "USER.md").write_text("I like lists. " * 5000)
    (paths.config / "AGENTS.md").write_text("Answer in French.")
    await limpet.chat("Hi")
    system = model.requests[0].system
    assert text_tokens(system) <= 1500
    assert all(part in system for part in ("chief of staff", "I like lists.", "Answer in French."))


@pytest.mark.parametrize("window", [2048, 4096])
async def test_a_long_summary_shrinks_when_the_chat_moves_to_a_small_model(limpet, model, configure, window):
    configure(context={"history_budget": 8000, "compact_keep_turns": 1})
    model.side = "Tides. " * 2000
    chat = limpet.session()
    await chat.send("Kelp. " * 5000)
    await chat.send("Hello")
    model.window = window
    assert await chat.send("Still there? " * 60) == "Noted."


async def test_a_chat_that_is_deleted_while_it_is_compacted_says_so(limpet, model, configure):
    def delete(request):
        limpet.home.database.execute("DELETE FROM sessions")
        return "A summary."

    configure(context={"history_budget": 2000})
    chat = limpet.session()
    await chat.send("Kelp. " * 2000)
    model.side = delete
    with pytest.raises(LimpetError, match="deleted"):
        await chat.send("Hello")
