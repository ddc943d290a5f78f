import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from limpet.core.messages import OUTSIDE, PLAIN
from limpet.errors import LimpetError
from limpet.memory.records import Memory
from limpet.memory.store import MemoryStore
from limpet.settings.schema import MemorySettings, Settings
from limpet.vault.keys import Keys


@pytest.fixture
async def store(database, paths):
    store = MemoryStore(database, Settings(memory=MemorySettings(embed_provider="none")), Keys(paths), paths)
    yield store
    await store.aclose()


def note(text, **fields):
    return Memory(**{"kind": "note", "text": text} | fields)


async def found(store, query, **options):
    return [hit.memory.text for hit in await store.search(query, **options)]


def test_a_memory_comes_back_whole_and_a_known_id_is_skipped(store):
    memory = note("Tea at four", title="Habit", label=OUTSIDE, wing="personal", message_id=7, source_id="a")
    assert store.add([memory, memory]) == [memory]
    assert store.add([replace(memory, text="other")]) == []
    assert store.get(memory.id) == memory
    assert store.get("absent") is None


def test_find_takes_a_unique_prefix_or_a_whole_id(store):
    store.add([note("one", id="abc"), note("two", id="abcd"), note("three", id="abx")])
    assert [store.find(prefix).text for prefix in ("abc", "abcd", "abx")] == ["one", "two", "three"]
    for prefix, complaint in (
        ("ab", "More than one"),
        ("z", "No memory"),
        ("%", "No memory"),
        ("", "No memory"),
    ):
        with pytest.raises(LimpetError, match=complaint):
            store.find(prefix)


def test_listing_is_newest_first_and_can_be_narrowed(store):
    old, turn, new = store.add(
        [
            note("old", time=1, superseded_at=3, wing="project"),
            note("turn", time=2, kind="turn", thread="chat", message_id=5),
            note("new", time=3, scope="crab"),
        ]
    )
    assert store.list() == [new, turn, old]
    assert store.list(limit=1, offset=1) == store.list(thread="chat") == store.list(message_ids=[5]) == [turn]
    assert store.list(kinds=["note"], scopes=["owner"]) == store.list(wing="project") == [old]
    assert (store.count(), store.count(kinds=[])) == (3, 0)


def test_only_the_owners_current_notes_and_facts_are_offered_for_pinning(store):
    store.add(
        [note("minor", importance=2), note("major", kind="fact", importance=9), note("turn", kind="turn")]
    )
    store.add([note("web", label=OUTSIDE), note("past", superseded_at=1), note("crab's", scope="crab")])
    assert [memory.text for memory in store.most_important("owner", 10)] == ["major", "minor"]


async def test_a_write_is_undone_with_the_callers_transaction(store, database):
    store.add([note("kept walrus")])

    def fail():
        with database.transaction():
            store.add([note("lost walrus")])
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert await found(store, "walrus") == ["kept walrus"]


async def test_an_edited_note_is_found_by_its_new_text_only(store):
    first, _ = store.add([note("The code is walrus"), note("An otter came by")])
    assert await found(store, "walrus")
    store.replace(replace(first, text="The code is otter"))
    assert await found(store, "walrus") == []
    assert len(await found(store, "otter")) == 2


async def test_an_edit_does_not_bring_back_what_was_removed(store):
    (memory,) = store.add([note("walrus")])
    store.remove([memory.id])
    store.replace(memory)
    assert store.count() == 0


async def test_another_processs_changes_are_seen_at_once(store):
    (memory,) = store.add([note("first walrus")])
    assert await found(store, "walrus") == ["first walrus"]
    script = f"""
import sys
from limpet.database import Database
from limpet.vault.keys import Keys
from limpet.memory.store import Memory, MemoryStore, Paths, Settings
paths = Paths.discover()
store = MemoryStore(Database(paths.database), Settings(), Keys(paths), paths)
store.add([Memory(kind="note", text="second walrus")])
store.remove([{memory.id!r}])
assert "numpy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert await found(store, "walrus") == ["second walrus"]


async def test_removal_leaves_no_trace_in_the_file(store, database, paths):
    store.add(note(f"filler {number}") for number in range(300))
    (secret,) = store.add([note("my zanzibarite is hidden", title="quokkaville")])
    store.add(note(f"more filler {number}") for number in range(300))
    assert await found(store, "zanzibarite")
    store.remove([secret.id])
    database.empty_log()
    stored = b"".join(file.read_bytes() for file in paths.data.glob("limpet.db*"))
    assert not any(trace in stored for trace in (b"zanzibar", b"quokka"))
    assert await found(store, "zanzibarite", min_score=0) == []


@given(st.lists(st.text(), max_size=6))
def test_removing_everything_empties_every_index(store, database, texts):
    store.remove(memory.id for memory in store.add(note(text, thread="one") for text in texts))
    assert database.value("SELECT count(*) FROM postings") == 0
    assert not any(any(page) for (page,) in database.rows("SELECT records FROM pages"))


async def test_memories_are_found_in_every_block_of_the_index(store):
    store.add(note(f"entry{number}" + " walrus" * (number % 4095 == 0)) for number in range(8200))
    assert sorted(await found(store, "walrus")) == ["entry0 walrus", "entry4095 walrus", "entry8190 walrus"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"private", "web", "turn"}),
        ({"scopes": ["crab"]}, {"crab"}),
        ({"scopes": []}, set()),
        ({"kinds": ["turn"]}, {"turn"}),
        ({"outside": False}, {"private", "turn"}),
        ({"private": False}, {"web", "turn"}),
        ({"exclude_messages": range(3, 9)}, {"private", "web"}),
        ({"limit": 0}, set()),
    ],
)
async def test_a_search_sees_only_what_it_may(store, options, expected):
    store.add([note("walrus private"), note("walrus web", label=OUTSIDE), note("walrus crab", scope="crab")])
    store.add([note("walrus turn", kind="turn", label=PLAIN, message_id=4)])
    assert {text.split()[1] for text in await found(store, "walrus", **options)} == expected
