"""Whatever a stranger sends or a model writes gives a result or a clear error, never a crash."""

from contextlib import suppress
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from limpet.errors import LimpetError
from limpet.integrations.accounts import addresses
from limpet.integrations.calendar.events import CalendarEvent, Span
from limpet.integrations.calendar.ical import Entry, UnreadableError
from limpet.integrations.calendar.recurrence import Shift, read_rule
from limpet.integrations.calendar.times import days_from, read_hours, read_span, start_of_past_day
from limpet.integrations.mail.composing import reply
from limpet.integrations.mail.letters import Letter, summary

ZONE = ZoneInfo("Europe/Lisbon")
MONDAY = datetime(2031, 3, 17, 9, tzinfo=ZONE)
HOUR = Span(MONDAY, MONDAY + timedelta(hours=1))
OWNER = "owner@example.org"


def made_of(pieces, between, most):
    """`pieces` are parted by `|`."""
    return st.lists(st.sampled_from(pieces.split("|")), max_size=most).map(between.join)


VALUES = made_of(
    'a@example.com|<1@x>|,|;|:|"|(|)|<|\\| |é|\udce9|\0|\n |=?utf-8?b?|=?x?q?=E9?=|=?utf-16?b?2A==?=|'
    "=?utf-7?q?+2AA-?=|=?idna?q?a?=|?=|=?\0?q?a?=",
    "",
    5,
)
TYPES = made_of(
    "text/plain|text/html|multipart/mixed|multipart/related|message/rfc822|attachment|inline|boundary=b|"
    "charset=utf-16|charset=hex|charset=idna|charset=utf-7|charset=\0|charset*=x''%|name*0*=|name*|name*1=a|"
    "filename*=utf-16''%d8|filename*=idna''a|start=<|(|=|é",
    ";",
    3,
)
HEADERS = st.lists(
    st.tuples(st.sampled_from(["From", "To", "Reply-To", "Subject", "References", "Content-ID"]), VALUES)
    | st.tuples(st.sampled_from(["Content-Type", "Content-Disposition"]), TYPES)
    | st.tuples(st.just("Content-Transfer-Encoding"), made_of("base64|quoted-printable|uue|(", "", 2)),
    max_size=4,
).map(lambda pairs: "".join(f"{name}: {value}\n" for name, value in pairs))
BODIES = made_of(
    "<p>|<a href='http:|&#0;|&#1;|&#xffff;|<!--|<?xml ?>|<frameset>|'>|=E9|+2AA-|\udcff|\ufffe|Hi", "", 6
)
PARTS = st.tuples(HEADERS, BODIES).map("\n".join)
MESSAGES = PARTS | st.tuples(HEADERS, PARTS, PARTS).map(
    lambda each: "Content-Type: multipart/mixed; boundary=b\n{}\n--b\n{}\n--b\n{}\n--b--".format(*each)
)


@given(MESSAGES)
@example("Content-Type: text/plain; charset=idna\nSubject: =?utf-7?q?+2AA-?=\n\nHi")
@example("Content-Disposition: inline; name*\n\nHi")
@example("Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: multipart/related\n\nHi\n--b--")
def test_any_message_can_be_read_and_answered(written):
    content = written.encode(errors="surrogateescape")
    listed = summary("1", content, time=0, unread=True, starred=False, important=False)
    assert f"{listed.sender}{listed.subject}".encode().count(b"\n") == 0
    letter = Letter(content)
    assert isinstance(letter.text(), str)
    assert all(isinstance(each.data, bytes) and "\n" not in each.name for each in letter.attachments())
    answer = reply(letter, OWNER, "Yes.", (), everyone=True)
    sent = Letter(answer.message("Owner", OWNER, []).as_bytes())
    assert (sent.addresses("To"), sent.text()) == (answer.to, "Yes.")


@given(VALUES)
def test_any_address_is_plain_or_refused(written):
    with suppress(LimpetError):
        assert all(each.isascii() and each.count("@") == 1 for each in addresses([written]))


