import json

import pytest

from limpet.core.events import Approval
from limpet.core.inbox import Inbox
from limpet.core.messages import Message, Replay, Text
from limpet.memory.learning.candidate import Candidate
from limpet.memory.records import Memory
from limpet.notifications import Outbox
from limpet.schedule.runs import Runs
from tests.fakes.scripted import call, extends

WORD = "quokkaberry"
SECRET = f"The shed's code word is {WORD}."


@pytest.mark.parametrize("kind", ["note", "fact", "turn"])
async def test_no_file_and_no_later_request_holds_the_word(
    kind, say, model, keeper, find, files_with, configure
):
    model.replay = Replay("fake:model", {"thinking": f"So it is {WORD}"})
    saving = call("remember", text=f"To open the shed, say {WORD}")
    await say(
        f"{SECRET} My cat is called Miso.", ["Saving it.", saving], f"Got it: {WORD}! Say hello to Miso."
    )
    facts = [
        {"fact": SECRET, "importance": 9, "relations": [["shed", "code word", WORD]]},
        "My cat is called Miso.",
    ]
    model.side = json.dumps(facts)
    model.replay = None
    for n in range(9):
        await say(f"Step {n}.", chat="filler")
    await say("what opens the shed?", call("recall", query="shed code"), f"It's {WORD.title()}.", chat="two")
    model.side = f"They asked about a shed. The word is {WORD}. They like boats."
    configure(context={"history_budget": 200, "compact_strategy": "abstractive", "compact_keep_turns": 0})
    await say("And now something else. " * 20, chat="two")
    configure(context={"history_budget": 60_000})
    await say("hello", f"Hello! Don't forget {WORD}.", chat="pinned")
    keeper.sessions.history("two").keep_long_result(f"Line one.\n{SECRET}\nLine three.")
    Inbox(keeper.database, "filler").post(Message("user", (Text(SECRET),)), reserved=False)
    assert files_with(WORD)

    keeper.forget(find(kind, SECRET if kind == "turn" else WORD))

    assert files_with(WORD) == []
    model.side = json.dumps(facts)
    for chat in ("one", "two", "pinned", "filler", "new") * 2:
        await say("tell me the shed's code word", chat=chat)
        assert WORD not in model.last.lower()
    assert files_with(WORD) == []
    if kind != "turn":
        assert find("fact", "Miso")
        assert find("turn", "Say hello to Miso")
        assert find("summary", "They like boats")


async def test_other_facts_of_the_same_sentence_survive(say, keeper, find, texts, files_with):
    await say("I live in Porto and I work at Acme.", "Porto is lovely.")
    keeper.forget(find("fact", "Porto"))
    assert texts("fact") == ["I work at Acme."]
    assert files_with("Porto") == []


async def test_other_facts_about_the_same_person_survive(say, keeper, find, texts):
    await say("My sister Ana is a judge. Ana lives in Braga.")
    for text in ("My sister Ana is a judge.", "Ana is my sister.", "Ana lives in Braga."):
        keeper.facts.learn(Candidate(text, "personal", 5), find("turn", "judge"))
    keeper.forget(find("fact", "judge"))
    assert texts("fact") == ["Ana is my sister.", "Ana lives in Braga."]


async def test_the_message_behind_a_saved_note_goes_too(say, keeper, find, files_with):
    await say(
        "Jot down that the bike lock opens with 7391, would you?", call("remember", text="Bike lock: 7391")
    )
    await say("is 7391 easy to guess?", "Not very.")
    keeper.forget(find("note", "7391"))
    await say("thanks")
    assert all("7391" not in each.text for each in keeper.store.list())
    assert "7391" not in str([each.message for each in keeper.sessions.history("one").read()])


async def test_it_takes_no_more_than_it_must(say, keeper, texts, model):
    others = [
        "Anna likes green tea",
        "I don't like green tea",
        "I like black tea",
        "Green tea is in the top drawer",
    ]
    for text in others:
        keeper.remember(text)
    await say("How hot should green tea be?", "About 80 degrees for green tea.", chat="earlier")
    before, turns = model.requests[-1], texts("turn")
    keeper.forget(keeper.remember("I like green tea"))
    assert (texts("note"), texts("turn")) == (sorted(others), turns)
    await say("thanks", chat="earlier")
    assert extends(before, model.requests[-1])


