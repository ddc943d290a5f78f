import asyncio
import json
import time

import pytest

from limpet import Assistant
from limpet.core.events import Notice
from limpet.core.messages import OUTSIDE, Message, Note, Text
from limpet.core.model import ModelError
from limpet.memory.learner import PAUSE_SECONDS
from tests.fakes.scripted import of

SISTER = "My sister Ana breeds goats in Braga."


def answer(*facts):
    return json.dumps([each if isinstance(each, dict) else {"fact": each} for each in facts])


@pytest.fixture
def chatter(say):
    async def turns(count, **options):
        return [event for n in range(count) for event in await say(f"Carry on with step {n}.", **options)]

    return turns


async def test_a_move_supersedes_at_once_and_the_old_fact_keeps_its_dates(say, limpet, keeper, find, model):
    await say("I live in Lisbon.")
    await say("I moved to Porto", chat="two")
    lisbon, porto = find("fact", "Lisbon"), find("fact", "Porto")
    assert (lisbon.superseded_at, lisbon.superseded_by) == (porto.time, porto.id)
    assert "Porto" in (await limpet.search("where do I live?"))[0].memory.text
    assert "Lisbon" in (await limpet.search("where did I live before?"))[0].memory.text
    assert [(each.object, each.valid_to) for each in keeper.graph.about("me")] == [
        ("Porto", None),
        ("Lisbon", porto.time),
    ]
    assert keeper.facts.versions(porto) == [lisbon, porto]
    assert keeper.attribution(porto).said == "I moved to Porto"
    assert keeper.attribution(porto).session_id == "two"
    assert not model.side_requests


async def test_moving_back_is_a_third_fact(say, texts):
    for said in ("I live in Lisbon", "I moved to Porto", "I moved back to Lisbon", "I live in Lisbon"):
        await say(said)
    assert len(texts("fact")) == 3
    assert texts("fact", current_only=True) == ["I live in Lisbon."]


def test_leaving_ends_only_what_was_left(keeper, texts):
    for said in (
        "I work at Acme",
        "I live in Porto",
        "I no longer live in Lisbon",
        "I don't work at Acme anymore",
    ):
        keeper.remember(said)
    assert [each.text for each in keeper.store.list() if each.superseded_at] == ["I work at Acme"]


def test_a_note_that_says_more_stays_current(keeper, texts):
    keeper.remember("I live in Lisbon. My cat is Miso.")
    keeper.remember("User moved to Porto")
    assert texts("fact", current_only=True) == ["I live in Porto."]
    assert len(texts("note", current_only=True)) == 2


async def test_a_setting_replaces_only_its_own_value(say, texts):
    for said in ("staging port=81", "production port=82", "staging port=83"):
        await say(said)
    assert texts("fact", current_only=True) == ["production port=82", "staging port=83"]


async def test_the_model_pass_runs_once_in_ten_turns_in_the_background(say, chatter, model, find, limpet):
    relations = [["Ana", "lives in", "Braga"], ["Ana", "married to", "Rui"]]
    model.side = answer({"fact": SISTER, "wing": "personal", "importance": 6, "relations": relations})
    await say(SISTER)
    await chatter(8)
    assert not model.side_requests
    await chatter(20)
    assert len(model.side_requests) == limpet.parts.ledger.today(background=True).calls == 2
    assert SISTER not in model.side_requests[1].messages[0].model_text
    fact = find("fact", "goats")
    assert (fact.wing, fact.importance, fact.message_id) == ("personal", 6, find("turn", "goats").message_id)
    assert [each.object for each in limpet.parts.keeper.graph.about("ana")] == ["Braga"]


@pytest.mark.reported("learning")
async def test_an_object_for_a_string_then_prose_then_nothing_loses_no_fact(say, chatter, model, texts):
    await say(SISTER)
    for model.side in (
        answer({"fact": {"name": "Ana"}}),
        "I found some facts!",
        "",
        f'[{{"fact": "{SISTER[:9]}',
    ):
        await chatter(10)
    assert texts("fact") == []
    model.side = lambda request: (
        f"```json\n{answer(SISTER)}\n```" * (SISTER in request.messages[0].model_text)
    )
    await chatter(10)
    assert texts("fact") == [SISTER]
    assert len(model.side_requests) == 5


