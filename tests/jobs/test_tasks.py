import asyncio

import pytest

from limpet import Assistant
from limpet.core.messages import OUTSIDE
from limpet.core.model import ModelError, Price
from limpet.core.tool import tool
from limpet.jobs.running import run_waiting
from limpet.jobs.tasks import SILENCE, TaskRun
from limpet.schedule.firing import Firing
from limpet.schedule.timing import Every, Once
from limpet.schedule.work import Rights, Task
from limpet.settings.schema import Grant
from tests.fakes.scripted import call
from tests.jobs.helpers import until

POST = call("post", to="ann")


@pytest.fixture
def posted():
    return []


@pytest.fixture
async def limpet(model, posted):
    @tool(effect="send", target="to")
    async def post(to: str):
        posted.append(to)

    async with Assistant(tools=[post]) as assistant:
        yield assistant


@pytest.fixture
def add(limpet, schedule, clock):
    def add(timing=None, **options):
        home = limpet.home
        rights = Rights.of(home.origin("test"), limpet.parts.settings.permissions, home.grants)
        return schedule.add(
            Task("Check the tide", rights), timing or Every("UTC", 300, clock() + 1), **options
        )

    return add


@pytest.fixture
def tick(limpet, database, schedule, clock):
    """Five minutes pass, and every task goes as far as it can."""

    async def tick(may_retry=False):
        clock.skip(300)
        Firing(database).fire_due(10)
        return [
            await TaskRun.of(limpet, each.id).advance(may_retry=may_retry) for each in schedule.runs.running()
        ]

    return tick


async def test_each_run_is_a_fresh_chat_that_leaves_no_trace_in_chats_or_memory(
    limpet, model, add, tick, outbox
):
    add(chat="asker", label=OUTSIDE)
    model.says("High at noon.", "Low at six.")
    await tick()
    await tick()
    assert "High at noon" not in model.last
    assert [(each.chat, each.label.outside) for each in outbox.recent()] == [("asker", True)] * 2
    assert outbox.recent()[0].text.endswith("Low at six.")
    assert (limpet.parts.sessions.recent(), await limpet.list_memories(kinds=None)) == ([], [])
    assert limpet.parts.ledger.today(background=True).calls == 2


@pytest.mark.parametrize("reply", [SILENCE, f"All is as it was.\n**{SILENCE}**", ""])
async def test_nothing_to_say_says_nothing(model, add, tick, sent, schedule, clock, reply):
    add(Once("UTC", clock() + 1))
    model.default = reply
    await tick()
    assert (sent(), schedule.listed()) == ([], [])


async def test_a_task_parks_asks_once_and_goes_on_when_answered(
    model, add, tick, outbox, schedule, posted, sent
):
    add()
    model.says(POST, "Sent.")
    await tick()
    await tick()
    [question] = outbox.recent()
    assert (posted, len(model.requests)) == ([], 1)
    assert schedule.runs.answer(question.approval.id, "once")
    assert not schedule.runs.answer(question.approval.id, "once")
    await tick()
    assert posted == ["ann"]
    assert sent()[-1].endswith("Sent.")


async def test_a_later_grant_adds_nothing_but_always_to_its_own_question_does(
    limpet, model, add, tick, outbox, schedule, posted
):
    add()
    limpet.home.grants.add(Grant("post", "ann"))
    model.says(POST, "Sent.", POST, "Sent again.")
    await tick()
    assert posted == []
    schedule.runs.answer(outbox.recent()[0].approval.id, "always")
    await tick()
    await tick()
    assert posted == ["ann", "ann"]


async def test_a_revoked_grant_and_a_later_folder_do_not_count(
    limpet, model, add, tick, schedule, configure, tmp_path
):
    configure(permissions={"grants": [{"tool": "post", "target": "ann"}]})
    add(chat="one")
    add(chat="two")
    configure(permissions={"grants": [], "read": [str(tmp_path)]})
    model.says(POST, call("read_file", path=str(tmp_path / "diary")))
    await tick()
    assert [each.state for each in schedule.runs.open()] == ["asking"] * 2


async def test_a_task_cannot_schedule_more(model, add, tick, schedule):
    job = add()
    model.says(call("schedule_task", when="in 1 minute", prompt="again"), "No.")
    await tick()
    assert [each.id for each in schedule.listed()] == [job.id]
    assert "owner's own chat" in model.results[0].text


