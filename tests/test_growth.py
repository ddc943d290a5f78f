"""What runs often does no more work in a large store than in a small one."""

import pytest

from limpet.memory.forgetting.trace import FORGOTTEN, Trace
from limpet.memory.records import Memory


def steps(database, work):
    counted = []
    database.connection.set_progress_handler(lambda: counted.append(1), 1)
    work()
    database.connection.set_progress_handler(None, 1)
    return len(counted)


@pytest.mark.parametrize(
    "work",
    [lambda parts: parts.sessions.recent(5), lambda parts: parts.memory.most_important("owner", 5)],
    ids=["the latest chats", "the facts to pin"],
)
async def test_the_first_few_are_found_without_reading_the_rest(limpet, work):
    parts, counts = limpet.parts, []
    for numbers in (range(20), range(20, 200)):
        parts.memory.add(Memory(kind="fact", text=f"Fact {number}") for number in numbers)
        for number in numbers:
            parts.sessions.ensure(f"chat-{number}", limpet.home.origin("app"))
        counts.append(steps(limpet.home.database, lambda: work(parts)))
    assert counts[1] <= counts[0]


def test_forgetting_a_small_number_passes_over_chats_that_only_have_the_digit():
    trace = Trace(["My gym locker is number 7."])
    assert not trace.may_touch("[Mon 2026-03-02 17:07] Shall we have soup?")
    assert trace.repeats("Hello. My locker is number 7.") == f"Hello. {FORGOTTEN}"