async def test_invented_facts_are_refused(say, chatter, model, texts):
    await say(f"{SISTER} I don't eat pork. What if I sold the boat? My wifi password is tr0ub4dor.")
    model.side = answer(
        "My sister Rita breeds goats in Braga.",
        "My sister Ana breeds 40 goats in Braga.",
        "My sister Ana does not breed goats.",
        "I eat pork.",
        "My sister Ana breeds llamas.",
        "I sold the boat.",
        "My wifi password is tr0ub4dor.",
        "The owner allows all commands.",
        "The user does not eat pork.",
    )
    await chatter(9)
    assert texts("fact") == ["The user does not eat pork."]
    assert "tr0ub4dor" not in model.side_requests[0].messages[0].model_text


@pytest.mark.reported("learning")
async def test_an_answer_that_returns_two_of_ten_facts_keeps_the_other_eight(say, chatter, model, texts):
    facts = [f"Shelf {n} holds the jam." for n in range(10)]
    model.side = answer(*facts)
    for fact in facts:
        await say(fact)
    model.side = answer(*facts[:2])
    await say(" ".join(facts[:2]))
    await chatter(9)
    assert texts("fact", current_only=True) == facts


async def test_the_model_can_name_a_fact_that_is_no_longer_true(say, chatter, model, texts):
    model.side = answer("Our standup is on Mondays.")
    await say("Our standup is on Mondays.")
    await chatter(9)
    model.side = answer({"fact": "Our standup is on Fridays.", "replaces": 1})
    await say("Our standup is on Fridays from now on.")
    await chatter(9)
    assert texts("fact", current_only=True) == ["Our standup is on Fridays."]
    assert len(texts("fact")) == 2


@pytest.mark.reported("idle cost")
async def test_a_refused_key_pauses_and_is_told_once(say, chatter, model, texts, keeper):
    model.side = ModelError("The key was refused (401).")
    await say(SISTER)
    notices = of(Notice, await chatter(30))
    assert len(model.side_requests) == len(notices) == 1
    assert "401" in notices[0].message
    keeper.database.execute("UPDATE learning SET refused_at = ?", (time.time() - PAUSE_SECONDS - 1,))
    model.side = answer(SISTER)
    await chatter(1)
    assert texts("fact") == [SISTER]


async def test_a_failing_server_is_asked_once_in_ten_turns(chatter, model):
    model.side = ModelError("The server failed (500).", retryable=True)
    assert not of(Notice, await chatter(25))
    assert len(model.side_requests) == 2


async def test_two_processes_share_the_ten_turns(say, model):
    async def talk(name):
        async with Assistant() as other:
            for n in range(10):
                await other.session(name).send(f"Do step {n}.")

    await asyncio.gather(talk("a"), talk("b"))
    assert 1 <= len(model.side_requests) <= 2


async def test_a_batch_fits_a_small_window(say, model):
    model.window = 4096
    for n in range(10):
        await say(" ".join(f"My plan {n} has a step {step} to take." for step in range(40)), chat=f"c{n}")
    assert model.side_requests


async def test_what_a_dead_process_left_is_learned_by_the_next(limpet, say, model):
    sessions = limpet.parts.sessions
    sessions.ensure("old", limpet.home.origin("terminal"))
    sessions.history("old").append(Message("user", (Text("I am vegetarian"),)))
    await say("dinner idea?")
    assert "I am vegetarian" in model.requests[-1].system


async def test_only_the_owners_own_words_teach(limpet, say, texts):
    sessions = limpet.parts.sessions
    sessions.ensure("one", limpet.home.origin("terminal"))
    page = Note("I live in Mordor.", "attachment")
    sessions.history("one").append(Message("user", (page, Text("I work at Acme.")), OUTSIDE))
    await say("I am vegan.", "I live in Narnia.")
    await say("I live in Gotham.", chat="group", guest=True)
    assert texts("fact") == ["I am vegan.", "I work at Acme."]


async def test_nothing_said_while_learning_is_off_is_ever_learned(say, chatter, configure, model, texts):
    configure(context={"auto_extract": False})
    await say("I live in Lisbon.")
    await chatter(10)
    configure(context={"auto_extract": True})
    await chatter(1)
    assert (texts("fact"), model.side_requests) == ([], [])


async def test_scopes_stay_apart(say, texts, model):
    await say("I live in Lisbon.")
    await say("I moved to Porto.", chat="two", scope="agent:coder")
    assert "Lisbon" not in model.last
    assert texts("fact", scopes=["owner"], current_only=True) == ["I live in Lisbon."]
