import asyncio

import pytest
from msgspec.structs import replace

from tests.fakes.scripted import collect


@pytest.fixture
def keeper(limpet):
    return limpet.parts.keeper


@pytest.fixture
def say(limpet, model):
    """One turn and the learning after it. Returns the turn's events."""
    model.side = "[]"

    async def turn(text, *replies, chat="one", attachments=(), **origin):
        model.says(*replies)
        session, before = limpet.session(chat), asyncio.all_tasks()
        session.origin = replace(session.origin, **origin)
        events = await collect(session.stream(text, attachments=attachments))
        await asyncio.gather(*(asyncio.all_tasks() - before))
        assert type(events[-1]).__name__ == "Done", events[-1]
        return events

    return turn


@pytest.fixture
def texts(keeper):
    """The texts of the memories of some kinds, sorted."""

    def listed(*kinds, current_only=False, **only):
        found = keeper.store.list(kinds=kinds, **only)
        return sorted(each.text for each in found if not (current_only and each.superseded_at))

    return listed


@pytest.fixture
def find(keeper):
    def first(kind, piece):
        return next(each for each in keeper.store.list(kinds=[kind]) if piece in each.text)

    return first


@pytest.fixture
def files_with(paths):
    """Every file under the home that has the word in its name or bytes."""

    def search(word):
        files = [path for path in paths.data.rglob("*") if path.is_file()]
        return [f.name for f in files if word.lower().encode() in (f.name.encode() + f.read_bytes()).lower()]

    return search
