"""Search with the real local encoder."""

import asyncio
from itertools import product

import pytest
from msgspec.structs import replace

from limpet.memory.recall.calculator import CALCULATOR
from tests.fakes.command import children_running

FACTS = {
    "I am vegetarian": "dinner idea?",
    "I live in Porto": "What city am I in?",
    "My son Tiago is four": "How old is my boy?",
    "I ride a Vespa to work": "Do I own a scooter?",
    "My cat is called Pepper": "What's my pet's name?",
    "I teach maths at a secondary school": "What is my profession?",
    "I am allergic to peanuts": "Are there any nuts I should avoid?",
    "I play the violin": "Which instrument did I learn?",
    "My passport expires in May 2031": "When must I renew my travel documents?",
    "I use Fedora on my laptop": "Which Linux do I run?",
}
UNRELATED = [
    "What is the capital of Mongolia?",
    "Explain plate tectonics.",
    "hello",
    "thanks",
    "法国的首都是哪里？",
]


def everyday_turns(store):
    chores = ["painted", "cleaned", "measured", "photographed", "moved", "ordered", "repaired", "sold"]
    things = [
        "fence",
        "garage door",
        "bookcase",
        "lamp",
        "sofa",
        "mirror",
        "carpet",
        "wardrobe",
        "bench",
        "desk",
    ]
    for chore, thing in product(chores, things):
        store.chat(
            thing, f"user: We {chore} the {thing} this morning.", "assistant: Well done, that is progress."
        )


@pytest.mark.reported("recall")
async def test_ten_facts_are_found_by_natural_questions_before_and_after_a_restart(hybrid, open_store):
    hybrid.notes(*FACTS)
    await hybrid.index()
    before = [await hybrid.search(question) for question in FACTS.values()]
    assert [hits[0].memory.text for hits in before] == list(FACTS)
    assert max(map(len, before)) <= 4
    await hybrid.aclose()
    restarted = open_store()
    assert restarted.pending() == 0
    assert [await restarted.search(question) for question in FACTS.values()] == before


async def test_unrelated_messages_recall_nothing_and_facts_stand_out_however_much_is_stored(hybrid):
    for grow in (
        lambda: hybrid.notes("I am vegetarian"),
        lambda: hybrid.notes(*list(FACTS)[1:], "周五上午去医院复查牙齿"),
        lambda: everyday_turns(hybrid),
    ):
        grow()
        await hybrid.index()
        assert {query: texts for query in UNRELATED if (texts := await hybrid.texts(query))} == {}
        assert (await hybrid.texts("dinner idea?"))[0] == "I am vegetarian"
    assert await hybrid.texts("医院") == ["周五上午去医院复查牙齿"]


async def test_turns_that_the_last_process_left_unembedded_are_found_by_meaning(hybrid):
    hybrid.chat("one", "user: I am vegetarian", "assistant: Noted.")
    assert hybrid.pending() == 2
    assert (await hybrid.texts("dinner idea?"))[0] == "I am vegetarian"
    assert hybrid.pending() == 0


async def test_the_end_of_a_long_text_is_found_by_meaning(hybrid):
    minutes = "The committee reviewed the quarterly accounts and approved the budget. " * 60
    (long,) = hybrid.notes(minutes + "\n" + "My puppy was vaccinated by the vet, and barked all day. " * 12)
    hybrid.notes(*FACTS)
    await hybrid.index()
    assert (await hybrid.texts("Has my dog had its jabs?"))[0] == long.text


async def test_an_edit_and_a_removal_reach_the_vectors(hybrid, database):
    (memory,) = hybrid.notes("I am vegetarian")
    await hybrid.index()
    hybrid.replace(replace(memory, importance=9))
    assert hybrid.pending() == 0
    hybrid.replace(replace(memory, text="I play the violin"))
    assert await hybrid.texts("dinner idea?") == []
    assert await hybrid.texts("Which instrument did I learn?") == ["I play the violin"]
    hybrid.remove([memory.id])
    assert database.value("SELECT count(*) FROM vectors") == 0
    assert not any(any(page) for (page,) in database.rows("SELECT records FROM pages"))


async def test_indexing_resumes_after_a_cancel_and_two_indexers_embed_nothing_twice(
    hybrid, open_store, database
):
    everyday_turns(hybrid)
    indexing = asyncio.create_task(hybrid.index(lambda progress: progress.done and indexing.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await indexing
    assert 0 < hybrid.pending() < 160
    assert "sofa" in (await hybrid.texts("sofa"))[0]
    assert "desk" in (await hybrid.texts("desk"))[0]
    await asyncio.gather(hybrid.index(), open_store().index())
    assert hybrid.pending() == 0
    assert database.value("SELECT count(*) FROM vectors") == 160


async def test_release_ends_the_calculator_and_a_killed_one_is_replaced(hybrid):
    def calculator():
        (child,) = children_running("limpet.memory.recall.calculations")
        return child

    hybrid.notes("I am vegetarian")
    await hybrid.warm()
    assert await hybrid.texts("dinner idea?")
    assert hybrid.local_encoder.loaded
    first = calculator()
    hybrid.release()
    while first.is_running():
        await asyncio.sleep(0.01)
    assert not hybrid.local_encoder.loaded
    assert await hybrid.texts("dinner idea?")
    calculator().kill()
    assert await hybrid.texts("dinner idea?")


async def test_a_bug_in_the_calculator_is_raised_here_with_its_traceback(hybrid):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        await CALCULATOR.call("run", divmod, 1, 0)
