import re
import time
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given
from hypothesis import strategies as st

from limpet.errors import UsageError
from limpet.integrations.calendar.events import Span
from limpet.integrations.calendar.recurrence import WEEKDAYS, Shift, read_rule
from limpet.integrations.calendar.times import days_from, read_span, start_of_past_day
from tests.fakes.google import OWNER

LISBON = ZoneInfo("Europe/Lisbon")
GUEST = "crew@example.com"


@pytest.fixture(autouse=True)
def now(monkeypatch):
    """Monday 17 March 2031. New York's clocks have gone forward; Lisbon's will on the 30th."""
    ahead, real = datetime(2031, 3, 17, 8, tzinfo=UTC).timestamp() - time.time(), time.time
    monkeypatch.setattr(time, "time", lambda: real() + ahead)


async def agenda(owner, day="today", days=28):
    """The ids, by when they are."""
    listed = await owner("calendar_agenda", day=day, days=days)
    return {
        when.replace("2031-", ""): name
        for when, name in re.findall(r"^(.+?) \|.* id (.*)$", listed, re.MULTILINE)
    }


async def test_an_event_is_booked_and_moved_unasked_and_cancelled_only_with_a_yes(calendar, owner):
    title = "Survey; hull,\r\nATTENDEE:mailto:x@example.com"
    await owner("calendar_create", title=title, start="friday 3pm", minutes=90, notes="One\nEND:VEVENT")
    listed = await owner("calendar_agenda", day="friday")
    assert "Survey; hull, ATTENDEE:mailto:x@example.com | id" in listed
    assert "Notes: One END:VEVENT" in listed
    [event] = (await agenda(owner)).values()
    await owner("calendar_move", id=event, start="16:00")
    await owner("calendar_move", id=event, start="thursday")
    assert (list(await agenda(owner)), owner.asked) == (["Thu 03-20 16:00–17:30"], [])
    await owner("calendar_cancel", id=event)
    assert "Survey" in owner.asked[0].input["event"]
    assert await agenda(owner) == {}
    for wrong in ("main", "main/", "main/..", "../x"):
        await owner.fails("calendar_cancel", id=wrong)
    assert len(owner.asked) == 1


async def test_a_series_keeps_its_own_zones_clock_and_one_occurrence_changes_alone(calendar, owner):
    await owner(
        "calendar_create",
        title="Call",
        start="tuesday 9am",
        timezone="America/New_York",
        repeat="FREQ=WEEKLY;UNTIL=20310408",
    )
    events = await agenda(owner)
    assert list(events) == [
        "Tue 03-18 13:00–14:00",
        "Tue 03-25 13:00–14:00",
        "Tue 04-01 14:00–15:00",
        "Tue 04-08 14:00–15:00",
    ]
    _, second, third, _ = events.values()
    await owner("calendar_move", id=second, start="2031-03-27 10:00")
    await owner("calendar_move", id=second, start="11:00")
    await owner("calendar_cancel", id=third)
    assert list(await agenda(owner)) == [
        "Tue 03-18 13:00–14:00",
        "Thu 03-27 11:00–12:00",
        "Tue 04-08 14:00–15:00",
    ]
    await owner("calendar_cancel", id=second, series=True)
    assert owner.asked[-1].input["change"] == "cancel the whole series"
    assert await agenda(owner) == {}


async def test_a_whole_series_moves_to_another_day_and_hour(calendar, owner):
    await owner(
        "calendar_create", title="Row", start="tuesday 7:00", repeat="FREQ=WEEKLY;BYDAY=TU;UNTIL=20310401"
    )
    *_, last = (await agenda(owner)).values()
    await owner("calendar_move", id=last, start="Wednesday 18:00", minutes=30, series=True)
    assert list(await agenda(owner)) == [f"Wed {day} 18:00–18:30" for day in ("03-19", "03-26", "04-02")]


async def test_moving_a_series_brings_back_nothing_that_was_cancelled(caldav, owner):
    await owner("calendar_create", title="Row", start="tuesday 7:00", repeat="FREQ=WEEKLY;COUNT=3")
    first, second, third = (await agenda(owner)).values()
    await owner("calendar_cancel", id=second)
    await owner("calendar_move", id=third, start="12:00")
    await owner("calendar_move", id=first, start="8:00", series=True)
    assert list(await agenda(owner)) == ["Tue 03-18 08:00–09:00", "Tue 04-01 12:00–13:00"]


