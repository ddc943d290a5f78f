"""Search with no encoder."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.memory.records import Memory

DAY = 86_400
NOTES = {
    "周五上午去医院复查牙齿": ["医院", "我什么时候去医院？"],
    "来週の火曜日に東京へ出張します": ["東京", "出張はいつですか"],
    "금요일에 병원에 갑니다": ["병원", "병원 언제 가?"],
    "The backend is written in Go": ["Go", "go"],
    "The engine is written in C++": ["C++", "c++?"],
    "Meet at the café by the river": ["cafe", '"café', "cafe* OR (NEAR", "river's", "cafe\0\ud800"],
    "Der Zahnarzttermin ist am Montag": ["Wann ist mein Zahnarzttermin?"],
}


@pytest.mark.reported("search")
async def test_every_script_and_odd_punctuation_is_found(keywords):
    keywords.notes(*NOTES, "Vitamin C is in the cupboard")
    for text, queries in NOTES.items():
        for query in queries:
            assert await keywords.texts(query) == [text], query


@given(st.text())
async def test_any_query_is_answered_in_order_of_score(keywords, query):
    if not keywords.count():
        keywords.notes(*NOTES, "0 1 2 a b")
    scores = [hit.score for hit in await keywords.search(query, min_score=0)]
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score <= 1 for score in scores)


async def test_small_talk_recalls_no_earlier_small_talk(keywords):
    keywords.chat("one", "user: hello", "assistant: Hello! How can I help?", "user: thanks")
    assert await keywords.texts("hello") == await keywords.texts("Thanks!") == []


async def test_an_answer_is_found_by_the_words_of_its_question_despite_other_chats_between(keywords):
    keywords.chat("one", "Ana: Which restaurant did you book for the anniversary?")
    keywords.chat("two", "Rui: The printer is jammed again.")
    keywords.chat("one", "Rui: Casa Azul, at eight.")
    texts = await keywords.texts("Which restaurant did Rui book for the anniversary?")
    assert "Casa Azul, at eight." in texts
    assert "The printer is jammed again." not in texts


async def test_turns_become_neighbours_when_the_one_between_is_removed(keywords):
    _, *between, answer = keywords.chat(
        "one", "Ana: Which restaurant did you book?", *["Ana: Hm."] * 3, "Rui: Casa Azul."
    )
    keywords.remove(memory.id for memory in between)
    assert answer.text in await keywords.texts("Which restaurant did Rui book?")


async def test_the_speaker_asked_about_comes_first_and_notes_about_them_are_found(keywords):
    keywords.chat("one", "Ana Reis: I adopted a tortoise.")
    keywords.chat("two", "Rui: I adopted a parrot.")
    assert (await keywords.texts("What did Ana adopt?"))[0] == "I adopted a tortoise."
    assert (await keywords.texts("what did rui adopt"))[0] == "I adopted a parrot."
    keywords.notes("Ana's birthday is in June", "Rui's birthday is in May")
    assert (await keywords.texts("When is Ana's birthday?"))[0] == "Ana's birthday is in June"


async def test_a_day_picks_among_like_turns_and_can_be_all_that_is_asked(keywords):
    for days, dish in ((30, "risotto"), (1, "curry"), (9, "soup")):
        keywords.chat(dish, f"user: I cooked {dish}.", time=time.time() - days * DAY)
    assert (await keywords.texts("What did I cook yesterday?"))[0] == "I cooked curry."
    assert (await keywords.texts("What did I cook a month ago?"))[0] == "I cooked risotto."
    assert (await keywords.texts("What did we talk about yesterday?"))[0] == "I cooked curry."
    assert await keywords.texts("Who won the election yesterday?") == []


async def test_the_assistants_words_count_for_more_when_they_are_asked_for(keywords):
    keywords.chat("one", "user: I will take the green tent.", "assistant: Take extra pegs for the tent.")
    plain, asked = [await keywords.search(query) for query in ("Which tent?", "Which tent did you mention?")]
    assert [hit.memory.speaker for hit in plain] == ["user", "assistant"]
    assert plain[1].score < min(hit.score for hit in asked) - 0.1


async def test_earlier_askings_of_a_question_do_not_bury_its_answer(keywords):
    keywords.chat("told", "user: My locker is number 214, on the second floor of the gym.")
    for number in range(30):
        keywords.chat(f"asked {number}", "user: What is my locker number?")
    assert "214" in (await keywords.texts("What is my locker number?"))[0]


async def test_the_current_fact_leads_unless_the_question_is_about_the_past(keywords):
    keywords.add(
        [
            Memory(
                kind="turn", text="I live in Faro. It is hot.", speaker="user", thread="one", message_id=1
            ),
            Memory(kind="fact", text="Lives in Faro", message_id=1, superseded_at=1, superseded_by="second"),
            Memory(id="second", kind="fact", text="Went to Lisbon", superseded_at=2, superseded_by="third"),
            Memory(id="third", kind="fact", text="Moved to Porto"),
        ]
    )
    assert (await keywords.texts("Where do I live?"))[0] == "Moved to Porto"
    assert "Faro" in (await keywords.texts("Where did I live before?"))[0]
    assert (await keywords.texts("Where was I before Porto?"))[0] == "Went to Lisbon"
    assert await keywords.texts("Where do I live?", kinds=["turn"]) == ["I live in Faro. It is hot."]


async def test_a_very_long_message_is_searched_by_its_ends(keywords):
    keywords.notes("The boiler is a Vaillant")
    assert await keywords.texts("log line\n" * 200_000 + "Is my Vaillant boiler broken?")


@pytest.fixture
def creative(open_store):
    return lambda **context: open_store(memory={"embed_provider": "none"}, context=context)


async def test_decay_favours_the_recent_only_when_recall_is_creative(creative):
    store = creative(memory_decay_rate=0.05)
    store.notes("kayak", time=time.time() - 90 * DAY)
    store.notes("a kayak and many other things were in the shed")
    assert (await store.texts("kayak"))[0] == "kayak"
    assert (await store.texts("kayak", creative=True))[-1] == "kayak"


async def test_a_temperature_varies_the_choice_among_related_memories(creative):
    store = creative(retrieval_temperature=1)
    store.notes("red kayak", "blue kayak", "green kayak", "a stapler")
    firsts = {(await store.texts("kayak", creative=True, limit=1))[0] for _ in range(60)}
    assert firsts == {"red kayak", "blue kayak", "green kayak"}


async def test_serendipity_gives_its_share_to_random_memories_that_may_be_seen(creative):
    store = creative(serendipity_budget=0.5)
    store.notes(*(f"{thing} {number}" for thing in ("kayak", "stapler") for number in range(4)))
    store.notes(*(f"secret {number}" for number in range(50)), scope="crab")
    texts = await store.texts("kayak", creative=True, limit=4)
    assert [text.split()[0] for text in texts] == ["kayak", "stapler", "kayak", "stapler"]
