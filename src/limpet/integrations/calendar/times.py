"""Days and times as the owner says them, in the words that jobs take too. Code does the sums."""

import re
import time as clock
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from limpet.days import NUMBERS, add_months, period
from limpet.errors import UsageError
from limpet.integrations.calendar.events import Moment, Span, instant
from limpet.integrations.results import line
from limpet.schedule.phrases import EARLIEST_USUAL_HOUR, days_meant, normal, without_clock
from limpet.schedule.synonyms import plainer

USUAL_MINUTES = 60
YEARS = range(1970, 2200)
_STEPS = {"last": -1, "next": 1}
_PERIOD = re.compile(r"(?:(?P<which>this|the|next|last) )?(?P<unit>week|weekend|month)")
_PART_OF_DAY = re.compile(r"\b(?:this |in the )?(?:morning|afternoon|evening|tonight)\b")
_STEP_IN_DAYS = re.compile(rf"(in )?(an?|\d+|{'|'.join(NUMBERS)}) (day|week)s?(?(1)| ago)")
_HOUR_ALONE = re.compile(rf"^(?:at )?(\d\d?)$|(?:\bat )?\b(\d\d?|{'|'.join(NUMBERS)}) o'?clock\b")
_WITHOUT_HALF = re.compile(r"(?:\bat |(?<!\S)(?=\d\d?[:.]))([1-9]|1[0-2])([:.]\d\d)?(?! ?[ap]\.?m)(?!\S)")
"""Such as "at 3" or "3:30", with neither am nor pm nor a leading zero."""
_EITHER_HALF = range(EARLIEST_USUAL_HOUR, 9)
"""People meet at these hours both before work and after it."""


def now_in(zone: tzinfo) -> datetime:
    return datetime.fromtimestamp(clock.time(), zone)


def zone_or(name: str, usual: tzinfo) -> tzinfo:
    try:
        return ZoneInfo(name) if name else usual
    except (LookupError, ValueError, OSError):
        raise UsageError(
            f"There is no time zone {line(name)!r}. Give a name such as Europe/Lisbon."
        ) from None


def read_moment(text: str, zone: tzinfo, on: date | None = None) -> Moment:
    """The next that fits. A time with no day is `on` that one, if given."""
    words, now = _with_full_clock(text), now_in(zone)
    found: list[Moment] = []
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.z+-]*", words):
            found = [instant(datetime.fromisoformat(words.upper()), zone)]
        elif words and not ("midnight" in words and words != "midnight"):
            rest, at = without_clock(words)
            if rest == "tonight" and at is not None and at.hour < 12:
                raise _unclear(text)
            days = [on] if on and not rest else _days(rest, now.date())
            found = [day if at is None else datetime.combine(day, at, zone) for day in days]
    if not found or found[0].year not in YEARS:
        raise _unclear(text)
    coming = (each for each in found if each >= (now if isinstance(each, datetime) else now.date()))
    moment = next(coming, found[0])
    if isinstance(moment, datetime) and moment.astimezone(UTC).astimezone(zone).time() != moment.time():
        raise UsageError(f"The clocks skip {moment:%H:%M} on {moment:%Y-%m-%d}. Give another time.")
    return moment


def days_from(text: str, days: int, zone: tzinfo) -> Span:
    """Whole days to look at. A week, weekend or month has its own length, unless several are asked for."""
    words = _plain(text)
    if found := _PERIOD.fullmatch(words):
        first, last = period(found["unit"], now_in(zone).date(), _STEPS.get(found["which"], 0))
    else:
        day = _PART_OF_DAY.sub("", _WITHOUT_HALF.sub("", words)).strip()
        first = last = instant(read_moment("today" if words and not day else day, zone), zone).date()
    return Span(first, first + timedelta(days) if days > 1 else last + timedelta(1))


def start_of_past_day(text: str, zone: tzinfo) -> datetime:
    """For looking back: "monday" and "3 April" are the last ones."""
    day, today = instant(days_from(text, 1, zone).start, zone), now_in(zone)
    if day <= today or re.search(r"\d{4}|tomorrow|next|^in ", normal(text)):
        return day
    return add_months(day, -12) if re.search(r"\d", text) else day - timedelta(7)


