import asyncio
import time
from contextlib import asynccontextmanager, suppress

import pytest

from limpet.core.model import ModelError, Price, Usage
from limpet.crab import allowance, digest, scheduler
from limpet.crab.scheduler import CrabScheduler, Duty
from limpet.notifications import Outbox
from tests.fakes.scripted import call


@pytest.fixture(autouse=True)
def brisk(model, configure, monkeypatch):
    configure(crab={"thinking_pace_seconds": 0, "local_share": 1})
    monkeypatch.setattr(scheduler, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(scheduler, "on_battery", lambda: False)


@asynccontextmanager
async def living(assistant):
    task = asyncio.create_task(CrabScheduler(assistant.home).run())
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def test_new_crabs_start_at_once_and_run_side_by_side(limpet, hatch, model):
    model.says([asyncio.Event()])
    async with living(limpet):
        stuck = hatch("Stuck")
        await model.asked.wait()
        other = hatch("Other")
        await until(lambda: other.now.cycles >= 2)
    assert stuck.now.cycles == 0


async def test_a_sleeping_crab_wakes_for_a_message_and_for_a_file(limpet, pet, model, configure, monkeypatch):
    monkeypatch.setattr(scheduler, "is_quiet", lambda settings: True)
    async with living(limpet):
        await until(lambda: "quiet hours" in pet.now.reason)
        assert (pet.now.state, pet.now.location, model.requests) == ("asleep", "bed", [])
        pet.say("Psst.")
        await until(lambda: pet.texts("said"))
        (pet.box / "gift.txt").write_text("A present.")
        await until(lambda: pet.now.cycles == 2 and pet.now.state == "asleep")
    assert "A present." in model.last


async def test_pausing_stops_it_mid_cycle_and_its_mail_waits(limpet, pet, model):
    pet.say("Hello.")
    model.says([asyncio.Event()])
    async with living(limpet):
        await model.asked.wait()
        pet.colony.adjust(pet.now, paused=True)
        await until(lambda: pet.now.reason == "Paused.")
        pet.colony.adjust(pet.now, paused=False)
        await until(lambda: pet.texts("said"))


async def test_the_allowance_is_spread_over_the_day(limpet, pet, model, monkeypatch):
    monkeypatch.setattr(allowance, "_waking_seconds_left", lambda settings: 7000)
    model.price, model.usage = Price(1, 1, 1, 1), Usage(100_000)
    async with living(limpet):
        await until(lambda: pet.now.state == "asleep")
    assert pet.now.cycles == 1
    assert pet.now.rests_until - time.time() == pytest.approx(7000 * 0.1 / 0.7, abs=30)


async def test_with_the_allowance_spent_it_still_answers_the_owner(limpet, pet, model):
    model.price, model.usage = Price(1, 1, 1, 1), Usage(1_000_000)
    await pet.run()
    async with living(limpet):
        await until(lambda: "allowance" in pet.now.reason)
        pet.say("Good night.")
        await until(lambda: pet.texts("said"))
    assert limpet.parts.ledger.today(background=True).calls == 1


def test_on_a_local_model_crabs_together_work_a_fifth_of_the_time():
    duty = Duty()
    duty.start("a", 100)
    duty.start("b", 104)
    duty.stop("a", 106, 0.2)
    duty.stop("b", 110, 0.2)
    assert duty.free_at == pytest.approx(150)


async def test_on_a_local_model_it_sleeps_on_battery(limpet, pet, model, monkeypatch):
    monkeypatch.setattr(scheduler, "on_battery", lambda: True)
    async with living(limpet):
        await until(lambda: "plugged in" in pet.now.reason)
    assert model.requests == []


async def test_on_a_local_model_it_gives_way_to_the_owner(limpet, pet, model):
    reply = asyncio.Event()
    model.says([asyncio.Event()], [reply, "Hello."])
    async with living(limpet):
        await model.asked.wait()
        chatting = asyncio.create_task(limpet.chat("Hi"))
        await until(lambda: "while you chat" in pet.now.reason)
        reply.set()
        await chatting
    assert len(model.requests) == 2


@pytest.mark.reported("idle cost")
async def test_a_refused_key_sends_them_to_bed_and_the_owner_is_told_once(limpet, hatch, model, configure):
    pets = [hatch("One"), hatch("Two")]
    model.default = ModelError("The key was refused.")
    async with living(limpet):
        await until(lambda: all(each.now.failures for each in pets))
        await asyncio.sleep(0.3)
        assert len(model.requests) == 2
        model.default = "Better."
        configure(agent={"model": "another"})
        await until(lambda: all(each.now.cycles for each in pets))
    assert ["key was refused" in each.text for each in Outbox(limpet.home.database).recent()] == [True]


async def test_one_process_at_a_time_runs_a_crab(limpet, pet, model):
    gate = asyncio.Event()
    model.says([gate, "Done."])
    running = asyncio.create_task(pet.run())
    await model.asked.wait()
    async with living(limpet):
        await asyncio.sleep(0.3)
        assert len(model.requests) == 1
        gate.set()
        await running
        await until(lambda: pet.now.cycles > 1)


async def test_the_digest_says_once_what_was_made_and_what_it_cost(limpet, pet, model, monkeypatch):
    model.price, model.usage = Price(1, 1, 1, 1), Usage(60_000)
    model.says(call("write_file", path="research/kelp.md", content="# On `kelp`"))
    await pet.run()
    tomorrow = time.time() + 86400
    monkeypatch.setattr(digest, "FROM_HOUR", 0)
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    for _ in range(2):
        digest.Digest().post_if_due(limpet.parts)
    [posted] = Outbox(limpet.home.database).recent()
    assert posted.text.endswith("`Pinch`: 1 cycle, 1 report, $0.12.\n- `On 'kelp'` in `research/kelp.md`")
    assert posted.label.outside


async def test_a_rest_that_a_wrong_clock_began_ends_when_it_is_put_right(limpet, pet):
    pet.colony.roster.update(pet.now, rests_until=time.time() + 365 * 86400)
    async with living(limpet):
        await until(lambda: pet.now.cycles)
    assert pet.now.rests_until < time.time() + 86400
