"""Work after a write is in proportion to the write, and gives what starting afresh would."""

import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from limpet.memory.recall.cards import CARD_FIELDS, CARD_SHELF
from limpet.memory.recall.collection import Collection
from limpet.memory.recall.mirror import Mirror
from limpet.memory.recall.postings import Postings
from limpet.memory.recall.search import Audience
from limpet.memory.recall.turnstile import Turnstile

WORDS = ["tide", "rock", "kelp", "gull"]
TERMS = st.lists(st.sampled_from(WORDS))


def test_a_refreshed_collection_equals_a_new_one(keywords, database):
    cards, audience = Mirror(database, CARD_SHELF, CARD_FIELDS), Audience(frozenset({"owner"}))
    kept = Collection(cards, audience)

    def check(size):
        cards.refresh()
        kept.refresh()
        new = Collection(cards, audience)
        assert kept.size == size
        assert kept.speakers == new.speakers
        for name in ("visible", "originals", "replies", "saved", "usual_lengths", "saved_count"):
            assert np.array_equal(getattr(kept, name), getattr(new, name)), name

    first, second = keywords.chat("one", "Ana: the tide is out", "assistant: so it is")
    check(2)
    keywords.notes(*["kelp"] * 9000, scope="crab:1")
    keywords.notes("The gulls are back")
    check(3)
    keywords.remove([first.id])
    check(2)
    assert not kept.speakers
    keywords.replace(replace(second, scope="crab:1"))
    check(1)


@given(TERMS, TERMS)
def test_replacing_terms_leaves_the_index_as_adding_them_would(database, old, new):
    postings = Postings(database)

    def index():
        return [
            sorted(entry for _, packed in postings.read(word, 2) for entry in memoryview(packed).cast("H"))
            for word in WORDS
        ]

    postings.remove([1, 2])
    postings.add({1: new, 2: WORDS})
    expected = index()
    postings.remove([1])
    postings.add({1: old})
    postings.replace(1, old, new)
    assert index() == expected


def test_an_edit_leaves_no_word_behind_after_the_stemmer_has_changed(database):
    postings = Postings(database)
    postings.add({1: ["tides", "rock"]})
    postings.replace(1, ["tide", "rock"], ["rock"])
    assert not postings.read("tides", 1)
    assert postings.read("rock", 1)


@pytest.mark.parametrize("elsewhere", [{"scope": "crab:1"}, {"message_id": 7}])
async def test_a_search_embeds_only_what_it_could_find(hybrid, elsewhere):
    hybrid.notes("I am vegetarian")
    hybrid.notes("Kelp grows fast", **elsewhere)
    assert await hybrid.texts("dinner idea?", exclude_messages=[7]) == ["I am vegetarian"]
    assert hybrid.pending() == 1


async def test_a_small_scope_is_searched_by_meaning_among_a_large_one(hybrid):
    hybrid.notes(*(f"Dinner idea number {number}" for number in range(12)), scope="crab:1")
    hybrid.notes("I am vegetarian")
    await hybrid.index()
    assert await hybrid.texts("dinner idea?") == ["I am vegetarian"]


def test_the_urgent_go_first_and_the_rest_in_order_of_arrival():
    turnstile, served, threads = Turnstile(), [], []

    def call(name):
        with turnstile.passed(urgent=name == "owner"):
            served.append(name)

    with turnstile.passed(urgent=False):
        for name in ("first crab", "second crab", "owner"):
            threads.append(threading.Thread(target=call, args=(name,)))
            threads[-1].start()
            while len(turnstile._waiting) < len(threads):
                time.sleep(0.001)
    for thread in threads:
        thread.join()
    assert served == ["owner", "first crab", "second crab"]