@pytest.mark.reported("idle cost")
async def test_a_refused_key_pauses_it_and_tells_the_owner_once(model, add, tick, sent, schedule, clock):
    job = add(Once("UTC", clock() + 1))
    model.says(ModelError("The key was refused."))
    for _ in range(3):
        await tick()
    [told] = sent()
    assert "is paused. The key was refused." in told
    assert len(model.requests) == 1
    schedule.resume(schedule.get(job.id))
    await tick()
    assert [each.state for each in schedule.runs.history(job.id, 5)] == ["done"]


async def test_the_cap_pauses_all_tasks_until_tomorrow_with_one_message(
    model, add, tick, sent, configure, clock
):
    clock.set("2027-05-01T12:00+00:00")
    configure(budget={"background_daily_usd": 0}, user={"timezone": "UTC"})
    model.price = Price(1e-6, 1e-6, 1e-6, 1e-6)
    add(chat="one")
    add(chat="two")
    assert [len(await tick()), len(await tick())] == [2, 0]
    assert len(sent()) == 1
    configure(budget={"background_daily_usd": 1})
    clock.skip(12 * 3600)
    await tick()
    assert len(model.requests) == 2


async def test_raising_the_cap_lets_a_stopped_task_go_on(
    limpet, model, add, tick, configure, schedule, clock
):
    configure(budget={"background_daily_usd": 0})
    model.price = Price(1e-6, 1e-6, 1e-6, 1e-6)
    clock.set("2027-05-01T12:00")
    add(Once("UTC", clock() + 1))
    await tick()
    schedule.wake_capped(lambda: limpet.parts.settings.budget)
    assert await tick() == []
    configure(budget={"background_daily_usd": 1})
    schedule.wake_capped(lambda: limpet.parts.settings.budget)
    await tick()
    assert (len(model.requests), schedule.listed()) == (1, [])


async def test_a_failed_task_that_is_run_by_hand_does_not_run_again(
    model, add, tick, schedule, database, clock
):
    job = add(Once("UTC", clock() + 1))
    model.says(ModelError("The key was refused."))
    await tick()
    Firing(database).fire(schedule.get(job.id), clock())
    await tick()
    assert (len(model.requests), schedule.listed()) == (2, [])


async def test_an_outage_is_tried_again_and_told_once(model, add, tick, sent, schedule):
    job = add()
    model.default = ModelError("Unreachable.", retryable=True)
    assert (await tick(may_retry=True), sent()) == ([False], [])
    for _ in range(3):
        await tick()
    assert (len(sent()), schedule.get(job.id).paused) == (1, None)


async def test_the_workflow_waits_out_an_outage(limpet, model, add, database, sent, monkeypatch):
    monkeypatch.setattr("limpet.jobs.workflows.RETRY_SECONDS", (0.01,))
    model.says(*[ModelError("Unreachable.", retryable=True)] * 4, "Back.")
    Firing(database).fire(add(), 0)
    await run_waiting(limpet)
    assert [each.split()[-1] for each in sent()] == ["Back."]


async def test_a_workflow_is_cancelled_between_tries(limpet, model, add, database, schedule, sent):
    model.default, job = ModelError("Unreachable.", retryable=True), add()
    run = Firing(database).fire(job, 0)
    working = asyncio.create_task(run_waiting(limpet))
    await until(lambda: schedule.runs.get(run.id).text.startswith("Will try again"))
    schedule.cancel(job)
    await asyncio.wait_for(working, 10)
    assert (schedule.runs.get(run.id).state, sent(), len(model.requests)) == ("cancelled", [], 4)


async def test_forgetting_reaches_what_a_task_has_sent(limpet, model, add, tick, sent, schedule):
    note = await limpet.remember("The boathouse padlock code is 73914.")
    add()
    model.says("High at noon. The boathouse padlock code is 73914.")
    await tick()
    await limpet.forget(note.id)
    [kept] = schedule.runs.history(None, 5)
    assert "High at noon." in kept.text
    assert "73914" not in f"{kept} {sent()}"


async def test_a_task_that_only_promised_to_act_is_not_passed_on_as_if_it_had(model, add, tick, outbox):
    add()
    model.says("Let me check the tide.", "Let me check the tide.")
    await tick()
    assert outbox.recent()[0].text.endswith("called no tool: nothing ran.")
