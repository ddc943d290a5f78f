from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from limpet.core.events import Notice
from limpet.core.messages import OUTSIDE
from limpet.errors import LimpetError
from limpet.jobs.scheduler import Scheduler
from limpet.schedule.firing import Firing
from limpet.schedule.timing import DAY, Cron, Every, Once
from limpet.schedule.work import Briefing, Reminder
from limpet.system import doorbell
from tests.fakes.scripted import call, collect, of
from tests.jobs.helpers import running, until

REMIND = call("call_tool", name="remind", arguments={"when": "in 2 minutes", "text": "tea"})


@pytest.mark.reported("reminder")
async def test_a_plain_reminder_is_set_in_the_owners_zone_with_no_model_call(
    limpet, model, configure, clock, schedule
):
    configure(user={"timezone": "Asia/Ho_Chi_Minh"})
    clock.set("2027-05-01T10:00+00:00")
    reply = await limpet.session("c").send("remind me at 19:26 to call Mum")
    assert "today at 19:26 (Asia/Ho_Chi_Minh): call Mum" in reply
    assert "service is not running" in reply
    [job] = schedule.listed()
    assert (job.chat, datetime.fromtimestamp(job.due, UTC)) == ("c", datetime(2027, 5, 1, 12, 26, tzinfo=UTC))
    assert model.requests == []


async def test_with_no_service_it_is_shown_in_the_next_turn_and_only_then(limpet, model, clock, schedule):
    await limpet.session().send("remind me in 2 minutes to stir the soup")
    clock.skip(600)
    [notice] = of(Notice, await collect(limpet.session().stream("hello")))
    assert notice.message.startswith("Reminder (late: it was due ")
    assert "stir the soup" in model.last
    assert of(Notice, await collect(limpet.session().stream("hello"))) == []
    assert schedule.listed() == []


@pytest.mark.reported("reminder")
async def test_a_model_that_schedules_again_and_again_causes_one_delivery(
    limpet, model, clock, database, schedule, sent
):
    model.says(REMIND, REMIND, "Set.")
    await limpet.chat("Tea soon, would you nudge me?")
    clock.skip(125)
    for _ in range(3):
        Firing(database).fire_due(10)
    assert (sent(), schedule.listed(), len(model.requests)) == (["Reminder: tea"], [], 3)


async def test_the_chat_that_asked_learns_of_the_delivery_and_others_stay_clean(limpet, model, outbox):
    outbox.post("the kettle boiled", chat="asker")
    outbox.post("a stranger's page", label=OUTSIDE)
    for each in outbox.held(5):
        outbox.mark_delivered(each, "desktop")
    await limpet.session("other").send("hello")
    assert "kettle" not in model.last
    assert "stranger" not in model.last
    assert not limpet.parts.sessions.history("other").view().label.outside
    await limpet.session("asker").send("snooze that")
    assert "the kettle boiled" in model.last


async def test_a_job_is_paused_and_resumed_in_a_chat(limpet, model, schedule, clock):
    job = schedule.add(Reminder("stretch"), Every("UTC", 300, clock() + 300))
    for paused in (True, False):
        model.says(call("pause_job", job_id=job.id, paused=paused), "Done.")
        await limpet.chat("Change the stretching one")
        assert (schedule.get(job.id).due is None) == paused


async def test_a_guest_neither_sets_nor_hears_reminders(limpet, model, outbox, schedule):
    outbox.post("private news")
    guest = limpet.session_as(replace(limpet.home.origin("group"), guest=True), "group")
    await guest.send("remind me in 2 minutes to wave")
    await guest.send("hello")
    assert "private news" not in model.last
    assert (schedule.listed(), len(outbox.held(5))) == ([], 1)


@pytest.mark.reported("reminder")
async def test_after_two_hours_asleep_a_five_minute_job_runs_once_marked_late(
    limpet, clock, schedule, sent, monkeypatch
):
    monkeypatch.setattr(doorbell, "LONGEST_NAP_SECONDS", 0.02)
    job = schedule.add(Reminder("stretch"), Every("UTC", 300, clock() + 300))
    async with running(Scheduler(limpet.home, lambda: None)):
        clock.skip(7210)
        await until(sent)
    assert [each.is_late for each in schedule.runs.history(job.id, 50)] == [True]
    assert 0 < schedule.get(job.id).due - clock() <= 300


async def test_a_sleeping_scheduler_is_woken_by_a_new_job(limpet, clock, schedule, sent, paths):
    async with running(Scheduler(limpet.home, lambda: None)):
        await until((paths.run / "jobs.port").exists)
        schedule.add(Reminder("now"), Once("UTC", clock() + 0.05))
        await until(sent)
    assert sent() == ["Reminder: now"]


def test_the_briefing_gathers_the_day_and_is_silent_on_an_empty_one(clock, database, schedule, sent):
    clock.set("2027-05-01T06:00+00:00")
    schedule.add(Briefing(), Cron("UTC", "0 7 * * *"))
    schedule.add(Reminder("dentist"), Once("UTC", clock() + 28 * 3600))
    schedule.add(Reminder("tomorrow's"), Once("UTC", datetime(2027, 5, 3, tzinfo=UTC).timestamp()))
    for day in (1, 2):
        clock.set(f"2027-05-0{day}T07:00:01+00:00")
        Firing(database).fire_due(10)
    assert sent() == ["Your day\n\n**Today**\n- 10:00 dentist"]


async def test_recurring_jobs_keep_their_time_of_day_when_the_owner_moves(limpet, configure, clock, schedule):
    configure(user={"timezone": "UTC"})
    clock.set("2027-05-01T05:00+00:00")
    await limpet.chat("remind me every day at 09:00 to stretch")
    await limpet.chat("remind me at 09:00 to ring the harbour")
    schedule.add(Reminder("water"), Every("UTC", 2 * DAY, round(clock()) + 4 * 3600, follows_owner=True))
    schedule.pause(schedule.add(Briefing(), Cron("UTC", "0 9 * * *", follows_owner=True)))
    configure(user={"timezone": "Europe/Berlin"})
    Scheduler(limpet.home, lambda: None).tick()
    paused, *others = schedule.listed()
    assert (paused.due, paused.timing.zone) == (None, "Europe/Berlin")
    hours = {str(each.work): datetime.fromtimestamp(each.due, UTC).hour for each in others}
    assert hours == {"stretch": 7, "water": 7, "ring the harbour": 9}


async def test_a_move_does_not_skip_a_reminder_that_is_overdue(limpet, configure, clock, schedule, sent):
    schedule.add(Reminder("stretch"), Cron("UTC", "0 9 * * *", follows_owner=True))
    clock.skip(DAY)
    configure(user={"timezone": "Europe/Berlin"})
    Scheduler(limpet.home, lambda: None).tick()
    assert ["stretch" in each for each in sent()] == [True]


def test_a_job_that_is_over_is_not_called_unknown(clock, database, schedule):
    job = schedule.add(Reminder("tea"), Once("UTC", clock() + 60))
    clock.skip(61)
    Firing(database).fire_due(10)
    with pytest.raises(LimpetError, match=f"is over. `limpet jobs history {job.id}`"):
        schedule.find(job.id[:4])
    with pytest.raises(LimpetError, match="No job's id"):
        schedule.find("zz")