def in_week_of(moment: Moment, text: str, zone: tzinfo) -> str:
    """Dates a weekday. A series that is moved to "friday" must not jump by weeks too."""
    day = instant(moment, zone).date()
    monday = day - timedelta(day.weekday())
    weekday = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
    return re.sub(weekday, lambda found: str([*days_meant(found[0], monday), found[0]][0]), normal(text))


def read_span(start: str, end: str, minutes: int, zone: tzinfo, before: Span | None = None) -> Span:
    """What is not said stays as it was `before`: the day, the time of day and the length."""
    was = instant(before.start, zone) if before else None
    first = read_moment(start, zone, was.date() if was else None)
    if before and was and not before.is_all_day and not isinstance(first, datetime):
        first = datetime.combine(first, was.time(), zone)
    if end:
        return _until(first, end, zone)
    if not isinstance(first, datetime):
        if minutes:
            raise UsageError("Give a time of day with the start, or no minutes for an all-day event.")
        return before.starting(first) if before else Span(first, first + timedelta(1))
    if before and not before.is_all_day and not minutes:
        return before.starting(first)
    return Span(first, datetime.fromtimestamp(first.timestamp() + 60 * (minutes or USUAL_MINUTES), zone))


def read_hours(text: str) -> tuple[time, time]:
    ends = (re.sub(r"^\d\d?$", r"\g<0>:00", each.strip()) for each in re.split("-|–| to ", normal(text)))
    with suppress(ValueError):
        (rest, first), (other_rest, last) = (without_clock(_with_full_clock(each)) for each in ends)
        if first is not None and last is not None and first < last and not rest + other_rest:
            return first, last
    raise UsageError('Give the hours within one day, such as "09:00-17:00".')


def _plain(text: str) -> str:
    def at(found: re.Match[str]) -> str:
        return f"at {found[1] or NUMBERS.get(found[2], found[2])}"

    return plainer(_HOUR_ALONE.sub(at, normal(text)))


def _with_full_clock(text: str) -> str:
    """Nobody meets at 3 in the night, so "at 3" is 15:00. Each result states the time that was taken."""

    def full(found: re.Match[str]) -> str:
        hour = int(found[1])
        if hour in _EITHER_HALF and not found[2]:
            raise UsageError(f"At {hour} could be morning or evening. Say it with am or pm.")
        return f"{hour + 12 * (hour < EARLIEST_USUAL_HOUR):02}{found[2] or ':00'}"

    return _WITHOUT_HALF.sub(full, _plain(text))


def _with_half_after(start: Moment, end: str) -> str:
    """An end with no am or pm is whichever of the two comes first."""
    words = _plain(end)
    found = _WITHOUT_HALF.fullmatch(words)
    if not (isinstance(start, datetime) and found) or re.fullmatch(r"\d\d:\d\d", words):
        return end
    morning = time(int(found[1]) % 12, int((found[2] or ":0")[1:]) % 60)
    return words + ("pm" if morning <= start.time() < morning.replace(morning.hour + 12) else "am")


def _until(first: Moment, end: str, zone: tzinfo) -> Span:
    end = _with_half_after(first, end)
    last = read_moment(end, zone, instant(first, zone).date())
    if isinstance(first, datetime) != isinstance(last, datetime):
        raise UsageError("Give a time of day with both the start and the end, or with neither.")
    if not isinstance(last, datetime) or (last < instant(first, zone) and not without_clock(_plain(end))[0]):
        last += timedelta(1)  # Past the last whole day, or past midnight.
    if instant(last, zone) <= instant(first, zone):
        raise UsageError("That ends before it starts. Give a later end.")
    return Span(first, last)


def _days(words: str, today: date) -> list[date]:
    if step := _STEP_IN_DAYS.fullmatch(words):
        count = int(step[2]) if step[2].isdigit() else NUMBERS.get(step[2], 1)
        return [today + timedelta(count * (7 if step[3] == "week" else 1) * (1 if step[1] else -1))]
    return [today - timedelta(1)] if words == "yesterday" else days_meant(words, today)


def _unclear(text: str) -> UsageError:
    return UsageError(
        f"Cannot tell when {line(text)!r} is. Say it like "
        '"tomorrow", "friday 15:00", "3 April 8pm", "2031-03-14" or "2031-03-14 09:00".'
    )