RULES = st.tuples(
    st.sampled_from(["DAILY", "WEEKLY", "MONTHLY", "YEARLY", "HOURLY", "X"]),
    made_of(
        "COUNT=2|COUNT=0|INTERVAL=2|INTERVAL=0|INTERVAL=9999|UNTIL=20310401|UNTIL=99991231|UNTIL=2031|"
        "UNTIL=20310401T000000Z|BYDAY=MO|BYDAY=MO,FR|BYDAY=3MO|BYDAY=60MO|BYDAY=,|BYMONTH=3|BYMONTH=13|"
        "BYMONTH=2;BYMONTHDAY=30|BYMONTHDAY=17|BYSETPOS=1|BYSETPOS=9|WKST=SU|WKST=X|BYHOUR=9",
        ";",
        3,
    ),
).map(lambda each: "FREQ={};{}".format(*each).rstrip(";"))
EVENTS = st.tuples(
    made_of(
        "DTSTART:20310317T090000Z|DTSTART:20310317T090000|DTSTART;VALUE=DATE:20310317|DTSTART:2031|"
        "DTSTART;TZID=Nowhere:20310317T090000|DTSTART:00010101T000000Z|DTSTART:090000",
        "",
        1,
    ),
    made_of(
        "DTEND:20310317T100000Z|DTEND:20310316T100000Z|DTEND;VALUE=DATE:20310318|DTEND:99991231T235959Z|"
        "DURATION:PT1H|DURATION:P9999999W|DURATION:x|RECURRENCE-ID:20310324T090000Z|RECURRENCE-ID:x|"
        "EXDATE:20310324T090000Z|EXDATE;VALUE=DATE:20310324|EXDATE:x|RDATE:20310319T090000Z|RRULE:|RRULE:X|"
        f"RDATE;VALUE=PERIOD:20310320T090000Z/PT1H|SEQUENCE:x|ORGANIZER:|ATTENDEE;PARTSTAT=A,B:mailto:{OWNER}|"
        "SUMMARY:a|STATUS:CANCELLED|BEGIN:VALARM|x",
        "\n",
        3,
    ),
    st.just("") | RULES.map("RRULE:{}".format),
).map(lambda each: "\n".join(["BEGIN:VEVENT", "UID:1", *filter(None, each), "END:VEVENT"]))


@given(st.lists(EVENTS, max_size=2))
def test_any_calendar_entry_is_listed_or_called_unreadable(events):
    text = "\n".join(["BEGIN:VCALENDAR", *events, "END:VCALENDAR"])
    with suppress(LimpetError):
        entry = Entry.parse(text, OWNER, ZONE)
        for each in entry.between(MONDAY - timedelta(1), MONDAY + timedelta(14)):
            assert each.span.spoken(ZONE)
            assert each.span.overlaps(each.span, ZONE) in (True, False)


@pytest.mark.parametrize(
    ("year", "rule"),
    [
        (2031, "DAILY;BYMONTH=2;BYMONTHDAY=30"),
        (2031, "DAILY;INTERVAL=0"),
        (1001, "HOURLY"),
        (2031, "SECONDLY"),
    ],
)
def test_a_rule_that_would_hold_up_the_agenda_is_not_followed(year, rule):
    event = f"BEGIN:VEVENT\nUID:1\nDTSTART:{year}0317T090000Z\nRRULE:FREQ={rule}\nEND:VEVENT"
    with pytest.raises(UnreadableError):
        Entry.parse(f"BEGIN:VCALENDAR\n{event}\nEND:VCALENDAR", OWNER, ZONE)


@given(RULES, st.integers(-50, 50))
@example("FREQ=MONTHLY;BYDAY=60MO", 0)
@example("FREQ=WEEKLY;BYDAY=3MO", 38)
@example("FREQ=DAILY;UNTIL=99991231", 15)
def test_any_rule_is_refused_or_starts_on_its_day_and_can_be_asked_to_move(written, hours):
    with suppress(LimpetError):
        rule = read_rule(written, HOUR, ZONE)
        saved = Entry.new(CalendarEvent(title="Row", span=HOUR), rule, OWNER, ZONE).content().decode()
        assert [each.span for each in Entry.parse(saved, OWNER, ZONE).between(*HOUR)] == [HOUR]
        assert Shift.between(MONDAY, MONDAY + timedelta(hours=hours), ZONE).rule(rule).startswith("FREQ=")


TIMES = made_of(
    "at|3|7|12|0|99|3:30|9:99|24:00|pm|o'clock|half past|today|tonight|friday|next|week|in|days|ago|evening|"
    "29 february|9999|0001-01-01|9999-12-31|2031-03-30T01:30+23:59|midnight|²|٣|-|to",
    " ",
    4,
)


@given(TIMES, TIMES)
def test_any_words_give_a_time_or_a_clear_error(start, end):
    with suppress(LimpetError):
        first, last = read_span(start, end, 0, ZONE).seconds(ZONE)
        assert first < last
    for read in (
        lambda: days_from(start, 1, ZONE),
        lambda: start_of_past_day(start, ZONE),
        lambda: read_hours(start),
    ):
        with suppress(LimpetError):
            assert read()