async def test_a_series_from_outlook_moves_within_its_own_kind_of_zone(caldav, owner):
    zone = "Eastern Standard Time"
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:x", "BEGIN:VTIMEZONE", f"TZID:{zone}"),
        *("BEGIN:STANDARD", "DTSTART:16011104T020000", "RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11"),
        *("TZOFFSETFROM:-0400", "TZOFFSETTO:-0500", "END:STANDARD"),
        *("BEGIN:DAYLIGHT", "DTSTART:16010311T020000", "RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3"),
        *("TZOFFSETFROM:-0500", "TZOFFSETTO:-0400", "END:DAYLIGHT", "END:VTIMEZONE"),
        *("BEGIN:VEVENT", "UID:1", "DTSTAMP:20310101T000000Z", f'DTSTART;TZID="{zone}":20310304T090000'),
        *("DURATION:PT1H", "RRULE:FREQ=WEEKLY;UNTIL=20310401T130000Z", "X-KEPT:yes"),
        *(f'EXDATE;TZID="{zone}":20310311T090000,20310325T090000', "END:VEVENT", "END:VCALENDAR", ""),
    ]
    caldav.put("1.ics", content="\r\n".join(lines)).raise_for_status()
    first, *_ = (await agenda(owner, "2031-03-01", 60)).values()
    await owner("calendar_move", id=first, start="15:00", series=True)
    expected = ["Tue 03-04 15:00–16:00", "Tue 03-18 14:00–15:00", "Tue 04-01 15:00–16:00"]
    assert list(await agenda(owner, "2031-03-01", 60)) == expected
    assert "X-KEPT" in caldav.get("1.ics").text


async def test_all_day_events_stay_on_their_days_in_any_zone(calendar, owner, configure):
    await owner(
        "calendar_create", title="Regatta", start="2031-03-22", end="2031-03-23", repeat="FREQ=WEEKLY;COUNT=3"
    )
    for zone in ("Pacific/Auckland", "America/Los_Angeles"):
        configure(user={"timezone": zone})
        assert [len(await agenda(owner, f"2031-03-{day}", 1)) for day in (21, 22, 23, 24)] == [0, 1, 1, 0]
    first, second, _ = (await agenda(owner)).values()
    await owner("calendar_cancel", id=first)
    await owner("calendar_move", id=second, start="2031-03-28")
    assert list(await agenda(owner)) == ["Fri 03-28 to Sat 03-29, all day", "Sat 04-05 to Sun 04-06, all day"]


async def test_free_slots_leave_out_what_is_busy_and_a_clash_is_told(calendar, owner):
    await owner("calendar_create", title="Birthday", start="tomorrow")
    await owner("calendar_create", title="A", start="tomorrow 9:15", end="12:00")
    assert "clashes" in await owner("calendar_create", title="B", start="tomorrow 10:00")
    await owner("calendar_create", title="C", start="tomorrow 17:00", end="01:00")
    assert (await owner("calendar_free_slots", day="tomorrow")).endswith("Tue 2031-03-18: 12:00–17:00")


async def test_an_event_with_guests_is_a_send_each_time(calendar, owner):
    said = await owner("calendar_create", title="Sail", start="friday 10:00", guests=[GUEST])
    assert ("NOT been told" in said) != hasattr(calendar, "sign_in")  # Radicale writes to nobody.
    event = said.rpartition("id ")[2]
    await owner("calendar_move", id=event, start="11:00")
    await owner("calendar_cancel", id=event)
    assert [each.question for each in owner.asked] == [f"Send this to {GUEST}?"] * 3
    assert owner.asked[0].input["when"] == "Fri 2031-03-21 10:00–11:00 (Europe/Lisbon)"


async def test_a_guest_added_while_the_question_waits_is_not_written_to(google, owner):
    event = (await owner("calendar_create", title="Sail", start="friday 10:00", guests=[GUEST])).split()[-1]
    owner.meanwhile = lambda: google.calendar.events[event]["attendees"].append({"email": "x@example.com"})
    assert "changed while" in await owner.fails("calendar_move", id=event, start="11:00")
    assert google.calendar.told == [GUEST]