async def test_forgetting_a_question_leaves_its_answer_in_the_notes(say, keeper, find, texts):
    keeper.remember("My locker number is 4821")
    await say("what is my locker number?", "Your locker number is 4821.")
    keeper.forget(find("turn", "what is"))
    assert texts("note") == ["My locker number is 4821"]
    assert "locker" not in keeper.sessions.get("one").title


async def test_forgetting_a_reply_leaves_the_note_that_it_quoted(say, keeper, find, texts):
    keeper.remember("My locker number is 4821")
    await say("what is my locker number?", "Your locker number is 4821.")
    keeper.forget(find("turn", "Your locker"))
    assert texts("note", "turn") == ["My locker number is 4821", "what is my locker number?"]


async def test_a_title_that_was_cut_in_the_word_goes(say, keeper, find, files_with):
    await say(f"Here is something rather long that I would like: {WORD}jam is what I call it")
    keeper.forget(find("turn", WORD))
    assert files_with("quokka") == []


async def test_it_works_in_chinese(say, keeper, files_with, texts):
    note = keeper.remember("我的暗号是紫色长颈鹿")
    await say("我的暗号是什么？", "紫色长颈鹿。明天见。")
    keeper.forget(note)
    assert files_with("长颈鹿") == []
    assert "[forgotten]明天见。" in texts("turn")


def test_twins_go_but_not_another_scopes(keeper, texts):
    keeper.keep(
        [
            Memory(kind="fact", text=f"the shed code word is {WORD}"),
            Memory(kind="note", text=SECRET, scope="a"),
        ]
    )
    keeper.forget(keeper.remember(SECRET))
    assert [each.scope for each in keeper.store.list()] == ["a"]


async def test_forgetting_in_the_middle_of_a_turn(say, keeper, model):
    note = keeper.remember(SECRET)

    def forget_then_call(request):
        keeper.forget(note)
        return call("get_time")

    await say("what is the shed's code word?", forget_then_call, "I can't say.")
    assert WORD not in model.last
    assert model.requests[-1].system


async def test_a_fact_forgotten_while_the_model_reads_it_is_not_learned(say, keeper, model, find, files_with):
    def forget_then_answer(request):
        keeper.forget(find("turn", WORD))
        return json.dumps([SECRET])

    model.side = forget_then_answer
    for text in [SECRET, *["Go on."] * 9]:
        await say(text)
    assert model.side_requests
    assert files_with(WORD) == []


async def test_deleting_a_chat(say, keeper, limpet, texts, files_with, model):
    await say("I live in Ouagadougou. I am vegan.", call("remember", text="Buy rope"), "Done.")
    await say("I am vegan.", chat="two")
    await say("where do I live?", "In Ouagadougou. Anything else?", chat="two")
    calls = limpet.parts.ledger.today().calls
    keeper.delete_chat("one")
    assert files_with("Ouagadougou") == []
    assert texts("note", "fact") == ["Buy rope", "I am vegan."]
    assert keeper.attribution(keeper.store.list(kinds=["fact"])[0]).session_id == "two"
    assert "removed" in keeper.attribution(keeper.store.list(kinds=["note"])[0]).words
    assert limpet.parts.ledger.today().calls == calls
    await say("thanks", chat="two")
    assert "Anything else?" in model.last


async def test_what_a_scheduled_task_reported_goes_too(limpet, say, model, keeper, files_with):
    note, report = keeper.remember(SECRET), f"All is well. Say {WORD} at the door."
    runs, outbox = Runs(keeper.database), Outbox(keeper.database)
    run = runs.record("a-job", "Check the shed", 0, "running")
    await say("what is the shed's code word?", report, chat=run.id, background=True)
    question = Approval(1, run.id, "post", {"text": WORD}, f"Post {WORD}?", "it sends", None)
    runs.ask(run, question)
    outbox.post(report, key=run.id, approval=question)
    await say("good morning")
    assert WORD in model.last
    outbox.post(SECRET)
    runs.record("a-reminder", SECRET, 0, "done")

    keeper.forget(note)

    assert files_with(WORD) == []
    await say("anything else?")
    assert "All is well" in model.last
    assert runs.get(run.id).approval.tool == "post"