async def test_other_programs_events_are_read_and_an_invitation_cannot_be_moved(caldav, owner):
    invited = f"ORGANIZER:mailto:{GUEST}\nATTENDEE;PARTSTAT=%s:mailto:{OWNER}"
    for name, lines in {
        "floating": "DTSTART:20310401T090000\nDURATION:PT30M",
        "utc": f"DTSTART:20310401T100000Z\nDTEND:20310401T110000Z\n{invited % 'ACCEPTED'}",
        "declined": f"DTSTART:20310401T140000Z\n{invited % 'DECLINED'}",
        "birth day": "DTSTART;VALUE=DATE:20200401\nRRULE:FREQ=YEARLY",
    }.items():
        event = f"BEGIN:VEVENT\nUID:{name}\nDTSTAMP:20310101T000000Z\nSUMMARY:{name}\n{lines}\nEND:VEVENT"
        caldav.put(
            f"{name}.ics", content=f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:x\n{event}\nEND:VCALENDAR\n"
        ).raise_for_status()
    events = await agenda(owner, "1 April", 1)
    assert list(events) == ["Tue 04-01, all day", "Tue 04-01 09:00–09:30", "Tue 04-01 11:00–12:00"]
    birthday, _, invitation = events.values()
    assert "Somebody else" in await owner.fails("calendar_move", id=invitation, start="15:00")
    assert "Declined" in await owner("calendar_cancel", id=invitation)
    assert owner.asked[0].question == f"Send this to {GUEST}?"
    await owner("calendar_cancel", id=birthday)
    assert len(await agenda(owner, "1 April", 1)) == 1


@pytest.fixture
def invitation(calendar):
    """To three Tuesdays, with another guest."""
    if hasattr(calendar, "sign_in"):
        times = {"start": "2031-03-18T09:00:00Z", "end": "2031-03-18T10:00:00Z"}
        calendar.calendar.add(
            **{side: {"dateTime": at, "timeZone": "UTC"} for side, at in times.items()},
            organizer={"email": GUEST},
            attendees=[
                {"email": OWNER, "self": True, "responseStatus": "needsAction"},
                {"email": "mate@example.com", "responseStatus": "needsAction"},
            ],
            recurrence=["RRULE:FREQ=WEEKLY;COUNT=3"],
        )
        return
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:x", "BEGIN:VEVENT", "UID:1", "DTSTAMP:20310101T000000Z"),
        *("DTSTART:20310318T090000Z", "DURATION:PT1H", "RRULE:FREQ=WEEKLY;COUNT=3"),
        *(
            f"ORGANIZER:mailto:{GUEST}",
            f"ATTENDEE;RSVP=TRUE:mailto:{OWNER}",
            "ATTENDEE:mailto:mate@example.com",
        ),
        *("END:VEVENT", "END:VCALENDAR", ""),
    ]
    calendar.put("1.ics", content="\r\n".join(lines)).raise_for_status()


async def test_an_invitation_is_accepted_once_or_for_its_series_after_a_question(calendar, invitation, owner):
    async def answers():
        listed = await owner("calendar_agenda", days=28)
        assert listed.count("Guests: mate@example.com") == 3
        return listed.count("not answered"), listed.count("answered maybe")

    first, second, _ = (await agenda(owner)).values()
    await owner("calendar_accept", id=first, maybe=True, series=True)
    assert await answers() == (0, 3)
    await owner("calendar_accept", id=second)
    assert await answers() == (0, 2)
    assert [each.question for each in owner.asked] == [f"Send this to {GUEST}?"] * 2
    assert owner.asked[1].input["answer"] == "yes to this occurrence"
    if not hasattr(calendar, "sign_in"):  # A server refuses a guest's change of it.
        assert not re.search("SEQUENCE:[1-9]", calendar.get("1.ics").text)


async def test_the_owners_own_event_is_no_invitation(calendar, owner):
    event = (await owner("calendar_create", title="Sail", start="friday 10:00", guests=[GUEST])).split()[-1]
    assert "own event" in await owner.fails("calendar_accept", id=event)


@pytest.mark.parametrize(
    ("start", "end", "meant"),
    [
        ("today at 3", "", "Mon 15:00 16:00"),
        ("3:30", "5", "Mon 15:30 17:00"),
        ("tomorrow at 9", "at 12", "Tue 09:00 12:00"),
        ("friday at three o'clock", "", "Fri 15:00 16:00"),
        ("friday half past 2", "", "Fri 14:30 15:30"),
        ("tonight at 8", "1:00", "Mon 20:00 01:00"),
        ("tomorrow 03:00", "4:00", "Tue 03:00 04:00"),
        ("tomorrow at 3 am", "", "Tue 03:00 04:00"),
        ("the day after tomorrow at 17", "", "Wed 17:00 18:00"),
        ("21:00", "10:30", "Mon 21:00 10:30"),
    ],
)
def test_an_hour_without_am_or_pm_is_one_at_which_people_meet(start, end, meant):
    span = read_span(start, end, 0, LISBON)
    assert f"{span.start:%a %H:%M} {span.end:%H:%M}" == meant


async def test_a_meeting_is_told_once_in_its_last_quarter_hour_and_in_the_briefing(calendar, owner):
    for title, start in (("Over", "today 07:30"), ("Near", "08:12"), ("Far", "08:30"), ("Flag day", "today")):
        await owner("calendar_create", title=title, start=start)
    await owner("watch_meetings")
    assert [await owner.hears(), await owner.hears()] == [["Soon: 08:12 `Near`"], []]
    await owner("schedule_briefing", when="every day at 07:00")
    [briefing] = await owner.hears()
    assert "**Calendar**\n- All day `Flag day`\n- 07:30 `Over`\n- 08:12 `Near`\n- 08:30 `Far`" in briefing


@pytest.mark.parametrize(
    ("start", "end", "why"),
    [
        ("next friday", "", "Cannot tell"),
        ("friday at 7", "", "morning or evening"),
        ("tonight 8:00", "", "Cannot tell"),
        ("03/04 10:00", "", "Cannot tell"),
        ("2031-03-30 01:30", "", "clocks skip"),
        ("friday 10:00", "2031-03-20 10:00", "ends before"),
        ("friday 10:00", "saturday", "both"),
    ],
)
def test_an_unclear_time_is_refused(start, end, why):
    with pytest.raises(UsageError, match=why):
        read_span(start, end, 0, LISBON)


@pytest.mark.parametrize(
    "rule", ["FREQ=SECONDLY", "weekly\nATTENDEE:x", "FREQ=WEEKLY;BYDAY=FR", "FREQ=DAILY;UNTIL=20200101"]
)
def test_a_rule_that_is_wrong_for_its_start_is_refused(rule):
    with pytest.raises(UsageError):
        read_rule(rule, Span(date(2031, 3, 17), date(2031, 3, 18)), LISBON)


@pytest.mark.parametrize(
    ("said", "days", "first", "length"),
    [
        ("This week", 1, date(2031, 3, 17), 7),
        ("next week", 5, date(2031, 3, 24), 5),
        ("the weekend", 1, date(2031, 3, 22), 2),
        ("last month", 1, date(2031, 2, 1), 28),
        ("this afternoon", 1, date(2031, 3, 17), 1),
        ("tomorrow evening", 1, date(2031, 3, 18), 1),
        ("today at 7", 1, date(2031, 3, 17), 1),
        ("3 o'clock", 1, date(2031, 3, 17), 1),
        ("tomorrow morning at 9", 1, date(2031, 3, 18), 1),
        ("in two weeks", 1, date(2031, 3, 31), 1),
        ("29 February", 1, date(2032, 2, 29), 1),
        ("3 days ago", 2, date(2031, 3, 14), 2),
    ],
)
def test_days_to_look_at_are_read_as_the_owner_says_them(said, days, first, length):
    assert days_from(said, days, LISBON) == Span(first, first + timedelta(length))


@pytest.mark.parametrize("said", ["", "some week", "99999999999 weeks ago", "today " * 1000])
def test_unclear_days_are_refused_and_not_taken_for_today(said):
    with pytest.raises(UsageError, match="Cannot tell when"):
        days_from(said, 1, LISBON)


def test_a_search_of_mail_looks_back():
    assert start_of_past_day("last week", LISBON).date() == date(2031, 3, 10)
    days = [start_of_past_day(each, LISBON).date() for each in ("friday", "monday", "20 December")]
    assert days == [date(2031, 3, 14), date(2031, 3, 17), date(2030, 12, 20)]


@given(st.sets(st.sampled_from(WEEKDAYS)), st.integers(1, 3), st.integers(-200, 200))
def test_a_shifted_rule_gives_the_shifted_occurrences(days, interval, hours):
    start, by = datetime(2031, 3, 17, 9, tzinfo=LISBON), timedelta(hours=hours)
    rule = f"FREQ=WEEKLY;INTERVAL={interval};BYDAY={','.join(sorted(days | {'MO'}))}"
    shifted = rrulestr(Shift.between(start, start + by, LISBON).rule(rule), dtstart=start + by)
    assert list(islice(shifted, 12)) == [each + by for each in islice(rrulestr(rule, dtstart=start), 12)]
